"""A support vector machine, with its kernel and cost tuned and its decision values turned into log-odds."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, model_validator

from radstudy.modelling.evidence import Evidence, Note, Tuning
from radstudy.modelling.learners.kernels import Kernel, KernelName, typical_sigma
from radstudy.modelling.learners.learner import Learned, Learner
from radstudy.modelling.learners.platt import platt_line
from radstudy.modelling.learners.standardised import Standardised, standardise
from radstudy.modelling.learners.tuning import MEASURE_NAMES, Measure, judge, tuning_folds
from radstudy.modelling.table import Floats, Rows, Table, Training


class SupportVectors(Standardised):
    """intercept + the sum of weight * kernel(patient, row)."""

    kind: Literal["support_vectors"] = "support_vectors"
    kernel: Kernel
    rows: tuple[tuple[float, ...], ...]
    weights: tuple[float, ...]
    intercept: float

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.check_rows("support vectors", self.rows, self.weights)
        return self

    def score(self, table: Table) -> Floats:
        likeness = self.kernel.between(self.standard_scores(table), np.array(self.rows))
        return self.intercept + (likeness * self.weights).sum(axis=1)


class Svm(Learner):
    use: Literal["svm"] = "svm"
    kernels: tuple[KernelName, ...] = Field(
        ("rbf", "polynomial", "tanh", "linear", "laplace", "bessel", "anova"), min_length=1
    )
    costs: tuple[Annotated[float, Field(gt=0, le=1000)], ...] = Field((1.0,), min_length=1)
    sigma: Literal["auto", "scale"] | PositiveFloat = "auto"
    """kernlab's rule, scikit-learn's (1 / columns), or a number."""
    degree: int = Field(1, ge=1, le=5)
    folds: int = Field(10, ge=2)
    measure: Measure = "auc"

    keeps_patients: ClassVar[bool] = True

    def fit(self, training: Training) -> Learned:
        scale, z = standardise(training.table)
        kernels = [Kernel(name=name, sigma=self._sigma(name, z), degree=self.degree) for name in self.kernels]
        evidence: tuple[Evidence, ...]
        if (folds := tuning_folds(training, self.folds)) is None:
            best, slope, shift = 0, 1.0, 0.0
            evidence = (Note("A class had one patient, too few to tune the SVM or calibrate its probabilities."),)
        else:
            decisions = np.vstack([self._out_of_fold(kernel.between(z, z), training, folds) for kernel in kernels])
            values = judge(decisions, training, folds, self.measure)
            best = int(np.argmax(values))
            slope, shift = platt_line(decisions[best], training.outcome)
            evidence = (Tuning(self.use, "kernel", self._labels(), MEASURE_NAMES[self.measure], values, best),)
        kernel, cost = kernels[best // len(self.costs)], self.costs[best % len(self.costs)]
        machine = _machine(kernel.between(z, z), training.outcome, cost)
        scorer = SupportVectors(
            scale=scale,
            kernel=kernel,
            rows=z[machine.support_].tolist(),
            weights=(slope * machine.dual_coef_[0]).tolist(),
            intercept=shift + slope * machine.intercept_[0],
        )
        return Learned(scorer, evidence)

    def _sigma(self, kernel: KernelName, z: Floats) -> float:
        if self.sigma == "auto":
            return typical_sigma(z) if kernel in ("rbf", "laplace") else 1.0
        return 1 / z.shape[1] if self.sigma == "scale" else self.sigma

    def _out_of_fold(self, gram: Floats, training: Training, folds: Rows) -> Floats:
        """Decision values [cost, patient]."""
        decisions = np.empty((len(self.costs), len(gram)))
        for fold in np.unique(folds):
            seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            for row, cost in zip(decisions, self.costs, strict=True):
                machine = _machine(gram[np.ix_(seen, seen)], training.outcome[seen], cost)
                row[unseen] = gram[np.ix_(unseen, seen[machine.support_])] @ machine.dual_coef_[0] + machine.intercept_
        return decisions

    def _labels(self) -> tuple[str, ...]:
        if len(self.costs) == 1:
            return self.kernels
        return tuple(f"{name}, C = {cost:g}" for name in self.kernels for cost in self.costs)

    def describe(self) -> str:
        settings = f"kernel: {', '.join(self.kernels)}; C: {', '.join(f'{cost:g}' for cost in self.costs)}"
        if len(self._labels()) > 1:
            settings += f"; chosen by {MEASURE_NAMES[self.measure]} in {self.folds}-fold cross-validation"
        return f"a support vector machine ({settings}; probabilities by Platt scaling)"


def _machine(gram: Floats, outcome: NDArray[np.int64], cost: float) -> Any:
    import sklearn
    from sklearn.svm import SVC

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):  # checks outlast so small a fit
        return SVC(C=cost, kernel="precomputed", random_state=0).fit(gram, outcome)
