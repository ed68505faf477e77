"""Effect size, power and the number of patients that a model needs."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, logit, nctdtr, ndtri, stdtrit

from radstudy.stats.dependence import Dependence, widening
from radstudy.stats.estimate import UNDEFINED, Z95, Estimate


def cohens_d(values: ArrayLike, outcome: ArrayLike, dependence: Dependence | None = None) -> Estimate:
    """The cases' mean less the controls', in pooled standard deviations, with Hedges and Olkin's interval."""
    x, case = np.asarray(values, dtype=np.float64), np.asarray(outcome) == 1
    cases, controls = x[case], x[~case]
    if not (cases.size and controls.size and (np.ptp(cases) or np.ptp(controls))):
        return UNDEFINED
    residuals = x - np.where(case, cases.mean(), controls.mean())
    d = float((cases.mean() - controls.mean()) / np.sqrt(residuals @ residuals / (len(x) - 2)))
    wider = widening(residuals / np.where(case, cases.size, -controls.size), dependence)
    margin = Z95 * math.sqrt(wider * (1 / cases.size + 1 / controls.size + d**2 / (2 * len(x))))
    return Estimate(d, d - margin, d + margin)


def t_test_power(d: float, cases: float, controls: float) -> float:
    """The chance that a two-sided t test at 0.05 finds a true effect of size `d`."""
    df = cases + controls - 2
    if math.isnan(d) or df <= 0:
        return np.nan
    shift, critical = abs(d) * math.sqrt(cases * controls / (cases + controls)), stdtrit(df, 0.975)
    above, below = np.nan_to_num(nctdtr(df, shift, [critical, -critical]))  # SciPy gives NaN for a vanishing tail
    return float(1 - above + below)


def largest_r2(prevalence: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    return 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2


def r2_from_auc(auc: float, prevalence: float) -> float:
    """The Cox-Snell R² of a calibrated score that is normal in each class (Riley, Van Calster and Collins, 2021)."""
    gap = math.sqrt(2) * ndtri(min(auc, 1 - 1e-9))
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    likelihood = 0.0
    for sign, share in ((1, prevalence), (-1, 1 - prevalence)):
        log_odds = logit(prevalence) + gap * nodes + sign * gap**2 / 2
        likelihood += share * np.average(log_expit(sign * log_odds) - math.log(share), weights=weights)
    return 1 - math.exp(-2 * likelihood)


def riley_sample_size(parameters: int, prevalence: float, r2: float) -> int:
    """The patients needed for under 10% shrinkage, under 0.05 optimism in R², and a prevalence to within 0.05.

    Riley and others, Statistics in Medicine, 2019. `r2` is the Cox-Snell R² that the model is expected to reach.
    """
    shrinkages = 0.9, r2 / (r2 + 0.05 * largest_r2(prevalence))
    for_model = (parameters / ((s - 1) * math.log(1 - r2 / s)) for s in shrinkages)
    return math.ceil(max(*for_model, (1.96 / 0.05) ** 2 * prevalence * (1 - prevalence)))
