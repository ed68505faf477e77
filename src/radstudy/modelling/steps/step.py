"""What every step is."""

from dataclasses import dataclass
from typing import ClassVar

from radstudy.base.settings import Record
from radstudy.modelling.evidence import Evidence
from radstudy.modelling.table import Table, Training
from radstudy.modelling.transforms import AnyTransform, Drop


@dataclass(frozen=True)
class Fitted:
    """What a step learned."""

    transforms: tuple[AnyTransform, ...] = ()
    evidence: tuple[Evidence, ...] = ()

    def apply(self, table: Table) -> Table:
        for transform in self.transforms:
            table = transform.apply(table)
        return table


class Step(Record):
    """A step's settings. A subclass narrows `use` to its name in the study file."""

    use: str
    on: str | None = None
    """Limits the step to the columns of one input, such as "clinical"; the others pass through."""

    reads_outcome: ClassVar[bool] = True
    reads_repeats: ClassVar[bool] = False
    """Whether it needs the values as measured, before any transform, to compare them with `Training.repeats`."""

    def fit(self, training: Training) -> Fitted:
        """Learn from `training`, which holds only the columns that `on` names, and at least one."""
        raise NotImplementedError

    def describe(self) -> str:
        """A sentence for the methods section, in the past tense, with the settings."""
        raise NotImplementedError

    def lacks(self, training: Training) -> str | None:
        """What the step needs and this study does not have, such as "repeated outlines"; it is then left out."""
        return None


def dropping(reasons: dict[str, str], *evidence: Evidence) -> Fitted:
    """What a selecting step learned: the columns to remove, each with the reason."""
    return Fitted((Drop(columns=reasons),), evidence)


NORMALITY_NAMES = {"shapiro": "Shapiro-Wilk", "ks": "Kolmogorov-Smirnov"}
