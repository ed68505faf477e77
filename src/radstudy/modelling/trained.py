"""What training yields for one model."""

from collections.abc import Mapping
from dataclasses import dataclass

from radstudy.modelling.evidence import Evidence
from radstudy.modelling.model import Model
from radstudy.modelling.table import Floats, Rows


@dataclass(frozen=True, eq=False)
class Candidate:
    """One learner's model, with the cross-validation inside training that judged it."""

    model: Model
    out_of_fold: Floats  # each training row's log-odds from a fit that did not see it
    cross_fitted: Floats  # the same, less each fit's centre
    auc: float  # the mean over folds
    evidence: tuple[Evidence, ...]  # the learner's


@dataclass(frozen=True, eq=False)
class Trained:
    candidates: Mapping[str, Candidate]  # by learner
    chosen: str
    folds: Rows  # each training row's fold
    evidence: tuple[Evidence, ...]  # the steps', in order, then notes on what was chosen
    methods: tuple[str, ...]  # a sentence for each step that ran, then for the learners and the cut-off
    same_as: str | None = None  # the model that a `choose` plan took

    @property
    def best(self) -> Candidate:
        return self.candidates[self.chosen]

    @property
    def model(self) -> Model:
        return self.best.model
