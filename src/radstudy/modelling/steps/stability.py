"""Stability selection: keeping the features that the lasso picks again and again, in fits that hold up when tested."""

import math
from collections.abc import Iterator
from itertools import compress
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radstudy.base import seeds
from radstudy.modelling.columns import numbers
from radstudy.modelling.evidence import Stability
from radstudy.modelling.penalised.path import Family, Measure, best_lassos
from radstudy.modelling.penalised.screen import Marks, Screen
from radstudy.modelling.steps.lasso import filled
from radstudy.modelling.steps.step import Fitted, Step, dropping
from radstudy.modelling.table import Floats, Rows, Training
from radstudy.stats import roc
from radstudy.stats.groups import permutation_p

Share = Annotated[float, Field(gt=0, lt=1)]

_BATCH = 250  # fits held in memory at a time


class _Verdicts(NamedTuple):
    """One value for each fit."""

    accepted: Marks
    delong_p: Floats
    training_score_p: Floats
    test_score_p: Floats


class StabilitySelection(Step):
    """Categories pass through. For the choice alone, a gap counts as the column's median."""

    use: Literal["stability"] = "stability"
    iterations: int = Field(1000, ge=1, le=100_000)
    fractions: tuple[Share, ...] = Field((0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5), min_length=1)
    """Each iteration splits the patients once for each of these, the share that trains."""
    max_correlation: Share = 0.9
    correlation_p: float = Field(0.05, gt=0, le=1)
    redundant: Literal["weaker", "later"] = "weaker"
    """Which of two correlated features goes: the one less related to the outcome, or the one further right."""
    p: float = Field(0.05, gt=0, le=1)
    family: Family = "binomial"
    folds: int = Field(10, ge=2, le=50)
    measure: Measure = "mse"
    whole_path: bool = False
    """Tries all 100 penalties, where the default stops once the held-out error is clearly past its least."""
    delong_p: float = Field(0.05, ge=0, lt=1)
    score_p: float = Field(0.05, gt=0, le=1)
    accept_backwards: bool = False
    """Also accepts a fit whose score is lower for the cases of its test part, as R's pROC would."""
    per_iteration: float = Field(0.1, ge=0)
    """A feature is kept if its count exceeds this times the iterations."""
    count: int | None = Field(None, ge=0)
    """A fixed count to exceed instead."""

    @property
    def threshold(self) -> float:
        return round(self.per_iteration * self.iterations, 9) if self.count is None else self.count

    def fit(self, training: Training) -> Fitted:
        table = numbers(training.table)
        if not table.columns:
            return Fitted()
        if self.redundant == "later":
            table = table.select(name for name in training.table.names if name in table.position)
        x, outcome = filled(table.values), training.outcome
        screen = Screen(x, outcome, self.p, self.max_correlation, self.correlation_p, self.redundant == "later")
        counts, sizes, verdicts = np.zeros(x.shape[1], dtype=np.int64), [], []
        for folds in self._splits(training):
            slopes = best_lassos(
                x, outcome, folds, screen.passed(folds >= 0), self.family, self.measure, self.whole_path
            )
            sizes.append(np.count_nonzero(slopes, axis=1))
            verdicts.append(self.judge(np.where(sizes[-1][:, None], slopes @ x.T, np.nan), outcome, folds >= 0))
            counts += np.count_nonzero(slopes[verdicts[-1].accepted], axis=0)
        by_fit = map(np.concatenate, zip(*verdicts, strict=True))
        evidence = Stability(table.names, counts, self.threshold, np.concatenate(sizes), *by_fit)
        rare = compress(table.names, counts <= self.threshold)
        return dropping(dict.fromkeys(rare, f"not selected in more than {self.threshold:g} accepted fits"), evidence)

    def _splits(self, training: Training) -> Iterator[Rows]:
        random = seeds.stream(training.seed, "splits")
        for fraction in self.fractions:
            for done in range(0, self.iterations, _BATCH):
                yield draw_splits(training, fraction, self.folds, min(_BATCH, self.iterations - done), random)

    def judge(self, scores: Floats, outcome: Rows, trains: Marks) -> _Verdicts:
        """Whether each fit's `scores[fit, row]` hold up in its test part. A fit that selected nothing scores NaN."""
        seen, unseen = np.where(trains, scores, np.nan), np.where(trains, np.nan, scores)
        test_auc, test_variance = roc.auc_and_variance(unseen, outcome)
        if self.accept_backwards:
            test_auc = np.maximum(test_auc, 1 - test_auc)
        delong_p = roc.unpaired_p(
            (*roc.auc_and_variance(seen, outcome), trains.sum(axis=1)), (test_auc, test_variance, (~trains).sum(axis=1))
        )
        test_p = permutation_p(unseen.T, outcome)
        accepted = (delong_p > self.delong_p) & (test_p < self.score_p)
        if not self.accept_backwards:
            accepted &= (test_auc > 0.5) & (_mean(unseen, outcome == 1) > _mean(unseen, outcome == 0))
        return _Verdicts(accepted, delong_p, permutation_p(seen.T, outcome), test_p)

    def describe(self) -> str:
        shares = ", ".join(f"{100 * fraction:g}%" for fraction in self.fractions)
        lost = "less related to the outcome" if self.redundant == "weaker" else "listed later"
        binomial = self.family == "binomial"
        return (
            f"Features were chosen by stability selection. In each of {self.iterations:,} iterations the training "
            f"patients were split at random within each class, with {shares} for fitting. In each split, of two "
            f"features with |r| > {self.max_correlation:g} and p < {self.correlation_p:g} (Pearson if both passed the "
            f"Shapiro-Wilk test, otherwise Spearman) the one {lost} was dropped, and those with an asymptotic "
            f"permutation p < {self.p:g} entered a {'logistic' if binomial else 'least-squares'} lasso at the least "
            f"{self.folds}-fold {'deviance' if binomial and self.measure == 'deviance' else 'mean squared error'}. "
            f"A fit was accepted if its AUCs in the two parts did not differ (DeLong p > {self.delong_p:g}) and in the "
            f"test part its score {'differed between the classes' if self.accept_backwards else 'was higher in cases'} "
            f"(permutation p < {self.score_p:g}). Features in more than {self.threshold:g} accepted fits were kept."
        )


def draw_splits(training: Training, fraction: float, folds: int, count: int, random: np.random.Generator) -> Rows:
    """[split, row]: the fold of each row that trains, and -1 for one that tests. Stratified, with groups kept whole."""
    group = np.unique(training.groups, return_inverse=True)[1]
    is_case = 2 * np.bincount(group, training.outcome) >= np.bincount(group)
    result, dealt = np.empty((count, len(is_case)), dtype=np.intp), 0
    for members in (np.flatnonzero(~is_case), np.flatnonzero(is_case)):
        # Rounded up as caret does, but a class keeps one for testing if it has two.
        size = min(math.ceil(round(fraction * len(members), 9)), max(len(members) - 1, 1), len(members))
        cards = np.full(len(members), -1)
        cards[:size] = np.arange(dealt, dealt + size) % folds
        result[:, members] = random.permuted(np.tile(cards, (count, 1)), axis=1)
        dealt += size
    return result.take(group, axis=1)


def _mean(scores: Floats, columns: NDArray[np.bool_]) -> Floats:
    """Of each row, skipping NaN; 0 if that leaves nothing."""
    return np.nansum(scores[:, columns], axis=1) / np.maximum((~np.isnan(scores[:, columns])).sum(axis=1), 1)
