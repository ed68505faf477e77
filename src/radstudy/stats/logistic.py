"""Logistic regression: maximum likelihood as in R's glm, or Firth's penalised fit where the classes separate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, expit, log_expit, ndtr

from radstudy.stats.estimate import Z95, Floats
from radstudy.stats.firth import Firth

MOST_STEPS = 25
COLLINEAR = 1e-7  # the share of a column's spread that the columns before it must leave unexplained


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """Arrays have one entry for each column. A collinear column has a coefficient of 0, and NaN for the rest."""

    intercept: float
    coefficients: Floats
    standard_errors: Floats
    collinear: NDArray[np.bool_]
    """Constant, or a combination of the columns before it."""
    deviance: float
    _spread: Floats
    _firth: Firth | None

    @property
    def firth(self) -> bool:
        """Whether the classes separate, so that this is Firth's fit."""
        return self._firth is not None

    @cached_property
    def p(self) -> Floats:
        """Wald's test; under separation, where that has no power, the penalised likelihood-ratio test."""
        if self._firth is None:
            return 2 * ndtr(-np.abs(self.coefficients / self.standard_errors))
        return _spaced([self._firth.p(j) for j in range(len(self._spread))], self.collinear)

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        """The coefficients' low and high 95% limits: Wald's, or under separation the profile likelihood's."""
        return self._limits(-1), self._limits(1)

    def _limits(self, side: int) -> Floats:
        if self._firth is None:
            return self.coefficients + side * Z95 * self.standard_errors
        return _spaced([self._firth.limit(j, side) / spread for j, spread in enumerate(self._spread)], self.collinear)


def fit_logistic(values: ArrayLike, outcome: ArrayLike) -> LogisticFit:
    """Fit an intercept and `values[patient, column]`, which has no gaps and may have no columns, to a 0/1 outcome."""
    x, y = np.asarray(values, dtype=np.float64), np.asarray(outcome, dtype=np.float64)
    x = x[:, None] if x.ndim == 1 else x
    if not (np.isfinite(x).all() and ((y == 0) | (y == 1)).all() and 0 < y.sum() < len(y)):
        raise ValueError("logistic regression needs values with no gaps, and an outcome with both 0 and 1")
    centre = x.mean(0)
    collinear = _collinear(x - centre, x.max(0) == x.min(0))
    centre, spread = centre[~collinear], x.std(0)[~collinear]
    design = np.column_stack([(x[:, ~collinear] - centre) / spread, np.ones(len(y))])
    firth = None
    if (found := _maximum_likelihood(design, y)) is None:
        firth = Firth(design, y)
        found = firth.weights, firth.standard_errors
    weights, errors = found
    slopes = weights[:-1] / spread
    return LogisticFit(
        intercept=float(weights[-1] - slopes @ centre),
        coefficients=_spaced(slopes, collinear, 0.0),
        standard_errors=_spaced(errors[:-1] / spread, collinear),
        collinear=collinear,
        deviance=_deviance(design @ weights, y),
        _spread=spread,
        _firth=firth,
    )


def likelihood_ratio_p(full: LogisticFit, reduced: LogisticFit) -> float:
    """Whether the columns that `reduced` lacks, such as all the levels of a category, improve the fit together."""
    freedom = (~full.collinear).sum() - (~reduced.collinear).sum()
    return float(chdtrc(freedom, max(reduced.deviance - full.deviance, 0))) if freedom > 0 else np.nan


def _collinear(centred: Floats, constant: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Gram-Schmidt from the left, so that of two equal columns the first stays."""
    collinear = constant.copy()
    basis, rank = np.empty((min(centred.shape) + 1, len(centred))), 1
    basis[0] = len(centred) ** -0.5
    for j in np.flatnonzero(~constant):
        rest = column = centred[:, j]
        for _ in range(2):  # the second pass removes what rounding left of the basis
            rest = rest - (basis[:rank] @ rest) @ basis[:rank]
        if rest @ rest <= COLLINEAR**2 * (column @ column):
            collinear[j] = True
        else:
            basis[rank], rank = rest / np.sqrt(rest @ rest), rank + 1
    return collinear


def _maximum_likelihood(design: Floats, y: Floats) -> tuple[Floats, Floats] | None:
    """The weights and their standard errors by Newton's method, or None if the classes separate.

    There is then no maximum, and each step moves the separated patients' log-odds by about 1, for ever.
    """
    basis, triangle = np.linalg.qr(design)  # an orthogonal basis keeps nearly collinear columns solvable
    log_odds = np.full(len(y), np.log(y.mean() / (1 - y.mean())))
    sign, deviance = 2 * y - 1, _deviance(log_odds, y)
    for _ in range(MOST_STEPS):
        miss = expit(-sign * log_odds)
        try:
            covariance = np.linalg.inv((basis.T * (miss * (1 - miss))) @ basis)
        except np.linalg.LinAlgError:
            return None
        step = basis @ (covariance @ ((sign * miss) @ basis))
        if np.abs(step).max() < 1e-7:
            back = np.linalg.inv(triangle)
            return back @ ((log_odds + step) @ basis), np.sqrt(((back @ covariance) * back).sum(1))
        while (reached := _deviance(log_odds + step, y)) > deviance + 1e-8:
            step /= 2
        log_odds, deviance = log_odds + step, reached
        if (sign * log_odds > 0).all():
            return None
    return None


def _deviance(log_odds: Floats, y: Floats) -> float:
    return float(-2 * log_expit((2 * y - 1) * log_odds).sum())


def _spaced(kept: ArrayLike, collinear: NDArray[np.bool_], filler: float = np.nan) -> Floats:
    result = np.full(len(collinear), filler)
    result[~collinear] = kept
    return result
