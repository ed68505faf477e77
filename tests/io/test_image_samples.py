"""Real files from each tool, against their twins and references."""

import numpy as np
import pytest
import SimpleITK as sitk

from radstudy.base.errors import InputError
from radstudy.imaging.extraction import extract_region
from radstudy.imaging.settings import settings_for
from radstudy.io.formats import SUFFIXES
from radstudy.io.images import read_image
from radstudy.io.masks import read_mask, read_pair
from tests.io.synthetic_scans import assert_as_itk_reads, assert_same_grid, whole

RT = "formats/dicom_rtstruct_ct_mr"
MHA = "formats/mha_converted"
PHANTOM = "reference/ibsi_ct_phantom"
SEVERAL_VOLUMES = ("img4d_11f.nii.gz", "seg4d_11f.nii.gz", "SegmentationOverlapping.seg.nrrd")


def test_every_volume_file_reads_as_in_itk(data):
    paths = [path for folder in ("formats", "reference") for path in (data / folder).rglob("*")]
    paths = [path for path in paths if path.name.endswith(SUFFIXES) and path.name not in SEVERAL_VOLUMES]
    assert len(paths) > 40
    for path in paths:
        if path.suffix != ".voi" and path.name != "vb-seg.mha":  # ITK cannot read the one; the other is large
            assert_as_itk_reads(read_image(path), sitk.ReadImage(path))


@pytest.mark.parametrize(
    "folder",
    [f"{RT}/CT/image", f"{RT}/MR_T1/image", "formats/dicom_seg_mr/ADC", "formats/abdomen_ct_adrenal/example_ct_dicom"],
)
def test_a_series_reads_as_in_itk(data, folder):
    reference = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(data / folder))
    assert_as_itk_reads(read_image(data / folder), reference, tolerance=1e-8)


def test_compressed_files_equal_their_twins(data):
    folder = data / "formats/dicom_compressed_enhanced"
    twins = [("693_UNCR.dcm", "693_J2KR.dcm"), *(("emri_small.dcm", path.name) for path in folder.glob("emri_small_*"))]
    assert len(twins) == 5
    for plain, packed in twins:
        first, second = read_image(folder / plain), read_image(folder / packed)
        np.testing.assert_array_equal(first.values, second.values)
        assert first.geometry == second.geometry and first.fingerprint() == second.fingerprint()
    for name, order in (("emri_small.dcm", 1), ("JPEG-LL.dcm", 1), ("eCT_Supplemental.dcm", -1)):
        expected = sitk.GetArrayFromImage(sitk.ReadImage(folder / name))[::order]  # ITK does not sort frames
        np.testing.assert_array_equal(read_image(folder / name).values, expected)


@pytest.mark.parametrize(
    ("image", "outlines", "reference", "voxels"),
    [
        (f"{RT}/CT/image", f"{RT}/CT/mask/RS.dcm", f"{RT}/CT_mask.nii.gz", 17_090),
        (f"{RT}/MR_T1", f"{RT}/MR_T1/mask", f"{RT}/MR_T1_mask.nii.gz", 17_090),
        (
            f"{PHANTOM}/nifti/image/phantom.nii.gz",
            f"{PHANTOM}/dicom/mask",
            f"{PHANTOM}/nifti/mask/mask.nii.gz",
            125_256,
        ),
        ("formats/dicom_seg_ct", "formats/dicom_seg_ct/liver.dcm", "formats/dicom_seg_ct/liver_seg.nrrd", 107_098),
    ],
)
def test_outlines_equal_their_reference(data, image, outlines, reference, voxels):
    scan, mask = read_pair(data / image, data / outlines)
    np.testing.assert_array_equal(whole(mask, scan), whole(read_mask(data / reference, scan), scan))
    assert mask.inside.sum() == voxels and not mask.notes


def test_the_ibsi_phantom_is_the_same_from_dicom_and_nifti(data):
    dicom, outlined = read_pair(data / PHANTOM / "dicom", data / PHANTOM / "dicom")
    nifti, marked = read_pair(data / PHANTOM / "nifti/image/phantom.nii.gz", data / PHANTOM / "nifti/mask/mask.nii.gz")
    np.testing.assert_array_equal(dicom.values, nifti.values)
    np.testing.assert_array_equal(whole(outlined, dicom), whole(marked, nifti))
    assert_same_grid(dicom.geometry, nifti.geometry, tolerance=1e-4)
    assert dicom.fingerprint() == nifti.fingerprint()


def test_the_mha_holds_the_region_of_its_dicom(data):
    dicom, outlined = read_pair(data / RT / "CT/image", data / RT / "CT/mask")
    mha, marked = read_pair(*sorted((data / MHA).glob("*.mha")))
    np.testing.assert_array_equal(outlined.inside, marked.inside)
    np.testing.assert_array_equal(dicom.values[outlined.box], mha.values[marked.box])


@pytest.mark.parametrize(
    ("series", "outlines"),
    [("dicom_seg_ct/ct-3slice", "dicom_seg_ct/partial_overlaps.dcm"), ("dicom_seg_mr/ADC", "dicom_seg_mr/seg/1-1.dcm")],
)
def test_overlapping_segments_equal_highdicoms(data, series, outlines):
    import highdicom

    image, seg = read_image(data / "formats" / series), highdicom.seg.segread(data / "formats" / outlines)
    files = sorted((data / "formats" / series).iterdir(), key=lambda file: read_image(file).geometry.origin[2])
    sources = [highdicom.imread(file).SOPInstanceUID for file in files]
    expected = seg.get_pixels_by_source_instance(
        sources, ignore_spatial_locations=True, assert_missing_frames_are_empty=True
    )
    for index, number in enumerate(seg.segment_numbers):
        mask = read_mask(data / "formats" / outlines, image, int(number))
        np.testing.assert_array_equal(whole(mask, image), expected[..., index])


def test_the_right_adrenal_by_number_or_name(data):
    folder = data / "formats/abdomen_ct_adrenal"
    expected = sitk.GetArrayFromImage(sitk.ReadImage(folder / "example_seg.nii.gz")) == 8
    for label in (8, "adrenal_gland_right"):
        image, mask = read_pair(folder / "example_ct_sm.nii.gz", folder / "example_seg.nii.gz", label)
        np.testing.assert_array_equal(whole(mask, image), expected)
    with pytest.raises(InputError, match="8 'adrenal_gland_right', 9 'adrenal_gland_left'"):
        read_mask(folder / "example_seg.nii.gz", image)
    with pytest.raises(InputError, match="This looks like an image"):
        read_pair(folder / "example_seg.nii.gz", folder / "example_ct_sm.nii.gz")


def test_slicer_layers_equal_the_flat_segmentation(data):
    folder = data / "formats/slicer_seg_nrrd"
    image, layered = read_image(folder / "CTChest4.nrrd"), folder / "SegmentationOverlapping.seg.nrrd"
    for name in ("ribs", "right lung"):
        flat = read_mask(folder / "Segmentation.seg.nrrd", image, name)
        np.testing.assert_array_equal(whole(read_mask(layered, image, name), image), whole(flat, image))
    sphere = sitk.GetArrayFromImage(sitk.ReadImage(layered))[..., 1]
    np.testing.assert_array_equal(whole(read_mask(layered, image, "overlapping sphere"), image), sphere)


def test_itk_snap_files(data):
    folder = data / "formats/itksnap"
    image, mask = read_pair(folder / "MRIcrop-orig.gipl.gz", folder / "MRIcrop-seg.gipl.gz", "caudates")
    expected = sitk.GetArrayFromImage(sitk.ReadImage(folder / "MRIcrop-seg.gipl.gz")) == 7
    np.testing.assert_array_equal(whole(mask, image), expected)
    fifth = read_image(folder / "img4d_11f.nii.gz", volume=5)
    np.testing.assert_array_equal(fifth.values, sitk.GetArrayFromImage(sitk.ReadImage(folder / "img4d_11f.nii.gz"))[4])
    with pytest.raises(InputError, match="an interpolated mask needs a threshold"):  # its labels are fractions
        read_mask(folder / "seg4d_11f.nii.gz", fifth, 1)


def test_a_voi_equals_itself_as_nifti(data, tmp_path):
    folder = data / "formats/mricron_voi"
    (tmp_path / "1.nii.gz").write_bytes((folder / "1.voi").read_bytes())
    image, mask = read_pair(folder / "ch2bet.nii.gz", folder / "1.voi")
    np.testing.assert_array_equal(whole(mask, image), sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "1.nii.gz")) > 0)


@pytest.mark.parametrize(
    ("dicom", "twin"),
    [
        ((f"{PHANTOM}/dicom",) * 2, (f"{PHANTOM}/nifti/image/phantom.nii.gz", f"{PHANTOM}/nifti/mask/mask.nii.gz")),
        ((f"{RT}/CT",) * 2, (f"{MHA}/STS_002_CT_image.mha", f"{MHA}/STS_002_CT_mask.mha")),
    ],
)
def test_dicom_gives_the_features_of_its_twin(data, dicom, twin):
    settings = settings_for("other", {"bin_width": 25})
    ours, theirs = (extract_region(*read_pair(data / a, data / b), settings).features for a, b in (dicom, twin))
    assert len(ours) == 107 and ours == pytest.approx(theirs, rel=1e-6)
