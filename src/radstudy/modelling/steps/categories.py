"""Categories as 0/1 columns."""

from typing import ClassVar, Literal

import numpy as np

from radstudy.modelling.columns import level_counts
from radstudy.modelling.steps.step import Fitted, Step
from radstudy.modelling.table import Table, Training
from radstudy.modelling.transforms import Indicators


class Categories(Step):
    use: Literal["categories"] = "categories"

    reads_outcome: ClassVar[bool] = False

    def fit(self, training: Training) -> Fitted:
        table = training.table
        marked = {column.name: marked_levels(table, column.name) for column in table.columns if column.levels}
        return Fitted((Indicators(columns=marked),) if marked else ())

    def describe(self) -> str:
        return "Each categorical variable was coded as indicators against a reference level."


def marked_levels(table: Table, name: str) -> tuple[str, ...]:
    """The levels that get a column: those that some row has, less the reference.

    The reference is the first level. A level that no row has will be scored as the reference, so the commonest
    level then takes that place.
    """
    counts = level_counts(table, name)
    reference = 0 if counts.all() else np.argmax(counts)
    return tuple(level for k, level in enumerate(table.column(name).levels) if counts[k] and k != reference)
