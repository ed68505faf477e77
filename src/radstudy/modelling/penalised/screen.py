"""Which columns go into the lasso, for each of many training parts of one table."""

import math
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, stdtrit

from radstudy.modelling.penalised.fits import entry, inner, padded
from radstudy.modelling.table import Floats, Rows
from radstudy.stats.normality import shapiro_p, shapiro_weights

Marks = NDArray[np.bool_]


class _Sorted(NamedTuple):
    """Sorted once, a column gives its ranks within any part in one pass."""

    values: Floats  # [column, position]
    rows: NDArray[np.uint32]  # [column, position]
    starts: NDArray[np.uint32]  # [column, row]: the first position with that row's value
    stops: NDArray[np.uint32]  # and the one past the last

    @classmethod
    def of(cls, x: Floats) -> Self:
        order = np.argsort(x.T, axis=1, kind="stable")
        values = np.take_along_axis(x.T, order, axis=1).copy()
        starts, stops = (
            np.array([np.searchsorted(*column, side) for column in zip(values, x.T, strict=True)], np.uint32)
            for side in ("left", "right")
        )
        return cls(values, order.astype(np.uint32, order="C"), starts, stops)


class _Work(NamedTuple):
    profiles: NDArray[np.float32]  # [kept column, ranks or values, row]: centred and of length 1, so a dot product is r
    normal: Marks  # [kept column]
    slots: Rows  # [column]: its place among the kept, or that of the one that displaced it; -1 until its turn
    owners: Rows  # [kept column]: which column it is
    rivals: Rows  # [column]: the one that last displaced it, in any part
    values: Floats  # one column's within the part, in rising order
    members: NDArray[np.uint32]  # the rows of the table that are in the part
    below: NDArray[np.int32]  # [position]: how many of them come before it in one column


class Screen:
    """Keeps a column if it differs between the classes and is not correlated with a preferred one that is kept.

    The correlation is Pearson's if both pass Shapiro-Wilk, and otherwise Spearman's. Preferring the column more related
    to the outcome makes the order of columns irrelevant, and means that those which fail the test need no comparing.
    """

    def __init__(
        self, x: Floats, outcome: Rows, p: float, max_correlation: float, correlation_p: float, in_order: bool = False
    ) -> None:
        self._x, self._outcome = x - np.median(x, axis=0), outcome
        self._p, self._max_correlation, self._correlation_p, self._in_order = (
            p,
            max_correlation,
            correlation_p,
            in_order,
        )
        self._sorted = _Sorted.of(x)

    def passed(self, parts: Marks) -> Marks:
        """From the rows in each part, as [part, row], the columns that it keeps, as [part, column]."""
        sizes = parts.sum(axis=1)
        strength = self._squared_correlations(parts)
        differs = (sizes[:, None] - 1) * strength > chdtri(1, self._p)  # the asymptotic permutation test
        # A priority of 0 is never kept. Rounding lets position decide between copies of one feature in other units.
        earliest = np.arange(strength.shape[1], 0, -1.0)
        priority = (strength >= 0) * earliest if self._in_order else differs * strength.round(10)
        kept, work = np.zeros_like(differs), self._work(sizes.max())
        for part, size, wanted, result in zip(parts, sizes.tolist(), priority, kept, strict=True):
            limits = _correlation_limit(size, self._max_correlation, self._correlation_p), _normality_limit(size)
            queue = np.flatnonzero(wanted > 0)
            queue = queue[np.argsort(-wanted[queue], kind="stable")]
            _thin(self._sorted, part, queue, shapiro_weights(size), *limits, work, result)
        return kept & differs

    def _squared_correlations(self, parts: Marks) -> Floats:
        """With the outcome; -1 where either is constant within the part."""
        weights = parts / parts.sum(axis=1, keepdims=True)
        share = weights @ self._outcome[:, None]
        mean, mean_square = weights @ self._x, weights @ self._x**2
        covariance = (weights * (self._outcome - share)) @ self._x
        variance = mean_square - mean**2
        varies = (variance > 1e-12 * mean_square) & (share * (1 - share) > 1e-9)
        return np.divide(covariance**2, variance * share * (1 - share), out=np.full(mean.shape, -1.0), where=varies)

    def _work(self, size: int) -> _Work:
        rows, columns = self._x.shape
        return _Work(
            profiles=np.empty((columns, 2, padded(size, 32)), np.float32),
            normal=np.empty(columns, bool),
            slots=np.empty(columns, np.intp),
            owners=np.empty(columns, np.intp),
            rivals=np.arange(columns),
            values=np.empty(rows + 1),
            members=np.empty(rows, np.uint32),
            below=np.zeros(rows + 1, np.int32),
        )


@cache
def _correlation_limit(size: int, most: float, p: float) -> float:
    """The |r| above which a correlation is both high and significant."""
    t = stdtrit(max(size - 2, 1), 1 - p / 2)
    return float(max(most, t / math.sqrt(t * t + max(size - 2, 1))))


@cache
def _normality_limit(size: int) -> float:
    """The W above which Shapiro-Wilk's p exceeds 0.05."""
    w = np.linspace(0.7, 1, 3001)
    return float(np.interp(0.05, shapiro_p(w, size), w)) if size >= 3 else math.inf


@entry
def _thin(
    table: _Sorted,
    part: Marks,
    queue: Rows,
    shapiro: Floats,
    most_r: float,
    least_w: float,
    work: _Work,
    kept: Marks,
) -> None:
    """Take the columns of `queue` in turn, and keep each unless it is correlated with one already kept."""
    size = 0
    for i in range(len(part)):
        work.members[size] = i
        size += part[i]
    for j in range(len(kept)):
        work.slots[j] = -1
    count: Any = np.intp(0)  # a plain 0 would be a type of its own, and compile each callee twice
    for at in range(len(queue)):
        j = queue[at]
        other = _displacer(table, j, part, work, size, count, shapiro, most_r, least_w)
        if other >= 0:
            work.slots[j], work.rivals[j] = other, work.owners[other]
        else:
            kept[j], work.slots[j], work.owners[count] = True, count, j
            count += 1


@inner
def _displacer(
    table: _Sorted,
    j: int,
    part: Marks,
    work: _Work,
    size: int,
    slot: int,
    shapiro: Floats,
    most_r: float,
    least_w: float,
) -> int:
    """Profile column j in `slot`, and return an earlier slot that it is correlated with, or -1."""
    rival = work.slots[work.rivals[j]]  # usually displaces it again
    _rank_profile(table, j, part, work, size, slot)
    work.normal[slot] = False  # until tested, which a rival that is not normal makes needless
    if rival >= 0 and not work.normal[rival] and _is_correlated(work, slot, rival, most_r):
        return rival
    work.normal[slot] = _value_profile(table, j, part, work, size, slot, shapiro, least_w)
    if rival >= 0 and work.normal[rival] and _is_correlated(work, slot, rival, most_r):
        return rival
    for other in range(slot - 1, -1, -1):  # near copies are about as strong, so they were kept last
        if _is_correlated(work, slot, other, most_r):
            return other
    return -1


@inner
def _rank_profile(table: _Sorted, j: int, part: Marks, work: _Work, size: int, slot: int) -> None:
    profile, below, rows, starts, stops = (
        work.profiles[slot, 0],
        work.below,
        table.rows[j],
        table.starts[j],
        table.stops[j],
    )
    count = 0
    for position in range(len(part)):
        count += part[rows[position]]
        below[position + 1] = count
    for i in range(size):
        row = work.members[i]
        profile[i] = below[starts[row]] + below[stops[row]] - size  # twice a tie's middle rank, less twice the mean
    squares = np.float32(0)
    for i in range(len(profile)):
        profile[i] = profile[i] if i < size else np.float32(0)
        squares += profile[i] * profile[i]
    scale = np.float32(1 / math.sqrt(squares))
    for i in range(len(profile)):
        profile[i] *= scale


@inner
def _gather(table: _Sorted, j: int, part: Marks, work: _Work) -> None:
    size = 0
    for position in range(len(part)):  # always writing is quicker than a branch that cannot be predicted
        work.values[size] = table.values[j, position]
        size += part[table.rows[j, position]]


@inner
def _value_profile(
    table: _Sorted, j: int, part: Marks, work: _Work, size: int, slot: int, shapiro: Floats, least_w: float
) -> bool:
    """Whether the values pass Shapiro-Wilk. Only then is their profile needed, and made."""
    _gather(table, j, part, work)
    profile = work.profiles[slot, 1]
    mean = squares = ordered = 0.0
    for i in range(size):
        mean += work.values[i] / size
    for i in range(size):
        squares += (work.values[i] - mean) * (work.values[i] - mean)
        ordered += shapiro[i] * (work.values[i] - mean)
    if not ordered * ordered / squares > least_w:
        return False
    for i in range(len(profile)):
        profile[i] = 0.0
    scale = 1 / math.sqrt(squares)
    for i in range(size):
        profile[i] = (table.values[j, table.starts[j, work.members[i]]] - mean) * scale
    return True


@inner
def _is_correlated(work: _Work, slot: int, other: int, most_r: float) -> bool:
    kind, r = int(work.normal[slot] & work.normal[other]), np.float32(0)
    for i in range(work.profiles.shape[2]):
        r += work.profiles[slot, kind, i] * work.profiles[other, kind, i]
    return bool(abs(r) > most_r)
