"""Counts the co-occurrence matrix (GLCM) and the run length matrix (GLRLM) together, with one tally for each voxel.

Each voxel looks one step back. If the level there differs, the pair is tallied under that level. If it is the same,
the voxel extends a run, and is tallied under the run's length so far, in extra columns to the right. Those columns
then give both the pairs of equal levels and the number of runs of each length.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.imaging.families.bins import Binned
from radstudy.imaging.families.region import BLOCK, Offsets, Region

_FAR = 128  # a step longer than the vector registers hold


class Cooccurrences(NamedTuple):
    """The occupied cells of one GLCM for each direction. Direction d has the cells bounds[d] to bounds[d + 1]."""

    bounds: NDArray[np.int64]
    rows: NDArray[np.uint16]  # the level i of a voxel
    columns: NDArray[np.uint16]  # the level j of its neighbour
    counts: NDArray[np.float64]

    @property
    def paired(self) -> NDArray[np.bool_]:
        """Which directions have any pair."""
        return self.bounds[1:] > self.bounds[:-1]


def count_pairs(binned: Binned, region: Region, offsets: Offsets) -> tuple[Cooccurrences, NDArray[np.uint32]]:
    """The GLCMs, and the GLRLMs as runs[length - 1, direction, level]."""
    grid, histogram, levels = binned
    longest, steps = max(region.inside.shape), region.steps(offsets)
    room = len(steps) * min(len(levels) ** 2, 2 * len(region.places)) + 1
    cells = Cooccurrences(
        np.zeros(len(steps) + 1, dtype=np.int64), np.empty(room, np.uint16), np.empty(room, np.uint16), np.empty(room)
    )
    runs = np.zeros((longest, len(steps), len(histogram)), dtype=np.uint32)
    table = np.zeros((len(histogram), len(histogram) + longest + 1), dtype=np.uint32)
    layout = region.places, region.block_bounds, region.margin, steps
    work = np.empty_like(grid), np.empty(BLOCK, np.uint32), table
    found = _count(grid, histogram, levels, *layout, region.texture.symmetric, *work, runs, *cells)
    return cells, runs[:found]


def merge(weighted: Iterable[tuple[Cooccurrences, NDArray[np.float64]]]) -> Cooccurrences:
    """The sum of all directions, each times its weight, as one direction."""
    keys, counts = np.empty(0, np.uint32), np.empty(0)
    for cells, weights in weighted:
        n = cells.bounds[-1]
        more_keys = cells.rows[:n].astype(np.uint32) << 16 | cells.columns[:n]
        more_counts = cells.counts[:n] * np.repeat(weights, np.diff(cells.bounds))
        keys, merged_cell = np.unique(np.append(keys, more_keys), return_inverse=True)
        counts = np.bincount(merged_cell, np.append(counts, more_counts)).astype(np.float64)
    keys, counts = keys[counts > 0], counts[counts > 0]
    return Cooccurrences(np.array([0, len(keys)]), (keys >> 16).astype(np.uint16), keys.astype(np.uint16), counts)


@kernel
def _count(
    grid: NDArray,
    histogram: NDArray,
    levels: NDArray,
    places: NDArray,
    block_bounds: NDArray,
    margin: int,
    steps: NDArray,
    symmetric: bool,
    tallied: NDArray,
    addresses: NDArray,
    table: NDArray,
    runs: NDArray,
    bounds: NDArray,
    rows: NDArray,
    columns: NDArray,
    counts: NDArray,
) -> int:
    """Fill the runs and the cells, and return the length of the longest run."""
    longest = 1
    for d in range(len(steps)):
        bounds[d + 1] = bounds[d]
        if steps[d]:
            _tally(grid, places, block_bounds, margin, np.uint64(steps[d]), tallied, addresses, table)
            found = _move_runs(table, histogram, levels, runs, d)
            longest = found if found > longest else longest
            bounds[d + 1] = _move_cells(table, levels, symmetric, bounds[d], rows, columns, counts)
    return longest


@kernel
def _column(level: np.uint16, earlier_level: np.uint16, earlier_column: np.uint16, first_run: np.uint16) -> np.uint16:
    """Column `first_run + m` counts the voxels that have m equal voxels behind them. Column 0 is outside the region."""
    in_run = np.uint16((earlier_column if earlier_column > first_run else first_run) + np.uint16(1))
    return in_run if level == earlier_level else earlier_level


@kernel
def _tally(
    grid: NDArray,
    places: NDArray,
    bounds: NDArray,
    margin: int,
    step: np.uint64,
    tallied: NDArray,
    addresses: NDArray,
    table: NDArray,
) -> None:
    """Count each voxel in one cell of the table, and note in `tallied` which column it went to."""
    first_run, width, cells = np.uint16(len(table)), np.uint32(table.shape[1]), table.ravel()
    for block in range(len(bounds) - 1):
        first, end, start = np.uint64(bounds[block]), np.uint64(bounds[block + 1]), np.uint64(margin + block * BLOCK)
        if step < _FAR or end - first < BLOCK // 6:
            for voxel in range(first, end):
                at = places[voxel]
                tallied[at] = column = _column(grid[at], grid[at - step], tallied[at - step], first_run)
                table[grid[at], column] += np.uint32(1)
            continue
        # In a well filled block that looks far enough back, the columns can be worked out many at a time
        for k in range(start, start + np.uint64(BLOCK)):
            tallied[k] = _column(grid[k], grid[k - step], tallied[k - step], first_run)
        for k in range(np.uint64(BLOCK)):
            addresses[k] = np.uint32(grid[start + k] * width) + tallied[start + k]
        for voxel in range(first, end):
            cells[addresses[places[voxel] - start]] += np.uint32(1)


@kernel
def _move_runs(table: NDArray, histogram: NDArray, levels: NDArray, runs: NDArray, direction: int) -> int:
    """Each run longer than m has exactly one voxel with m behind it, so differences give the runs of each length."""
    longest = 0
    for k in range(len(levels)):
        level = levels[k]
        length, equal_pairs, shorter = 1, 0, 0
        while table[level, len(table) + length]:
            longer = int(table[level, len(table) + length])
            table[level, len(table) + length] = 0
            runs[length - 1, direction, level] = shorter - longer
            length, equal_pairs, shorter = length + 1, equal_pairs + longer, longer
        runs[length - 1, direction, level] = shorter
        runs[0, direction, level] += histogram[level] - equal_pairs  # every other voxel starts a run
        table[level, level] = equal_pairs
        longest = length if length > longest else longest
    return longest


@kernel
def _move_cells(
    table: NDArray, levels: NDArray, symmetric: bool, first: int, rows: NDArray, columns: NDArray, counts: NDArray
) -> np.int64:
    """List the occupied cells and empty the table for the next direction."""
    n = np.uint64(first)
    for a in range(len(levels)):
        for b in range(len(levels)):
            i, j = levels[a], levels[b]
            count = np.int64(table[j, i]) + np.int64(table[i, j]) * symmetric
            rows[n], columns[n], counts[n] = i, j, count  # overwritten if empty: cheaper than a branch
            n += np.uint64(count > 0)
    for cell in range(np.uint64(first), n):
        table[columns[cell], rows[cell]] = 0
    return np.int64(n)
