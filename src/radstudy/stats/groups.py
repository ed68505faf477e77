"""Two-sided tests of a difference between groups, for each column of `values[patient, column]` or for one column.

`groups` labels each patient; for two groups it is 0 or 1. NaN is a gap. A column that cannot be tested, such as a
constant, gets a p of NaN, so `p < alpha` drops it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, fdtrc, ndtr, stdtr

from radstudy.stats.estimate import Floats
from radstudy.stats.normality import NormalityTest, normality_p
from radstudy.stats.ranks import column_ranks


class _Moments(NamedTuple):
    """One row for each group. Means are measured from the mean of everyone."""

    size: Floats
    mean: Floats
    squares: Floats

    @property
    def between(self) -> Any:
        return (self.size * self.mean**2).sum(0)

    @property
    def share_explained(self) -> Any:
        return np.where((self.size > 0).sum(0) > 1, self.between / (self.between + self.squares.sum(0)), np.nan)


def anova_p(values: ArrayLike, groups: ArrayLike) -> Any:
    """One-way analysis of variance. For two groups this is Student's t test."""
    with np.errstate(invalid="ignore", divide="ignore"):
        moments = _moments(values, groups)
        count = (moments.size > 0).sum(0)
        df1, df2 = count - 1, moments.size.sum(0) - count
        return fdtrc(df1, df2, (moments.between / df1) / (moments.squares.sum(0) / df2))


def welch_p(values: ArrayLike, groups: ArrayLike) -> Any:
    """The t test of two groups whose variances may differ."""
    with np.errstate(invalid="ignore", divide="ignore"):
        size, mean, squares = _moments(values, groups, (0, 1))
        errors = squares / (size - 1) / size
        freedom = np.nan_to_num(errors.sum(0) ** 2 / (errors**2 / (size - 1)).sum(0), nan=1.0)
        return 2 * stdtr(freedom, -np.abs(mean[1] - mean[0]) / np.sqrt(errors.sum(0)))


def mann_whitney_p(values: ArrayLike, groups: ArrayLike) -> Any:
    """The normal approximation, corrected for ties and for continuity."""
    with np.errstate(invalid="ignore", divide="ignore"):
        moments = _moments(column_ranks(np.asarray(values, dtype=np.float64)), groups, (0, 1))
        n = moments.size.sum(0)
        variance = moments.size.prod(0) * (moments.between + moments.squares.sum(0)) / (n * (n - 1))
        return 2 * ndtr(-np.maximum(np.abs(moments.size[1] * moments.mean[1]) - 0.5, 0) / np.sqrt(variance))


def kruskal_p(values: ArrayLike, groups: ArrayLike) -> Any:
    """The Kruskal-Wallis test, corrected for ties."""
    return permutation_p(column_ranks(np.asarray(values, dtype=np.float64)), groups)


def permutation_p(values: ArrayLike, groups: ArrayLike, widening: float = 1.0) -> Any:
    """The large-sample limit of the permutation test of means, as in R's coin: for two groups, z = r * sqrt(n - 1).

    `widening` multiplies the variance, for rows that are not independent.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        moments = _moments(values, groups)
        return chdtrc((moments.size > 0).sum(0) - 1, (moments.size.sum(0) - 1) * moments.share_explained / widening)


def is_normal(values: ArrayLike, groups: ArrayLike, test: NormalityTest = "shapiro") -> Any:
    """Whether every group passes the test of normality at 0.05."""
    given, labels = np.asarray(values, dtype=np.float64), np.asarray(groups)
    return np.all([normality_p(given[labels == label], test) > 0.05 for label in np.unique(labels)], axis=0)


def suitable_test(values: ArrayLike, groups: ArrayLike, normality: NormalityTest = "shapiro") -> tuple[Any, NDArray]:
    """The p-values and the names of the tests that suit each column.

    Normal in every group: Student's t, or Welch's where Levene's test finds unequal variances, or ANOVA for more than
    two groups. Otherwise: Mann-Whitney, or Kruskal-Wallis.
    """
    given = np.asarray(values, dtype=np.float64)
    labels, codes = np.unique(groups, return_inverse=True)
    normal = is_normal(given, codes, normality)
    if len(labels) != 2:
        p = np.where(normal, anova_p(given, codes), kruskal_p(given, codes))
        return p[()], np.where(normal, "ANOVA", "Kruskal-Wallis")
    with np.errstate(invalid="ignore", divide="ignore"):
        unequal = anova_p(np.abs(given - _moments(given, codes).mean[codes] - _mean(given)), codes) < 0.05
    choice = np.where(normal, 1 + unequal, 0)
    p = np.choose(choice, [test(given, codes) for test in (mann_whitney_p, anova_p, welch_p)])
    return p, np.array(["Mann-Whitney", "Student's t", "Welch's t"])[choice]


def _moments(values: ArrayLike, groups: ArrayLike, labels: tuple[int, ...] | None = None) -> _Moments:
    given, codes = np.asarray(values, dtype=np.float64), np.asarray(groups)
    member = ((np.unique(codes) if labels is None else np.array(labels))[:, None] == codes).astype(np.float64)
    present = ~np.isnan(given)
    # Measured from one of its own values, a constant is exactly zero and cannot differ by rounding.
    shifted = np.where(present, given - np.fmax.reduce(given, axis=0, initial=-np.inf), 0.0)
    size, total = member @ present, member @ shifted
    mean = total / np.maximum(size, 1)
    squares = member @ ((shifted - member.T @ mean) * present) ** 2
    return _Moments(size, mean - total.sum(0) / size.sum(0), squares)


def _mean(values: Floats) -> Any:
    return np.nansum(values, axis=0) / (~np.isnan(values)).sum(0)
