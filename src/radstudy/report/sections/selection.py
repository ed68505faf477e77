"""How the features were chosen: what each step and each learner's tuning found."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from radstudy.modelling.evidence import Agreement, Importance, Note, PenaltyPath, Stability, StepCount, Tuning
from radstudy.report.document import Bullets, Figure, Section, Table, section
from radstudy.report.figures import fitting
from radstudy.report.figures.performance import MOST_BATCHES, harmonisation
from radstudy.report.material import Material
from radstudy.report.sections.frames import by, records
from radstudy.report.wording import (
    capital,
    constant,
    count,
    key,
    learner_name,
    model_name,
    model_title,
    score_name,
    series,
    significant,
)

E = TypeVar("E")

_TOP = 20
_STEPS = {
    "constant": "Constant columns dropped",
    "icc": "ICC filter",
    "impute": "Imputation",
    "categories": "Categories coded",
    "outliers": "Outliers replaced",
    "zscore": "Standardisation",
    "clip": "Clipping",
    "rank_normal": "Rank-to-normal transform",
    "combat": "ComBat",
    "univariate": "Univariate tests",
    "correlation": "Correlation filter",
    "mrmr": "mRMR",
    "multivariable": "Multivariable regression",
    "stability": "Stability selection",
}


def selection(material: Material) -> Section | None:
    notes = [f"{model_title(model)} model: {note.text}" for model, note in material.evidence(Note)]
    return section(
        "Feature selection and tuning",
        _funnel(material),
        Bullets(list(dict.fromkeys(notes))) if notes else None,
        _agreement(material),
        _combat(material),
        *_stability(material),
        *_paths(material),
        *_tuning(material),
        *_top_features(material),
        *_importance(material),
    )


def _by_model(material: Material, kind: type[E]) -> dict[str, list[E]]:
    found: dict[str, list[E]] = {}
    for model, each in material.evidence(kind):
        found.setdefault(model, []).append(each)
    return found


def _funnel(material: Material) -> Table | None:
    rows = []
    for model, steps in _by_model(material, StepCount).items():
        stages = [f"{_STEPS.get(s.step, capital(s.step))}: {s.after:,}" for s in steps if s.after != s.before]
        fitted = material.models[model]
        if (weighed := len(fitted.scorer.features)) < steps[-1].after:
            stages.append(f"{learner_name(fitted.learner)}: {weighed:,}")
        changes = " → ".join(stages) or "No step changed the number"
        rows.append([model_title(model), changes, f"{steps[0].before:,}", f"{len(fitted.inputs):,}"])
    header = ["Model", "Columns left after each step", "Candidates", "In the model"]
    note = "A category is one candidate and one input, but may be coded as several columns."
    return Table("selection_steps", "From candidates to inputs.", header, rows, note, text_columns=2) if rows else None


def _agreement(material: Material) -> Figure | None:
    """Models filter the same outlines, so each repeat is shown once, for the model with the most features."""
    found = sorted((each for _, each in material.evidence(Agreement)), key=lambda each: len(each.features))
    repeats = list({each.repeat: each for each in found}.values())
    above = (f"{np.sum(e.icc > e.threshold):,} of {len(e.icc):,} for {e.repeat}" for e in repeats)
    caption = "Agreement of each feature between the main outline and a repeated one."
    note = f"ICC is the intraclass correlation. Features above the dashed threshold: {series(above)}."
    return Figure("icc", caption, partial(fitting.agreement, repeats), note) if repeats else None


def _combat(material: Material) -> Figure | None:
    features = sorted(material.evaluation.harmonisation, key=lambda feature: feature.p_before)[:4]
    caption = "The model's features that differed most between scanners or sites, before and after ComBat."
    note = "Boxes are quartiles, and whiskers the 5th to 95th percentiles. Kruskal-Wallis tests compare the batches."
    if features and len(features[0].before) > MOST_BATCHES:
        note += f" The {MOST_BATCHES} largest of the {len(features[0].before)} are drawn."
    return Figure("combat", caption, partial(harmonisation, features), note) if features else None


def _stability(material: Material) -> Iterator[Figure]:
    for model, (found, *_) in _by_model(material, Stability).items():
        yield Figure(
            key("stability_fits", model),
            f"Stability selection for the {model_name(model)} model: the p-values and sizes of its fits.",
            partial(fitting.stability_fits, found),
            f"Of {count(len(found.accepted), 'fit')}, {found.accepted.sum():,} were accepted. Dashed lines mark 0.05.",
        )
        if top := [j for j in np.argsort(-found.counts, kind="stable")[:_TOP] if found.counts[j]]:
            names, counts = [found.features[j] for j in top], found.counts[top].tolist()
            yield Figure(
                key("stability_counts", model),
                f"Stability selection for the {model_name(model)} model: the features selected most often.",
                partial(fitting.bars, names, counts, "Accepted fits that selected the feature", found.threshold),
                f"Kept: {count(int(np.sum(found.counts > found.threshold)), 'feature')} beyond the dashed line, "
                f"at {constant(found.threshold)}. At most {_TOP} are drawn.",
            )


def _paths(material: Material) -> Iterator[Figure]:
    for model, paths in _by_model(material, PenaltyPath).items():
        chosen = (
            f"{significant(path.lambdas[path.chosen])} for {learner_name(path.method, capitalised=False)} "
            f"({np.count_nonzero(path.coefficients[path.chosen]):,} of {count(len(path.features), 'feature')} kept)"
            for path in paths
        )
        averaged = material.trained[model].chosen == "average"
        marked = "with the least error" if averaged else "that was chosen"
        caveat = " The model is not the fit at that λ: it averages over all of them." * averaged
        yield Figure(
            key("penalty", model),
            f"Cross-validation of the penalty λ for the {model_name(model)} model.",
            partial(fitting.penalty_paths, paths),
            f"Dashed lines mark the λ {marked}: {series(chosen)}.{caveat} Bands are ± 1 standard error. "
            f"Blue paths are features kept at that λ; at most {fitting.MOST_PATHS} paths are drawn.",
        )


def _tuning(material: Material) -> Iterator[Figure]:
    for model, found in _by_model(material, Tuning).items():
        if curves := [curve for curve in found if len(curve.settings) > 1]:
            caption = f"Tuning of the learners for the {model_name(model)} model."
            note = "A diamond marks the choice. These values served for tuning, and are too optimistic to quote."
            yield Figure(key("tuning", model), caption, partial(fitting.tuning, curves), note)


def _top_features(material: Material) -> Iterator[Figure]:
    """Only where selection chose among features: otherwise every bar would be full."""
    for model, rows in by(records(material.evaluation.top_features), "model").items():
        top = rows[:_TOP]
        if model in _with_details(material) and top[-1]["share"] < 1 and len(top) > 2:
            names = [score_name(name) if name in material.models else name for name in (row["feature"] for row in top)]
            names = [f"{'* ' * row['in_final']}{name}" for name, row in zip(names, top, strict=True)]
            yield Figure(
                key("top_features", model),
                f"The inputs that the {model_name(model)} model used most often when its training was repeated.",
                partial(fitting.bars, names, [100 * row["share"] for row in top], "Resamples that used it (%)"),
                "* In the final model. All are in tables/top_features.csv.",
            )


def _importance(material: Material) -> Iterator[Figure]:
    for model in _with_details(material):
        for found in material.trained[model].best.evidence:
            if isinstance(found, Importance) and len(found.features) > 1:
                names = sorted(found.features, key=lambda name: -found.features[name])[:_TOP]
                draw = partial(fitting.bars, names, [found.features[name] for name in names], capital(found.measure))
                yield Figure(
                    key("importance", model), f"The features that the {model_name(model)} model leans on most.", draw
                )


def _with_details(material: Material) -> list[str]:
    """The radiomic model, and any that chose among all of the study's radiomic and clinical columns at once."""
    plans, everything = material.study.plans, {*material.study.blocks, "clinical"}
    return [name for name in material.trained if name == "radiomic" or everything <= set(plans[name].inputs)]
