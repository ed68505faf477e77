"""Tests on tables of counts. Empty rows and columns are ignored, and a table that cannot be tested gets a p of NaN."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, chdtrc, gammaln

from radstudy.stats.estimate import Floats

MOST_TABLES = 500_000  # that Fisher's test lists; beyond that it draws some at random
DRAWN_TABLES = 20_000


def cross_table(values: ArrayLike, groups: ArrayLike) -> NDArray[np.int64]:
    """Counts[level, group] from a category's numeric codes, with NaN for a gap."""
    codes = np.asarray(values, dtype=np.float64)
    present = ~np.isnan(codes)
    (levels, row), (labels, column) = (np.unique(x[present], return_inverse=True) for x in (codes, np.asarray(groups)))
    return np.bincount(row * len(labels) + column, minlength=len(levels) * len(labels)).reshape(
        len(levels), len(labels)
    )


def chi_square_p(counts: ArrayLike) -> float:
    """Pearson's test, with no continuity correction."""
    table = _occupied(counts)
    if min(table.shape) < 2:
        return np.nan
    expected = _expected(table)
    return float(chdtrc((table.shape[0] - 1) * (table.shape[1] - 1), ((table - expected) ** 2 / expected).sum()))


def fisher_p(counts: ArrayLike) -> float:
    """The chance of a table no likelier than this, given its margins. For a large table, from a fixed sample."""
    table = _occupied(counts)
    if min(table.shape) < 2:
        return np.nan
    if table.shape[0] < table.shape[1]:
        table = table.T
    observed = _log_weight(table).sum() + 1e-7  # so that equally likely tables tie
    every = _two_column_weights(table) if table.shape[1] == 2 else None
    if every is not None:
        chances = np.exp(every - every.max())
        return float(chances[every <= observed].sum() / chances.sum())
    from scipy.stats import random_table

    drawn = random_table.rvs(table.sum(1), table.sum(0), size=DRAWN_TABLES, random_state=np.random.default_rng(0))
    return float((1 + (_log_weight(drawn).sum((1, 2)) <= observed).sum()) / (1 + DRAWN_TABLES))


def suitable_count_test(counts: ArrayLike) -> tuple[float, str]:
    """The p-value and name of the chi-square test, or of Fisher's where a cell expects fewer than 5 patients."""
    table = _occupied(counts)
    if table.size and _expected(table).min() < 5:
        return fisher_p(table), "Fisher's exact"
    return chi_square_p(table), "Chi-square"


def mcnemar_p(only_first: int, only_second: int) -> float:
    """McNemar's exact test, from the numbers of patients whom only one of two raters got right."""
    if only_first == only_second:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def _occupied(counts: ArrayLike) -> NDArray[np.int64]:
    table = np.asarray(counts, dtype=np.int64)
    return table[table.any(1)][:, table.any(0)]


def _expected(table: NDArray[np.int64]) -> Floats:
    return np.outer(table.sum(1), table.sum(0)) / table.sum()


def _log_weight(cells: NDArray) -> Floats:
    """Given its margins, a table's chance is proportional to the product of 1 / cell!."""
    return -gammaln(cells + 1)


def _two_column_weights(table: NDArray[np.int64]) -> Floats | None:
    """The log weight of every table with these margins, or None when there are too many."""
    *rows, last = np.sort(table.sum(1))
    left, weights = np.array([table.sum(0).min()]), np.zeros(1)
    for total in rows:
        if len(left) * (total + 1) > MOST_TABLES:
            return None
        taken = np.arange(total + 1)
        left = np.subtract.outer(left, taken).ravel()
        weights = np.add.outer(weights, _log_weight(taken) + _log_weight(total - taken)).ravel()
        left, weights = left[left >= 0], weights[left >= 0]
    left, weights = left[left <= last], weights[left <= last]
    return weights + _log_weight(left) + _log_weight(last - left)
