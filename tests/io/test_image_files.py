import gzip
import shutil
import subprocess
import sys
from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image as Picture

from radstudy.base.errors import InputError
from radstudy.io.images import files_of, read_image, write_nifti
from radstudy.io.volume import Geometry, Image
from tests.io.synthetic_scans import OBLIQUE, STRAIGHT, assert_as_itk_reads, assert_same_grid, itk_image, noise, save

SUFFIXES = [".nii", ".nii.gz", ".hdr", ".img.gz", ".nrrd", ".nhdr", ".mha", ".mhd", ".gipl", ".gipl.gz"]


def nifti(path, values, qform=OBLIQUE.affine, sform=OBLIQUE.affine, codes=(1, 1), kind=nibabel.Nifti1Header, **fields):
    header = kind(endianness=values.dtype.str[0].replace("|", "<"))
    header.set_data_shape(values.shape[::-1])
    header.set_data_dtype(values.dtype)
    header.set_qform(qform, codes[0])
    header.set_sform(sform, codes[1])
    for name, value in {"vox_offset": len(header.binaryblock) + 4, **fields}.items():
        header[name] = value
    path.write_bytes(header.binaryblock + bytes(4) + values.tobytes())
    return path


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_reads_as_in_itk(tmp_path, suffix, compress):
    for dtype in (np.uint8, np.int16, np.uint16, np.float32, np.float64):
        path = save(tmp_path / f"x{suffix}", noise().astype(dtype), OBLIQUE, compress)
        assert_as_itk_reads(read_image(path), sitk.ReadImage(path))


@pytest.mark.parametrize("codes", [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 1), (2, 2)])
def test_the_choice_between_qform_and_sform_is_itks(tmp_path, codes):
    skewed = OBLIQUE.affine + 0.05 * np.eye(4, k=1) * (codes[0] > 0) * [1, 1, 0, 0]
    for sform in (OBLIQUE.affine, STRAIGHT.affine, replace(OBLIQUE, origin=(1, 2, 3)).affine, skewed):
        path = nifti(tmp_path / "x.nii", noise(), sform=sform, codes=codes)
        assert_as_itk_reads(read_image(path), sitk.ReadImage(path))


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2", "<i4", ">f4", "<f8"])
def test_scaled_values_and_their_type_are_itks(tmp_path, dtype):
    for slope, intercept in [(0.3, -7.1), (1, -1024), (1, 0), (0, 5), (np.nan, np.nan)]:
        path = nifti(tmp_path / "x.nii", noise().astype(dtype), scl_slope=slope, scl_inter=intercept)
        assert_as_itk_reads(read_image(path), sitk.ReadImage(path))


@pytest.mark.parametrize("fields", [{"xyzt_units": 1}, {"xyzt_units": 3}, {"pixdim": [1, -0.75, 0.5, 0, 1, 1, 1, 1]}])
def test_odd_voxel_sizes_are_itks(tmp_path, fields):
    path = nifti(tmp_path / "x.nii", noise(), **fields)
    assert_as_itk_reads(read_image(path), sitk.ReadImage(path))


def test_two_voxel_sizes_in_one_header_are_reported(tmp_path):
    assert not read_image(nifti(tmp_path / "x.nii", noise())).notes
    assert "two voxel sizes" in read_image(nifti(tmp_path / "x.nii", noise(), sform=np.eye(4))).notes[0]


def test_nifti_2_equals_nifti_1(tmp_path):
    first = read_image(nifti(tmp_path / "1.nii", noise()))
    second = read_image(nifti(tmp_path / "2.nii", noise(), kind=nibabel.Nifti2Header))
    np.testing.assert_array_equal(first.values, second.values)
    assert_same_grid(first.geometry, second.geometry)


def test_a_sheared_volume_is_refused(tmp_path):
    sform = np.eye(4)
    sform[1, 2] = np.tan(np.radians(15))
    with pytest.raises(InputError, match=r"lean by 15\.0 degrees"):
        read_image(nifti(tmp_path / "x.nii", noise(), sform=sform, codes=(0, 1)))


def test_nrrd_in_ras_with_windows_line_ends(tmp_path):
    lines = ["NRRD0004", "# a comment", "type: short", "dimension: 3", "space: right-anterior-superior"]
    lines += ["sizes: 20 16 12", "space directions: (2,0,0) (0,0,3) (0,-1,0)", "space origin: (1,2,3)"]
    lines += ["endian: big", "encoding: raw", "", ""]
    path = tmp_path / "x.nrrd"
    path.write_bytes("\r\n".join(lines).encode() + noise().astype(">i2").tobytes())
    assert_as_itk_reads(read_image(path), sitk.ReadImage(path))


def test_nan_is_kept_so_that_it_can_be_refused(tmp_path):
    values = noise().astype(np.float32)
    values[1, 2, 3] = np.nan
    assert np.isnan(read_image(nifti(tmp_path / "x.nii", values)).values[1, 2, 3])


def test_the_named_file_is_read_beside_its_twin(tmp_path):
    plain, zipped = save(tmp_path / "x.nii", noise(seed=1)), save(tmp_path / "x.nii.gz", noise(seed=2))
    np.testing.assert_array_equal(read_image(plain).values, noise(seed=1))
    np.testing.assert_array_equal(read_image(zipped).values, noise(seed=2))


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha", ".gipl"])
def test_any_characters_and_case_in_a_path(tmp_path, suffix):
    path = tmp_path / f"张三 José 100%{suffix.upper()}"
    shutil.copy(save(tmp_path / f"x{suffix}", noise()), path)
    np.testing.assert_array_equal(read_image(str(path)).values, noise())


def test_a_wrong_gz_in_the_name_and_gzip_in_blocks(tmp_path):
    plain = save(tmp_path / "x.nii", noise()).read_bytes()
    (tmp_path / "a.nii.gz").write_bytes(plain)
    (tmp_path / "b.nii").write_bytes(gzip.compress(plain[:1000]) + gzip.compress(plain[1000:]))
    for name in ("a.nii.gz", "b.nii"):
        np.testing.assert_array_equal(read_image(tmp_path / name).values, noise())


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
def test_a_4d_file_needs_a_choice_unless_it_has_one_volume(tmp_path, suffix):
    volumes = [itk_image(noise(seed=seed)) for seed in range(3)]
    single = read_image(save(tmp_path / f"one{suffix}", sitk.JoinSeries(volumes[:1])))
    np.testing.assert_array_equal(single.values, noise(seed=0))
    path = save(tmp_path / f"three{suffix}", sitk.JoinSeries(volumes))
    second = read_image(path, volume=2)
    np.testing.assert_array_equal(second.values, noise(seed=1))
    assert_same_grid(second.geometry, STRAIGHT)
    with pytest.raises(InputError, match=r"three.* holds 3 volumes.*volume to a number from 1 to 3"):
        read_image(path)
    with pytest.raises(InputError, match="no volume 4"):
        read_image(path, volume=4)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
def test_a_grey_volume_stored_as_colour(tmp_path, suffix):
    grey = noise().astype(np.uint8)
    path = save(tmp_path / f"x{suffix}", itk_image(np.stack([grey] * 3, axis=-1), colour=True))
    np.testing.assert_array_equal(read_image(path).values, grey)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_a_grey_png_in_any_mode(tmp_path, mode):
    grey = noise()[0].astype(np.uint16 if mode == "I;16" else np.uint8)
    Picture.fromarray(grey).convert(mode).save(tmp_path / "x.png")
    image = read_image(tmp_path / "x.png")
    np.testing.assert_array_equal(image.values, grey[np.newaxis])
    assert image.is_2d and image.picture and image.geometry == Geometry((20, 16, 1), (1, 1, 1))


def test_a_colour_picture_is_refused(tmp_path):
    Picture.fromarray(noise((8, 8, 3)).astype(np.uint8)).save(tmp_path / "x.png")
    with pytest.raises(InputError, match=r"x\.png is in colour.*choose one channel"):
        read_image(tmp_path / "x.png")


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_two_axes_are_told_from_one_slice(tmp_path, suffix):
    flat = read_image(save(tmp_path / f"a{suffix}", itk_image(noise())[:, :, 0]))
    assert flat.picture and flat.geometry.spacing == (0.75, 0.5, 1)
    thin = read_image(save(tmp_path / f"b{suffix}", itk_image(noise())[:, :1, :]))
    assert thin.is_2d and not thin.picture


def test_missing_and_unknown_files_are_named(tmp_path):
    with pytest.raises(InputError, match=r"x\.nii does not exist"):
        read_image(tmp_path / "x.nii")
    (tmp_path / "x.txt").write_bytes(b"hello")
    with pytest.raises(InputError, match=r"x\.txt is not a DICOM file.*\.nii\.gz"):
        read_image(tmp_path / "x.txt")


@pytest.mark.parametrize(("header", "voxels"), [("x.hdr", "x.img"), ("x.mhd", "x.raw"), ("x.nhdr", "x.raw")])
def test_a_header_stands_for_its_voxels_too(tmp_path, header, voxels):
    path = save(tmp_path / header, noise())
    assert files_of(path) == [path, tmp_path / voxels]
    (tmp_path / voxels).unlink()
    with pytest.raises(InputError, match=f"{header} needs the file .*{voxels}"):
        read_image(path)


@pytest.mark.parametrize("name", ["../x.raw", "/x.raw", "C:x.raw", "..\\x.raw"])
def test_a_header_cannot_reach_other_folders(tmp_path, name):
    text = save(tmp_path / "x.mhd", noise()).read_text(encoding="ascii")
    (tmp_path / "upload").mkdir()
    (tmp_path / "upload/x.mhd").write_text(text.replace("x.raw", name), encoding="ascii")
    with pytest.raises(InputError, match="elementdatafile"):
        read_image(tmp_path / "upload/x.mhd")


def test_written_nifti_is_read_back_by_itk(tmp_path):
    write_nifti(noise(), OBLIQUE, tmp_path / "x.nii.gz")
    assert_as_itk_reads(Image(noise(), OBLIQUE), sitk.ReadImage(tmp_path / "x.nii.gz"), tolerance=1e-6)


def test_reading_nifti_imports_no_slow_library(tmp_path):
    code = "import sys; from radstudy.io.masks import read_pair; read_pair(*sys.argv[1:]); print(*sys.modules)"
    paths = save(tmp_path / "x.nii.gz", noise()), save(tmp_path / "m.nii.gz", (noise() > 9).astype(np.uint8))
    modules = set(subprocess.check_output([sys.executable, "-c", code, *paths], text=True).split())
    assert "numpy" in modules and not modules & {"SimpleITK", "pydicom", "nibabel", "scipy", "PIL"}


def fingerprint(values):
    return Image(values, Geometry(values.shape[::-1], (1, 1, 1))).fingerprint()


def test_a_fingerprint_knows_a_copy_of_a_scan():
    values = noise((9, 200, 301))
    assert fingerprint(values) == fingerprint(values.astype(np.float32)[::-1, :, ::-1].transpose(2, 0, 1))
    assert fingerprint(values) != fingerprint(noise((9, 200, 301), seed=1))


def test_fingerprints_tell_nearly_blank_scans_apart():
    first, second = np.zeros((2, 3, 512, 512), np.int16)
    first[1, 3, 3], second[1, 3, 3] = 5, 6
    assert fingerprint(first) != fingerprint(second)
    assert fingerprint(first) == fingerprint(first[:, ::-1])
