from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from radstudy import InputError
from radstudy.imaging.extraction import extract_region
from radstudy.imaging.pieces import Pieces
from radstudy.imaging.regions import placed
from radstudy.imaging.registration import carry_mask
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.masks import from_memory
from tests.imaging.lesions import lesion
from tests.imaging.measuring import measure

VALUES, INSIDE = lesion()


def region(*boxes):
    inside = np.zeros_like(INSIDE)
    for box in boxes:
        inside[box] = True
    return inside


@given(st.integers(0, 10**6), st.tuples(*[st.integers(1, 9)] * 3), st.floats(0.05, 0.4))
def test_pieces_equal_scipys(seed, shape, density):
    inside = np.random.default_rng(seed).random(shape) < density
    inside[0, 0, 0] = True
    labels = ndimage.label(inside, np.ones((3, 3, 3)))[0]
    sizes = np.bincount(labels.ravel())[1:]
    assert Pieces(inside).sizes == sorted(sizes, reverse=True)
    assert np.array_equal(Pieces(inside).largest(), labels == sizes.argmax() + 1)


def test_separate_pieces_are_reported_and_the_largest_can_be_kept():
    both = INSIDE | region(np.s_[0, :2, :2])
    found = measure(VALUES, both)
    assert f"2 separate pieces; the largest holds {INSIDE.sum()} of its {both.sum()} voxels" in found.notes[0]
    assert found.voxels == both.sum()
    assert measure(VALUES, both, largest_piece=True).features == measure(VALUES, INSIDE).features


def test_margins_are_in_millimetres_on_each_axis():
    block, voxel = region(np.s_[4:10, 10:20, 10:22]), (0.5, 1, 2)
    shrunk = region(np.s_[5:9, 12:18, 14:18])
    assert measure(VALUES, block, voxel, shrink_mm=2).features == measure(VALUES, shrunk, voxel).features
    z, y, x = np.ogrid[-1:2, -2:3, -4:5]
    grown = ndimage.binary_dilation(block, (2 * z) ** 2 + y**2 + (x / 2) ** 2 <= 4)
    assert measure(VALUES, block, voxel, grow_mm=2).features == measure(VALUES, grown, voxel).features
    assert measure(VALUES, block, voxel, ring_mm=2).features == measure(VALUES, grown & ~block, voxel).features


def test_margins_that_cannot_be_met_are_reported():
    assert "edge cuts off" in measure(VALUES, INSIDE, ring_mm=8).notes[0]
    assert "less than one voxel" in measure(VALUES, INSIDE, shrink_mm=0.5).notes[0]
    assert measure(VALUES[6], region(np.s_[6, 5:15, 5:15])[6], (1, 1), shrink_mm=2).voxels == 36


def test_a_margin_may_not_reach_a_missing_slice():
    image, mask = from_memory(VALUES, region(np.s_[5:7, 5:15, 5:15]), spacing=(1, 1, 1))
    image = replace(image, gaps={9: "a missing slice"})
    assert extract_region(image, mask, FeatureSettings()).voxels == 200
    with pytest.raises(InputError, match="a missing slice"):
        extract_region(image, mask, FeatureSettings(grow_mm=3))


def test_the_largest_slice_equals_that_slice_drawn_alone_and_filters_stay_3d():
    options = {"largest_slice": True, "spacing": 1, "filters": ["original", "wavelet"]}
    fullest = INSIDE.sum(axis=(1, 2)).argmax()
    features = measure(VALUES, INSIDE, **options).features
    assert features == measure(VALUES, INSIDE & region(fullest), **options).features
    assert {"original_shape2D_Perimeter", "wavelet-LLH_glcm_Contrast"} <= features.keys()
    assert "original_shape_Sphericity" not in features
    changed = VALUES.copy()
    changed[fullest + 1] += 50
    other = measure(changed, INSIDE, **options).features
    assert other["original_firstorder_Mean"] == features["original_firstorder_Mean"]
    assert other["wavelet-LLH_firstorder_Mean"] != features["wavelet-LLH_firstorder_Mean"]


@pytest.mark.parametrize("standard", ["default", "pyradiomics", "ibsi"])
@pytest.mark.parametrize(
    ("inside", "options", "message"),
    [
        (region(np.s_[5, 5, 5]), {}, "has 1 voxel;"),
        (region(np.s_[5, 5, 5:12]), {}, "has 7 voxels, all in one line"),
        (region(np.s_[5, 5:7, 5:7]), {"spacing": 6}, "has [01] voxels? after resampling to 6 × 6 × 2.1 mm"),
        (region(np.s_[5, 5:8, 2:30]), {"spacing": 3}, "has 7 voxels after resampling .*, all in one line"),
        (INSIDE, {"shrink_mm": 9}, "has 0 voxels after shrinking by 9 mm"),
        (INSIDE, {"keep_range": [900]}, "has 0 voxels after resegmentation .its values ran from -"),
        (INSIDE, {"force_2d": True, "families": "shape2D"}, "2D shape needs one slice, and the region has 8"),
    ],
)
def test_regions_that_cannot_be_measured_are_refused(standard, inside, options, message):
    with pytest.raises(InputError, match=f"the mask on the image: .*{message}"):
        measure(VALUES, inside, standard=standard, **options)


def displaced(volume, interpolator):
    """By 3 mm and 3 degrees."""
    centre = volume.TransformContinuousIndexToPhysicalPoint([length / 2 for length in volume.GetSize()])
    return sitk.Resample(volume, sitk.Euler3DTransform(centre, 0, 0, np.radians(3), (2, 2, 1)), interpolator)


def dice_after_registration(source, target, mask):
    source, drawn = from_memory(source, mask)
    target, truth = from_memory(displaced(target, sitk.sitkLinear), displaced(mask, sitk.sitkNearestNeighbor))
    whole = tuple(slice(0, length) for length in target.values.shape)
    carried, again = (placed(carry_mask(drawn, source, target), whole) for _ in range(2))
    assert np.array_equal(carried, again)
    return 2 * (carried & placed(truth, whole)).sum() / (carried.sum() + truth.inside.sum())


def anatomy(seed):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 40, 40)), 2) * 1000


def test_registration_recovers_a_shift_between_unlike_contrasts():
    inside = lesion((40, 40, 40), (8, 9, 10))[1].astype(np.uint8)
    assert (
        dice_after_registration(*map(sitk.GetImageFromArray, (anatomy(0), -np.tanh(anatomy(0) / 99), inside))) >= 0.95
    )


@pytest.mark.slow
@pytest.mark.parametrize("sequence", ["t1", "t2", "fla"])
def test_registration_recovers_a_shift_between_real_sequences(data, sequence):
    folder = data / "formats/glioma_multisequence"
    source, target, mask = (sitk.ReadImage(folder / f"{name}.nii.gz") for name in ("t1c", sequence, "mask_fused"))
    assert dice_after_registration(source, target, mask > 0) >= 0.95


@pytest.mark.parametrize("unrelated", [anatomy(1), np.zeros((40, 40, 40))], ids=["other anatomy", "blank"])
def test_a_failed_registration_is_reported(unrelated):
    inside = lesion((40, 40, 40))[1]
    (source, mask), (target, _) = (from_memory(each, inside, spacing=(1, 1, 1)) for each in (anatomy(0), unrelated))
    with pytest.raises(InputError, match="could not be registered"):
        carry_mask(mask, source, target)
