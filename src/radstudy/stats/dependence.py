"""Intervals for rows that are not independent: several lesions of one patient, or one patient in many resamples."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from radstudy.stats.estimate import Floats


@dataclass(frozen=True, eq=False)
class Dependence:
    """The rows of a cluster vary together, and each cluster's share of a variance is multiplied by its weight."""

    clusters: NDArray[np.intp]  # each row's, from 0
    weights: Floats | float = 1.0

    @classmethod
    def of(cls, groups: NDArray | None) -> Self | None:
        """For rows labelled by patient; None where each has its own."""
        if groups is None:
            return None
        labels, clusters = np.unique(groups, return_inverse=True)
        return cls(clusters) if len(labels) < len(groups) else None


def variance_of(influence: Floats, dependence: Dependence | None) -> Any:
    """The variance of an estimate, given each row's pull on it. It is never less than for independent rows."""
    independent = (influence**2).sum(-1)
    if dependence is None:
        return independent
    return np.maximum((dependence.weights * np.bincount(dependence.clusters, influence) ** 2).sum(), independent)


def widening(influence: Floats, dependence: Dependence | None) -> float:
    """How many times the variance exceeds that for independent rows."""
    if dependence is None:
        return 1.0
    pull = influence if influence.any() else np.ones(len(influence))  # with nothing to go by, assume the worst
    return float(variance_of(pull, dependence) / (pull @ pull))
