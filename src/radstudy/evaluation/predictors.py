"""What the training cohort says about the predictors: odds ratios, how often each is kept, and how many it can bear."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from radstudy.evaluation.frames import frame
from radstudy.evaluation.inputs import Development
from radstudy.evaluation.results import RESAMPLED, Result
from radstudy.modelling.evidence import OddsRatio, OddsTable
from radstudy.modelling.formula import Formula, Summand
from radstudy.modelling.odds import odds_ratios
from radstudy.modelling.steps.categories import Categories, marked_levels
from radstudy.modelling.steps.impute import Impute
from radstudy.modelling.table import CLINICAL, Column, Table, Training
from radstudy.modelling.trained import Trained
from radstudy.stats.logistic import fit_logistic
from radstudy.stats.power import largest_r2, r2_from_auc, riley_sample_size

UNKNOWN_R2 = 0.15  # of the largest possible: Riley's advice when nothing is known of the model


def odds_frame(development: Development | None) -> pd.DataFrame:
    """Univariate for each clinical column and each score that a model takes; multivariable for each logistic model."""
    rows: list[tuple[object, ...]] = []
    if development:
        rows += _univariate(development)
        for name, trained in development.trained.items():
            rows += (("multivariable", name, *row) for row in _multivariable(trained, development.training.table))
    return frame(
        rows, "kind model variable level reference unit coefficient standard_error odds_ratio low high p firth"
    )


def top_features_frame(development: Development | None) -> pd.DataFrame:
    rows = _top_features(development) if development and development.resamples else ()
    return frame(rows, "model feature resamples share in_final")


def sample_size_frame(development: Development | None, results: Mapping[tuple[str, str], Result]) -> pd.DataFrame:
    rows = _sample_sizes(development, results) if development else ()
    return frame(rows, "model n events candidates kept events_per_candidate r2 basis needed needed_for_kept")


def _top_features(development: Development) -> Iterator[tuple[object, ...]]:
    resamples = development.resamples
    for model, trained in development.trained.items():
        final = {entry.name for entry in trained.model.inputs}
        counts = Counter(feature for resample in resamples for feature in resample.models[model].features)
        for feature in sorted(final | counts.keys(), key=lambda name: (-counts[name], name not in final, name)):
            yield model, feature, counts[feature], counts[feature] / len(resamples), feature in final


def _sample_sizes(development: Development, results: Mapping[tuple[str, str], Result]) -> Iterator[tuple[object, ...]]:
    n, events = len(development.training), int(development.training.outcome.sum())
    for model, trained in development.trained.items():
        resampled = results.get((model, RESAMPLED))
        if resampled and resampled.auc.low > 0.5:
            r2, basis = r2_from_auc(resampled.auc.value, events / n), "the resampled AUC"
        else:
            r2, basis = UNKNOWN_R2 * largest_r2(events / n), f"{UNKNOWN_R2:.0%} of the largest possible R²"
        candidates, kept = _candidates(development, trained.same_as or model), len(trained.model.scorer.features)
        needed = (riley_sample_size(parameters, events / n, r2) for parameters in (candidates, kept))
        yield model, n, events, candidates, kept, min(events, n - events) / max(candidates, 1), r2, basis, *needed


def _candidates(development: Development, model: str) -> int:
    inputs = development.plans[model].inputs
    columns = (column for column in development.training.table.columns if column.source in inputs)
    scores = [name for name in inputs if name != CLINICAL and name in development.trained]
    return sum(len(column.levels) - 1 if column.levels else 1 for column in columns) + len(scores)


def _univariate(development: Development) -> Iterator[tuple[object, ...]]:
    """Gaps are filled and scores are cross-fitted, as they are for the multivariable models."""
    training = development.training
    table = training.table.from_sources([CLINICAL])
    if table.columns:
        table = _imputation(development).fit(training.with_table(table)).apply(table)
    for name, trained in development.trained.items():
        if (
            name != CLINICAL
            and any(name in plan.inputs for plan in development.plans.values())
            and trained.model.inputs
        ):
            table = table.joined([Column(name, name)], trained.best.cross_fitted)
    for column in table.columns:
        alone = training.with_table(table.select([column.name]))
        yield from (("univariate", "", column.name, *row) for row in _alone(alone))


def _alone(training: Training) -> Iterator[tuple[object, ...]]:
    (column,) = training.table.columns
    values = Categories().fit(training).apply(training.table).values
    fit = fit_logistic(values, training.outcome)
    levels = marked_levels(training.table, column.name) if column.levels else ("",)
    for row in odds_ratios(fit, levels):
        yield (
            row.variable,
            _reference(training.table, column.name),
            "" if column.levels else "1",
            *_per(row, 1),
            fit.firth,
        )


def _imputation(development: Development) -> Impute:
    steps = (step for plan in development.plans.values() if CLINICAL in plan.inputs for step in plan.steps)
    return next((step for step in steps if isinstance(step, Impute)), Impute())


def _multivariable(trained: Trained, table: Table) -> Iterator[tuple[object, ...]]:
    """The fitted model's own table, turned back from the scale that the learner saw."""
    fitted = next((x for x in trained.best.evidence if isinstance(x, OddsTable)), None)
    if fitted is None:
        return
    by_column = {row.variable: row for row in fitted.rows}
    for term in Formula.of(trained.model).terms:
        name = term.input.name
        for summand in term.summands:
            slope = _slope(summand)
            unit = "1 on the transformed scale" if slope is None else "" if term.input.levels else "1"
            reference = _reference(table, name, [x.level for x in term.summands]) if term.input.levels else ""
            yield name, summand.level or "", reference, unit, *_per(by_column[summand.column], slope or 1), fitted.firth


def _slope(summand: Summand) -> float | None:
    """How far the learner's column moves with one unit of the input, or None if that varies."""
    slope = 1.0
    for _, kind, constants in summand.operations:
        if kind == "scale":
            slope /= constants[1]
        elif kind == "curve" and len(constants[0]) == 2:
            slope *= float(np.ptp(constants[1]) / np.ptp(constants[0]))
        elif kind in ("curve", "harmonise"):
            return None
    return slope


def _per(row: OddsRatio, slope: float) -> tuple[float, ...]:
    with np.errstate(over="ignore"):
        ratios = np.power([row.odds_ratio, row.low, row.high], slope).tolist()
    return row.coefficient * slope, row.standard_error * slope, *ratios, row.p


def _reference(table: Table, name: str, marked: list[str | None] | None = None) -> str:
    """The levels that training patients have and that get no column of their own."""
    levels = table.column(name).levels
    if not levels:
        return ""
    listed = marked_levels(table, name) if marked is None else marked
    return " or ".join(level for code, level in enumerate(levels) if level not in listed and code in table[name])
