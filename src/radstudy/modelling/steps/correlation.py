"""Dropping one of each pair of highly correlated columns."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import stdtrit

from radstudy.modelling.columns import numbers
from radstudy.modelling.steps.association import DIGITS, correlations, profiles, relevance
from radstudy.modelling.steps.step import NORMALITY_NAMES, Fitted, Step, dropping
from radstudy.modelling.table import Floats, Rows, Training
from radstudy.stats.normality import NormalityTest, normality_p

BLOCK = 256  # columns compared at a time, so that the whole matrix is never held

Clashes = Callable[[Rows, Rows], NDArray[np.bool_]]


class Correlation(Step):
    """Columns are taken from the most to the least related to the outcome, and kept unless like one already kept."""

    use: Literal["correlation"] = "correlation"
    max: float = Field(0.9, gt=0, lt=1)
    p: float = Field(0.05, gt=0, le=1)
    method: Literal["auto", "pearson", "spearman"] = "auto"
    normality: NormalityTest = "shapiro"

    def fit(self, training: Training) -> Fitted:
        table = numbers(training.table)
        scores = profiles(table.values, "pearson" if self.method == "pearson" else "spearman")
        order = np.argsort(-relevance(scores, training.outcome).round(DIGITS), kind="stable")
        pairs = _redundant(order, self._clashes(table.values, scores))
        return dropping({table.names[j]: f"correlated with '{table.names[kept]}'" for j, kept in pairs})

    def _clashes(self, values: Floats, scores: Floats) -> Clashes:
        limits = self._limits(len(values))

        def above(of: Floats, a: Rows, b: Rows) -> NDArray[np.bool_]:
            r, patients = correlations(of[a], of[b])
            return r > limits[patients]

        if self.method != "auto":
            return lambda a, b: above(scores, a, b)
        normal, plain = normality_p(values, self.normality) > 0.05, profiles(values, "pearson")

        def by_normality(a: Rows, b: Rows) -> NDArray[np.bool_]:
            result = above(scores, a, b)
            result[np.ix_(normal[a], normal[b])] = above(plain, a[normal[a]], b[normal[b]])
            return result

        return by_normality

    def _limits(self, patients: int) -> Floats:
        """For each number of patients, the |r| above which a correlation is both high and significant."""
        freedom = np.arange(1, patients - 1)
        t = stdtrit(freedom, 1 - self.p / 2)
        return np.concatenate([np.full(3, np.inf), np.maximum(t / np.sqrt(t**2 + freedom), self.max)])

    def describe(self) -> str:
        by_normality = f"Pearson if both passed the {NORMALITY_NAMES[self.normality]} test, otherwise Spearman"
        return (
            f"Of any two variables with |r| > {self.max:g} and p < {self.p:g} "
            f"({by_normality if self.method == 'auto' else self.method.capitalize()}), "
            "the one less related to the outcome was dropped."
        )


def _redundant(order: Rows, clashes: Clashes) -> Iterator[tuple[int, int]]:
    """Each column that clashes with a kept one before it in `order`, and that one."""
    kept = order[:0]
    for start in range(0, len(order), BLOCK):
        block = order[start : start + BLOCK]
        if len(kept):
            earlier = clashes(block, kept)
            lost = earlier.any(axis=1)
            yield from zip(block[lost], kept[earlier[lost].argmax(axis=1)], strict=True)
            block = block[~lost]
        later = np.triu(clashes(block, block), 1)
        alive = np.ones(len(block), dtype=bool)
        for i in np.flatnonzero(later.any(axis=1)):
            if alive[i]:
                yield from ((j, block[i]) for j in block[later[i] & alive])
                alive &= ~later[i]
        kept = np.concatenate([kept, block[alive]])
