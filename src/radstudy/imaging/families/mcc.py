"""GLCM's maximal correlation coefficient (MCC): the root of the second largest eigenvalue of Q.

Q(i, j) = Σk p(i, k)·p(j, k) / (px(i)·py(k)) has the same eigenvalues as the symmetric A·Aᵀ, where
A(i, j) = p(i, j) / √(px(i)·py(j)). The largest is always 1, with the eigenvector √px. With that vector projected out,
the one we want is the largest, and Lanczos' method finds it in a dozen passes over the occupied cells.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.imaging.families.firstorder import EPSILON
from radstudy.imaging.families.pairs import Cooccurrences

_SETTLED = 1e-13  # the relative growth of the eigenvalue at which to stop
_MOST_STEPS = 1000
_LANES = 4


def maximal_correlations(cells: Cooccurrences, margins: NDArray[np.float64], flat: bool) -> NDArray[np.float64]:
    """For each direction, given its px and py as `margins`. By convention a flat region has 1."""
    mcc = np.where(cells.paired, 1.0, np.nan)
    if not flat and len(mcc):
        room = np.diff(cells.bounds).max() + _LANES
        vectors, tridiagonal = np.empty((5, margins.shape[2])), np.empty((2, _MOST_STEPS + 1))
        _each_direction(*cells, margins, np.empty((room, 2), np.uint16), np.empty(room), vectors, tridiagonal, mcc)
    return mcc


@kernel
def _each_direction(
    bounds: NDArray,
    rows: NDArray,
    columns: NDArray,
    counts: NDArray,
    margins: NDArray,
    where: NDArray,
    entries: NDArray,
    vectors: NDArray,
    tridiagonal: NDArray,
    mcc: NDArray,
) -> None:
    for d in range(len(mcc)):
        first, n = bounds[d], bounds[d + 1] - bounds[d]
        total = 0.0
        for cell in range(first, first + n):
            total += counts[cell]
        # Deal the cells out like cards, so that successive ones lie in different rows and need not wait for each other
        hand = (n + _LANES - 1) // _LANES
        for lane in range(_LANES):
            for k in range(hand):
                slot, dealt = k * _LANES + lane, lane * hand + k
                cell = first + (dealt if dealt < n else 0)
                i, j = rows[cell], columns[cell]
                entry = counts[cell] / (total * math.sqrt(margins[d, 0, i] * margins[d, 1, j] + EPSILON))
                where[slot, 0], where[slot, 1], entries[slot] = i, j, entry if dealt < n else 0.0
        if n:
            mcc[d] = math.sqrt(_second_eigenvalue(where, entries[: hand * _LANES], margins[d, 0], vectors, tridiagonal))


@kernel
def _second_eigenvalue(where: NDArray, entries: NDArray, px: NDArray, vectors: NDArray, tridiagonal: NDArray) -> float:
    """Lanczos' method: each step adds a row to a tridiagonal matrix whose largest eigenvalue climbs to the answer."""
    known, previous, current, following, halfway = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    diagonal, beside = tridiagonal[0], tridiagonal[1]
    for i in range(len(px)):
        known[i], current[i] = math.sqrt(px[i]), 0.0
        following[i] = (i + 5 * math.sin(i * i)) * (px[i] > 0)  # a start with no symmetry to hide an eigenvector
    largest = last = 0.0
    for step in range(_MOST_STEPS):
        _remove(known, following)
        _remove(known, following)  # what rounding left the first time could be all there is, and would grow to 1
        beside[step] = length = math.sqrt(_dot(following, following))
        if length < _SETTLED * largest + 1e-20:  # no direction is left to explore
            break
        for i in range(len(px)):
            previous[i], current[i] = current[i], following[i] / length
            following[i], halfway[i] = -length * previous[i], 0.0
        for cell in range(len(entries)):
            halfway[where[cell, 1]] += entries[cell] * current[where[cell, 0]]
        for cell in range(len(entries)):
            following[where[cell, 0]] += entries[cell] * halfway[where[cell, 1]]
        diagonal[step] = _remove(current, following)
        before_last, last, largest = last, largest, _largest_eigenvalue(diagonal, beside, step, largest)
        if largest - before_last <= _SETTLED * largest:  # one quiet step can be a pause at a close runner-up
            break
    return largest if largest > 1e-15 else 0.0


@kernel
def _dot(a: NDArray, b: NDArray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _remove(unit: NDArray, vector: NDArray) -> float:
    """Take the part along a unit vector out of another, and return its size."""
    along = _dot(unit, vector)
    for i in range(len(vector)):
        vector[i] -= along * unit[i]
    return along


@kernel
def _largest_eigenvalue(diagonal: NDArray, beside: NDArray, last: int, before: float) -> float:
    """Newton's method on the characteristic polynomial, which from above can only descend to the largest root."""
    if last == 0:
        return diagonal[0]
    half_gap = (before - diagonal[last]) / 2  # the new row can raise the eigenvalue no more than in a 2 × 2 matrix
    x = before - half_gap + math.sqrt(half_gap * half_gap + beside[last] * beside[last])
    while True:
        # The polynomial is the product of the pivots of x·I minus the matrix, so its slope over its value is a sum
        inverse = slope = ratio = 0.0
        for k in range(last + 1):
            coupling = beside[k] * beside[k] * inverse
            pivot, slope = x - diagonal[k] - coupling, 1 + coupling * inverse * slope
            if pivot <= 0:  # at the root, to rounding
                return x
            inverse = 1 / pivot
            ratio += slope * inverse
        x -= 1 / ratio
        if not 1 / ratio > 1e-14 * x:
            return x
