"""Linear operations along one axis. Resampling, denoising and LoG are each three of these, run as matrix products."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.imaging.families import check_box

Box = tuple[slice, ...]
Boundary = Callable[[NDArray, int], NDArray]
"""Takes indices, which may lie beyond an axis of the given length, to the samples that stand in for them."""

_BLOCK = 32  # outputs in one product: their inputs form a narrow band, so the cost is linear in the axis' length
_MOST_SIGMA = 200  # voxels
_SLAB = 1 << 17  # voxels that are widened to float64 at a time


def repeat_edge(indices: NDArray, length: int) -> NDArray:
    return np.minimum(np.maximum(indices, 0), length - 1)


def mirror(indices: NDArray, length: int) -> NDArray:
    """Reflect about the first and last samples."""
    period = max(2 * length - 2, 1)
    folded = indices % period
    return np.minimum(folded, period - folded)


class AxisMap:
    """Output i is the sum over k of weights[i, k] times the sample at indices[i, k]."""

    def __init__(self, indices: NDArray, weights: NDArray) -> None:
        self.length = len(indices)
        self.reads = slice(int(indices.min()), int(indices.max()) + 1)
        self._blocks = []
        weights = np.broadcast_to(weights, indices.shape)
        count = max(1, round(self.length / _BLOCK))
        for block in range(count):
            outputs = slice(block * self.length // count, (block + 1) * self.length // count)
            columns = indices[outputs] - self.reads.start
            first = int(columns.min())
            rows, width = len(columns), int(columns.max()) + 1 - first
            cells = columns + (np.arange(rows) * width - first)[:, None]
            matrix = np.bincount(cells.ravel(), weights[outputs].ravel(), rows * width).reshape(rows, width)
            self._blocks.append((outputs, slice(first, first + width), matrix))

    @classmethod
    def convolution(cls, taps: NDArray, outputs: slice, length: int, boundary: Boundary) -> "AxisMap":
        """A symmetric kernel, centred on each of the outputs."""
        offsets = np.arange(len(taps)) - len(taps) // 2
        return cls(boundary(np.arange(outputs.start, outputs.stop)[:, None] + offsets, length), taps)

    def apply(self, values: NDArray, axis: int) -> NDArray[np.float64]:
        """`values` holds just the samples in `reads` along the axis."""
        result = np.empty((*values.shape[:axis], self.length, *values.shape[axis + 1 :]))
        depth = max(_SLAB // values[0].size, 1) if axis else max(len(values), self.length)
        for z in range(0, len(values), depth):
            self._multiply(np.ascontiguousarray(values[z : z + depth], np.float64), axis, result[z : z + depth])
        return result

    def _multiply(self, source: NDArray, axis: int, result: NDArray) -> None:
        lines, width = math.prod(source.shape[:axis]), math.prod(source.shape[axis + 1 :])
        source, result = source.reshape(lines, -1, width), result.reshape(lines, -1, width)
        for outputs, inputs, matrix in self._blocks:
            if width == 1:
                np.matmul(source[:, inputs, 0], matrix.T, out=result[:, outputs, 0])
            else:
                np.matmul(matrix, source[:, inputs], out=result[:, outputs])


def sigma_in_voxels(millimetres: float, spacing: float) -> float:
    if (sigma := millimetres / spacing) > _MOST_SIGMA:
        raise InputError(
            f"A sigma of {millimetres:g} mm is {sigma:,.0f} voxels, and the limit is {_MOST_SIGMA}. "
            "Use a smaller sigma, or resample to a coarser spacing."
        )
    return sigma


def apply_all(maps: Sequence[AxisMap], values: NDArray) -> NDArray[np.float64]:
    """One map along each axis; the one that leaves the fewest voxels goes first."""
    for axis in sorted(range(3), key=lambda axis: maps[axis].length / values.shape[axis]):
        values = maps[axis].apply(values, axis)
    return values


def settle(values: NDArray[np.float64], magnitude: float) -> NDArray[np.float64]:
    """Round off, in place, the last bits of sums of numbers up to this magnitude.

    A flat area must stay flat and a whole number whole: on a bin's edge, noise of 1e-13 would pick the grey level.
    Give the region's magnitude: one huge voxel outside it must not cost the region its digits.
    """
    shift = math.ldexp(1.5, math.frexp(magnitude)[1] + 14)  # adding it leaves 38 bits of the magnitude
    values += shift
    values -= shift
    return values


def largest_magnitude(values: NDArray) -> float:
    return max(-float(values.min()), float(values.max()))


def widened(box: Box, margins: Sequence[int], shape: Sequence[int]) -> Box:
    """The box with a margin on each axis, as far as the array goes."""
    return tuple(
        slice(max(side.start - margin, 0), min(side.stop + margin, length))
        for side, margin, length in zip(box, margins, shape, strict=True)
    )


def extended(values: NDArray, box: Box, margins: Sequence[tuple[int, int]], boundary: Boundary) -> NDArray:
    """The box with margins before and after it on each axis, which the boundary rule fills beyond the array."""
    indices = [
        boundary(np.arange(side.start - before, side.stop + after), length)
        for side, (before, after), length in zip(box, margins, values.shape, strict=True)
    ]
    check_box(tuple(map(len, indices)))
    values = values[tuple(slice(along.min(), along.max() + 1) for along in indices)]
    for axis, along in enumerate(indices):
        if np.any(np.diff(along) != 1):
            values = values.take(along - along.min(), axis)
    return values


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in box)
