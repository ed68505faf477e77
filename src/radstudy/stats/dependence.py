"""Intervals for rows that are not independent: several lesions of one patient, or one patient in many resamples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radstudy.stats.estimate import Floats


@dataclass(frozen=True, eq=False)
class Dependence:
    """The rows of a cluster vary together, and each cluster's share of a variance is multiplied by its weight."""

    clusters: NDArray[np.intp]  # each row's, from 0
    weights: Floats | float = 1.0

    def variance(self, influence: Floats) -> float:
        """The variance of an estimate, given each row's pull on it."""
        return float((self.weights * np.bincount(self.clusters, influence) ** 2).sum())


def widening(influence: Floats, dependence: Dependence | None) -> float:
    """How many times the variance exceeds that for independent rows."""
    if dependence is None:
        return 1.0
    pull = influence if influence.any() else np.ones(len(influence))  # with nothing to go by, assume the worst
    return max(dependence.variance(pull) / float(pull @ pull), 1.0)
