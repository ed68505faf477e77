"""A cohort's scores, in one shape whether they come from one model or from a thousand resamples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from radstudy.modelling.table import Floats, Rows
from radstudy.stats import roc
from radstudy.stats.dependence import Dependence, variance_of
from radstudy.stats.estimate import Z95, Difference, Estimate


class Key(NamedTuple):
    model: str
    learner: str = ""  # empty for whichever was chosen


@dataclass(frozen=True, eq=False)
class Sample:
    """One entry for each time that a patient was scored, in order of part. A part is a fold or another resample.

    A cohort that the final model scored has a single part, and every figure is then the textbook one.
    """

    name: str
    rows: Rows  # each entry's, in the whole cohort
    part: Rows
    outcome: NDArray[np.int64]
    groups: NDArray
    scores: Mapping[Key, Floats]
    cutoffs: Mapping[Key, Floats]  # by part
    inflation: float = 1.0
    """Of every variance, because the patients who test one part's model have trained the others'."""
    apparent: Self | None = None
    """For a bootstrap, the training cohort, whose AUC enters the .632+ estimate."""
    _areas: dict[Key, tuple[float, Floats]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    def among(self, members: NDArray[np.bool_]) -> Self:
        """The entries of the patients who are marked in the whole cohort."""
        keep = members[self.rows]
        return replace(
            self,
            rows=self.rows[keep],
            part=self.part[keep],
            outcome=self.outcome[keep],
            groups=self.groups[keep],
            scores={key: scores[keep] for key, scores in self.scores.items()},
            apparent=None if self.apparent is None else self.apparent.among(members),
        )

    @cached_property
    def patients(self) -> Rows:
        """The rows that were scored at least once."""
        return np.flatnonzero(self._times)

    def by_patient(self, values: NDArray) -> Floats:
        """The mean of each patient's entries."""
        return np.bincount(self.rows, values)[self.patients] / self._times[self.patients]

    def first(self, values: NDArray) -> NDArray:
        """Each patient's first entry."""
        return values[self._firsts]

    @cached_property
    def events(self) -> int:
        return int(self.by_patient(self.outcome).sum())

    @cached_property
    def parts(self) -> list[slice]:
        starts = np.flatnonzero(np.diff(self.part, prepend=-1)).tolist()
        return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(self)], strict=True)]

    @cached_property
    def dependence(self) -> Dependence | None:
        """A patient who is scored many times counts once, so repeats cannot shrink an interval away."""
        if len(self.parts) == 1 and self.inflation == 1:
            return Dependence.of(self.groups)
        cells = self.part * (self.groups.max() + 1) + self.groups
        _, first, clusters = np.unique(cells, return_index=True, return_inverse=True)
        return Dependence(clusters, self._times[self.rows[first]].astype(np.float64) * self.inflation)

    def called(self, key: Key) -> NDArray[np.bool_]:
        return expit(self.scores[key]) >= self.cutoffs[key][self.part]

    def centred(self, key: Key) -> Floats:
        """The scores less their part's mean: exactly zero from a model that gives everyone the same."""
        pieces = (self.scores[key][part] - self.scores[key][part.start] for part in self.parts)
        return np.concatenate([piece - piece.mean() for piece in pieces])

    def mean_auc(self, key: Key) -> float:
        """Over the parts that have both classes."""
        return self._area(key)[0]

    def auc(self, key: Key) -> float:
        mean = self.mean_auc(key)
        return mean if self.apparent is None else plus_632(self.apparent.auc(key), mean)

    def variance(self, key: Key) -> float:
        return float(variance_of(self._area(key)[1], self.dependence))

    def typical_variance(self, key: Key) -> float:
        """That of one part's AUC."""
        return float(variance_of(self._area(key)[1], None)) * len(self.parts)

    def auc_interval(self, key: Key) -> Estimate:
        """DeLong's. From resamples it is symmetric in log-odds, which keeps its coverage near an AUC of 1."""
        area, variance = self.auc(key), self.variance(key)
        if self.inflation == 1 or not 0 < area < 1:
            return roc.normal_interval(area, variance)
        margin = Z95 * np.sqrt(variance) / (area * (1 - area))
        return Estimate(area, *expit(logit(area) + np.array([-margin, margin])).tolist())

    def paired_test(self, first: Key, second: Key) -> Difference:
        variance = variance_of(self._area(first)[1] - self._area(second)[1], self.dependence)
        return roc.normal_difference(self.auc(first) - self.auc(second), variance)

    @cached_property
    def _times(self) -> Rows:
        return np.bincount(self.rows)

    @cached_property
    def _firsts(self) -> Rows:
        return np.unique(self.rows, return_index=True)[1]

    @cached_property
    def _weights(self) -> Floats:
        """Each entry's share in its class's mean over the parts; 0 in a part with one class."""
        sizes = np.bincount(2 * self.part + self.outcome, minlength=2 * self.part[-1] + 2).reshape(-1, 2)
        usable = sizes.min(1) > 0
        return usable[self.part] / (max(usable.sum(), 1) * sizes[self.part, self.outcome])

    def _area(self, key: Key) -> tuple[float, Floats]:
        """The mean AUC and each entry's pull on it. Pulls are measured from that mean, so a fold may have one case."""
        if key not in self._areas:
            weights, case = self._weights, self.outcome == 1
            scores = self.scores[key]
            placed = np.nan_to_num(np.concatenate([roc.placements(scores[p], self.outcome[p]) for p in self.parts]))
            area = float(np.average(placed[case], weights=weights[case]).round(14)) if weights.any() else np.nan
            sizes = len(self.patients) - self.events, self.events
            unbiasing = np.array([np.sqrt(size / (size - 1)) if size > 1 else np.nan for size in sizes])
            self._areas[key] = area, weights * (placed - area) * unbiasing[self.outcome]
        return self._areas[key]


def plus_632(apparent: float, out_of_bag: float) -> float:
    """Efron and Tibshirani's .632+ estimate (JASA, 1997, equation 32), where no information means an AUC of 0.5."""
    floored = max(out_of_bag, 0.5)
    overfit = (apparent - floored) / (apparent - 0.5) if apparent > floored else 0.0
    correction = (floored - apparent) * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)
    return 0.368 * apparent + 0.632 * out_of_bag + correction
