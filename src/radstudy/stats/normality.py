"""Tests of normality, for each column of `values[patient, column]`. NaN is a gap, or a p that has no test."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from radstudy.stats.estimate import Floats

NormalityTest = Literal["shapiro", "ks"]


def normality_p(values: ArrayLike, test: NormalityTest = "shapiro") -> Any:
    """Shapiro-Wilk, or Kolmogorov-Smirnov with Lilliefors's correction for the estimated mean and SD."""
    given = np.asarray(values, dtype=np.float64)
    ordered = np.sort(given.reshape(len(given), int(np.prod(given.shape[1:]))), axis=0)
    sizes = (~np.isnan(ordered)).sum(0)
    p_of, fewest = (_shapiro_wilk, 3) if test == "shapiro" else (_lilliefors, 4)
    p = np.full(len(sizes), np.nan)
    for n in np.unique(sizes[sizes >= fewest]):
        columns = (sizes == n) & (ordered[n - 1] > ordered[0])
        p[columns] = p_of(ordered[:n, columns])
    return p.reshape(given.shape[1:])[()]


def _shapiro_wilk(ordered: Floats) -> Floats:
    """SciPy's takes one column at a time."""
    centred = ordered - ordered.mean(0)
    return shapiro_p((shapiro_weights(len(ordered)) @ centred) ** 2 / (centred**2).sum(0), len(ordered))


def shapiro_p(w: Floats, n: int) -> Floats:
    """The p-value of the statistic W, by Royston's approximation (Statistics and Computing, 1992)."""
    w = np.minimum(w, 1 - 1e-16)
    if n == 3:
        return np.maximum(6 / np.pi * np.arcsin(np.sqrt(w)) - 2, 0)
    if n < 12:
        z = -np.log(np.maximum(0.459 * n - 2.273 - np.log1p(-w), 1e-99))
        mean, log_sd = polyval(n, [0.544, -0.39978, 0.025054, -6.714e-4]), polyval(n, _SMALL_LOG_SD)
    else:
        z = np.log1p(-w)
        mean, log_sd = polyval(np.log(n), [-1.5861, -0.31082, -0.083751, 0.0038915]), polyval(np.log(n), _LOG_SD)
    return ndtr((mean - z) / np.exp(log_sd))


_SMALL_LOG_SD = (1.3822, -0.77857, 0.062767, -0.0020322)
_LOG_SD = (-0.4803, -0.082676, 0.0030302)
_END_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


@lru_cache(maxsize=256)
def shapiro_weights(n: int) -> Floats:
    """W is the squared correlation of these with the sorted values."""
    expected = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights = expected / np.linalg.norm(expected)
    if n > 3:
        ends = 2 if n > 5 else 1
        for place in range(ends):
            weights[place] -= polyval(n**-0.5, _END_CORRECTIONS[place])
            weights[-1 - place] = -weights[place]
        weights[ends:-ends] *= np.sqrt(1 - 2 * (weights[:ends] ** 2).sum()) / np.linalg.norm(weights[ends:-ends])
    return weights


def _lilliefors(ordered: Floats) -> Floats:
    """Dallal and Wilkinson's approximation (1986). It holds only for a small p, so as in SPSS none is above 0.2."""
    n = len(ordered)
    normal = ndtr((ordered - ordered.mean(0)) / ordered.std(0, ddof=1))
    distance = np.abs(normal - (np.arange(n)[:, None] + 0.5) / n).max(0) + 0.5 / n
    m = min(n, 100)
    z = distance * (n / m) ** 0.49 * np.sqrt(m + 2.78019)
    return np.minimum(np.exp(polyval(z, [0.974598 / m**0.5 + 1.67997 / m - 0.122119, 2.99587, -7.01256])), 0.2)
