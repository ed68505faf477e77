"""What a header says, in the same terms for every format."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radstudy.io.faults import Damaged
from radstudy.io.volume import Geometry


@dataclass(frozen=True)
class Segment:
    """A name that a file gives to one value in one of its volumes."""

    name: str
    value: int
    volume: int = 0


@dataclass(frozen=True)
class Stored:
    """A file whose header has been read, and whose voxels have not."""

    geometry: Geometry
    slabs: Callable[[int], Iterator[NDArray]]  # one volume, some slices at a time: [z, y, x], or [z, y, x, colour]
    files: tuple[Path, ...]
    volumes: int = 1
    placed: bool = True  # whether the file says where it lies in the patient
    segments: Callable[[], Sequence[Segment]] = tuple
    notes: tuple[str, ...] = ()
    picture: bool = False  # it has only two axes


def checked_geometry(size: Sequence[int], spacing: ArrayLike, origin: ArrayLike, axes: ArrayLike) -> Geometry:
    """A geometry from a header's numbers. The columns of `axes` are the grid's directions, of any length but zero."""
    steps, corner, columns = (np.asarray(numbers, dtype=float) for numbers in (spacing, origin, axes))
    if not all(1e-6 < abs(step) < 1e6 for step in steps.tolist()):
        raise Damaged(f"its voxel spacing is {steps.tolist()}")
    lengths = np.linalg.norm(columns, axis=0)
    if not all(0 < length < math.inf for length in lengths.tolist()) or not np.abs(corner).max() < 1e9:
        raise Damaged("its position or orientation is not a usable number")
    lengths[np.abs(lengths - 1) < 1e-12] = 1  # leave unit vectors as they are, to the last bit
    direction = columns / lengths * np.sign(steps)
    if abs(np.linalg.det(direction)) < 0.1:
        raise Damaged("its axes do not span a volume")
    (nx, ny, nz), (dx, dy, dz), (x, y, z) = size, np.abs(steps).tolist(), corner.tolist()
    return Geometry((nx, ny, nz), (dx, dy, dz), (x, y, z), tuple(direction.ravel().tolist()))


def skew(direction: ArrayLike) -> float:
    """The largest cosine between two of a grid's axes: 0 when they are at right angles."""
    axes = np.reshape(direction, (3, 3))
    return float(np.abs(axes.T @ axes - np.eye(3)).max())
