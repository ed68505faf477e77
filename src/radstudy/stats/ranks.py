"""Ranks with ties and gaps, for many rows at once."""

import numpy as np
from numpy.typing import NDArray

from radstudy.stats.estimate import Floats


def count_below(values: Floats, *marks: NDArray[np.bool_]) -> list[Floats]:
    """For each mark and each value, how many marked values of its row are lower. Ties, itself included, count half.

    Rows run along the last axis. Marks have the shape of `values` and are false at its gaps.
    """
    length = values.shape[-1]
    rows = values.reshape(-1, length)
    order = (np.argsort(rows, axis=1) + length * np.arange(len(rows))[:, None]).ravel()
    ordered = rows.ravel()[order]
    opens_tie = np.ones(order.size + 1, dtype=bool)
    opens_tie[1:-1] = ordered[1:] != ordered[:-1]
    opens_tie[::length] = True
    edges = np.flatnonzero(opens_tie)
    counts = []
    for mark in marks:
        running = np.concatenate(([0], np.cumsum(mark.ravel()[order])))
        at_edges = running[edges]
        below = np.empty(order.size)
        below[order] = np.repeat((at_edges[:-1] + at_edges[1:]) / 2, np.diff(edges))
        counts.append((below.reshape(rows.shape) - running[:-1:length, None]).reshape(values.shape))
    return counts


def column_ranks(values: Floats) -> Floats:
    """Each value's rank in its column, from 1. Ties share their mean rank and gaps stay gaps."""
    rows = np.ascontiguousarray(values.T)
    present = ~np.isnan(rows)
    return np.where(present, count_below(rows, present)[0] + 0.5, np.nan).T
