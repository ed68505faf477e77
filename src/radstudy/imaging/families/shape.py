"""Shape features, in millimetres: from the region's surface mesh, and from the spread of its voxels."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.base.errors import InputError
from radstudy.imaging.families.diameters import diameters
from radstudy.imaging.families.mesh import area_and_volume, find_surface
from radstudy.imaging.families.names import NAMES
from radstudy.imaging.families.region import EMPTY_REGION, check_box
from radstudy.io.alignment import bounding_box


def shape_features(
    inside: NDArray[np.bool_],
    spacing: Sequence[float],
    names: Sequence[str] = NAMES["shape"],
    *,
    watertight: bool = True,
    sample_covariance: bool = False,
) -> dict[str, float]:
    """With `watertight` off, the mesh is PyRadiomics', which has holes where voxels touch only along an edge."""
    inside, zyx = _tight_box(inside), np.array(spacing[::-1], dtype=float)
    surface = find_surface(inside)
    area, volume = area_and_volume(surface, zyx, watertight)
    in_slice, in_column, in_row, in_3d = diameters(surface.vertices, inside.shape, zyx)
    voxels, (least, minor, major) = _axis_lengths(inside, zyx, sample_covariance)
    sphericity = (36 * math.pi * volume**2) ** (1 / 3) / area  # the area of a sphere of this volume, over the area
    features = {
        "Compactness1": volume / math.sqrt(math.pi * area**3),
        "Compactness2": 36 * math.pi * volume**2 / area**3,
        "Elongation": _ratio(minor, major),
        "Flatness": _ratio(least, major),
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "Maximum2DDiameterColumn": in_column,
        "Maximum2DDiameterRow": in_row,
        "Maximum2DDiameterSlice": in_slice,
        "Maximum3DDiameter": in_3d,
        "MeshVolume": volume,
        "MinorAxisLength": minor,
        "SphericalDisproportion": _ratio(1, sphericity),
        "Sphericity": sphericity,
        "SurfaceArea": area,
        "SurfaceVolumeRatio": _ratio(area, volume),
        "VoxelVolume": voxels * math.prod(spacing),
    }
    return {f"shape_{name}": features[name] for name in names}


def shape2d_features(
    inside: NDArray[np.bool_],
    spacing: Sequence[float],
    flat_axis: int,
    names: Sequence[str] = NAMES["shape2D"],
    *,
    sample_covariance: bool = False,
) -> dict[str, float]:
    """For a region that is one voxel thick along `flat_axis`."""
    axes = [flat_axis, *(axis for axis in range(3) if axis != flat_axis)]
    inside, zyx = _tight_box(inside).transpose(axes), np.array(spacing[::-1], dtype=float)[axes]
    if len(inside) > 1:
        raise InputError(
            f"2D shape needs one slice, and the region has {len(inside)}. Set largest_slice, or list the families "
            "(in a PyRadiomics file, featureClass) without shape2D."
        )
    _, height, width = zyx.tolist()
    surface = find_surface(inside)
    area, perimeter = _area_and_perimeter(surface.cubes[:16, 3].tolist(), height, width)
    pixels, (_, minor, major) = _axis_lengths(inside, zyx, sample_covariance)
    sphericity = 2 * math.sqrt(math.pi * area) / perimeter  # the perimeter of a circle of this area, over the perimeter
    features = {
        "Elongation": _ratio(minor, major),
        "MajorAxisLength": major,
        "MaximumDiameter": diameters(surface.vertices, inside.shape, zyx)[0],
        "MeshSurface": area,
        "MinorAxisLength": minor,
        "Perimeter": perimeter,
        "PerimeterSurfaceRatio": perimeter / area,
        "PixelSurface": pixels * height * width,
        "SphericalDisproportion": 1 / sphericity,
        "Sphericity": sphericity,
    }
    return {f"shape2D_{name}": features[name] for name in names}


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def _tight_box(inside: NDArray[np.bool_]) -> NDArray[np.bool_]:
    check_box(inside.shape)
    if not (box := bounding_box(inside)):
        raise InputError(EMPTY_REGION)
    return inside[box]


def _area_and_perimeter(squares: list[int], height: float, width: float) -> tuple[float, float]:
    """Marching squares, from the number of each kind: the bits of a kind say which of four pixels are inside."""
    one = squares[0b0001] + squares[0b0010] + squares[0b0100] + squares[0b1000]
    three = squares[0b1110] + squares[0b1101] + squares[0b1011] + squares[0b0111]
    diagonal = squares[0b1001] + squares[0b0110]  # two separate corners
    across, upright = squares[0b0011] + squares[0b1100], squares[0b0101] + squares[0b1010]
    area = (one + 2 * diagonal + 7 * three) / 8 + (across + upright) / 2 + squares[0b1111]
    perimeter = (one + 2 * diagonal + three) * math.hypot(height, width) / 2 + across * width + upright * height
    return area * height * width, perimeter


def _axis_lengths(inside: NDArray[np.bool_], spacing: NDArray[np.float64], sample: bool) -> tuple[int, list[float]]:
    """The number of voxels, and 4·√λ for the eigenvalues λ of the covariance of their positions, smallest first."""
    sums = np.zeros((4, 4), dtype=np.int64)
    _sum_products(np.array(inside, order="C"), sums)
    n = int(sums[3, 3])
    scatter = sums[:3, :3] - np.outer(sums[3, :3], sums[3, :3] / n)
    eigenvalues = np.linalg.eigvalsh(scatter * np.outer(spacing, spacing) / max(n - sample, 1)).tolist()
    return n, [4 * math.sqrt(value) if value > 1e-13 * eigenvalues[-1] else 0.0 for value in eigenvalues]


@kernel
def _sum_products(inside: NDArray, sums: NDArray) -> None:
    """The lower triangle of Σ v·vᵀ over the voxels v = (z, y, x, 1), exactly, in whole numbers."""
    for z in range(inside.shape[0]):
        for y in range(inside.shape[1]):
            n = sum_x = sum_xx = 0
            for x in range(inside.shape[2]):
                if inside[z, y, x]:
                    n, sum_x, sum_xx = n + 1, sum_x + x, sum_xx + x * x
            sums[0, 0] += z * z * n
            sums[1, 0] += y * z * n
            sums[1, 1] += y * y * n
            sums[2, 0] += z * sum_x
            sums[2, 1] += y * sum_x
            sums[2, 2] += sum_xx
            sums[3, 0] += z * n
            sums[3, 1] += y * n
            sums[3, 2] += sum_x
            sums[3, 3] += n
