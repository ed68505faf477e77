"""Volumes as SimpleITK images, and the resampling that must match ITK's to the last bit."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.regions import placed
from radstudy.io.volume import Geometry, Mask

if TYPE_CHECKING:
    import SimpleITK

INTERPOLATORS = {
    "nearest": "sitkNearestNeighbor",
    "linear": "sitkLinear",
    "bspline": "sitkBSpline",
    "gaussian": "sitkGaussian",
    "hamming": "sitkHammingWindowedSinc",
    "cosine": "sitkCosineWindowedSinc",
    "welch": "sitkWelchWindowedSinc",
    "lanczos": "sitkLanczosWindowedSinc",
    "blackman": "sitkBlackmanWindowedSinc",
}
# What Python code passes as SimpleITK.sitkBSpline and so on. The spline's number depends on SimpleITK's version.
INTERPOLATOR_NUMBERS = dict(zip((1, 2, 3, 4, 6, 7, 8, 9, 10), INTERPOLATORS, strict=True)) | {23: "bspline"}


def to_itk(values: NDArray, geometry: Geometry) -> "SimpleITK.Image":
    """`values` starts at the geometry's first voxel."""
    import SimpleITK

    image = SimpleITK.GetImageFromArray(values)
    image.SetSpacing(geometry.spacing)
    image.SetOrigin(geometry.origin)
    image.SetDirection(geometry.direction)
    return image


def point_at(geometry: Geometry, index: NDArray) -> tuple[float, float, float]:
    """Where a position in voxels, as (x, y, z), lies in millimetres."""
    return to_itk(np.zeros((1, 1, 1)), geometry).TransformContinuousIndexToPhysicalPoint(index.tolist())


def resample(values: NDArray, geometry: Geometry, grid: Geometry, interpolation: str) -> NDArray:
    import SimpleITK

    resampler = SimpleITK.ResampleImageFilter()
    resampler.SetInterpolator(getattr(SimpleITK, INTERPOLATORS[interpolation]))
    resampler.SetSize(grid.size)
    resampler.SetOutputOrigin(grid.origin)
    resampler.SetOutputSpacing(grid.spacing)
    resampler.SetOutputDirection(grid.direction)
    return SimpleITK.GetArrayFromImage(resampler.Execute(to_itk(values, geometry)))


def resample_mask(mask: Mask, geometry: Geometry, grid: Geometry) -> NDArray[np.bool_]:
    """The volume must start where the image does, since a shifted origin would round differently."""
    inside = placed(mask, tuple(slice(0, side.stop) for side in mask.box))
    return resample(inside.view(np.uint8), geometry, grid, "nearest").view(np.bool_)
