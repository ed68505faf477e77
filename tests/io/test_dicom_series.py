import shutil
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid

from radstudy.base.errors import InputError
from radstudy.io.images import files_of, read_image
from radstudy.io.masks import read_pair
from tests.io import synthetic_scans as scans
from tests.io.synthetic_scans import OBLIQUE, STRAIGHT, item, lesion, noise, save, slices, whole, write, write_folder


def assert_reads(path, values, geometry=STRAIGHT, **options):
    image = read_image(path, **options)
    np.testing.assert_array_equal(image.values, values)
    scans.assert_same_grid(image.geometry, geometry)
    return image


def scout(**fields):
    return slices(noise((1, 8, 8)), OBLIQUE, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"], **fields)


def arterial():
    return slices(noise(seed=7), SeriesInstanceUID="1.2.7", SeriesNumber=7, SeriesDescription="Arterial 2.5 mm")


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]
)
def test_geometry_comes_from_positions(tmp_path, syntax):
    datasets = slices(geometry=OBLIQUE, syntax=syntax, InstanceNumber=1, SpacingBetweenSlices=9)
    image = assert_reads(write_folder(tmp_path / "张三 é", datasets), noise(), OBLIQUE)
    assert image.scanner == "Maker Model 1" and not image.notes and not image.is_2d


@pytest.mark.parametrize(("slope", "intercept"), [(1, 0), (1, -1024), (2, 5), (0.5, 3)])
def test_values_and_their_type_are_itks(tmp_path, slope, intercept):
    write_folder(tmp_path, slices(geometry=OBLIQUE, RescaleSlope=slope, RescaleIntercept=intercept))
    reference = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(tmp_path))
    scans.assert_as_itk_reads(read_image(tmp_path), reference, tolerance=1e-7)


def test_each_slice_has_its_own_rescale(tmp_path):
    datasets, slopes = slices(), 1 + np.arange(12) / 4
    for dataset, slope in zip(datasets, slopes, strict=True):
        dataset.RescaleSlope, dataset.RescaleIntercept = slope, -slope * 4
    assert_reads(write_folder(tmp_path, datasets), (noise() - 4) * slopes[:, None, None])


def test_bits_above_the_stored_ones_are_ignored(tmp_path):
    values = noise() - 1000
    assert_reads(write_folder(tmp_path, slices(values & 0x0FFF | 0x2000, BitsStored=12, HighBit=11)), values)


def test_an_inverted_radiograph_is_read_as_in_itk(tmp_path):
    fields = {"Modality": "DX", "PhotometricInterpretation": "MONOCHROME1", "BitsStored": 12, "HighBit": 11}
    path = write(tmp_path / "x.dcm", slices(noise().astype(np.uint16), **fields)[0])
    np.testing.assert_array_equal(read_image(path).values, sitk.GetArrayFromImage(sitk.ReadImage(path)))
    assert "inverted" in read_image(path).notes[0]


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEGLosslessSV1, lambda x: imagecodecs.jpeg8_encode(x.view(np.uint16), lossless=True, bitspersample=16)),
        (uid.JPEGLSLossless, lambda x: imagecodecs.jpegls_encode(x.view(np.uint16))),
        (uid.JPEG2000Lossless, lambda x: imagecodecs.jpeg2k_encode(x, codecformat="j2k", reversible=True)),
        (uid.HTJ2KLossless, lambda x: imagecodecs.htj2k_encode(x, reversible=True)),
    ],
)
def test_compressed_signed_slices(tmp_path, syntax, encode):
    values = noise() - 1000
    datasets = [scans.compressed(d, syntax, encode(plane)) for d, plane in zip(slices(values), values, strict=True)]
    assert_reads(write_folder(tmp_path, datasets), values)


def test_lossy_compression_is_reported(tmp_path):
    image = read_image(write_folder(tmp_path, slices(LossyImageCompression="01")))
    assert "lossy" in image.notes[0]


def test_an_enhanced_file_with_shuffled_frames(tmp_path):
    order = np.random.default_rng(0).permutation(12)
    rescales = [item(RescaleSlope=1, RescaleIntercept=-int(z)) for z in order]
    dataset = scans.enhanced(noise()[order], OBLIQUE, order, PixelValueTransformationSequence=rescales)
    assert_reads(write(tmp_path / "x.dcm", dataset), noise() - np.arange(12)[:, None, None], OBLIQUE)


def test_a_grey_ultrasound_stored_as_colour_with_its_calibration(tmp_path):
    grey = noise()[0].astype(np.uint8)
    region = item(PhysicalUnitsXDirection=3, PhysicalUnitsYDirection=3, PhysicalDeltaX=0.01, PhysicalDeltaY=0.02)
    colour = {"SamplesPerPixel": 3, "PhotometricInterpretation": "RGB", "PixelData": np.repeat(grey, 3).tobytes()}
    fields = scans.pixel_fields(grey) | colour | {"SequenceOfUltrasoundRegions": [region], "PlanarConfiguration": 0}
    image = read_image(write(tmp_path / "x", scans.instance(uid.UltrasoundImageStorage, Modality="US", **fields)))
    np.testing.assert_array_equal(image.values[0], grey)
    assert image.is_2d and image.geometry.spacing == pytest.approx((0.1, 0.2, 1))


def test_files_without_a_preamble(tmp_path):
    for z, dataset in enumerate(slices()):
        del dataset.file_meta
        dataset.save_as(tmp_path / str(z), implicit_vr=True, little_endian=True)
    assert_reads(tmp_path, noise())


def test_scouts_and_stray_files_are_left_out(tmp_path):
    report = scans.instance(uid.BasicTextSRStorage, Modality="SR", SeriesInstanceUID="1.2.6")
    outlines = scans.rtstruct({"GTV": [scans.rectangle(2, (1, 5), (1, 5))]})
    write_folder(tmp_path / "a/b", [*slices(), *scout(), *scout(SeriesInstanceUID="1.2.1"), report, outlines])
    for name, content in {"notes.txt": b"hello", "empty": b"", ".DS_Store": bytes(300), "odd": b"\x08\0junk"}.items():
        (tmp_path / name).write_bytes(content)
    image = assert_reads(tmp_path, noise())
    assert len(image.notes) == 1 and "left out" in image.notes[0]
    assert len(files_of(tmp_path)) == 19


def test_a_zip_of_a_folder(tmp_path):
    write_folder(tmp_path / "scan/张三", slices())
    assert_reads(shutil.make_archive(tmp_path / "upload", "zip", tmp_path / "scan"), noise())


@pytest.mark.parametrize("series", [7, "7", "1.2.7", "arterial", "ART*mm", "Arterial 2.5 mm"])
def test_a_series_by_description_number_or_uid(tmp_path, series):
    assert_reads(write_folder(tmp_path, slices() + arterial()), noise(seed=7), series=series)


@pytest.mark.parametrize("series", [None, "delayed", "2.5 mm", 5])
def test_an_unclear_series_lists_them(tmp_path, series):
    with pytest.raises(InputError, match=r"2 'Venous 2.5 mm' \(CT, 12 files\); 7 'Arterial 2.5 mm' \(CT, 12 files\)"):
        read_image(write_folder(tmp_path, slices() + arterial()), series=series)


@pytest.mark.parametrize(
    "outlines",
    [
        scans.rtstruct({"GTV": [scans.rectangle(2, (1, 5), (1, 5))]}, series="1.2.7"),
        scans.seg({"GTV": lesion()}, series="1.2.7"),
    ],
)
def test_the_series_that_the_mask_names(tmp_path, outlines):
    write_folder(tmp_path, [*slices(), *arterial(), outlines])
    image, mask = read_pair(tmp_path, tmp_path)
    np.testing.assert_array_equal(image.values, noise(seed=7))
    assert not mask.notes
    image, mask = read_pair(tmp_path, tmp_path, series="venous")
    np.testing.assert_array_equal(image.values, noise())
    assert "drawn on another series" in mask.notes[0]


def test_a_series_of_several_volumes_needs_a_choice(tmp_path):
    write_folder(tmp_path, slices(AcquisitionNumber=1) + slices(noise(seed=2), AcquisitionNumber=2))
    assert_reads(tmp_path, noise(seed=2), volume=2)
    with pytest.raises(InputError, match="holds 2 volumes"):
        read_image(tmp_path)


def test_a_series_of_several_orientations_is_refused(tmp_path):
    with pytest.raises(InputError, match="several sizes or orientations"):
        read_image(write_folder(tmp_path, slices() + slices(geometry=OBLIQUE)))


def missing(datasets, z):
    del datasets[z]


def doubled(datasets, z):
    datasets.append(slices(noise(seed=3))[z])


def copied(datasets, z):
    datasets.append(datasets[z])


def uneven(datasets, z):
    datasets[z].ImagePositionPatient = scans.position(STRAIGHT, z + 0.3)


def shifted(datasets, z):
    datasets[z].ImagePositionPatient[0] += 3


FAULTS = [(missing, "missing"), (doubled, "doubled"), (copied, "doubled"), (uneven, "unevenly"), (shifted, "of line")]


@pytest.mark.parametrize(("spoil", "word"), FAULTS)
def test_a_faulty_slice_is_refused_where_it_touches_the_region(tmp_path, spoil, word):
    for z in (3, 5):
        spoil(datasets := slices(), z)
        with pytest.raises(InputError, match=rf"{word} .*at {30 + 2.5 * z} mm, and the region in .*m\.nii touches it"):
            read_pair(write_folder(tmp_path / str(z), datasets), save(tmp_path / "m.nii", lesion()))


@pytest.mark.parametrize(("spoil", "word"), FAULTS)
def test_a_faulty_slice_elsewhere_moves_nothing(tmp_path, spoil, word):
    spoil(datasets := slices(), 9)
    image, mask = read_pair(write_folder(tmp_path / "ct", datasets), save(tmp_path / "m.nii", lesion()))
    scans.assert_same_grid(image.geometry, STRAIGHT)
    np.testing.assert_array_equal(image.values[:9], noise()[:9])
    np.testing.assert_array_equal(whole(mask, image), lesion())
    assert word in image.notes[0]


def test_a_series_exported_twice_is_not_two_volumes(tmp_path):
    with pytest.raises(InputError, match="doubled slice"):
        read_pair(write_folder(tmp_path / "ct", slices() * 2), save(tmp_path / "m.nii", lesion()))


def test_positions_rounded_to_a_tenth_are_regular(tmp_path):
    datasets = slices()
    for z, dataset in enumerate(datasets):
        dataset.ImagePositionPatient[2] = f"{z * 0.625:.1f}"
    image = read_image(write_folder(tmp_path, datasets))
    assert not image.gaps and image.geometry.spacing[2] == pytest.approx(0.625, abs=0.005)


def test_gantry_tilt_is_refused(tmp_path):
    leaning = replace(STRAIGHT, direction=(1, 0, 0, 0, 1, np.tan(np.radians(12)), 0, 0, 1))
    with pytest.raises(InputError, match=r"lean by 12\.0 degrees \(gantry tilt\)"):
        read_image(write_folder(tmp_path, slices(geometry=leaning)))


@pytest.mark.parametrize("kept", [200, 500, -1])
def test_a_truncated_slice_is_named(tmp_path, kept):
    path = write_folder(tmp_path, slices()) / "IM3"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="IM3 is damaged or incomplete"):
        read_image(tmp_path)
