"""Minimum redundancy, maximum relevance (Peng, Long and Ding, 2005)."""

from typing import Literal

import numpy as np
from pydantic import Field

from radstudy.modelling.columns import numbers
from radstudy.modelling.steps.association import DIGITS, Method, correlations, profiles, relevance
from radstudy.modelling.steps.step import Fitted, Step, dropping
from radstudy.modelling.table import Floats, Training


class Mrmr(Step):
    """Adds, one at a time, the column with the most information on the outcome less its mean on those chosen."""

    use: Literal["mrmr"] = "mrmr"
    keep: int = Field(30, ge=1)
    method: Method = "pearson"

    def fit(self, training: Training) -> Fitted:
        table = numbers(training.table)
        if len(table.names) <= self.keep:
            return Fitted()
        scores = profiles(table.values, self.method)
        merit = _information(relevance(scores, training.outcome))
        redundancy = np.zeros(len(merit))
        for chosen in range(self.keep):
            best = np.argmax((merit - redundancy / max(chosen, 1)).round(DIGITS))
            merit[best] = -np.inf
            redundancy += _information(correlations(scores, scores[[best]])[0][:, 0])
        rest = (table.names[j] for j in np.flatnonzero(np.isfinite(merit)))
        return dropping(dict.fromkeys(rest, "not chosen by mRMR"))

    def describe(self) -> str:
        return (
            f"At most {self.keep} features were chosen by minimum redundancy and maximum relevance (mRMR), "
            f"with mutual information estimated from {self.method.capitalize()}'s correlation."
        )


def _information(r: Floats) -> Floats:
    """The mutual information of two normal variables, kept finite for a perfect correlation."""
    return -0.5 * np.log(np.maximum(1 - r**2, 1e-12))
