"""Nomogram points, by the convention of R's rms: each term's least effect is 0, and the widest term spans 100."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def round_ticks(low: float, high: float, intervals: int = 10) -> Floats:
    """Multiples of 1, 2 or 5 times a power of ten that cover the range, as R's `pretty` gives them."""
    if low == high:
        return np.array([low])
    cell = (high - low) / intervals
    power = math.floor(math.log10(cell))
    step = (1, 2, 5, 10)[np.searchsorted((1.4, 2.8, 7), cell / 10.0**power)] * 10.0**power
    first, last = math.floor(low / step + 1e-7), math.ceil(high / step - 1e-7)
    return np.array([round(count * step, -power) for count in range(first, last + 1)])


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits in the range."""
    top = math.ceil(math.log10(max(abs(low), abs(high)) or 1))
    for power in range(top, top - 12, -1):
        for step in (5 * 10.0**power, 2 * 10.0**power, 10.0**power):
            if low <= (value := round(math.ceil(low / step - 1e-9) * step, -power)) <= high:
                return value
    return low


@dataclass(frozen=True, eq=False)
class PointScale:
    """Converts the terms of an additive model between log-odds and points."""

    least: Floats  # each term's smallest effect, in log-odds
    per_log_odds: float
    origin: float  # the log-odds at a total of 0 points
    most: float  # the largest total

    @classmethod
    def of(cls, intercept: float, least: ArrayLike, greatest: ArrayLike) -> Self:
        """From each term's smallest and largest effect over the range of its input."""
        low = np.asarray(least, dtype=np.float64)
        widths = np.asarray(greatest, dtype=np.float64) - low
        per_log_odds = 100 / widths.max() if widths.any() else 1.0
        return cls(low, float(per_log_odds), float(intercept + low.sum()), float(widths.sum() * per_log_odds))

    def points(self, effects: Floats) -> Floats:
        """The points for effects whose last axis runs over the terms."""
        return (effects - self.least) * self.per_log_odds

    def total(self, log_odds: ArrayLike) -> Floats:
        """The total points that give these log-odds."""
        return (np.asarray(log_odds) - self.origin) * self.per_log_odds
