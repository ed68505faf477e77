"""Keeping the columns to which the lasso gives a weight."""

from itertools import compress
from typing import Literal

import numpy as np

from radstudy.modelling.columns import medians, numbers
from radstudy.modelling.penalised.tuning import PenaltyTuning
from radstudy.modelling.steps.step import Fitted, Step, dropping
from radstudy.modelling.table import Floats, Table, Training


class LassoSelection(PenaltyTuning, Step):
    """Categories pass through. For the choice alone, a gap counts as the column's median."""

    use: Literal["lasso"] = "lasso"

    def fit(self, training: Training) -> Fitted:
        table = numbers(training.table)
        if not table.columns:
            return Fitted()
        path, evidence = self.tune(training.with_table(Table(filled(table.values), table.columns)))
        unused = compress(table.names, path.standardised[evidence.chosen] == 0)
        return dropping(dict.fromkeys(unused, "not chosen by the lasso"), evidence)

    def describe(self) -> str:
        return f"Features were selected by the lasso ({self.describe_tuning()})."


def filled(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return np.where(gaps, medians(values), values) if gaps.any() else values
