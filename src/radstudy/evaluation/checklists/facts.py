"""What both checklists ask about a run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.results import TRAINING, CohortSize, Findings
from radstudy.modelling.evidence import Evidence
from radstudy.modelling.table import CLINICAL, Rows

Answer = tuple[Literal["yes", "no", "open", "not applicable"], str]

OPEN: Answer = ("open", "")
FROM_ELSEWHERE: Answer = ("open", "This run applied a saved model: answer from the study that developed it.")


@dataclass(frozen=True, eq=False)
class Facts:
    findings: Findings
    patients: Patients
    development: Development | None

    @cached_property
    def holdouts(self) -> list[CohortSize]:
        return [cohort for cohort in self.findings.flow.cohorts if cohort.name != TRAINING]

    @cached_property
    def sizes(self) -> str:
        sizes = (f"{x.name}, {x.n:,} ({x.events:,})" for x in self.findings.flow.cohorts)
        return f"Patients (cases) by cohort: {'; '.join(sizes)}"

    def centres(self, cohort: str | None = None) -> set[str]:
        """Those of one cohort or of all; none when the study names no centre column."""
        if self.patients.centre is None:
            return set()
        labels = self.patients.centre if cohort is None else self.patients.centre[self._rows(cohort)]
        return set(labels.tolist()) - {""}

    @cached_property
    def radiomic_blocks(self) -> dict[str, set[str]]:
        """For each model that is fitted to image or table features, the blocks that they come from."""
        if self.development is None:
            return {}
        blocks = {column.source for column in self.development.training.table.columns} - {CLINICAL}
        return {name: used for name, plan in self.development.plans.items() if (used := blocks & set(plan.inputs))}

    @cached_property
    def blocks(self) -> set[str]:
        return set().union(*self.radiomic_blocks.values())

    @cached_property
    def radiomic_evidence(self) -> list[Evidence]:
        trained = self.development.trained if self.development else {}
        return [evidence for name in self.radiomic_blocks for evidence in trained[name].evidence]

    def _rows(self, cohort: str) -> Rows:
        predictions = self.findings.predictions
        return predictions.index[predictions.cohort == cohort].to_numpy()
