"""Shape: the watertight mesh, diameters and degenerate regions."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import pdist

from radstudy.base.errors import InputError
from radstudy.imaging.families import shape2d_features, shape_features
from radstudy.imaging.families.mesh import area_and_volume, find_surface

SEEDS = st.integers(0, 2**32 - 1)
SPACING = (0.7, 0.9, 2.5)


def speckle(seed, shape=(7, 8, 9)):
    """Full of ambiguous cubes."""
    return np.random.default_rng(seed).random(shape) < 0.5


def volume(inside, watertight):
    return area_and_volume(find_surface(inside), np.ones(3), watertight)[1]


def test_only_the_watertight_volume_is_free_of_the_origin():
    inside = speckle(0, (18, 18, 18))
    moved = np.pad(inside, ((3, 0), (17, 0), (41, 0)))
    assert find_surface(inside).cubes[1:255, 3].all()  # every kind of cube takes part
    assert volume(moved, watertight=True) == pytest.approx(volume(inside, watertight=True), rel=1e-12)
    assert volume(moved, watertight=False) != pytest.approx(volume(inside, watertight=False), rel=1e-3)


@given(SEEDS)
def test_separate_pieces_add_their_volumes(seed):
    first, second = speckle(seed), speckle(seed + 1)
    both = np.concatenate((first, np.zeros_like(first), second), axis=seed % 3)
    assert volume(both, True) == pytest.approx(volume(first, True) + volume(second, True))


def test_the_meshes_agree_on_a_smooth_region():
    z, y, x = np.ogrid[-12:13, -25:26, -30:31]
    ball = (z * 2.5) ** 2 + (y * 0.9) ** 2 + (x * 0.7) ** 2 < 20**2
    found = shape_features(ball, SPACING)
    assert found == pytest.approx(shape_features(ball, SPACING, watertight=False), rel=1e-12)
    assert found["shape_MeshVolume"] == pytest.approx(4 / 3 * math.pi * 20**3, rel=0.02)


@given(SEEDS, st.booleans())
def test_a_looser_box_changes_nothing(seed, watertight):
    inside = speckle(seed)
    loose = shape_features(np.pad(inside, ((2, 1), (0, 4), (5, 0))), SPACING, watertight=watertight)
    assert loose == shape_features(inside, SPACING, watertight=watertight)


@given(SEEDS)
def test_diameters_equal_those_from_all_pairs_of_vertices(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(9, 12, 14)), 1.5, mode="constant")
    inside = np.pad(field > np.quantile(field, 0.8), 1)
    vertices = np.vstack([np.argwhere(np.diff(inside, axis=axis)) + np.eye(3)[axis] / 2 for axis in range(3)])
    vertices *= SPACING[::-1]
    distances, found = pdist(vertices), shape_features(inside, SPACING)
    assert found["shape_Maximum3DDiameter"] == pytest.approx(distances.max())
    for axis, plane in enumerate(("Slice", "Column", "Row")):
        assert found[f"shape_Maximum2DDiameter{plane}"] == pytest.approx(
            distances[pdist(vertices[:, [axis]]) == 0].max()
        )


def test_one_voxel_is_an_octahedron_without_axes():
    found = shape_features(np.ones((1, 1, 1), bool), (1, 1, 1), sample_covariance=True)
    assert (found["shape_MeshVolume"], found["shape_SurfaceArea"]) == pytest.approx((1 / 6, math.sqrt(3)))
    assert found["shape_MajorAxisLength"] == 0
    assert math.isnan(found["shape_Elongation"])


def test_a_slanting_sheet_has_no_thickness():
    sheet = np.eye(7, dtype=bool)[:, :, None] & np.ones(5, bool)
    assert shape_features(sheet, SPACING)["shape_Flatness"] == 0


def test_the_sample_covariance_divides_by_one_less():
    line, names = np.ones((1, 1, 5), bool), ["MajorAxisLength"]
    expected = pytest.approx(4 * np.std(np.arange(5) * 0.7, ddof=1))
    assert shape_features(line, SPACING, names, sample_covariance=True) == {"shape_MajorAxisLength": expected}
    assert shape2d_features(line, SPACING, 0, names, sample_covariance=True) == {"shape2D_MajorAxisLength": expected}


def test_regions_that_have_no_shape_are_refused():
    with pytest.raises(InputError, match="no voxel"):
        shape_features(np.zeros((3, 3, 3), bool), SPACING)
    with pytest.raises(InputError, match="the region has 3"):
        shape2d_features(np.ones((3, 3, 3), bool), SPACING, 0)
    with pytest.raises(InputError, match="limit is 100,000,000"):
        shape_features(np.broadcast_to(True, (500, 600, 700)), SPACING)
