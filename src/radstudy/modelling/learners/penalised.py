"""Ridge, lasso and elastic-net regression, with the penalty chosen by cross-validation."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import expit, logit

from radstudy.modelling.columns import by_name
from radstudy.modelling.learners.learner import Learned, Learner, Linear
from radstudy.modelling.penalised.tuning import PenaltyTuning
from radstudy.modelling.table import Floats, Training

_LEAST_ERROR = 0.05  # keeps the log-odds of a perfect least-squares fit near +-10


class _Penalised(PenaltyTuning, Learner):
    def _fit(self, training: Training, method: str, mixing: float) -> Learned:
        training = training.with_table(by_name(training.table))
        path, evidence = self.tune(training, method, mixing)
        slopes, intercept = path.slopes[evidence.chosen], path.intercepts[evidence.chosen]
        if self.family == "gaussian":
            # Least squares on 0/1 is discriminant analysis, whose log-odds are the fit over the residual variance
            # (Haggstrom, 1983). The held-out variance keeps an overfitted score from sounding sure.
            slopes = slopes / max(path.error[evidence.chosen], _LEAST_ERROR)
            intercept = _matching_intercept(training.table.values @ slopes, training.outcome.mean())
        weights = {name: slope for name, slope in zip(training.table.names, slopes.tolist(), strict=True) if slope}
        return Learned(Linear(intercept=intercept, weights=weights), (evidence,))


class Ridge(_Penalised):
    use: Literal["ridge"] = "ridge"

    def fit(self, training: Training) -> Learned:
        return self._fit(training, "ridge", 0.0)

    def describe(self) -> str:
        return f"ridge regression ({self.describe_tuning()})"


class Lasso(_Penalised):
    use: Literal["lasso"] = "lasso"

    def fit(self, training: Training) -> Learned:
        return self._fit(training, "lasso", 1.0)

    def describe(self) -> str:
        return f"lasso regression ({self.describe_tuning()})"


class ElasticNet(_Penalised):
    use: Literal["elastic_net"] = "elastic_net"
    alpha: float = Field(0.5, ge=0.05, le=1)
    """The lasso's share of the penalty; the rest is ridge's."""

    def fit(self, training: Training) -> Learned:
        return self._fit(training, "elastic net", self.alpha)

    def describe(self) -> str:
        return f"elastic-net regression with alpha {self.alpha:g} ({self.describe_tuning()})"


def _matching_intercept(scores: Floats, prevalence: float) -> float:
    """The intercept that makes the mean probability the prevalence, by bisection."""
    low, high = logit(prevalence) - scores.max(), logit(prevalence) - scores.min()
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if np.mean(expit(scores + middle)) < prevalence else (low, middle)
    return float(middle)
