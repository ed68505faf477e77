"""Standard scores for the learners that depend on scale."""

from typing import Any

import numpy as np

from radstudy.modelling.columns import by_name, mean_and_sd, per_column
from radstudy.modelling.learners.learner import Scorer
from radstudy.modelling.table import Floats, Table
from radstudy.modelling.transforms import Scale

FARTHEST = 1e6  # in SDs; it keeps the square of a wild value finite


class Standardised(Scorer):
    """A scorer that works on standard scores, in the order of `scale.columns`."""

    scale: Scale

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.scale.columns)

    def standard_scores(self, table: Table) -> Floats:
        return np.clip(self.scale.apply(table.select(self.features)).values, -FARTHEST, FARTHEST)

    def check_rows(self, what: str, rows: tuple[tuple[float, ...], ...], *one_for_each: tuple[Any, ...]) -> None:
        if not rows or any(len(row) != len(self.scale.columns) for row in rows):
            raise ValueError(f"there must be {what}, each with a number for every feature.")
        if any(len(values) != len(rows) for values in one_for_each):
            raise ValueError(f"the lists that describe the {what} differ in length.")


def standardise(table: Table) -> tuple[Scale, Floats]:
    """The scale and the standard scores, with columns in order of name."""
    table = by_name(table)
    scale = Scale(columns=per_column(table, *mean_and_sd(table.values)))
    return scale, scale.apply(table).values


def dot_products(a: Floats, b: Floats) -> Floats:
    """a @ b.T, row by row: BLAS rounds a row differently alone than in a batch."""
    return np.array([(b * row).sum(axis=1) for row in a]).reshape(len(a), len(b))
