"""Filling gaps with a typical value."""

from typing import ClassVar, Literal

import numpy as np

from radstudy.modelling.columns import level_counts, medians
from radstudy.modelling.steps.step import NORMALITY_NAMES, Fitted, Step
from radstudy.modelling.table import Training
from radstudy.modelling.transforms import Fill
from radstudy.stats.normality import NormalityTest, normality_p


class Impute(Step):
    """Every column gets a fill, since a new patient may have a gap where training had none."""

    use: Literal["impute"] = "impute"
    numbers: Literal["auto", "mean", "median"] = "auto"
    normality: NormalityTest = "shapiro"

    reads_outcome: ClassVar[bool] = False

    def fit(self, training: Training) -> Fitted:
        table = training.table
        values = table.values
        fills = medians(values)
        if self.numbers != "median":
            counts = (~np.isnan(values)).sum(axis=0)
            by_mean = counts > 0 if self.numbers == "mean" else normality_p(values, self.normality) > 0.05
            fills = np.where(by_mean, np.nansum(values, axis=0) / np.maximum(counts, 1), fills)
        for j, column in enumerate(table.columns):
            if column.levels:
                fills[j] = np.argmax(level_counts(table, column.name))
        return Fitted((Fill(columns=dict(zip(table.names, fills.tolist(), strict=True))),))

    def describe(self) -> str:
        by_test = f"mean if normally distributed ({NORMALITY_NAMES[self.normality]} test) and otherwise the median"
        return (
            f"Missing numbers were replaced by the training {by_test if self.numbers == 'auto' else self.numbers}, "
            "and missing categories by the commonest level."
        )
