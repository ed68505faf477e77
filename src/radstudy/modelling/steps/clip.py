"""Pulling extreme values in to a limit."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from radstudy.modelling.columns import mean_and_sd, measurements, per_column
from radstudy.modelling.steps.step import Fitted, Step
from radstudy.modelling.table import Training
from radstudy.modelling.transforms import Curve


class Clip(Step):
    use: Literal["clip"] = "clip"
    sd: float = Field(3.0, gt=0)

    reads_outcome: ClassVar[bool] = False

    def fit(self, training: Training) -> Fitted:
        table = measurements(training.table)
        mean, sd = mean_and_sd(table.values)
        limits = np.column_stack([mean - self.sd * sd, mean + self.sd * sd])
        return Fitted((Curve(columns=per_column(table, limits, limits)),))

    def describe(self) -> str:
        return f"Values more than {self.sd:g} standard deviations from the training mean were clipped to that limit."
