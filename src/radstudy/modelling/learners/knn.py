"""k nearest neighbours, by Euclidean distance between standard scores."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.special import logit

from radstudy.modelling.evidence import Evidence, Note, Tuning
from radstudy.modelling.learners.kernels import squared_distances
from radstudy.modelling.learners.learner import Learned, Learner
from radstudy.modelling.learners.standardised import Standardised, standardise
from radstudy.modelling.learners.tuning import MEASURE_NAMES, Measure, judge, tuning_folds
from radstudy.modelling.table import Floats, Table, Training

SAME_DISTANCE = 1 + 1e-9


class Neighbours(Standardised):
    kind: Literal["neighbours"] = "neighbours"
    k: int = Field(ge=1)
    rows: tuple[tuple[float, ...], ...]
    outcomes: tuple[Literal[0, 1], ...]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.check_rows("training rows", self.rows, self.outcomes)
        if self.k > len(self.rows) or len(set(self.outcomes)) < 2:
            raise ValueError("there must be at least k training rows, with both outcomes among them.")
        return self

    def score(self, table: Table) -> Floats:
        distances = squared_distances(self.standard_scores(table), np.array(self.rows))
        return _log_odds(distances, np.array(self.outcomes), [self.k])[0]


class Knn(Learner):
    use: Literal["knn"] = "knn"
    k: int | None = Field(None, ge=1)
    """Tuned when it is not given."""
    max_k: int = Field(50, ge=1, le=1000)
    folds: int = Field(10, ge=2)
    measure: Measure = "auc"

    keeps_patients: ClassVar[bool] = True

    def fit(self, training: Training) -> Learned:
        scale, z = standardise(training.table)
        k, evidence = (min(self.k, len(z)), ()) if self.k else self._tuned(z, training)
        return Learned(Neighbours(scale=scale, k=k, rows=z.tolist(), outcomes=training.outcome.tolist()), evidence)

    def _tuned(self, z: Floats, training: Training) -> tuple[int, tuple[Evidence, ...]]:
        if (folds := tuning_folds(training, self.folds)) is None:
            k = min(round(len(z) ** 0.5), self.max_k)
            return k, (Note(f"A class had one patient, too few to tune KNN, so k was set to {k}."),)
        distances = squared_distances(z, z)
        distances[folds[:, None] == folds] = np.inf
        ks = range(1, min(self.max_k, len(z) - np.bincount(folds).max()) + 1)
        values = judge(_log_odds(distances, training.outcome, ks), training, folds, self.measure)
        best = int(np.flatnonzero(values == values.max())[-1])  # of equals, the smoothest
        return ks[best], (Tuning(self.use, "k", tuple(ks), MEASURE_NAMES[self.measure], values, best),)

    def describe(self) -> str:
        tuned = f"k from 1 to {self.max_k} by {MEASURE_NAMES[self.measure]} in {self.folds}-fold cross-validation"
        return f"k-nearest neighbours ({f'k = {self.k}' if self.k else tuned})"


def _log_odds(distances: Floats, outcomes: NDArray, ks: Sequence[int]) -> Floats:
    """[k, patient]. All who tie with the kth neighbour vote, and so does one average patient, so no share is 0 or 1."""
    reach = np.sort(np.partition(distances, max(ks) - 1, axis=1)[:, : max(ks)], axis=1) * SAME_DISTANCE
    of_cases, shares = distances[:, outcomes == 1], []
    for k in ks:
        limit = reach[:, k - 1, None]
        shares.append(((of_cases <= limit).sum(axis=1) + outcomes.mean()) / ((distances <= limit).sum(axis=1) + 1))
    return logit(np.array(shares))
