"""The separate pieces of a region. Voxels that touch, even at a corner, are one piece."""

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel


class Pieces:
    """Found by joining runs along x, which are far fewer than voxels."""

    def __init__(self, inside: NDArray[np.bool_]) -> None:
        depth, height, width = inside.shape
        self._padded_shape = (depth, height + 1, width + 2)  # so no run touches another around an edge
        padded = np.zeros(self._padded_shape, np.bool_)
        padded[:, :-1, 1:-1] = inside
        flat = padded.ravel()
        self._edges = np.flatnonzero(flat[1:] != flat[:-1]) + 1  # each run's start and stop
        row, plane = width + 2, (height + 1) * (width + 2)
        self._roots = np.arange(len(self._edges) // 2)
        _join_runs(self._edges, np.array([row, plane - row, plane, plane + row]), self._roots)
        self._sizes = np.bincount(self._roots, self._edges[1::2] - self._edges[::2])

    @property
    def sizes(self) -> list[int]:
        """Voxels in each piece, largest first."""
        return sorted(self._sizes[self._sizes > 0].astype(int).tolist(), reverse=True)

    def largest(self) -> NDArray[np.bool_]:
        flips = np.zeros(np.prod(self._padded_shape), np.bool_)
        flips[self._edges.reshape(-1, 2)[self._roots == self._sizes.argmax()]] = True
        return np.logical_xor.accumulate(flips).reshape(self._padded_shape)[:, :-1, 1:-1]


@kernel
def _join_runs(edges: NDArray, row_offsets: NDArray, roots: NDArray) -> None:
    """Union-find in which a run's parent always comes before it."""
    for offset in row_offsets:
        first = 0
        for run in range(len(roots)):
            start, stop = edges[2 * run] - offset, edges[2 * run + 1] - offset
            while edges[2 * first + 1] < start:
                first += 1
            other = first
            while other < run and edges[2 * other] <= stop:
                one, two = _root(roots, run), _root(roots, other)
                if one < two:
                    roots[two] = one
                else:
                    roots[one] = two
                other += 1
    for run in range(len(roots)):
        roots[run] = roots[roots[run]]


@kernel
def _root(roots: NDArray, run: int) -> int:
    while roots[run] != run:
        roots[run] = roots[roots[run]]
        run = roots[run]
    return run
