"""What a reader should take away: the figure to quote, what radiomics adds, and what should worry them."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from radstudy.base.errors import listing
from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.results import RESAMPLED, TRAINING, VOLUME, AddedValue, Findings, Result, Summary
from radstudy.modelling.model import Model
from radstudy.modelling.table import CLINICAL
from radstudy.stats.counts import cross_table, suitable_count_test
from radstudy.stats.estimate import SIGNIFICANT, Difference

FEWEST_TO_QUOTE = 10  # patients of the rarer class
FEWEST_FOR_PRECISION = 100  # the usual advice for an external validation
SUSPICIOUS_AUC = 0.99
LARGE_OPTIMISM = 0.1
POOR_ICC = 0.75
MANY_GAPS = 0.2

_QUESTIONS = (("combined", "clinical"), ("radiomic", VOLUME))


def summarise(findings: Findings, patients: Patients, development: Development | None) -> Summary:
    model = "combined" if "combined" in findings.models else findings.models[-1]
    cohort, why = _cohort_to_quote(findings, patients)
    quoted = findings.results[model, cohort]
    worries = [*_about_the_figure(quoted, findings), *_about_the_cohorts(quoted, findings)]
    if development:
        worries = [*_about_the_signature(development), *worries, *_about_the_design(findings, patients, development)]
    added = tuple(x for x in _added_value(findings, cohort) if _tests_radiomics(x, development))
    return Summary(quoted, why, added, (*worries, *_about_the_data(findings, model)))


def _cohort_to_quote(findings: Findings, patients: Patients) -> tuple[str, str]:
    """Chosen by design and size alone, never by the result."""
    rarer = {x.name: min(x.events, x.n - x.events) for x in findings.flow.cohorts if x.name != TRAINING}
    large = [name for name in rarer if rarer[name] >= FEWEST_TO_QUOTE]
    if not large and RESAMPLED in findings.cohorts:
        lack = f"No hold-out has {FEWEST_TO_QUOTE} patients of each class" if rarer else "No patients were held out"
        return RESAMPLED, f"{lack}, so the estimate comes from repeating the whole training in resamples."
    if not any(rarer.values()) and TRAINING in findings.cohorts:
        return TRAINING, "There is only the apparent figure, from the patients that the model was fitted to."
    best = max(
        large or rarer, key=lambda name: (rarer[name] > 0, patients.holdout_kinds.get(name) != "random", rarer[name])
    )
    if TRAINING not in findings.cohorts:
        return (
            best,
            "This run fitted nothing. The figure is a fair test only if none of these patients trained the model.",
        )
    why = "These patients had no part in fitting the model."
    if len(rarer) > 1:
        why += " This hold-out was chosen for its design and size, not its result; report the others too."
    return best, why


def _added_value(findings: Findings, cohort: str) -> Iterator[AddedValue]:
    if cohort == TRAINING or "radiomic" not in findings.models:
        return
    pairs = _both_ways(findings, cohort)
    for model, baseline in _QUESTIONS:
        if (model, baseline) in pairs:
            yield pairs[model, baseline]


def _tests_radiomics(added: AddedValue, development: Development | None) -> bool:
    """A combined model with no radiomic input can still differ from the clinical one, by its steps or its learner."""
    if added.model != "combined" or added.verdict == "unclear" or development is None:
        return True
    return _uses_radiomics(development.trained["combined"].model)


def _uses_radiomics(model: Model) -> bool:
    return any(entry.source != CLINICAL for entry in model.columns)


def _in(cohort: str) -> str:
    return "in resampling" if cohort == RESAMPLED else f"in the cohort '{cohort}'"


def _both_ways(findings: Findings, cohort: str) -> dict[tuple[str, str], AddedValue]:
    """Every paired comparison that the cohort allows, by (model, baseline)."""
    pairs = {}
    for x in findings.paired[(findings.paired.cohort == cohort) & findings.paired.difference.notna()].itertuples():
        for names, areas, test in (
            ((x.first, x.second), (x.first_auc, x.second_auc), Difference(x.difference, x.low, x.high, x.p)),
            ((x.second, x.first), (x.second_auc, x.first_auc), Difference(-x.difference, -x.high, -x.low, x.p)),
        ):
            change: Literal["better", "worse"] = "better" if test.value > 0 else "worse"
            pairs[names] = AddedValue(*names, *areas, test, change if test.p < SIGNIFICANT else "unclear")
    return pairs


def _about_the_signature(development: Development) -> Iterator[str]:
    models = {name: trained.model for name, trained in development.trained.items()}
    for name, model in models.items():
        if not model.inputs:
            yield f"The model '{name}' has no signature: it kept no predictor, and gives everyone the same probability."
    fitted = {name for name, model in models.items() if model.inputs}
    offered = {"radiomic", "combined"} <= fitted and "radiomic" in development.plans["combined"].inputs
    if offered and not _uses_radiomics(models["combined"]):
        yield "The combined model did not keep the Rad-score, so it owes nothing to radiomics."


def _about_the_figure(quoted: Result, findings: Findings) -> Iterator[str]:
    auc, where = quoted.auc, _in(quoted.cohort)
    if quoted.cohort == TRAINING:
        yield "The model was not validated. Apparent figures are too good, often by far, and should not be quoted."
        return
    if auc.high < 0.5:
        yield f"The model ranks patients the wrong way round {where}. Check how its outcome and predictors are coded."
    elif auc.low <= 0.5:
        yield f"The AUC's interval {where} includes 0.5, so the model is not shown to beat chance."
    if auc.value >= SUSPICIOUS_AUC:
        yield f"An AUC of {auc.value:.3f} is rare in practice. Check that no predictor is known only after the outcome."
    if (apparent := findings.results.get((quoted.model, TRAINING))) and apparent.auc.value - auc.value > LARGE_OPTIMISM:
        yield f"The AUC falls from {apparent.auc.value:.2f} in training (apparent) to {auc.value:.2f} {where}."
    pairs = _both_ways(findings, quoted.cohort).values()
    if better := [x.baseline for x in pairs if x.model == quoted.model and x.verdict == "worse"]:
        yield f"The model '{quoted.model}' has a significantly lower AUC than {listing(better)} {where}."
    slope, level = quoted.measures["calibration_slope"], quoted.measures["calibration_in_the_large"]
    if slope.value > 0 and (slope.high < 1 or slope.low > 1):
        fault = "too extreme" if slope.high < 1 else "too timid"
        yield f"The probabilities are {fault} {where}: the calibration slope is {slope.value:.2f}, and should be 1."
    if level.high < 0 or level.low > 0:
        yield f"The probabilities are too {'high' if level.high < 0 else 'low'} on average {where}."


def _about_the_cohorts(quoted: Result, findings: Findings) -> Iterator[str]:
    for cohort in findings.cohorts:
        result = findings.results[quoted.model, cohort]
        if result.note and cohort != TRAINING and result.auc.value != 0.5:
            yield f"In the cohort '{cohort}': {result.note}"
    between = findings.between_cohorts
    own = between[(between.model == quoted.model) & (between.learner == "") & (between["first"] == RESAMPLED)]
    for row in own[own.p < SIGNIFICANT].itertuples():
        change, doubt = ("worse", "") if row.difference > 0 else ("better", " Its patients may be unusually easy.")
        yield (
            f"The model does significantly {change} in the hold-out '{row.second}' (AUC {row.second_auc:.2f}) than in "
            f"resamples of the training cohort ({row.first_auc:.2f}).{doubt}"
        )
    groups = findings.subgroups
    uneven = groups[(groups.model == quoted.model) & (groups.cohort == quoted.cohort) & (groups.p < SIGNIFICANT)]
    if len(uneven):
        yield f"The AUC differs significantly between the levels of {listing(uneven.variable.unique())}."
    rarer = min(quoted.events, quoted.n - quoted.events)
    if quoted.cohort not in (TRAINING, RESAMPLED) and 0 < rarer < FEWEST_FOR_PRECISION:
        noun = ("case" if rarer == quoted.events else "control") + "s" * (rarer > 1)
        yield (
            f"The cohort '{quoted.cohort}' has only {rarer} {noun}. About {FEWEST_FOR_PRECISION} are advised "
            "for a precise validation, so quote the interval with the AUC."
        )


def _about_the_design(findings: Findings, patients: Patients, development: Development) -> Iterator[str]:
    training = development.training
    if training.table.batch is not None:
        codes = np.unique(training.table.batch, return_inverse=True)[1]
        if suitable_count_test(cross_table(codes, training.outcome))[0] < SIGNIFICANT:
            yield "The share of cases differs between batches, so a feature may tell the scanner and not the disease."
    if all(patients.holdout_kinds.get(x.name) == "random" for x in findings.flow.cohorts if x.name != TRAINING):
        yield "The model has not been tested on later patients or at another centre, where it may do worse."
    short = findings.sample_size[findings.sample_size.needed > findings.sample_size.n]
    if len(short):
        worst = short.loc[short.needed.idxmax()]
        yield (
            f"By Riley's criteria, the {worst.candidates:,} candidate parameters of the model '{worst.model}' call "
            f"for {worst.needed:,} training patients, and there are {worst.n:,}."
        )
    kept = findings.top_features[findings.top_features.in_final.astype(bool)]
    unstable = [
        f"{rare} of {len(features)} in the model '{model}'"
        for model, features in kept.groupby("model", sort=False)
        if 2 * (rare := int((features.share < 0.5).sum())) >= len(features)
    ]
    if unstable:
        yield f"The selection is unstable. Predictors kept in under half of the resamples: {'; '.join(unstable)}."


def _about_the_data(findings: Findings, model: str) -> Iterator[str]:
    agreement = findings.agreement
    for row in agreement[(agreement.kind == "score") & (agreement.value < POOR_ICC)].itertuples():
        yield f"The score of '{row.name}' depends on the outline: its ICC with '{row.repeat}' is {row.value:.2f}."
    odds = findings.odds_ratios
    if odds[odds.model == model].firth.any():
        yield f"Predictors of the model '{model}' separate the classes, so its odds ratios are Firth's and uncertain."
    totals = (
        findings.baseline[findings.baseline.by == "outcome"].groupby("variable", sort=False)[["missing", "n"]].sum()
    )
    if len(gappy := totals.index[totals.missing > MANY_GAPS * (totals.missing + totals.n)]):
        yield f"Over {MANY_GAPS:.0%} of the values are missing in {listing(gappy)}."
