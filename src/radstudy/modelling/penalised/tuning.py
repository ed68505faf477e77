"""The settings that the penalised learners and the lasso step share."""

import math

from pydantic import Field

from radstudy.base.settings import Record
from radstudy.modelling.evidence import PenaltyPath
from radstudy.modelling.penalised.path import Family, Measure, Path, Rule, cross_validate
from radstudy.modelling.table import Training

_MOST_TERMS = 200  # beyond this the far end of a path is slow, and far from the best penalty


class PenaltyTuning(Record):
    """How the penalty is chosen."""

    family: Family = "binomial"
    """Logistic regression, or for "gaussian" least squares on the 0/1 outcome."""
    folds: int = Field(10, ge=2, le=50)
    measure: Measure = "deviance"
    """The held-out error. For least squares the two are the same."""
    rule: Rule = "min"
    """The penalty with the least error, or the largest within one standard error of that."""
    smallest: float | None = Field(None, ge=1e-6, lt=1)
    """The smallest penalty over the largest. By default 1e-4, or 0.01 with more columns than patients."""

    @property
    def mixing(self) -> float:
        """The lasso's share of the penalty."""
        return 1.0

    @property
    def method(self) -> str:
        return {0.0: "ridge", 1.0: "lasso"}.get(self.mixing, "elastic net")

    @property
    def by_likelihood(self) -> bool:
        return self.family == "binomial" and self.measure == "deviance"

    def tune(self, training: Training) -> tuple[Path, PenaltyPath]:
        """The path for a numeric table with no gap, and the evidence, which holds the choice."""
        x, folds, mixing = training.table.values, training.folds(self.folds, "penalty"), self.mixing
        terms = min(x.shape) if mixing == 1 else x.shape[1]
        patience = min(1.5, 300 / len(x)) if mixing and terms > _MOST_TERMS else math.inf
        path = cross_validate(x, training.outcome, folds, mixing, self.family, self.measure, self.smallest, patience)
        evidence = PenaltyPath(
            method=self.method,
            features=training.table.names,
            lambdas=path.lambdas,
            coefficients=path.standardised,
            measure=self._measure_name,
            error=path.error,
            standard_error=path.standard_error,
            chosen=path.chosen(self.rule),
        )
        return path, evidence

    def describe_tuning(self) -> str:
        family = "logistic" if self.family == "binomial" else "least squares"
        rule = "penalty with" if self.rule == "min" else "largest penalty within one standard error of"
        return f"{family}; the {rule} the least {self._measure_name} in {self.folds}-fold cross-validation"

    @property
    def _measure_name(self) -> str:
        return "binomial deviance" if self.by_likelihood else "mean squared error"
