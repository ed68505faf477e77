"""Whether predicted probabilities match what happened, as `val.prob` of R's rms judges it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, expit

from radstudy.stats.classification import proportion
from radstudy.stats.dependence import Dependence, widening
from radstudy.stats.estimate import UNDEFINED, Z95, Estimate, Floats
from radstudy.stats.logistic import fit_logistic


class Bin(NamedTuple):
    n: int
    predicted: float
    observed: Estimate


class Calibration(NamedTuple):
    predicted: Floats  # evenly spaced over the range of the predictions
    observed: Floats  # the lowess curve there; it may stray beyond 0 and 1
    bins: tuple[Bin, ...]  # tenths of risk, or fewer where predictions tie
    e_avg: float  # the mean distance between a patient's prediction and the curve
    e_max: float  # the largest
    hosmer_lemeshow: float
    hosmer_lemeshow_df: int
    hosmer_lemeshow_p: float
    hosmer_lemeshow_p_as_fitted: float  # with two degrees of freedom fewer than bins in any cohort, as in SPSS


def calibration(probabilities: ArrayLike, outcome: ArrayLike, *, apparent: bool = False) -> Calibration:
    """`apparent` says that the model was fitted to these patients, which costs the test two degrees of freedom."""
    risk, case = np.asarray(probabilities, dtype=np.float64), np.asarray(outcome, dtype=np.float64)
    knots, smooth = lowess(risk, case)
    error = np.abs(risk - np.interp(risk, knots, smooth))
    grid = np.linspace(risk.min(), risk.max(), 101)
    bins = _bins(risk, case)
    statistic = sum(
        n * (observed.value - mean) ** 2 / max(mean * (1 - mean), np.finfo(float).eps) for n, mean, observed in bins
    )
    df = max(len(bins) - 2 * apparent, 0)
    p = (float(chdtrc(freedom, statistic)) if freedom > 0 else np.nan for freedom in (df, len(bins) - 2))
    return Calibration(grid, np.interp(grid, knots, smooth), bins, error.mean(), error.max(), statistic, df, *p)


def calibration_line(
    log_odds: ArrayLike, outcome: ArrayLike, dependence: Dependence | None = None
) -> tuple[Estimate, Estimate]:
    """The slope and intercept of the logistic regression of the outcome on the log-odds: ideally 1 and 0.

    They are undefined where the log-odds are all the same or separate the classes.
    """
    x, y = np.asarray(log_odds, dtype=np.float64), np.asarray(outcome, dtype=np.float64)
    cases, controls = x[y == 1], x[y == 0]
    if not (cases.size and controls.size and cases.min() < controls.max() and controls.min() < cases.max()):
        return UNDEFINED, UNDEFINED
    fit = fit_logistic(x, y)
    fitted = expit(fit.intercept + fit.coefficients[0] * x)
    weight = fitted * (1 - fitted)
    middle = np.average(x, weights=weight)  # about which slope and level are uncorrelated
    variance = fit.standard_errors[0] ** 2
    slope_pull = (y - fitted) * (x - middle) * variance
    intercept_pull = (y - fitted) / weight.sum() - middle * slope_pull
    return (
        _wald(fit.coefficients[0], variance * widening(slope_pull, dependence)),
        _wald(fit.intercept, (1 / weight.sum() + middle**2 * variance) * widening(intercept_pull, dependence)),
    )


def calibration_in_the_large(log_odds: ArrayLike, outcome: ArrayLike, dependence: Dependence | None = None) -> Estimate:
    """What must be added to the log-odds for the mean prediction to equal the share of cases: ideally 0."""
    from scipy.optimize import brentq

    x, y = np.asarray(log_odds, dtype=np.float64), np.asarray(outcome, dtype=np.float64)
    if y.min() == y.max():
        return UNDEFINED
    even = np.log(y.mean() / (1 - y.mean()))
    shift = brentq(lambda by: expit(x + by).mean() - y.mean(), even - x.max() - 1, even - x.min() + 1, xtol=1e-10)
    fitted = expit(x + shift)
    information = max(float(fitted @ (1 - fitted)), np.finfo(float).eps)
    return _wald(shift, widening(y - fitted, dependence) / information)


def brier(probabilities: ArrayLike, outcome: ArrayLike, dependence: Dependence | None = None) -> Estimate:
    """The mean squared error of the probabilities."""
    errors = (np.asarray(probabilities, dtype=np.float64) - np.asarray(outcome)) ** 2
    variance = errors.var(ddof=1) / len(errors) if len(errors) > 1 else np.nan
    estimate = _wald(errors.mean(), variance * widening(errors - errors.mean(), dependence))
    return Estimate(*np.clip(estimate, 0, 1).tolist())


def lowess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The knots of Cleveland's smoother with R's defaults and no robustness passes.

    At each knot a line is fitted to the nearest two thirds of the points. Unlike statsmodels', it copes with the
    few distinct predictions of a model of categories.
    """
    distinct = np.unique(x)
    extent, neighbours = np.ptp(x), min(max(2 * len(x) // 3, 2), len(x))
    knots = [0]
    while knots[-1] < len(distinct) - 1:  # skip points within 1% of the range
        furthest = np.searchsorted(distinct, distinct[knots[-1]] + 0.01 * extent, side="right") - 1
        knots.append(max(int(furthest), knots[-1] + 1))
    return distinct[knots], np.array([_local_line(x - knot, y, neighbours, extent) for knot in distinct[knots]])


def _local_line(offset: Floats, y: Floats, neighbours: int, extent: float) -> float:
    distance = np.abs(offset)
    reach = np.partition(distance, neighbours - 1)[neighbours - 1]
    if reach == 0:
        return y[distance == 0].mean()
    weight = (1 - np.minimum(distance / reach, 1) ** 3) ** 3
    weight /= weight.sum()
    middle = weight @ offset
    variance = weight @ (offset - middle) ** 2
    slope = weight @ ((offset - middle) * y) / variance if variance > (0.001 * extent) ** 2 else 0.0
    return weight @ y - slope * middle


def _bins(risk: Floats, case: Floats) -> tuple[Bin, ...]:
    tenth = np.searchsorted(np.quantile(risk, np.arange(1, 10) / 10), risk)
    members = (tenth == k for k in np.unique(tenth))
    return tuple(Bin(int(m.sum()), risk[m].mean(), proportion(case[m].sum(), m.sum())) for m in members)


def _wald(value: float, variance: float) -> Estimate:
    margin = Z95 * float(np.sqrt(variance))
    return Estimate(float(value), float(value) - margin, float(value) + margin)
