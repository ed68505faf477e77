"""Summaries of every column at once, with gaps skipped."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.table import Floats, Rows, Table


def extremes(values: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest value; NaN for an empty column."""
    return np.fmin.reduce(values), np.fmax.reduce(values)


def varies(values: Floats) -> NDArray[np.bool_]:
    """Not judged by the SD: rounding leaves that above 0 for a column of 0.1s."""
    low, high = extremes(values)
    return low < high


def by_name(table: Table) -> Table:
    """The one column order in which ties are broken and sums are rounded."""
    return table.select(sorted(table.names))


def numbers(table: Table) -> Table:
    """The columns that are neither categories nor constant, by name."""
    chosen = compress(table.columns, varies(table.values))
    return table.select(sorted(column.name for column in chosen if not column.levels))


def measurements(table: Table) -> Table:
    """The `numbers` with more than two values. The rare 1 of a 0/1 column is no outlier."""
    table = numbers(table)
    low, high = extremes(table.values)
    between = (table.values > low) & (table.values < high)
    return table.select(table.names[j] for j in np.flatnonzero(between.any(axis=0)))


def mean_and_sd(values: Floats) -> tuple[Floats, Floats]:
    """The SD has n - 1 below the line, as in R and SPSS."""
    if np.isnan(values).any():
        return np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1)
    return values.mean(axis=0), values.std(axis=0, ddof=1)


def sorted_blocks(values: Floats) -> Iterator[tuple[Rows, Floats]]:
    """The columns that have equally many values, and those values in rising order. Empty columns are left out."""
    ordered = np.sort(values, axis=0)
    counts = (~np.isnan(values)).sum(axis=0)
    for count in np.unique(counts[counts > 0]):
        at = np.flatnonzero(counts == count)
        yield at, ordered[:count].take(at, axis=1)


def medians(values: Floats) -> Floats:
    """0 for an empty column."""
    result = np.zeros(values.shape[1])
    for at, block in sorted_blocks(values):
        result[at] = (block[(len(block) - 1) // 2] + block[len(block) // 2]) / 2
    return result


def level_counts(table: Table, name: str) -> NDArray[np.intp]:
    """How many rows have each level of a category."""
    codes = table[name]
    return np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(table.column(name).levels))


def per_column(table: Table, *parameters: Floats) -> dict[str, tuple]:
    """{name: its parameters}, as a transform holds them."""
    return dict(zip(table.names, zip(*(each.tolist() for each in parameters), strict=True), strict=True))
