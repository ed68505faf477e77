"""The one place where patients are split. What is held out goes into a type that fitting code cannot import."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.table import Rows, Table


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Patients who are scored and never fitted to."""

    name: str
    table: Table
    outcome: NDArray[np.int64]
    rows: Rows  # in the whole cohort
