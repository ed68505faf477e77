"""Keeping the features that change little when the region is outlined again."""

from itertools import compress
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from radstudy.modelling.evidence import Agreement, Evidence, Note
from radstudy.modelling.steps.step import Fitted, Step, dropping
from radstudy.modelling.table import Training
from radstudy.stats.agreement import Form, icc

FORM_NAMES = {
    "agreement": "ICC(2,1), absolute agreement",
    "consistency": "ICC(3,1), consistency",
    "oneway": "ICC(1,1), one-way",
}


class Icc(Step):
    """A feature must pass against each repeat: a second reader's, the first reader's own, or any other."""

    use: Literal["icc"] = "icc"
    min: float = Field(0.75, ge=0, lt=1)
    form: Form = "agreement"
    min_patients: int = Field(10, ge=3)

    reads_outcome: ClassVar[bool] = False
    reads_repeats: ClassVar[bool] = True

    def lacks(self, training: Training) -> str | None:
        names = training.table.position.keys()
        return None if any(names & repeat.names for repeat in training.repeats.values()) else "repeated outlines"

    def fit(self, training: Training) -> Fitted:
        reasons: dict[str, str] = {}
        evidence: list[Evidence] = []
        for label, repeat in training.repeats.items():
            names = [name for name in training.table.names if name in repeat.position]
            readings = np.stack([training.table.select(names).values, repeat.select(names).values])
            patients = (~np.isnan(readings).any(axis=0)).sum(axis=0)
            enough = patients >= self.min_patients
            if not enough.all():
                evidence.append(self._too_few(label, int((~enough).sum()), int(patients[~enough].max())))
            if enough.any():
                tested, values = tuple(compress(names, enough)), icc(readings[:, :, enough], self.form)
                evidence.append(Agreement(label, int(patients.max()), tested, values, self.min))
                # A feature on which both outlines give one constant has no ICC, and no disagreement either.
                reasons |= dict.fromkeys(compress(tested, values <= self.min), f"low ICC against '{label}'")
        if not any(isinstance(item, Agreement) for item in evidence):
            return Fitted(evidence=tuple(evidence))
        return dropping(reasons, *evidence)

    def _too_few(self, label: str, features: int, patients: int) -> Note:
        return Note(
            f"The ICC filter did not test {features} features against '{label}': that outline exists for "
            f"{patients} training patients, and at least {self.min_patients} are needed."
        )

    def describe(self) -> str:
        return (
            f"Features were kept if their intraclass correlation ({FORM_NAMES[self.form]}) between repeated outlines "
            f"of training patients was above {self.min:g}."
        )
