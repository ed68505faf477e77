"""Logistic regression with Firth's penalty, half the log determinant of the information, which keeps weights finite.

Tests and intervals follow the penalised likelihood's profile (Heinze and Schemper, Statistics in Medicine, 2002).
Every fit works in an orthogonal basis, so that skewed or nearly collinear columns still converge.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, log_expit

from radstudy.stats.estimate import Z95, Floats

MOST_STEPS = 1000


class _Point(NamedTuple):
    log_odds: Floats
    likelihood: float  # penalised, as a logarithm
    residuals: Floats  # its gradient with respect to the log-odds
    curvature: Floats


class Firth:
    """The fit of a design whose columns are independent and include the intercept."""

    def __init__(self, design: Floats, outcome: Floats) -> None:
        self._design, self._sign = design, 2 * outcome - 1
        self._basis, triangle = np.linalg.qr(design)
        self._best = self._climb(self._basis, np.zeros(len(outcome)))
        self.weights = np.linalg.solve(triangle, self._best.log_odds @ self._basis)
        variances = expit(self._best.log_odds) * expit(-self._best.log_odds)
        back = np.linalg.inv(triangle)
        self._covariance = back @ np.linalg.inv((self._basis.T * variances) @ self._basis) @ back.T
        self.standard_errors = np.sqrt(self._covariance.diagonal())

    def p(self, column: int) -> float:
        """The penalised likelihood-ratio test that the column's weight is 0."""
        without = self._climb(self._others(column), np.zeros(len(self._sign)))
        return float(chdtrc(1, 2 * max(self._best.likelihood - without.likelihood, 0)))

    def limit(self, column: int, side: int) -> float:
        """The weight's low (side -1) or high (side 1) 95% limit, by Newton's method on the root of the deviance."""
        others = self._others(column)
        # How the log-odds move with this weight, as the other weights follow it.
        along = side * self._design @ self._covariance[column] / self._covariance[column, column]
        inside, outside, start = 0.0, np.inf, self._best
        distance = self.standard_errors[column]
        for _ in range(MOST_STEPS):
            point = self._climb(others, start.log_odds + (distance - inside) * along, precision=1e-7)
            root = np.sqrt(2 * max(self._best.likelihood - point.likelihood, 0))
            if abs(root - Z95) < 1e-4 or outside - inside < 1e-5 * distance:
                break
            inside, outside, start = (distance, outside, point) if root < Z95 else (inside, distance, start)
            fall = max(-point.residuals @ along, 1e-100)
            distance = min(distance + (Z95 - root) * root / fall, 3 * distance)
            if not inside < distance < outside:  # Newton's step left the bracket
                distance = min((inside + outside) / 2, 2 * inside or np.inf)
        return float(self.weights[column] + side * distance)

    def _others(self, column: int) -> Floats:
        return np.linalg.qr(np.delete(self._design, column, axis=1))[0]

    def _climb(self, free: Floats, log_odds: Floats, precision: float = 1e-12) -> _Point:
        """The best point that can be reached from `log_odds` along the columns of `free`."""
        point = self._at(log_odds)
        for _ in range(MOST_STEPS if np.isfinite(point.likelihood) else 0):
            step = free @ np.linalg.solve((free.T * point.curvature) @ free, point.residuals @ free)
            while (gain := step @ point.residuals) > precision:
                if (reached := self._at(point.log_odds + step)).likelihood >= point.likelihood + 0.1 * gain:
                    break
                step /= 2
            else:
                break
            point = reached
        return point

    def _at(self, log_odds: Floats) -> _Point:
        miss = expit(-self._sign * log_odds)
        variances = miss * expit(self._sign * log_odds)
        spreads, axes = np.linalg.eigh((self._basis.T * variances) @ self._basis)
        if spreads[0] <= 1e-14 * spreads[-1]:  # so far out that some direction has no information left
            return _Point(log_odds, -np.inf, miss, variances)
        leverage = variances * ((self._basis @ axes) ** 2 @ (1 / spreads))
        likelihood = log_expit(self._sign * log_odds).sum() + np.log(spreads).sum() / 2
        residuals = self._sign * (miss + leverage * (miss - 0.5))
        return _Point(log_odds, float(likelihood), residuals, variances * (1 + leverage))
