"""Comparisons of learners and of feature sets."""

from collections.abc import Sequence
from functools import partial

from radstudy.evaluation.results import RESAMPLED, TRAINING
from radstudy.report.document import Figure, Row, Section, Strong, Table, Text, section
from radstudy.report.figures import performance as draw
from radstudy.report.material import Material
from radstudy.report.sections.detail import score_figures
from radstudy.report.sections.frames import by, grouped, measure, records
from radstudy.report.sections.performance import performance_rows
from radstudy.report.wording import MISSING, fixed, key, learner_name, model_name, model_title, p_value, series

_MEASURES = {"sensitivity": "Sens.", "specificity": "Spec.", "accuracy": "Acc.", "error_rate": "Error"}
_MEASURES |= {"f1": "F1", "kappa": "Kappa"}
_CHOSEN_AGAIN = " Each resample chose afresh, so a model's resampled AUC can differ from that of its final choice."


def feature_sets(material: Material) -> Section | None:
    models = material.evaluation.models
    if set(models) <= set(material.main_models):
        return None
    rows = [
        [model_title(model), *(measure(row, "auc", " ") for row in own)]
        for model, own in by(performance_rows(material, models), "model").items()
    ]
    cohorts = [material.cohort_name(row["cohort"]) for row in performance_rows(material, models[:1])]
    note = " ".join(
        f"The {model_name(name)} model is the {model_name(trained.same_as)} model."
        for name, trained in material.trained.items()
        if trained.same_as
    )
    note += _CHOSEN_AGAIN * (bool(note) and RESAMPLED in material.evaluation.cohorts)
    table = Table("feature_sets", "AUC of every model, with 95% CIs.", ["Model", *cohorts], rows, note)
    ordered = dict.fromkeys((*material.main_models, *models))  # so that each keeps its colour
    caption = "ROC curves of every feature set."
    curves = Figure("roc_feature_sets", caption, partial(draw.roc, material.results(list(ordered))))
    return section("Feature sets", table, curves)


def learners(material: Material) -> Section | None:
    compared = by(records(material.evaluation.learner_performance), "model")
    compared = {model: rows for model, rows in compared.items() if _has_own_signature(material, model)}
    if not compared:
        return None
    radiomic = material.fitted_as("radiomic") if "radiomic" in material.models else ""
    model = radiomic if radiomic in compared else next(iter(compared))
    grid = _grid(material, [row for rows in compared.values() for row in rows]) if len(compared) > 1 else None
    return section("Learners", grid, _table(material, model, compared[model]), *_figures(material, model))


def _has_own_signature(material: Material, model: str) -> bool:
    trained = material.trained[model]
    return not trained.same_as and any(candidate.model.inputs for candidate in trained.candidates.values())


def _choice(material: Material, data: Sequence[Row]) -> str:
    """Why the learner in bold may not have the highest AUC, nor the AUC of its model."""
    plans = (material.study.plans[model] for model in by(data, "model"))
    barred = [x.use for plan in plans if not plan.allow_patient_rows for x in plan.learner if x.keeps_patients]
    text = "Bold marks the learner that cross-validation inside the training cohort chose."
    if barred:
        names = series(learner_name(use) for use in dict.fromkeys(barred))
        text += f" {names} could not be chosen, as the model file would hold patients' values."
    return text + _CHOSEN_AGAIN * (RESAMPLED in material.evaluation.cohorts)


def _chosen(text: str, row: Row) -> Text:
    return [Strong(text)] if row["chosen"] else text


def _grid(material: Material, data: Sequence[Row]) -> Table:
    names = list(by(data, "learner"))
    rows: list[Sequence[Text]] = []
    for cohort, in_cohort in by(data, "cohort").items():
        rows.append([material.cohort_name(cohort)])
        for model, own in by(in_cohort, "model").items():
            cells = {row["learner"]: _chosen(measure(row, "auc"), row) for row in own}
            rows.append([model_title(model), *(cells.get(name, MISSING) for name in names)])
    caption = "AUC of each learner on each feature set, with 95% CIs."
    note = f"{_choice(material, data)} The CSV file has every other measure."
    return Table("learners", caption, ["Feature set", *map(learner_name, names)], rows, note, data)


def _table(material: Material, model: str, data: Sequence[Row]) -> Table:
    against_training = {
        (row["learner"], row["second"]): row["p"]
        for row in records(material.evaluation.between_cohorts)
        if row["model"] == model and (row["first"] == TRAINING or row["second"] == RESAMPLED)
    }
    rows = grouped(
        data,
        lambda row: material.cohort_name(row["cohort"]),
        lambda row: [
            _chosen(learner_name(row["learner"]), row),
            measure(row, "auc", " "),
            *(fixed(row[name]) for name in _MEASURES),
            p_value(row["permutation_p"]),
            p_value(against_training.get((row["learner"], row["cohort"]))),
        ],
    )
    header = ["Learner", "AUC (95% CI)", *_MEASURES.values(), "Score p", "DeLong p"]
    note = (
        f"{_choice(material, data)} Sens., Spec. and Acc. are sensitivity, specificity and accuracy; their intervals "
        "are in the CSV file. Score p is the permutation test of cases against controls. DeLong p compares the AUC "
        "with training."
    )
    return Table(
        key("learners", model), f"Learners compared for the {model_name(model)} model.", header, rows, note, data
    )


def _figures(material: Material, model: str) -> list[Figure]:
    by_cohort: dict[str, dict] = {}
    for (name, learner, cohort), result in material.evaluation.learners.items():
        if name == model and cohort in material.evaluation.cohorts:
            by_cohort.setdefault(material.cohort_name(cohort), {})[learner_name(learner)] = result
    whose = f"each learner for the {model_name(model)} model"
    curves = Figure("roc_learners", f"ROC curves of {whose}.", partial(draw.roc, by_cohort))
    return [curves, *score_figures(material, by_cohort, "_learners", whose)]
