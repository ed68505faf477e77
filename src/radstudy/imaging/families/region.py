"""A region laid out once for the texture kernels, and reused for each filtered image.

The region's box is flattened into one row, with empty voxels between its lines and slices. A neighbour is then always
a fixed step along that row, and no kernel tests for an edge: outside the region it reads grey level 0.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError

MAX_BOX_VOXELS = 100_000_000
MAX_BOX_SIDE = 30_000  # with the grey levels, a run's length must fit in 16 bits
MAX_DISTANCE = 16  # so must a voxel's number of neighbours
BLOCK = 512  # neighbours are compared for this many places at once, in vector registers
EMPTY_REGION = "The region holds no voxel. Check the mask and its label."

Weighting = Literal["manhattan", "euclidean", "infinity", "no_weighting"]
Offsets = NDArray[np.int64]  # one (z, y, x) in each row


@dataclass(frozen=True)
class TextureOptions:
    """Which voxels are neighbours, and how directions are pooled."""

    flat_axis: int | None = None  # no neighbours along this array axis: texture in 2D
    distances: tuple[int, ...] = (1,)  # for GLCM, GLDM and NGTDM
    symmetric: bool = True  # GLCM counts each pair both ways round
    dependence_tolerance: float = 0  # GLDM's neighbours depend on a voxel within this many grey levels
    weighting: Weighting | None = None  # merge the directions of GLCM and GLRLM, instead of averaging their features
    by_direction: tuple[int, ...] = ()  # distances at which GLCM also reports each direction, their mean and SD
    runs_by_direction: bool = False  # likewise for GLRLM
    count_isolated: bool = True  # NGTDM counts voxels that have no neighbour


def check_box(shape: Sequence[int]) -> None:
    """Refuse a box that is too large, before its memory is taken."""
    if math.prod(shape) > MAX_BOX_VOXELS or max(shape) > MAX_BOX_SIDE:
        raise InputError(
            f"The box around the region is {' × '.join(map(str, reversed(shape)))} voxels, and the limit is "
            f"{MAX_BOX_VOXELS:,} voxels, or {MAX_BOX_SIDE:,} along one side. Check that the mask outlines only the "
            "lesion, or resample to a coarser spacing."
        )


@cache
def offsets_at(distances: tuple[int, ...], flat_axis: int | None) -> Offsets:
    """One of each two opposite offsets to the voxels at these distances, counted as a king moves in chess."""
    span = range(-max(distances), max(distances) + 1)
    spans = [(0,) if axis == flat_axis else span for axis in range(3)]
    return np.array([zyx for zyx in itertools.product(*spans) if zyx > (0, 0, 0) and max(map(abs, zyx)) in distances])


class Region:
    """The voxels to be measured and their neighbourhoods."""

    def __init__(self, inside: NDArray[np.bool_], spacing: Sequence[float], texture: TextureOptions | None = None):
        check_box(inside.shape)
        self.inside, self.spacing, self.texture = inside, spacing, texture or TextureOptions()
        reach = max(*self.texture.distances, *self.texture.by_direction, 1)
        if reach > MAX_DISTANCE:
            raise InputError(f"A texture distance of {reach} voxels is past the limit of {MAX_DISTANCE}. Lower it.")

        depth, height, width = inside.shape
        gaps = [min(reach, length - 1) for length in inside.shape]
        padded = np.zeros((depth, height + gaps[1], width + gaps[2]), dtype=bool)
        padded[:, :height, :width] = inside
        self._strides = np.array([padded[0].size, padded.shape[2], 1])
        self.margin = int(self._strides @ gaps)  # empty places before the box, and after it
        self.length = padded.size + 2 * self.margin + BLOCK
        self.places = np.flatnonzero(padded).astype(np.uint32) + np.uint32(self.margin)
        if not self.places.size:
            raise InputError(EMPTY_REGION)
        block_starts = np.arange(self.margin, self.length - self.margin, BLOCK, dtype=np.uint32)
        self.block_bounds = np.searchsorted(self.places, block_starts)  # block b holds places[bounds[b]:bounds[b + 1]]

    def steps(self, offsets: Offsets) -> NDArray[np.int64]:
        """How far along the row each offset leads; 0 for one that is too long to stay in the box."""
        return offsets @ self._strides * (np.abs(offsets) < self.inside.shape).all(axis=1)

    @cached_property
    def neighbour_offsets(self) -> Offsets:
        """The directions of GLCM, GLDM and NGTDM."""
        offsets = offsets_at(self.texture.distances, self.texture.flat_axis)
        return offsets[self.steps(offsets) > 0]

    @cached_property
    def neighbour_steps(self) -> NDArray[np.int64]:
        return self.neighbour_offsets @ self._strides

    @cached_property
    def touching_steps(self) -> NDArray[np.int64]:
        """The steps to the 13 earlier voxels that touch a voxel; 0 for those that do not count."""
        offsets, flat_axis = offsets_at((1,), None), self.texture.flat_axis
        return self.steps(offsets) * (1 if flat_axis is None else offsets[:, flat_axis] == 0)

    @cached_property
    def run_offsets(self) -> Offsets:
        """The directions of GLRLM: those along which some line holds two of the region's voxels."""
        occupied = np.zeros(self.length, dtype=bool)
        occupied[self.places] = True
        offsets = offsets_at((1,), None)[self.touching_steps > 0]
        sample = self.places[:: 1 + len(self.places) // 64]
        touching = occupied[sample + self.steps(offsets)[:, None]].sum(axis=1)  # settles all but thin regions
        return offsets[
            [found > 0 or self._shares_a_line(offset) for found, offset in zip(touching, offsets, strict=True)]
        ]

    def _shares_a_line(self, offset: NDArray[np.int64]) -> bool:
        voxels = np.argwhere(self.inside)
        along = voxels[:, [offset.argmax()]]
        lines = (voxels - along * offset) @ (4 * MAX_BOX_SIDE) ** np.arange(3)  # slide each voxel back to one plane
        return len(np.unique(lines)) < len(voxels)
