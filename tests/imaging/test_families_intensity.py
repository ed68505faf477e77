"""Binning, first order and texture: options, invariances, degenerate regions and limits."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from radstudy.base.errors import InputError
from radstudy.imaging.families import (
    MAX_DISTANCE,
    MAX_GREY_LEVELS,
    NAMES,
    Bins,
    Region,
    TextureOptions,
    intensity_features,
)

SEEDS = st.integers(0, 2**32 - 1)
UNIT_BINS = Bins(width=1, start=1)  # whole values are their own grey levels


def measure(values, inside=None, wanted=NAMES, bins=UNIT_BINS, **texture):
    values = np.array(values, ndmin=3)
    inside = np.ones(values.shape, bool) if inside is None else np.array(inside, bool, ndmin=3)
    return intensity_features(values, Region(inside, (1, 1, 1), TextureOptions(**texture)), wanted, bins).features


def random_levels(seed, most=20):
    random = np.random.default_rng(seed)
    shape = random.integers(5, most, 3)
    return random.integers(1, random.choice([3, 6, 40]), shape), random.random(shape) < random.choice([0.3, 0.95])


def levels_of(values, bins):
    """A neighbour-free reading of the grey levels: mean square and count."""
    found = intensity_features(
        np.array(values, ndmin=3), Region(np.ones((1, 1, len(values)), bool), (1, 1, 1)), NAMES, bins
    )
    return found.features["gldm_HighGrayLevelEmphasis"], found.grey_levels


@pytest.mark.parametrize(
    ("values", "bins", "levels"),
    [
        ([-26, -25, -1, 0, 24, 25, 100], Bins(width=25), [1, 2, 2, 3, 3, 4, 7]),
        ([-26, -2, -1, 24], Bins(width=25, rule="ibsi"), [1, 1, 2, 3]),
        ([-1010, -1000, -975, 0], Bins(width=25, start=-1000, rule="ibsi"), [1, 1, 2, 41]),
        ([0, 2.4, 2.5, 9, 10], Bins(count=4), [1, 1, 2, 4, 4]),
        ([0, 3, 6, 7, 10], Bins(count=10, rule="ibsi"), [1, 4, 7, 8, 10]),
        ([7, 7], Bins(count=8, rule="ibsi"), [1, 1]),
        ([7, 7], Bins(count=8), [5, 5]),
    ],
)
def test_values_fall_in_their_bins(values, bins, levels):
    assert levels_of(values, bins) == (pytest.approx(np.mean(np.square(levels))), len(set(levels)))


@given(SEEDS, st.sampled_from([Bins(width=25), Bins(count=10), Bins(count=30, rule="ibsi")]))
def test_the_storage_type_changes_nothing(seed, bins):
    values = np.random.default_rng(seed).integers(0, 200, (5, 6, 7))
    first, *others = (measure(values.astype(kind), bins=bins) for kind in ("u1", "i2", ">i4", "f4", "f8"))
    assert all(other == first for other in others)


@given(SEEDS)
def test_a_looser_box_and_the_values_outside_change_nothing(seed):
    values, inside = random_levels(seed)
    margins = ((1, 0), (2, 9), (0, 3))
    loose = np.pad(np.where(inside, values, np.nan), margins, constant_values=np.inf), np.pad(inside, margins)
    assert measure(*loose) == measure(values, inside)


@given(SEEDS)
def test_turning_and_mirroring_change_nothing(seed):
    values, inside = random_levels(seed)
    turned = measure(values.transpose(2, 0, 1)[::-1], inside.transpose(2, 0, 1)[::-1])
    assert turned == pytest.approx(measure(values, inside), rel=1e-7)


@given(SEEDS, st.sampled_from(["normal", "exponential", "standard_cauchy", "poisson"]), st.integers(3, 9000))
def test_first_order_equals_numpy(seed, distribution, n):
    values = getattr(np.random.default_rng(seed), distribution)(size=n)
    found = measure(values, wanted={"firstorder": NAMES["firstorder"]}, bins=Bins(count=8))
    p10, p25, median, p75, p90 = np.percentile(values, [10, 25, 50, 75, 90])
    names = ("10Percentile", "Median", "90Percentile", "InterquartileRange", "Variance")
    expected = [p10, median, p90, p75 - p25, values.var()]
    assert [found[f"firstorder_{name}"] for name in names] == pytest.approx(expected)


def test_excess_kurtosis():
    values = np.random.default_rng(0).normal(size=(4, 5, 6))
    region, wanted = Region(np.ones(values.shape, bool), (1, 1, 1)), {"firstorder": ["Kurtosis"]}
    found = intensity_features(values, region, wanted, Bins(count=8), excess_kurtosis=True).features
    assert found == {"firstorder_Kurtosis": pytest.approx(stats.kurtosis(values, axis=None))}


def test_a_flat_region_has_no_spread_even_if_its_sum_rounds():
    found = measure(np.full((3, 7, 11), 0.1), bins=Bins(width=25))
    names = ("Variance", "Skewness", "Kurtosis", "RobustMeanAbsoluteDeviation")
    assert [found[f"firstorder_{name}"] for name in names] == [0, 0, 0, 0]


@given(SEEDS)
def test_zones_are_the_connected_pieces(seed):
    values, inside = random_levels(seed)
    pieces = [ndimage.label(inside & (values == level), np.ones((3, 3, 3)))[0] for level in np.unique(values)]
    sizes = np.concatenate([np.bincount(labels.ravel())[1:] for labels in pieces])
    found = measure(values, inside, {"glszm": ["ZonePercentage", "LargeAreaEmphasis"]})
    assert list(found.values()) == pytest.approx([len(sizes) / inside.sum(), np.mean(sizes**2)])


def mcc_by_svd(line, symmetric):
    counts = np.zeros((line.max() + 1,) * 2)
    np.add.at(counts, (line[:-1], line[1:]), 1)
    counts = counts + counts.T * symmetric
    scaled = counts / np.sqrt(np.outer(counts.sum(axis=1), counts.sum(axis=0)).clip(1))
    return np.linalg.svd(scaled, compute_uv=False)[1]


@given(SEEDS, st.booleans())
def test_mcc_is_the_second_singular_value(seed, symmetric):
    random = np.random.default_rng(seed)
    line = random.integers(1, random.integers(4, 200), 3000) + np.arange(3000) // random.choice([30, 9999])
    found = measure(line, wanted={"glcm": ["MCC"]}, symmetric=symmetric)["glcm_MCC"]
    assert found == pytest.approx(mcc_by_svd(line, symmetric), rel=1e-8)


def test_a_tiny_mcc_keeps_its_digits():
    stack = np.ones((400, 400, 3), int)
    stack[[3, 5, 7, 9], 0, 1] = 2, 2, 3, 9  # rare levels that never meet
    found = measure(stack, wanted={"glcm": ["MCC"]}, by_direction=(1,))["glcm_MCC_offset1_x1y0z0"]
    assert found == pytest.approx(8 / (2 * 2 * 400 * 400 - 8), rel=1e-5)  # pairs from rare levels over the rest


def test_each_direction_in_a_plane():
    rows, columns = np.mgrid[:9, :9]
    found = measure(1 + columns + 3 * rows, wanted={"glcm": ["Contrast"]}, flat_axis=0, by_direction=(1, 4))
    for distance in (1, 4):
        contrasts = {"angle0": 1, "angle45": 4, "angle90": 9, "angle135": 16}  # 45° leads right and up
        expected = contrasts | {"mean": 7.5, "SD": np.std(list(contrasts.values()))}
        for label, contrast in expected.items():
            assert found[f"glcm_Contrast_offset{distance}_{label}"] == pytest.approx(contrast * distance**2)
    assert len(found) == 13
    assert found["glcm_Contrast"] == found["glcm_Contrast_offset1_mean"]


def test_a_direction_without_pairs_takes_the_mean_of_the_others():
    values = np.random.default_rng(0).integers(1, 9, (8, 8, 8))
    thick, thin = (measure(part, wanted={"glcm": ["Contrast"]}, by_direction=(4,)) for part in (values, values[:3]))
    assert list(thin) == list(thick)
    assert thick["glcm_Contrast_offset4_x0y0z1"] == pytest.approx(np.mean((values[4:] - values[:-4]) ** 2))
    assert thin["glcm_Contrast_offset4_x0y0z1"] == thin["glcm_Contrast_offset4_mean"]


def test_runs_in_each_direction():
    stripes, wanted = 1 + np.mgrid[:4, :6][0], {"glrlm": ["LongRunEmphasis"]}
    flat = measure(stripes, wanted=wanted, flat_axis=0, runs_by_direction=True)
    expected = {"": 9.75, "_angle0": 36, "_angle45": 1, "_angle90": 1, "_angle135": 1, "_mean": 9.75}
    expected["_SD"] = np.std([36, 1, 1, 1])
    assert flat == pytest.approx({f"glrlm_LongRunEmphasis{label}": value for label, value in expected.items()})
    solid = measure(stripes, wanted=wanted, runs_by_direction=True)
    assert len(solid) == 16
    for label, value in {"x1y0z0": 36, "x0y1z0": 1, "x0y0z1": 9.75, "SD": expected["_SD"]}.items():
        assert solid[f"glrlm_LongRunEmphasis_{label}"] == pytest.approx(value)


def test_ngtdm_can_leave_out_isolated_voxels():
    values, wanted = [1, 3, 2, 9, 5], {"ngtdm": NAMES["ngtdm"]}
    without = measure(values[:3], wanted=wanted)
    assert measure(values, [1, 1, 1, 0, 1], wanted, count_isolated=False) == without
    assert measure(values, [1, 1, 1, 0, 1], wanted) != without


@pytest.mark.parametrize(
    "texture",
    [{}, {"weighting": "euclidean"}, {"count_isolated": False}, {"by_direction": (1,), "runs_by_direction": True}],
)
def test_one_voxel_has_no_pairs_or_runs(texture):
    for name, value in measure([4], **texture).items():
        assert math.isnan(value) == name.startswith(("glcm", "glrlm")), name


def test_only_what_is_asked_for_comes_back_in_that_order():
    values, inside = random_levels(0)
    everything = measure(values, inside)
    found = measure(
        values, inside, {"ngtdm": ["Strength"], "shape": ["Flatness"], "glrlm": ["RunVariance"], "glcm": []}
    )
    assert list(found.items()) == [(name, everything[name]) for name in ("ngtdm_Strength", "glrlm_RunVariance")]


def test_the_most_grey_levels_allowed():
    values = np.full((3, 3, 3), MAX_GREY_LEVELS)
    values[1, 1, 1] = 1
    wide, narrow = measure(values), measure(values.clip(max=2))
    assert wide["glcm_Contrast"] == pytest.approx(narrow["glcm_Contrast"] * (MAX_GREY_LEVELS - 1) ** 2)
    assert wide["ngtdm_Coarseness"] == pytest.approx(narrow["ngtdm_Coarseness"] / (MAX_GREY_LEVELS - 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measure([1, MAX_GREY_LEVELS + 1]), "8,193 grey levels, and the limit is 8,192"),
        (lambda: measure([0, 1e30]), "larger bin_width, or bin_count"),
        (lambda: measure([0, 1], bins=Bins(count=10**9)), "1,000,000,000 bins"),
        (lambda: Region(np.broadcast_to(True, (500, 600, 700)), (1, 1, 1)), "700 × 600 × 500 voxels"),
        (lambda: measure([1, 2], distances=(MAX_DISTANCE + 1,)), "distance of 17"),
        (lambda: measure([1, np.nan, np.inf]), "2 of the region's 3 voxels"),
        (lambda: measure([1, 2], [0, 0]), "no voxel"),
    ],
)
def test_bad_input_is_refused_before_memory_is_taken(call, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            call()
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()
