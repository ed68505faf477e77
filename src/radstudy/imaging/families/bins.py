"""Intensities become grey levels 1, 2, 3 and so on. A bin holds its lower edge; empty bins keep their numbers."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.base.errors import InputError
from radstudy.imaging.families.region import Region

MAX_GREY_LEVELS = 8192


@dataclass(frozen=True)
class Bins:
    """Bins of a fixed width or, where a count is given, that many between the region's minimum and maximum."""

    width: float | None = None
    count: int | None = None
    start: float | None = None  # with a width, the lower edge of the first bin
    rule: Literal["default", "pyradiomics", "ibsi"] = "default"

    def edges(self, lowest: float, highest: float, stored_as: np.dtype) -> NDArray[np.float64]:
        """The lower edge of each bin."""
        if self.count:
            return self._counted_edges(self.count, lowest, highest, stored_as)
        if not self.width:
            raise ValueError("Bins need a width or a count")
        start = self.start
        if start is None:
            start = lowest if self.rule == "ibsi" else lowest - lowest % self.width
        if (needed := (highest - start) / self.width) >= MAX_GREY_LEVELS:
            raise InputError(
                f"Values from {start:g} to {highest:g} in bins of width {self.width:g} make {needed + 1:,.0f} grey "
                f"levels, and the limit is {MAX_GREY_LEVELS:,}. Set a larger bin_width, or bin_count = 32 (in a "
                "PyRadiomics file, binWidth or binCount)."
            )
        spacing = self.width if self.rule == "ibsi" else (start + self.width) - start  # as NumPy's arange rounds it
        return start + spacing * np.arange(max(math.floor(needed), 0) + 2.0)

    def _counted_edges(self, count: int, lowest: float, highest: float, stored_as: np.dtype) -> NDArray[np.float64]:
        if count > MAX_GREY_LEVELS:
            raise InputError(f"{count:,} bins are past the limit of {MAX_GREY_LEVELS:,}. Set a smaller bin_count.")
        numbers = np.arange(float(count))
        if self.rule == "ibsi":
            return lowest + numbers * (highest - lowest) / count if highest > lowest else np.array([lowest])
        if highest == lowest:  # PyRadiomics puts a flat region in the middle bin
            lowest, highest = lowest - 0.5, highest + 0.5
        edges = lowest + numbers * ((highest - lowest) / count)
        if self.rule == "pyradiomics" and stored_as == np.float32:
            return edges.astype(np.float32).astype(np.float64)
        return edges


class Binned(NamedTuple):
    """An image as grey levels."""

    grid: NDArray[np.uint16]  # in the region's layout, and 0 outside it
    histogram: NDArray[np.int64]  # voxels at each level, from 0 to the highest that occurs
    levels: NDArray[np.uint16]  # those that occur


def bin_values(values: NDArray[np.float64], edges: NDArray[np.float64], region: Region) -> Binned:
    grid = np.zeros(region.length, dtype=np.uint16)
    histogram = np.zeros(len(edges) + 1, dtype=np.int64)
    per_unit = (len(edges) - 1) / (edges[-1] - edges[0]) if edges[-1] > edges[0] else 0.0
    bounds = np.concatenate(([-np.inf], edges[1:], [np.inf]))
    _assign_levels(values, edges[0], per_unit, bounds, region.places, grid, histogram)
    levels = histogram.nonzero()[0]
    return Binned(grid, histogram[: levels[-1] + 1], levels.astype(np.uint16))


@kernel
def _assign_levels(
    values: NDArray, start: float, per_unit: float, bounds: NDArray, places: NDArray, grid: NDArray, histogram: NDArray
) -> None:
    """Arithmetic guesses the bin; the edges have the last word, so a value on an edge never depends on rounding."""
    last, one = len(bounds) - 2.0, np.uint32(1)
    for k in range(len(values)):
        value = values[k]
        guess = (value - start) * per_unit
        guess = guess if guess > 0.0 else 0.0
        below = np.uint32(guess if guess < last else last)
        while value < bounds[below]:
            below = np.uint32(below - one)
        while value >= bounds[below + one]:
            below = np.uint32(below + one)
        grid[places[k]] = below + one
        histogram[below + one] += 1
