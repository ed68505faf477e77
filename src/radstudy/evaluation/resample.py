"""The outcome of repeating the whole training on part of the training cohort."""

from collections.abc import Mapping
from dataclasses import dataclass

from radstudy.modelling.table import Floats, Rows


@dataclass(frozen=True, eq=False)
class Scored:
    """One model of one resample."""

    scores: Mapping[str, Floats]  # by learner: log-odds for every row of the training cohort, seen or not
    cutoffs: Mapping[str, float]  # by learner, as probabilities
    chosen: str
    features: tuple[str, ...]  # the inputs of the chosen learner's model


@dataclass(frozen=True, eq=False)
class Resample:
    repeat: int
    fold: int  # 0 unless the method is cross-validation
    seen: Rows  # a bootstrap sample lists some rows more than once
    unseen: Rows
    models: Mapping[str, Scored]
