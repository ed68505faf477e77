"""Images and masks in memory. Arrays are indexed [z, y, x]; geometry is (x, y, z) in ITK's LPS millimetres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Geometry:
    """Where a grid of voxels lies in the patient."""

    size: tuple[int, int, int]
    spacing: tuple[float, float, float]
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    direction: tuple[float, ...] = IDENTITY  # row-major; its columns are the grid's axes

    @property
    def affine(self) -> NDArray[np.float64]:
        """Takes (x, y, z, 1) in voxels to millimetres."""
        affine = np.eye(4)
        affine[:3, :3] = np.reshape(self.direction, (3, 3)) * self.spacing
        affine[:3, 3] = self.origin
        return affine


@dataclass(frozen=True, eq=False)
class Image:
    """A grey-level volume in its stored number type. A 2D picture has one slice."""

    values: NDArray
    geometry: Geometry
    source: str = "the image"  # how messages name it
    units: str | None = None  # where the file says, as PET DICOM does
    scanner: str | None = None  # maker and model, where the file says
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Mask:
    """One region on its image's grid, cut to its bounding box."""

    inside: NDArray[np.bool_]
    start: tuple[int, int, int]  # the box's first voxel in the image, [z, y, x]
    source: str = "the mask"
    notes: tuple[str, ...] = ()

    @property
    def box(self) -> tuple[slice, ...]:
        return tuple(slice(first, first + length) for first, length in zip(self.start, self.inside.shape, strict=True))
