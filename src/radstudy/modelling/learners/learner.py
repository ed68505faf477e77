"""What every learner is, and the linear scorer that most of them yield."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from radstudy.base.settings import Record
from radstudy.modelling.evidence import Evidence
from radstudy.modelling.table import Floats, Table, Training


class Scorer(Record):
    """What a learner learned, as plain numbers."""

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that it reads."""
        raise NotImplementedError

    def score(self, table: Table) -> Floats:
        """Each row's finite log-odds of being a case, the same alone as in a batch."""
        raise NotImplementedError


class Linear(Scorer):
    """intercept + the sum of weight * column. With no weights, it is "no signature"."""

    kind: Literal["linear"] = "linear"
    intercept: float
    weights: dict[str, float]

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.weights)

    def score(self, table: Table) -> Floats:
        # Not a matrix product: BLAS rounds a row differently alone than in a batch.
        terms = table.select(self.weights).values * np.array(list(self.weights.values()))
        return self.intercept + terms.sum(axis=1)


@dataclass(frozen=True)
class Learned:
    scorer: Scorer
    evidence: tuple[Evidence, ...] = ()


class Learner(Record):
    """A learner's settings. A subclass narrows `use` to its name in the study file."""

    use: str

    keeps_patients: ClassVar[bool] = False
    """Whether its scorer holds training rows."""

    def fit(self, training: Training) -> Learned:
        """Learn from both classes and at least one column. Columns are numeric, with no gap, and none is constant."""
        raise NotImplementedError

    def describe(self) -> str:
        """A phrase for the methods section, such as "ridge regression (penalty by 10-fold cross-validation)"."""
        raise NotImplementedError
