"""Agreement between readers: intraclass correlation for numbers, Cohen's kappa for categories."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, fdtri

from radstudy.stats.estimate import UNDEFINED, Z95, Estimate

Form = Literal["agreement", "consistency", "oneway"]
"""Shrout and Fleiss's single-measure ICC(2,1), ICC(3,1) and ICC(1,1)."""


class Icc(NamedTuple):
    """Numbers, or arrays with one entry for each feature."""

    value: Any
    low: Any
    high: Any
    f: Any
    df1: Any
    df2: Any
    p: Any
    patients: Any


class _MeanSquares(NamedTuple):
    patients: Any
    readers: Any
    error: Any
    n: Any
    k: int


def icc(readings: ArrayLike, form: Form = "agreement") -> Any:
    """The ICC of `readings[reader, patient]`, or of each feature of `readings[reader, patient, feature]`.

    A patient counts only where every reader gave a value. The result is NaN for a constant or under two patients.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        return _icc(_mean_squares(readings, form))


def icc_test(readings: ArrayLike, form: Form = "agreement") -> Icc:
    """`icc` with the F test of no agreement and McGraw and Wong's 95% interval."""
    with np.errstate(invalid="ignore", divide="ignore"):
        squares = _mean_squares(readings, form)
        between, readers, error, n, k = squares
        value, f = _icc(squares), between / error
        df1, df2 = n - 1, (n if form == "oneway" else n - 1) * (k - 1)
        freedom = _satterthwaite(squares, value) if form == "agreement" else df2
        scales = 1 / fdtri(df1, freedom, 0.975), fdtri(freedom, df1, 0.975)
        low, high = (_icc(squares._replace(patients=between * scale)) for scale in scales)
    exact = (error == 0) & (readers == 0)
    low, high = np.where(exact, value, low)[()], np.where(exact, value, high)[()]
    return Icc(value, low, high, f, df1, df2, fdtrc(df1, df2, f), n)


def kappa(counts: ArrayLike) -> Estimate:
    """Cohen's unweighted kappa from a square table of counts, with the interval of Fleiss, Cohen and Everitt."""
    table = np.asarray(counts, dtype=np.float64)
    total = table.sum()
    if total == 0 or table.diagonal().max() == total:
        return UNDEFINED
    shares = table / total
    rows, columns = shares.sum(1), shares.sum(0)
    chance = rows @ columns
    value = (shares.trace() - chance) / (1 - chance)
    pull = (np.eye(len(table)) - (1 - value) * np.add.outer(columns, rows)) / (1 - chance)
    margin = Z95 * np.sqrt((shares * (pull - (shares * pull).sum()) ** 2).sum() / total)
    return Estimate(float(value), float(max(value - margin, -1)), float(min(value + margin, 1)))


def _mean_squares(readings: ArrayLike, form: Form) -> _MeanSquares:
    """Two-way analysis of variance. Forms that ignore the readers' bias get it set to the error, where it cancels."""
    values = np.asarray(readings, dtype=np.float64)
    complete = ~np.isnan(values).any(0)
    k, n = len(values), complete.sum(0)
    # Measured from one of its own values, a constant is exactly zero and cannot pass for agreement by rounding.
    values = np.where(complete, values - np.where(complete, values[0], -np.inf).max(0, initial=-np.inf), 0.0)
    by_patient = values.mean(0)
    within = values - values[0]
    within -= within.mean(0)
    bias = within.sum(1, keepdims=True) / n
    between = k * ((by_patient - by_patient.sum(0) / n) ** 2 * complete).sum(0) / (n - 1)
    if form == "oneway":
        error = (within**2).sum((0, 1)) / (n * (k - 1))
    else:
        error = ((within - bias) ** 2 * complete).sum((0, 1)) / ((n - 1) * (k - 1))
    readers = n * (bias**2).sum((0, 1)) / (k - 1) if form == "agreement" else error
    return _MeanSquares(between, readers, error, n, k)


def _icc(squares: _MeanSquares) -> Any:
    between, readers, error, n, k = squares
    return (between - error) / (between + (k - 1) * error + k * (readers - error) / n)


def _satterthwaite(squares: _MeanSquares, value: Any) -> Any:
    _, readers, error, n, k = squares
    of_readers, of_error = k * value * readers, (n * (1 + (k - 1) * value) - k * value) * error
    return (of_readers + of_error) ** 2 / (of_readers**2 / (k - 1) + of_error**2 / ((n - 1) * (k - 1)))
