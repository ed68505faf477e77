"""ROC curves, their area, and DeLong's intervals and tests. A higher score always means a case: nothing is flipped.

`auc`, `auc_and_variance` and `unpaired_p` also take many sets of scores at once, as rows with NaN for a patient who is
left out. `groups` numbers the rows that come from one patient; they then count as one in the variance.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, ndtr, stdtr, stdtrit

from radstudy.stats.dependence import Dependence, variance_of
from radstudy.stats.estimate import Z95, Difference, Estimate, Floats
from radstudy.stats.ranks import count_below


class Curve(NamedTuple):
    """From nobody called a case to everybody. A score at or above the threshold is called a case."""

    thresholds: Floats
    sensitivity: Floats
    specificity: Floats


def auc(scores: ArrayLike, outcome: ArrayLike) -> Any:
    """The chance that a case scores above a control, with half credit for a tie. NaN without both classes."""
    values, case, control = _classes(scores, outcome)
    with np.errstate(invalid="ignore"):
        return (count_below(values, control)[0] * case).sum(-1) / (case.sum(-1) * control.sum(-1))


def placements(scores: ArrayLike, outcome: ArrayLike) -> Floats:
    """The share of the other class that each patient is ranked rightly against. Each class's mean is the AUC."""
    return _placements(*_classes(scores, outcome))


def auc_and_variance(scores: ArrayLike, outcome: ArrayLike, groups: NDArray | None = None) -> tuple[Any, Any]:
    """The variance is NaN unless each class has two patients."""
    area, influence = _auc_and_influence(scores, outcome)
    return area, variance_of(influence, Dependence.of(groups))


def auc_interval(scores: ArrayLike, outcome: ArrayLike, groups: NDArray | None = None) -> Estimate:
    """DeLong's interval, cut at 0 and 1. It has no width when the AUC is 0 or 1, or every score is the same."""
    return normal_interval(*auc_and_variance(scores, outcome, groups))


def normal_interval(area: float, variance: float) -> Estimate:
    return Estimate(float(area), *np.clip(area + Z95 * np.sqrt(variance) * np.array([-1, 1]), 0, 1).tolist())


def paired_test(first: ArrayLike, second: ArrayLike, outcome: ArrayLike, groups: NDArray | None = None) -> Difference:
    """DeLong's test of two scores on the same patients, on the normal distribution."""
    (one, pull_one), (other, pull_other) = _auc_and_influence(first, outcome), _auc_and_influence(second, outcome)
    return normal_difference(one - other, variance_of(pull_one - pull_other, Dependence.of(groups)))


def normal_difference(difference: float, variance: float) -> Difference:
    low, high = np.clip(difference + Z95 * np.sqrt(variance) * np.array([-1, 1]), -1, 1).tolist()
    return Difference(float(difference), low, high, float(2 * ndtr(-_distance(difference, variance))))


def unpaired_test(first: tuple[float, float, int], second: tuple[float, float, int]) -> Difference:
    """DeLong's test of two cohorts, each given as (AUC, variance, patients), on Welch's t distribution."""
    difference = first[0] - second[0]
    margin = stdtrit(_welch_freedom(first, second), 0.975) * np.sqrt(first[1] + second[1])
    low, high = np.clip([difference - margin, difference + margin], -1, 1).tolist()
    return Difference(float(difference), low, high, float(unpaired_p(first, second)))


def unpaired_p(first: tuple[Any, Any, Any], second: tuple[Any, Any, Any]) -> Any:
    """The p-value of `unpaired_test`, for numbers or arrays."""
    return 2 * stdtr(_welch_freedom(first, second), -_distance(first[0] - second[0], first[1] + second[1]))


def heterogeneity_p(areas: ArrayLike, variances: ArrayLike) -> float:
    """Cochran's test that independent AUCs are equal. One with a missing or degenerate variance is left out."""
    usable = np.asarray(variances, dtype=np.float64) > 0
    values, weights = np.asarray(areas)[usable], 1 / np.asarray(variances)[usable]
    if len(values) < 2:
        return np.nan
    return float(chdtrc(len(values) - 1, weights @ (values - np.average(values, weights=weights)) ** 2))


def curve(scores: ArrayLike, outcome: ArrayLike) -> Curve:
    """Thresholds lie midway between neighbouring scores, with an infinite one at each end."""
    values, case, control = _classes(scores, outcome)
    distinct = np.unique(values[case | control])[::-1]
    middle = (distinct[:-1] + distinct[1:]) / 2
    middle = np.where(middle > distinct[1:], middle, distinct[:-1])  # no number lies between two adjacent floats
    thresholds = np.concatenate(([np.inf], middle, [-np.inf]))
    missed, cleared = (np.searchsorted(np.sort(values[mark]), thresholds) for mark in (case, control))
    with np.errstate(invalid="ignore"):
        return Curve(thresholds, 1 - missed / case.sum(), cleared / control.sum())


def cutoff(
    probabilities: ArrayLike,
    outcome: ArrayLike,
    rule: Literal["youden", "specificity", "sensitivity"] = "youden",
    value: float | None = None,
) -> float:
    """The probability from which a patient is called a case.

    "youden" maximises sensitivity + specificity. "specificity" gives the best sensitivity among the cut-offs whose
    specificity reaches `value`, and "sensitivity" the reverse. Of tied cut-offs the one with the best Youden index is
    taken, and of those the lowest, which misses the fewest cases. 0 calls everyone a case and 1 nobody.
    """
    if rule == "youden":
        value = 0.0
    if value is None:
        raise ValueError(f"the cut-off rule '{rule}' needs a value")
    thresholds, sensitivity, specificity = curve(probabilities, outcome)
    youden = np.round(sensitivity + specificity, 12)  # so that equal fractions tie
    reached, aim = {
        "youden": (youden, youden),
        "specificity": (specificity, sensitivity),
        "sensitivity": (sensitivity, specificity),
    }[rule]
    best = np.lexsort((-thresholds, youden, aim, reached >= value - 1e-12))[-1]
    return float(np.clip(thresholds[best], 0, 1))


def _classes(scores: ArrayLike, outcome: ArrayLike) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    values, labels = np.asarray(scores, dtype=np.float64), np.asarray(outcome)
    case, control = labels == 1, labels == 0
    if not (case | control).all():
        raise ValueError("the outcome must be 1 for a case and 0 for a control")
    present = ~np.isnan(values)
    return values, present & case, present & control


def _placements(values: Floats, case: NDArray[np.bool_], control: NDArray[np.bool_]) -> Floats:
    cases_below, controls_below = count_below(values, case, control)
    with np.errstate(invalid="ignore"):
        of_case = controls_below / control.sum(-1, keepdims=True)
        return np.where(case, of_case, np.where(control, 1 - cases_below / case.sum(-1, keepdims=True), np.nan))


def _auc_and_influence(scores: ArrayLike, outcome: ArrayLike) -> tuple[Any, Floats]:
    """The AUC, and each patient's pull on it, scaled so that the squares add up to DeLong's variance."""
    values, case, control = _classes(scores, outcome)
    cases, controls = case.sum(-1, keepdims=True), control.sum(-1, keepdims=True)
    placed = _placements(values, case, control)
    with np.errstate(invalid="ignore", divide="ignore"):
        area = placed.sum(-1, where=case, keepdims=True) / cases
        scales = [np.where(size > 1, (size * (size - 1.0)) ** -0.5, np.nan) for size in (cases, controls)]
    return area[..., 0][()], np.where(case | control, (placed - area) * np.where(case, *scales), 0.0)


def _distance(difference: Any, variance: Any) -> Any:
    """In standard errors. With no variance, equal AUCs are 0 apart and unequal ones infinitely far."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where((variance == 0) & (difference == 0), 0.0, np.abs(difference) / np.sqrt(variance))


def _welch_freedom(first: tuple[Any, Any, Any], second: tuple[Any, Any, Any]) -> Any:
    (_, one, size_one), (_, other, size_other) = first, second
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = np.square(one) / (size_one - 1) + np.square(other) / (size_other - 1)
        return np.where(spread == 0, 1.0, np.square(one + other) / spread)
