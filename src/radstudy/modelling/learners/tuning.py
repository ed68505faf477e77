"""Choosing a learner's setting by cross-validation inside training."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.table import Floats, Rows, Training
from radstudy.stats.roc import auc

Measure = Literal["auc", "accuracy"]

MEASURE_NAMES = {"auc": "AUC", "accuracy": "accuracy"}


def tuning_folds(training: Training, most: int) -> Rows | None:
    """Each row's fold, with both classes in every fold; None if a class has only one patient."""
    count = min(most, *(len(np.unique(training.groups[training.outcome == label])) for label in (0, 1)))
    return training.folds(count) if count > 1 else None


def judge(scores: Floats, training: Training, folds: Rows, measure: Measure) -> Floats:
    """The measure of each setting's out-of-fold `scores[setting, patient]`, in which above 0 calls a case."""
    if measure == "accuracy":
        return ((scores > 0) == training.outcome).mean(axis=1)
    return mean_auc(scores, training.outcome, folds)


def mean_auc(scores: Floats, outcome: NDArray[np.int64], folds: Rows) -> Any:
    """Over the folds that have both classes, for `scores[patient]` or `scores[setting, patient]`; 0.5 if none has."""
    members = (folds == fold for fold in np.unique(folds))
    each = [auc(scores[..., rows], outcome[rows]) for rows in members if np.ptp(outcome[rows])]
    return np.mean(each or [0.5], axis=0).round(12)  # rounding must not break ties
