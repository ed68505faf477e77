"""Summaries of a distribution that give away no single value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """Quartiles as in R, and whiskers at the 5th and 95th percentiles."""

    n: int
    low: float
    q1: float
    median: float
    q3: float
    high: float
    mean: float
    sd: float


def box(values: ArrayLike) -> Box:
    """Gaps are left out. Up to five values get only their count, since a summary would give them away."""
    given = np.asarray(values, dtype=np.float64)
    given = given[~np.isnan(given)]
    if given.size <= 5:
        return Box(given.size, *[np.nan] * 7)
    low, q1, median, q3, high = np.percentile(given, [5, 25, 50, 75, 95]).tolist()
    return Box(given.size, low, q1, median, q3, high, float(given.mean()), float(given.std(ddof=1)))
