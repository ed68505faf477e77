"""Platt scaling: the straight line that turns a learner's out-of-fold scores into log-odds."""

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat
from scipy.special import expit, logit

from radstudy.modelling.learners.learner import Scorer
from radstudy.modelling.table import Floats, Table

SLOPE_VARIANCE = 4.0  # a weak prior: a slope of 1 to 3 is usual for an SVM's margin or AdaBoost's vote
LEAST_SLOPE = 0.01


class Recalibrated(Scorer):
    """For a learner whose own scores rank well but are no log-odds. Training sets the line, from its own folds."""

    slope: PositiveFloat = 1.0
    shift: float = 0.0

    def score(self, table: Table) -> Floats:
        return self.shift + self.slope * self.own_score(table)

    def own_score(self, table: Table) -> Floats:
        raise NotImplementedError


def platt_line(scores: Floats, outcome: NDArray[np.int64]) -> tuple[float, float]:
    """The slope and shift. They never reverse the ranking."""
    from scipy.optimize import minimize

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] * scores + line[1]
        errors = expit(log_odds) - outcome
        value = (np.logaddexp(0, log_odds) - outcome * log_odds).sum() + line[0] ** 2 / (2 * SLOPE_VARIANCE)
        return value, np.array([errors @ scores + line[0] / SLOPE_VARIANCE, errors.sum()])

    slope, shift = minimize(loss, np.zeros(2), jac=True).x.tolist()
    if slope > LEAST_SLOPE:
        return slope, shift
    return LEAST_SLOPE, float(logit(outcome.mean()) - LEAST_SLOPE * scores.mean())
