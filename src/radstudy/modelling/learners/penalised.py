"""Ridge, lasso and elastic-net regression, with the penalty chosen by cross-validation."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import expit, logit

from radstudy.modelling.columns import by_name
from radstudy.modelling.learners.learner import Learned, Learner, Linear
from radstudy.modelling.penalised.tuning import PenaltyTuning
from radstudy.modelling.table import Floats, Training

_LEAST_ERROR = 0.05  # keeps the log-odds of a perfect least-squares fit near +-10


class Penalised(PenaltyTuning, Learner):
    def fit(self, training: Training) -> Learned:
        training = training.with_table(by_name(training.table))
        path, evidence = self.tune(training)
        slopes, intercept = path.slopes[evidence.chosen], path.intercepts[evidence.chosen]
        if self.family == "gaussian":
            # Least squares on 0/1 is discriminant analysis, whose log-odds are the fit over the residual variance
            # (Haggstrom, 1983). The held-out variance keeps an overfitted score from sounding sure.
            slopes = slopes / max(path.error[evidence.chosen], _LEAST_ERROR)
            intercept = _matching_intercept(training.table.values @ slopes, training.outcome.mean())
        return Learned(linear(training.table.names, slopes, intercept), (evidence,))

    def describe(self) -> str:
        return f"{self.name} ({self.describe_tuning()})"

    @property
    def name(self) -> str:
        return f"{self.method} regression" + (f" with alpha {self.mixing:g}" if 0 < self.mixing < 1 else "")


class Ridge(Penalised):
    use: Literal["ridge"] = "ridge"

    @property
    def mixing(self) -> float:
        return 0.0


class Lasso(Penalised):
    use: Literal["lasso"] = "lasso"


class ElasticNet(Penalised):
    use: Literal["elastic_net"] = "elastic_net"
    alpha: float = Field(0.5, ge=0.05, le=1)
    """The lasso's share of the penalty; the rest is ridge's."""

    @property
    def mixing(self) -> float:
        return self.alpha


def linear(names: Sequence[str], slopes: Floats, intercept: float) -> Linear:
    """A scorer that reads only the columns with a slope."""
    weights = {name: slope for name, slope in zip(names, slopes.tolist(), strict=True) if slope}
    return Linear(intercept=intercept, weights=weights)


def _matching_intercept(scores: Floats, prevalence: float) -> float:
    """The intercept that makes the mean probability the prevalence, by bisection."""
    low, high = logit(prevalence) - scores.max(), logit(prevalence) - scores.min()
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if np.mean(expit(scores + middle)) < prevalence else (low, middle)
    return float(middle)
