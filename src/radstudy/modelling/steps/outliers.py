"""Replacing extreme values with a typical one."""

from typing import ClassVar, Literal

from pydantic import Field

from radstudy.modelling.columns import mean_and_sd, measurements, medians, per_column
from radstudy.modelling.steps.step import Fitted, Step
from radstudy.modelling.table import Training
from radstudy.modelling.transforms import Replace


class Outliers(Step):
    use: Literal["outliers"] = "outliers"
    sd: float = Field(3.0, gt=0)
    by: Literal["mean", "median"] = "mean"

    reads_outcome: ClassVar[bool] = False

    def fit(self, training: Training) -> Fitted:
        table = measurements(training.table)
        mean, sd = mean_and_sd(table.values)
        substitute = mean if self.by == "mean" else medians(table.values)
        return Fitted((Replace(columns=per_column(table, mean - self.sd * sd, mean + self.sd * sd, substitute)),))

    def describe(self) -> str:
        return (
            f"Values more than {self.sd:g} standard deviations from the training mean "
            f"were replaced by the training {self.by}."
        )
