"""Standard scores."""

from typing import ClassVar, Literal

from radstudy.modelling.columns import mean_and_sd, numbers, per_column
from radstudy.modelling.steps.step import Fitted, Step
from radstudy.modelling.table import Training
from radstudy.modelling.transforms import Scale


class Zscore(Step):
    use: Literal["zscore"] = "zscore"

    reads_outcome: ClassVar[bool] = False

    def fit(self, training: Training) -> Fitted:
        table = numbers(training.table)
        return Fitted((Scale(columns=per_column(table, *mean_and_sd(table.values))),))

    def describe(self) -> str:
        return "Numeric variables were standardised by the training mean and standard deviation."
