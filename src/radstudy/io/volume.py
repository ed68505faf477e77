"""Images and masks in memory. Arrays are indexed [z, y, x]; geometry is (x, y, z) in ITK's LPS millimetres."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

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

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size[::-1]

    def part(self, start: tuple[int, ...], shape: tuple[int, ...]) -> "Geometry":
        """The grid of a box, whose first voxel and shape are given as [z, y, x]."""
        x, y, z, _ = (self.affine @ (*start[::-1], 1)).tolist()
        return Geometry((shape[2], shape[1], shape[0]), self.spacing, (x, y, z), self.direction)


@dataclass(frozen=True, eq=False)
class Image:
    """A grey-level volume in its stored number type. A 2D picture has one slice."""

    values: NDArray
    geometry: Geometry
    source: str = "the image"  # how messages name it
    units: str | None = None  # where the file says, as PET DICOM does
    scanner: str | None = None  # maker and model, where the file says
    notes: tuple[str, ...] = ()
    picture: bool = False  # it has only two axes, which PyRadiomics treats unlike a volume of one slice
    volume: int | None = None  # which volume of a 4D file this is, from 1
    series: str | None = None  # DICOM's series UID
    frame: str | None = None  # DICOM's frame of reference: positions in different frames cannot be compared
    gaps: Mapping[int, str] = field(default_factory=dict)  # slices that no region may touch, and why

    @property
    def is_2d(self) -> bool:
        return 1 in self.values.shape

    def fingerprint(self) -> str:
        """Equal for copies of one scan, whatever their format, number type, axis order or flips."""
        sample = self.values[np.ix_(*map(_mirrored_sample, self.values.shape))]
        background = sample.flat[0]
        if np.count_nonzero(_differs(sample, background)) < sample.size // 4:  # mostly blank: a sample says too little
            sample = self.values[_differs(self.values, background)]
        ordered = np.sort(np.nan_to_num(sample.astype(np.float32), copy=False) + np.float32(0), axis=None)  # no -0.0
        return hashlib.sha256(repr(sorted(self.values.shape)).encode() + ordered.tobytes()).hexdigest()[:32]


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


def _mirrored_sample(length: int) -> NDArray[np.intp]:
    """Up to about 64 indices, which a flip of the axis maps onto each other."""
    half = np.arange(0, (length + 1) // 2, max(1, length // 48))
    return np.union1d(half, length - 1 - half)


def _differs(values: NDArray, background: float) -> NDArray[np.bool_]:
    return ~np.isnan(values) if np.isnan(background) else values != background
