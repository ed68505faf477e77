import tracemalloc
from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Picture

from radstudy.base.errors import InputError
from radstudy.io.images import files_of, read_image
from radstudy.io.masks import check_mask, from_memory, read_mask, read_pair
from radstudy.io.volume import Geometry, Image
from tests.io.synthetic_scans import OBLIQUE, STRAIGHT, itk_image, lesion, noise, save, whole

IMAGE = Image(noise(), OBLIQUE, "ct.nii")


@pytest.fixture
def read(tmp_path):
    def saved_and_read(values, geometry=OBLIQUE, label=None, name="m.nii.gz"):
        return read_mask(save(tmp_path / name, values, geometry), IMAGE, label)

    return saved_and_read


def assert_is(mask, expected, image=IMAGE):
    np.testing.assert_array_equal(whole(mask, image), expected != 0)


def two_labels():
    values = lesion()
    values[8:10, 1:4, 1:4] = 5
    return values


def test_a_rounded_origin_and_a_tiny_skew_change_nothing(tmp_path):
    affine = np.diag([-1, -1, 1, 1]) @ OBLIQUE.affine
    affine[:3] += [[0, 3e-4, 0, 4e-4]] * 3
    nibabel.save(nibabel.Nifti1Image(lesion().T, affine), tmp_path / "m.nii")
    mask = read_mask(tmp_path / "m.nii", IMAGE)
    assert_is(mask, lesion())
    assert not mask.notes


@given(st.permutations([0, 1, 2]), st.lists(st.booleans(), min_size=3, max_size=3), st.booleans())
def test_a_flipped_permuted_cropped_or_padded_mask_is_aligned(order, flips, cropped):
    stored = itk_image(lesion(), OBLIQUE)
    stored = stored[2:15, 1:12, 2:9] if cropped else sitk.ConstantPad(stored, [3, 2, 1], [1, 0, 4])
    image, mask = from_memory(itk_image(noise(), OBLIQUE), sitk.Flip(sitk.PermuteAxes(stored, order), flips))
    assert_is(mask, lesion(), image)
    assert not mask.notes and mask.inside.shape == (3, 6, 8)


@pytest.mark.parametrize("spacing", [(0.4, 0.3, 1.1), (1.5, 1.0, 5.0), (0.375, 0.25, 1.25)])
@pytest.mark.parametrize("turned", [False, True])
def test_a_mask_on_another_grid_is_resampled_as_by_itk(read, spacing, turned):
    direction = np.reshape(OBLIQUE.direction, (3, 3)) @ (
        [[0.8, -0.6, 0], [0.6, 0.8, 0], [0, 0, 1]] if turned else np.eye(3)
    )
    origin = tuple((OBLIQUE.affine @ (5.3, 1.2, 0.9, 1))[:3])
    grid = Geometry((40, 40, 30), spacing, origin, tuple(direction.ravel()))
    drawn = itk_image(np.roll(lesion(), (0, 2, 3), (0, 1, 2)), OBLIQUE)
    other = sitk.Resample(drawn, itk_image(np.zeros(grid.shape), grid), interpolator=sitk.sitkNearestNeighbor)
    mask = read(other, name="m.nrrd")
    assert_is(mask, sitk.GetArrayFromImage(sitk.Resample(other, drawn, interpolator=sitk.sitkNearestNeighbor)))
    assert "resampled" in mask.notes[0]


def test_a_mask_outside_is_refused_with_both_extents(tmp_path):
    path = save(tmp_path / "m.nrrd", lesion(), replace(STRAIGHT, origin=(-10, 20, 530)))
    with pytest.raises(InputError, match=r"m\.nrrd lies outside ct.*z 533\.8 to 541\.2 mm.*z 28\.8 to 58\.8 mm"):
        read_mask(path, Image(noise(), STRAIGHT, "ct"))


def test_a_mask_partly_outside_is_refused(read):
    with pytest.raises(InputError, match=r"partly \(42 of 138 voxels\) outside"):
        read(lesion(), OBLIQUE.part((-3, 0, 0), OBLIQUE.shape))


def test_a_region_that_resampling_loses_is_refused(read):
    speck = np.zeros((9, 9, 9), np.uint8)
    speck[2:4, 2:4, 2:4] = 1
    with pytest.raises(InputError, match="8 voxels on its own grid, but 0 voxels"):
        read(speck, replace(OBLIQUE, spacing=(0.1, 0.1, 0.1)))


def test_a_mask_that_lost_its_position_is_refused_though_it_overlaps(tmp_path):
    nibabel.save(nibabel.Nifti1Image(lesion().T, np.eye(4)), tmp_path / "m.nii")
    with pytest.raises(InputError, match="saved without its position"):
        read_mask(tmp_path / "m.nii", Image(noise(), Geometry(STRAIGHT.size, (2, 2, 2), (-20, -20, -5))))


def test_a_mask_with_a_true_header_at_the_origin_is_aligned(tmp_path):
    grid = Geometry(STRAIGHT.size, (1, 1, 1))
    image = itk_image(noise(), grid)
    flipped = save(tmp_path / "ct.nrrd", sitk.Flip(image, [True, False, False]))
    image, mask = read_pair(flipped, save(tmp_path / "m.nrrd", lesion(), grid))
    assert_is(mask, lesion()[:, :, ::-1], image)


def test_analyze_fits_only_analyze(tmp_path):
    for name, values in (("ct.hdr", noise()), ("m.hdr", lesion())):
        nibabel.save(nibabel.AnalyzeImage(values.T, np.diag([2, 2, 3, 1])), tmp_path / name)
    image, mask = read_pair(tmp_path / "ct.img", tmp_path / "m.hdr")
    assert_is(mask, lesion(), image)
    assert image.geometry.spacing == (2, 2, 3)
    with pytest.raises(InputError, match="saved without its position"):
        read_mask(tmp_path / "m.hdr", IMAGE)


@pytest.mark.parametrize("value", [np.uint8(255), np.int16(2), np.float32(0.00392), np.int8(-1), np.float64(1)])
def test_the_only_foreground_value_is_the_region(read, value):
    assert_is(read(lesion().astype(value.dtype) * value), lesion())


def test_labels_that_a_scale_factor_left_inexact(tmp_path):
    affine = np.diag([-1, -1, 1, 1]) @ OBLIQUE.affine
    nibabel.save(
        nibabel.Nifti1Image((two_labels() + two_labels() // 5 * 2.0).T, affine, dtype=np.int16), tmp_path / "m.nii"
    )
    assert (read_image(tmp_path / "m.nii").values % 1).any()
    assert_is(read_mask(tmp_path / "m.nii", IMAGE, 1), lesion())


def test_gipl_has_no_orientation_so_it_fits_only_a_straight_image(read, tmp_path):
    with pytest.raises(InputError, match="saved without its position"):
        read(lesion(), name="m.gipl")
    assert_is(read_mask(tmp_path / "m.gipl", Image(noise(), STRAIGHT)), lesion())


def test_nan_is_background(read):
    assert_is(read(np.where(lesion(), 1.0, np.nan)), lesion())


@pytest.mark.parametrize("label", [5, "5", " 5.0"])
def test_a_region_by_number(read, label):
    assert_is(read(two_labels(), label=label), two_labels() == 5)


def test_regions_joined_by_plus(read):
    assert_is(read(two_labels(), label="1+5"), two_labels())


def test_no_choice_or_a_missing_one_lists_the_regions(read):
    with pytest.raises(InputError, match=r"m\.nii\.gz holds 2 regions: 1, 5\. Choose one by setting label"):
        read(two_labels())
    with pytest.raises(InputError, match=r"no region '3'.* It holds: 1, 5"):
        read(two_labels(), label=3)
    with pytest.raises(InputError, match=r"no region '2'.* It holds: 1\."):
        read(lesion(), label=2)


def test_large_label_numbers_stay_apart(read):
    values = np.where(two_labels(), two_labels().astype(np.int32) + 16_711_680, 0)
    assert_is(read(values, label=16_711_685), two_labels() == 5)


def test_names_from_itk_snap_label_descriptions(read, tmp_path):
    text = '# IDX R G B A VIS MSH LABEL\n 0 0 0 0 0 0 0 "Clear Label"\n 5 9 9 9 1 1 1 "Left_adrenal"\n'
    (tmp_path / "m.label").write_text(text, encoding="utf-8")
    assert_is(read(two_labels(), label="left adrenal"), two_labels() == 5)
    assert tmp_path / "m.label" in files_of(tmp_path / "m.nii.gz")
    with pytest.raises(InputError, match="Did you mean 'Left_adrenal'"):
        read(two_labels(), label="left adrenals")


@pytest.mark.parametrize("old_slicer", [False, True])
def test_overlapping_slicer_segments(read, old_slicer):
    shifted = np.roll(lesion(), 2, axis=2)
    stored = itk_image(np.stack([lesion(), shifted], axis=-1), OBLIQUE, colour=True)
    for layer, name in enumerate(["肿瘤", "Oedema"]):
        fields = {"Name": name} | ({} if old_slicer else {"Layer": str(layer), "LabelValue": "1"})
        for key, value in fields.items():
            stored.SetMetaData(f"Segment{layer}_{key}", value)
    for label, expected in (("肿瘤", lesion()), ("oedema", shifted), (2, shifted), ("1+2", lesion() | shifted)):
        assert_is(read(stored, label=label, name="m.seg.nrrd"), expected)
    with pytest.raises(InputError, match="2 regions: 1 '肿瘤', 2 'Oedema'"):
        read(stored, name="m.seg.nrrd")


def test_a_4d_mask_follows_the_volume_of_its_image(tmp_path):
    moved = np.roll(lesion(), 3, axis=0)
    ct = save(tmp_path / "ct.nii", sitk.JoinSeries([itk_image(noise(seed=seed)) for seed in (0, 1)]))
    marks = save(tmp_path / "m.nii", sitk.JoinSeries([itk_image(lesion()), itk_image(moved)]))
    image, mask = read_pair(ct, marks, volume=2)
    assert_is(mask, moved, image)
    with pytest.raises(InputError, match="1 'volume 1', 2 'volume 2'"):
        read_mask(marks, Image(noise(), STRAIGHT))


@pytest.mark.parametrize("label", [None, 1])
@pytest.mark.parametrize("values", [noise(), noise().astype(np.uint8), noise() / 2000])
def test_an_image_given_as_the_mask(read, values, label):
    with pytest.raises(InputError, match="This looks like an image"):
        read(values, label=label)


def test_an_empty_mask_is_refused_even_without_its_image(tmp_path):
    with pytest.raises(InputError, match=r"m\.nrrd is empty: the region has 0 voxels"):
        check_mask(save(tmp_path / "m.nrrd", lesion() * 0))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_mask_file_of_one_slice_in_any_plane(read, axis):
    start, shape = np.eye(3, dtype=int)[axis] * 4, list(OBLIQUE.shape)
    shape[axis] = 1
    mask = read(np.take(lesion(), [4], axis), OBLIQUE.part(tuple(start), tuple(shape)))
    assert_is(mask, lesion() * (np.indices(OBLIQUE.shape)[axis] == 4))


@pytest.mark.parametrize("colour", [(255,), (255, 0, 0), (0, 200, 0, 128)])
def test_a_png_mask_lies_pixel_for_pixel_on_one_slice(tmp_path, colour):
    Picture.fromarray((lesion()[2, ..., np.newaxis] * np.uint8(colour)).squeeze()).save(tmp_path / "m.png")
    image = Image(noise()[:1], OBLIQUE.part((0, 0, 0), (1, 16, 20)))
    assert_is(read_mask(tmp_path / "m.png", image), lesion()[2:3], image)


def test_a_png_mask_of_another_size_is_refused(tmp_path):
    Picture.fromarray(lesion()[2, :12]).save(tmp_path / "m.png")
    Picture.fromarray(noise()[0].astype(np.uint8)).save(tmp_path / "x.png")
    with pytest.raises(InputError, match=r"20 × 12 × 1 .* 20 × 16 × 1 .* at the size of its image"):
        read_pair(tmp_path / "x.png", tmp_path / "m.png")


def test_a_large_mask_is_never_held_whole(tmp_path):
    values = np.zeros((100, 512, 512), np.uint8)
    values[40:52, 200:216, 300:320] = lesion()
    path = save(tmp_path / "m.nii.gz", values)
    image = read_image(path)
    tracemalloc.start()
    mask = read_mask(path, image)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert mask.start == (42, 203, 304) and mask.inside.sum() == 138
    assert peak < values.nbytes / 8


def test_arrays_with_a_spacing():
    image, mask = from_memory(noise(), lesion() > 0, spacing=(0.75, 0.5, 2.5))
    assert image.geometry == Geometry(STRAIGHT.size, (0.75, 0.5, 2.5))
    assert_is(mask, lesion(), image)
    image, mask = from_memory(noise()[2], lesion()[2], 1, spacing=(0.75, 0.5))
    assert image.picture and mask.start == (0, 3, 4)


@pytest.mark.parametrize(
    ("image", "mask", "spacing", "message"),
    [
        (noise(), lesion(), None, "give the voxel's size"),
        (noise(), lesion(), (1, np.nan, 1), "spacing"),
        (noise(), lesion()[1:], (1, 1, 1), "must be equal"),
        (noise().astype(str), lesion(), (1, 1, 1), "2D or 3D numbers"),
    ],
)
def test_unusable_arrays(image, mask, spacing, message):
    with pytest.raises(InputError, match=message):
        from_memory(image, mask, spacing=spacing)
