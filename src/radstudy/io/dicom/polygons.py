"""Which pixel centres lie inside closed outlines. Points are (x, y) in pixels."""

import numpy as np
from numpy.typing import NDArray

from radstudy.io.faults import Damaged

_MOST_CROSSINGS = 5_000_000
_HOLE_SHARE = 0.9  # of an outline that must lie inside larger ones for it to be a hole


def fill_outlines(outlines: list[NDArray], shape: tuple[int, int], exclusive: bool) -> NDArray[np.bool_]:
    """An outline inside another is a hole, and one inside a hole an island. Outlines that merely overlap are joined."""
    distinct = {(repr(box), filled.tobytes()): (box, filled) for box, filled in map(_fill, outlines)}.values()
    inside = np.zeros(shape, bool)
    for box, filled in sorted(distinct, key=lambda piece: -np.count_nonzero(piece[1])):
        if exclusive:
            inside[box] ^= filled
        elif np.count_nonzero(inside[box] & filled) >= _HOLE_SHARE * np.count_nonzero(filled):
            inside[box] &= ~filled
        else:
            inside[box] |= filled
    return inside


def _fill(outline: NDArray) -> tuple[tuple[slice, slice], NDArray[np.bool_]]:
    """A box, and the centres in it that have an odd number of edges to their left."""
    points = np.round(outline, 6)  # so that rounding noise cannot decide a centre that lies on an edge
    first, last = np.floor(points.min(axis=0)).astype(int), np.ceil(points.max(axis=0)).astype(int)
    (x0, y0), (x1, y1) = (points - first).T, np.roll(points - first, -1, axis=0).T
    top = np.ceil(np.minimum(y0, y1)).astype(int)
    counts = np.ceil(np.maximum(y0, y1)).astype(int) - top  # the rows that each edge crosses
    if counts.sum() > _MOST_CROSSINGS:
        raise Damaged("an outline is more tangled than any real one")
    edge = np.repeat(np.arange(len(points)), counts)
    row = top[edge] + np.arange(len(edge)) - np.repeat(np.cumsum(counts) - counts, counts)
    x = x0[edge] + (row - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    crossings = np.zeros((last - first + 1)[::-1], bool)
    np.logical_xor.at(crossings, (row, np.ceil(np.round(x, 6)).astype(int)), True)
    return (slice(first[1], last[1] + 1), slice(first[0], last[0] + 1)), np.logical_xor.accumulate(crossings, axis=1)
