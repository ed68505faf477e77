"""Every number that a report shows. NaN stands for what the data cannot give, and every interval is a 95% one.

A frame that has no rows still has its columns. Only `Evaluation.predictions` holds single patients.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from radstudy.stats.calibration import Calibration
from radstudy.stats.classification import Confusion
from radstudy.stats.describe import Box
from radstudy.stats.estimate import Difference, Estimate, Floats

TRAINING = "training"  # the final model on the patients that it was fitted to: apparent figures
RESAMPLED = "resampled"
SPLIT_TRAINING = "resampled (training parts)"  # the "train" column of repeated splits: apparent too
VOLUME = "lesion volume"  # stands for a model in comparisons


class Roc(NamedTuple):
    false_positive_rate: Floats
    sensitivity: Floats
    auc: float


@dataclass(frozen=True, eq=False)
class Result:
    """One model, or one learner that was tried for it, in one cohort."""

    model: str
    cohort: str
    n: int
    events: int
    cutoff: float  # a probability; in resamples, the mean of their own
    measures: Mapping[str, Estimate]
    """auc, sensitivity, specificity, accuracy, error_rate, ppv, npv, f1, kappa, brier, cohens_d; and, except for a
    learner, calibration_slope, calibration_intercept, calibration_in_the_large."""
    confusion: Confusion  # in resamples, the mean over repeats, so not always whole numbers
    roc: Roc  # in resamples, the mean of their curves
    boxes: tuple[Box, Box]  # the scores of controls, then of cases
    permutation_p: float
    power: float  # of a t test at 0.05, for the Cohen's d that was found
    note: str  # why the AUC or its interval is missing or degenerate; else empty
    calibration: Calibration | None = None  # None for a learner, and without both classes
    net_benefit: Floats | None = None  # at `Evaluation.thresholds`; None for a learner
    folds: tuple[Roc, ...] = ()  # the first repeat of cross-validation

    @property
    def auc(self) -> Estimate:
        return self.measures["auc"]


class CohortSize(NamedTuple):
    name: str
    n: int
    events: int


@dataclass(frozen=True)
class Flow:
    listed: int
    exclusions: Mapping[str, int]  # by reason
    analysed: int
    cohorts: tuple[CohortSize, ...]  # training, then the hold-outs


@dataclass(frozen=True, eq=False)
class Harmonisation:
    """One feature of a model in the training cohort, in standard deviations from its mean before ComBat."""

    feature: str
    before: Mapping[str, Box]  # by batch
    after: Mapping[str, Box]
    p_before: float  # Kruskal-Wallis, between the batches
    p_after: float


@dataclass(frozen=True)
class AddedValue:
    """The paired difference in AUC, `model` less `baseline`, in the cohort to quote."""

    model: str
    baseline: str  # "clinical" or `VOLUME`
    model_auc: float
    baseline_auc: float
    difference: Difference
    verdict: Literal["better", "worse", "unclear"]


@dataclass(frozen=True)
class Summary:
    quoted: Result
    why: str  # a sentence on why this cohort's figure is the one to quote
    added_value: tuple[AddedValue, ...]  # none when there are only apparent figures
    worries: tuple[str, ...]  # whole sentences, the gravest first


@dataclass(frozen=True)
class Item:
    number: str
    topic: str
    answer: Literal["yes", "no", "open", "not applicable"]
    evidence: str  # for an open item, whatever the run can offer the author; may be empty
    weight: float | None = None


@dataclass(frozen=True)
class Checklists:
    metrics: tuple[Item, ...]
    metrics_score: float  # the weight met over the weight that applies, with open items as not met
    metrics_ceiling: float  # the same if the author meets every open item
    tripod: tuple[Item, ...]


@dataclass(frozen=True, eq=False)
class Findings:
    """The measurements, from which the summary and the checklists follow."""

    models: tuple[str, ...]
    cohorts: tuple[str, ...]  # `TRAINING`, `RESAMPLED` and the hold-outs, where they exist
    results: Mapping[tuple[str, str], Result]  # by (model, cohort); repeated splits add `SPLIT_TRAINING`
    learners: Mapping[tuple[str, str, str], Result]  # by (model, learner, cohort), where several were tried
    thresholds: Floats  # of the decision curves
    treat_all: Mapping[str, Floats]  # the net benefit of calling everyone a case, by cohort
    flow: Flow
    harmonisation: tuple[Harmonisation, ...]

    performance: pd.DataFrame
    """model, cohort, n, events; each measure with its _low and _high; cutoff, tp, fn, tn, fp, permutation_p, power,
    e_avg, e_max, hosmer_lemeshow, hosmer_lemeshow_df, hosmer_lemeshow_p, hosmer_lemeshow_p_as_fitted, note."""
    learner_performance: pd.DataFrame
    """The same after model, learner, chosen; without calibration."""
    predictions: pd.DataFrame
    """id, cohort, model, outcome, score, probability. Its index is the row in the whole cohort."""
    bootstrap: pd.DataFrame
    """model, apparent, out_of_bag, estimate (.632+), optimism (Harrell's), corrected (apparent less optimism)."""
    paired: pd.DataFrame
    """cohort, first, second (models or `VOLUME`), first_auc, second_auc, difference, low, high, p."""
    between_cohorts: pd.DataFrame
    """model, learner (empty for the model itself), first, second (cohorts), first_auc, second_auc, difference, low,
    high, p."""
    baseline: pd.DataFrame
    """by ("outcome" or "cohort"), cohort (empty by cohort), variable, level (empty for a number), group ("control",
    "case" or a cohort), n (with a value), missing, count, percent, mean, sd, median, q1, q3, normal (show mean and SD),
    test, p."""
    odds_ratios: pd.DataFrame
    """kind ("univariate" or "multivariable"), model (empty if univariate), variable, level, reference, unit,
    coefficient, standard_error, odds_ratio, low, high, p, firth."""
    readers: pd.DataFrame
    """cohort, reader, model, measure (sensitivity, specificity, accuracy), n, reader_value, reader_low, reader_high,
    model_value, model_low, model_high, only_reader, only_model (patients that one alone got right), p (McNemar)."""
    subgroups: pd.DataFrame
    """cohort, model, variable, level, n, events; auc, sensitivity and specificity with _low and _high; p (that the
    variable's levels share one AUC), note."""
    agreement: pd.DataFrame
    """kind ("feature", "score" or "clinical"), name, repeat, n, measure ("ICC" or "kappa"), value, low, high, f, df1,
    df2, p."""
    top_features: pd.DataFrame
    """model, feature, resamples (that used it), share, in_final; the most used first."""
    sample_size: pd.DataFrame
    """model, n, events, candidates (parameters), kept, events_per_candidate, r2 (Cox-Snell), basis, needed (by Riley,
    for the candidates), needed_for_kept."""


@dataclass(frozen=True, eq=False)
class Evaluation(Findings):
    summary: Summary
    checklists: Checklists
    methods: tuple[str, ...]  # paragraphs on the statistics that were used
