"""Everything that a report is written from, and the names under which it appears."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from radstudy.evaluation.results import RESAMPLED, SPLIT_TRAINING, TRAINING, Evaluation, Result
from radstudy.modelling.model import Model
from radstudy.modelling.trained import Trained
from radstudy.report.wording import capital, model_title
from radstudy.study.checked import Checked
from radstudy.study.settings import Study, Threshold

E = TypeVar("E")

_MAIN_MODELS = ("combined", "radiomic", "clinical")
_RESAMPLING = {"cv": "Cross-validation", "splits": "Repeated splits", "bootstrap": "Bootstrap"}


@dataclass(frozen=True, eq=False)
class Material:
    checked: Checked
    evaluation: Evaluation
    models: Mapping[str, Model]
    trained: Mapping[str, Trained]  # empty for saved models
    left_out: Mapping[str, str]

    @classmethod
    def of(
        cls,
        checked: Checked,
        models: Mapping[str, Trained] | Mapping[str, Model],
        evaluation: Evaluation,
        left_out: Mapping[str, str],
    ) -> Self:
        trained = {name: each for name, each in models.items() if isinstance(each, Trained)}
        fitted = {name: each.model if isinstance(each, Trained) else each for name, each in models.items()}
        return cls(checked, evaluation, fitted, trained, left_out)

    @property
    def study(self) -> Study:
        return self.checked.study

    @property
    def final(self) -> Model:
        """The model of the summary, the nomogram and the calculator."""
        return self.models[self.evaluation.summary.quoted.model]

    @property
    def main_models(self) -> list[str]:
        """Those in the main results. The rest are feature sets, compared in the supplement."""
        return [name for name in dict.fromkeys((self.final.name, *_MAIN_MODELS)) if name in self.evaluation.models]

    @property
    def classes(self) -> tuple[str, str]:
        return self.checked.require().classes

    @property
    def event(self) -> str:
        """What is predicted, as in "Diagnosis = malignant"."""
        patients = self.study.patients
        return f"{patients.outcome} {'' if isinstance(patients.positive, Threshold) else '= '}{self.classes[1]}"

    def cohort_name(self, cohort: str) -> str:
        """As a heading, which marks apparent figures."""
        if cohort == RESAMPLED:
            return _RESAMPLING[self.study.validation.method]
        apparent = {TRAINING: "Training (apparent)", SPLIT_TRAINING: "Training parts (apparent)"}
        return apparent.get(cohort, self.patients_name(cohort))

    def patients_name(self, cohort: str) -> str:
        """As a set of patients."""
        return f"{capital(cohort)} {'hold-out' if self.trained and cohort != TRAINING else 'cohort'}"

    def where(self, cohort: str) -> str:
        """Completes "The AUC was 0.8 ..."."""
        if cohort == RESAMPLED:
            return f"in {self.cohort_name(cohort).lower()}{' samples' * (self.study.validation.method == 'bootstrap')}"
        if cohort == TRAINING:
            return "in the training cohort (apparent)"
        return f"in the {cohort} {'hold-out' if self.trained else 'cohort'}"

    def results(self, models: Sequence[str]) -> dict[str, dict[str, Result]]:
        """By the cohort's name, then by the model's."""
        found = self.evaluation.results
        return {
            self.cohort_name(cohort): {model_title(model): found[model, cohort] for model in models}
            for cohort in self.evaluation.cohorts
        }

    def evidence(self, kind: type[E]) -> Iterator[tuple[str, E]]:
        """What each model's steps and learners found. A model that only chose another has none of its own."""
        for name, trained in self.trained.items():
            learners = () if trained.same_as else trained.candidates.values()
            for found in (*trained.evidence, *(each for learner in learners for each in learner.evidence)):
                if isinstance(found, kind):
                    yield name, found

    def fitted_as(self, model: str) -> str:
        """The name under which this model was fitted."""
        return (self.trained[model].same_as if self.trained else None) or model
