"""How well calls of "case" and "control" match the outcome."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv

from radstudy.stats.agreement import kappa
from radstudy.stats.dependence import Dependence, widening
from radstudy.stats.estimate import UNDEFINED, Z95, Estimate, Floats


class Confusion(NamedTuple):
    tp: float
    fn: float
    tn: float
    fp: float


def confusion(called: ArrayLike, outcome: ArrayLike) -> Confusion:
    return Confusion(*np.bincount(_cells(called, outcome), minlength=4).tolist())


def proportion(count: float, total: float, method: Literal["wilson", "wald", "exact"] = "wilson") -> Estimate:
    """count / total, with Wilson's interval, Wald's cut at 0 and 1, or Clopper and Pearson's."""
    if total == 0:
        return UNDEFINED
    share = count / total
    if method == "exact":
        low = betaincinv(count, total - count + 1, 0.025) if count > 0 else 0.0
        return Estimate(share, float(low), float(betaincinv(count + 1, total - count, 0.975)) if count < total else 1.0)
    pad = Z95**2 / total if method == "wilson" else 0.0
    margin = Z95 * (share * (1 - share) / total + pad / (4 * total)) ** 0.5
    low, high = ((share + pad / 2 + sign * margin) / (1 + pad) for sign in (-1, 1))
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))


def measures(called: ArrayLike, outcome: ArrayLike, dependence: Dependence | None = None) -> dict[str, Estimate]:
    """Sensitivity, specificity, accuracy, error_rate, ppv, npv, f1 and kappa, with Wilson's intervals for shares."""
    cells = _cells(called, outcome)
    counts = np.bincount(cells, minlength=4)
    tp, fn, tn, fp = np.eye(4)

    def share(hits: Floats, misses: Floats) -> Estimate:
        hit, miss = float(counts @ hits), float(counts @ misses)
        pull = hits * miss - misses * hit if hit and miss else hits + misses
        shrink = widening(pull[cells], dependence)
        return proportion(hit / shrink, (hit + miss) / shrink)

    # F1 rises with the share of true positives among all but the true negatives, so it takes that share's interval.
    f1 = Estimate(*(2 * overlap / (1 + overlap) for overlap in share(tp, fn + fp)))
    right = (tp + tn)[cells]
    table = counts[[[0, 1], [3, 2]]] / widening(right - right.mean(), dependence)
    return {
        "sensitivity": share(tp, fn),
        "specificity": share(tn, fp),
        "accuracy": share(tp + tn, fn + fp),
        "error_rate": share(fn + fp, tp + tn),
        "ppv": share(tp, fp),
        "npv": share(tn, fn),
        "f1": f1,
        "kappa": kappa(table) if table.any(1).all() else UNDEFINED,
    }


def net_benefit(probabilities: ArrayLike, outcome: ArrayLike, thresholds: Floats) -> Floats:
    """The decision curve: true positives per patient, less false ones weighted by the odds of the threshold."""
    risk, case = np.asarray(probabilities, dtype=np.float64), np.asarray(outcome) == 1
    true, false = (mark.sum() - np.searchsorted(np.sort(risk[mark]), thresholds) for mark in (case, ~case))
    return (true - false * thresholds / (1 - thresholds)) / len(risk)


def _cells(called: ArrayLike, outcome: ArrayLike) -> NDArray[np.intp]:
    """Each row's place in a `Confusion`."""
    case = np.asarray(outcome) == 1
    return 2 * ~case + (np.asarray(called, dtype=bool) != case)
