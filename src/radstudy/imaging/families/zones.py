"""Counts the size zone matrix (GLSZM). A zone is a connected piece of one grey level.

In one sweep, each voxel takes the label of an earlier equal neighbour, or a new one. Where a voxel bridges two labels,
they are joined (union-find).
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.imaging.families.bins import Binned
from radstudy.imaging.families.region import BLOCK, Region, offsets_at

_NOWHERE = 13  # stands for "no neighbour" after the 13 directions


def count_zones(binned: Binned, region: Region) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The zone sizes that occur, and the number of zones by [size, level]."""
    labels = np.empty(region.length, np.uint32)
    parents, sizes, levels = np.empty((3, len(region.places) + 1), np.uint32)
    steps = np.append(region.touching_steps, 0).astype(np.uint64)
    layout = region.places, region.block_bounds, region.margin, steps
    work = np.empty(BLOCK, np.uint16), np.empty((BLOCK + 1, 2), np.uint32)
    n = _find_zones(binned.grid, *layout, *_link_tables(), *work, labels, parents, sizes, levels)
    sizes, levels = sizes[:n].astype(np.intp), levels[:n]

    occurs = np.zeros(sizes.max() + 1, dtype=bool)
    occurs[sizes] = True
    distinct, width = occurs.nonzero()[0], len(binned.histogram)
    row_start = np.empty(len(occurs), np.intp)
    row_start[distinct] = np.arange(len(distinct)) * width
    return distinct, np.bincount(row_start[sizes] + levels, minlength=len(distinct) * width).reshape(-1, width)


@cache
def _link_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """For each set of equal earlier neighbours, as 13 bits: one of them, and the rest that do not connect to it.

    Neighbours that touch one another were joined when the sweep passed them, so one link to each group is enough.
    Most voxels have a single group.
    """
    offsets = offsets_at((1,), None)
    touches = (np.abs(offsets[:, None] - offsets).max(axis=2) <= 1) @ (1 << np.arange(len(offsets)))
    grown, chosen = np.array([0]), np.array([_NOWHERE])
    for direction, touching in enumerate(touches):  # the sets with this bit follow the sets without it
        grown, chosen = np.append(grown, grown | touching), np.append(chosen, np.full_like(chosen, direction))
    sets = np.arange(len(grown))
    group = sets & 1 << chosen
    for _ in offsets:
        group = grown[group] & sets
    return chosen.astype(np.uint8), (sets & ~group).astype(np.uint16)


@kernel
def _find_zones(
    grid: NDArray,
    places: NDArray,
    bounds: NDArray,
    margin: int,
    steps: NDArray,
    chosen: NDArray,
    unconnected: NDArray,
    equal: NDArray,
    bridges: NDArray,
    labels: NDArray,
    parents: NDArray,
    sizes: NDArray,
    levels: NDArray,
) -> int:
    """Fill the size and level of each zone, and return their number."""
    fresh = np.uint64(0)
    for block in range(len(bounds) - 1):
        if bounds[block] == bounds[block + 1]:
            continue
        start, n_bridges = margin + block * BLOCK, np.uint64(0)
        _mark_equal_neighbours(grid, start, steps, equal)
        # Whatever might be needed is written, and kept by advancing a counter: cheaper than unpredictable branches
        first, end = np.uint64(bounds[block]), np.uint64(bounds[block + 1])
        for voxel in range(first, end):
            place = places[voxel]
            neighbours = equal[place - np.uint64(start)]
            parents[fresh], sizes[fresh], levels[fresh] = fresh, 0, grid[place]
            inherited = np.uint64(labels[place - steps[chosen[neighbours]]])
            labels[place] = inherited if neighbours else fresh
            fresh += np.uint64(neighbours == 0)
        for voxel in range(first, end):
            place = places[voxel]
            rest = unconnected[equal[place - np.uint64(start)]]
            bridges[n_bridges, 0], bridges[n_bridges, 1] = place, rest
            n_bridges += np.uint64(rest != 0)
        for voxel in range(first, end):
            sizes[labels[places[voxel]]] += np.uint32(1)
        for bridge in range(n_bridges):
            place, rest = bridges[bridge, 0], bridges[bridge, 1]
            while rest:
                a, b = _root(parents, labels[place]), _root(parents, labels[place - steps[chosen[rest]]])
                parents[a if a > b else b] = b if a > b else a
                rest = unconnected[rest]
    return _gather_zones(parents, sizes, levels, np.int64(fresh))


@kernel
def _mark_equal_neighbours(grid: NDArray, start: int, steps: NDArray, equal: NDArray) -> None:
    here = grid[start:]
    for k in range(BLOCK):
        equal[k] = 0
    for direction in range(_NOWHERE):
        if steps[direction]:
            earlier, bit = grid[start - np.int64(steps[direction]) :], np.uint16(1 << direction)
            for k in range(BLOCK):
                equal[k] |= bit if here[k] == earlier[k] else np.uint16(0)


@kernel
def _root(parents: NDArray, label: int) -> int:
    while parents[label] != label:
        parents[label] = parents[parents[label]]  # halve the path for next time
        label = parents[label]
    return label


@kernel
def _gather_zones(parents: NDArray, sizes: NDArray, levels: NDArray, n_labels: np.int64) -> int:
    for label in range(n_labels - 1, -1, -1):  # a parent is older than its children, so sizes flow down to the roots
        size, sizes[label] = sizes[label], 0
        sizes[parents[label]] += size
    n = 0
    for label in range(n_labels):
        size = sizes[label]
        sizes[n], levels[n] = size, levels[label]
        n += size > 0
    return n
