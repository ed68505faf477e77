"""Compares each voxel with all its neighbours, for the dependence matrix (GLDM) and the tone differences (NGTDM)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.imaging.families.bins import MAX_GREY_LEVELS, Binned
from radstudy.imaging.families.region import BLOCK, Region


class Neighbourhoods(NamedTuple):
    dependences: NDArray[np.uint32]  # voxels, by [number of dependent neighbours, level]
    differences: NDArray[np.float64]  # for each level, Σ |level - mean level of the neighbours|
    isolated: NDArray[np.int64]  # for each level, the voxels that have no neighbour


def compare_neighbours(binned: Binned, region: Region) -> Neighbourhoods:
    steps, n = region.neighbour_steps, len(binned.histogram)
    found = Neighbourhoods(np.zeros((2 * len(steps) + 1, n), np.uint32), np.zeros(n), np.zeros(n, np.int64))
    tolerance = int(min(region.texture.dependence_tolerance, MAX_GREY_LEVELS))
    work = np.empty((3, BLOCK), np.uint16), np.empty(BLOCK, np.int32)
    _each_block(binned.grid, region.places, region.block_bounds, region.margin, steps, tolerance, *work, *found)
    return found


@kernel
def _each_block(
    grid: NDArray,
    places: NDArray,
    bounds: NDArray,
    margin: int,
    steps: NDArray,
    tolerance: int,
    narrow: NDArray,
    total: NDArray,
    dependences: NDArray,
    differences: NDArray,
    isolated: NDArray,
) -> None:
    present, dependent, subtotal = narrow[0], narrow[1], narrow[2]
    batch = 0xFFFF // (2 * len(differences))  # this many pairs of levels can be summed in 16 bits
    for block in range(len(bounds) - 1):
        if bounds[block] == bounds[block + 1]:
            continue
        start = margin + block * BLOCK
        for k in range(BLOCK):
            present[k] = dependent[k] = subtotal[k] = total[k] = 0
        for d in range(len(steps)):
            before, after = grid[start - steps[d] :], grid[start + steps[d] :]
            _add_opposite_neighbours(grid[start:], before, after, tolerance, present, dependent, subtotal)
            if (d + 1) % batch == 0 or d + 1 == len(steps):
                for k in range(BLOCK):
                    total[k], subtotal[k] = total[k] + subtotal[k], 0
        for voxel in range(np.uint64(bounds[block]), np.uint64(bounds[block + 1])):
            level, k = grid[places[voxel]], places[voxel] - np.uint64(start)
            dependences[dependent[k], level] += np.uint32(1)
            if present[k]:
                differences[level] += abs(level - total[k] / present[k])
            else:
                isolated[level] += 1


@kernel
def _add_opposite_neighbours(
    centre: NDArray,
    before: NDArray,
    after: NDArray,
    tolerance: int,
    present: NDArray,
    dependent: NDArray,
    total: NDArray,
) -> None:
    """A whole block, in the region or not: without branches and in 16 bits, many voxels take one instruction."""
    u16, zero = np.uint16, np.uint16(0)
    for k in range(BLOCK):
        a, b = before[k], after[k]
        lowest, span = u16(centre[k] - u16(tolerance)), u16(2 * tolerance)  # below the lowest wraps far above the span
        present[k] += u16(a != zero) + u16(b != zero)
        dependent[k] += u16((a != zero) & (u16(a - lowest) <= span)) + u16((b != zero) & (u16(b - lowest) <= span))
        total[k] += u16(a + b)
