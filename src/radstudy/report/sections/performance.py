"""The main results: discrimination, comparisons, calibration and clinical usefulness."""

from collections.abc import Sequence
from functools import partial

from radstudy.evaluation.results import RESAMPLED, TRAINING, VOLUME
from radstudy.report.document import Figure, Paragraph, Row, Section, See, Table, section
from radstudy.report.figures import performance as draw
from radstudy.report.material import Material
from radstudy.report.sections.frames import by, grouped, measure, records
from radstudy.report.wording import capital, fixed, interval, model_name, model_title, p_is, p_value, series, with_ci


def discrimination(material: Material) -> Section | None:
    results, cohorts = material.evaluation.results, material.evaluation.cohorts
    sentences = [
        f"The {model_name(model)} model had an AUC of "
        f"{series(f'{with_ci(results[model, cohort].auc)} {material.where(cohort)}' for cohort in cohorts)}."
        for model in material.main_models
    ]
    readers = _readers_as_points(material)
    curves = Figure(
        "roc",
        "Receiver operating characteristic (ROC) curves.",
        partial(draw.roc, material.results(material.main_models), readers),
        "AUC is the area under the curve."
        + " Curves from resampling are means over the resamples." * (RESAMPLED in cohorts)
        + " The bootstrap's curves are out of bag, and its AUCs are .632+." * (not material.evaluation.bootstrap.empty)
        + " Black marks are the readers' own diagnoses." * bool(readers),
    )
    comparisons = paired_tests(material, main=True)
    text = Paragraph((" ".join(sentences), " See ", See("roc"), " and ", See("performance"), "."))
    return section("Discrimination", text, curves, _measures(material), comparisons, _readers(material))


def calibration(material: Material) -> Section | None:
    evaluation, final = material.evaluation, material.final.name
    quoted = evaluation.summary.quoted
    results = {material.cohort_name(cohort): evaluation.results[final, cohort] for cohort in evaluation.cohorts}
    calibrated = {name: result for name, result in results.items() if result.calibration}
    curves = Figure(
        "calibration",
        f"Calibration of the {model_name(final)} model.",
        partial(draw.calibration, calibrated),
        "On the diagonal, a predicted probability equals the share of such patients who were cases.",
    )
    text = None
    if quoted.calibration and material.final.inputs:
        slope, intercept = (with_ci(quoted.measures[f"calibration_{name}"]) for name in ("slope", "intercept"))
        text = Paragraph(
            (
                f"{capital(material.where(quoted.cohort))}, the {model_name(final)} model had a calibration slope "
                f"of {slope} and an intercept of {intercept}; "
                f"Hosmer-Lemeshow {p_is(quoted.calibration.hosmer_lemeshow_p)} (",
                See("calibration_measures"),
                ").",
            )
        )
    return section(
        "Calibration and usefulness", text, curves if calibrated else None, _calibration(material), _decision(material)
    )


def performance_rows(material: Material, models: Sequence[str]) -> list[Row]:
    """Cohort by cohort, with the models in this order."""
    rows = {(row["model"], row["cohort"]): row for row in records(material.evaluation.performance)}
    return [rows[model, cohort] for cohort in material.evaluation.cohorts for model in models]


def cohort_heading(material: Material, row: Row) -> str:
    return f"{material.cohort_name(row['cohort'])}: {row['n']:,} patients, {row['events']:,} cases"


def _measures(material: Material) -> Table:
    names = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity", "accuracy": "Accuracy"}
    names |= {"ppv": "PPV", "npv": "NPV"}
    shown = performance_rows(material, material.main_models)
    rows = grouped(
        shown,
        partial(cohort_heading, material),
        lambda row: [model_title(row["model"]), *(measure(row, n) for n in names)],
    )
    remarks = [
        f" {series(dict.fromkeys(model_title(row['model']) for row in rows))}, "
        f"{series(dict.fromkeys(material.where(row['cohort']) for row in rows))}: {text}"
        for text, rows in by(shown, "note").items()
        if text
    ]
    note = (
        "PPV and NPV, the positive and negative predictive values, hold only at the cohort's share of cases. "
        "Cut-offs, F1 and kappa are in ",
        See("classification"),
        "." + "".join(remarks),
    )
    caption = "Performance, with 95% CIs."
    return Table(
        "performance", caption, ["Model", *names.values()], rows, note, records(material.evaluation.performance)
    )


def paired_tests(material: Material, main: bool) -> Table | None:
    """Among the main models and lesion volume in the quoted cohort, or all the other comparisons."""
    names, cohort = {*material.main_models, VOLUME}, material.evaluation.summary.quoted.cohort
    data = [
        row
        for row in records(material.evaluation.paired)
        if (row["cohort"] == cohort and {row["first"], row["second"]} <= names) == main
    ]
    rows = grouped(
        (row for row in data if {row["first"], row["second"]} <= names or _against_radiomic(material, row, cohort)),
        lambda row: material.cohort_name(row["cohort"]),
        lambda row: [f"{model_title(row['first'])} against {model_name(row['second'])}", *difference_cells(row)],
    )
    name = "delong_paired" if main else "delong_paired_other"
    caption = f"{'Models compared' if main else 'Further comparisons'} in the same patients (paired DeLong test)."
    note = "The p-values are not adjusted for the number of comparisons." + " The CSV file has every pair." * (not main)
    return Table(name, caption, ["Comparison", "AUCs", "Difference (95% CI)", "p"], rows, note, data) if rows else None


def _against_radiomic(material: Material, row: Row, cohort: str) -> bool:
    """Of the many pairs of feature sets, the ones worth a line: not the radiomic model against the one that it is."""
    pair = row["first"], row["second"]
    return (
        row["cohort"] == cohort and "radiomic" in pair and material.fitted_as("radiomic") not in {*pair} - {"radiomic"}
    )


def difference_cells(row: Row) -> list[str]:
    areas = f"{fixed(row['first_auc'])} against {fixed(row['second_auc'])}"
    return [areas, interval((row["difference"], row["low"], row["high"]), 3), p_value(row["p"])]


def _readers_as_points(material: Material) -> dict[str, list[draw.Reader]]:
    points: dict[str, list[draw.Reader]] = {}
    for (cohort, reader), rows in by(records(material.evaluation.readers), "cohort", "reader").items():
        value = {row["measure"]: row["reader_value"] for row in rows}
        point = draw.Reader(reader, value["sensitivity"], value["specificity"])
        points.setdefault(material.cohort_name(cohort), []).append(point)
    return points


def _readers(material: Material) -> Table | None:
    data, final = records(material.evaluation.readers), material.final.name
    rows = grouped(
        (row for row in data if row["model"] == final),
        lambda row: f"{material.cohort_name(row['cohort'])}: {row['reader']}",
        lambda row: [
            capital(row["measure"]),
            str(row["n"]),
            *(interval([row[f"{who}_{end}"] for end in ("value", "low", "high")]) for who in ("reader", "model")),
            p_value(row["p"]),
        ],
    )
    header = ["Measure", "Patients", "Reader (95% CI)", "Model (95% CI)", "p"]
    caption = f"The {model_name(final)} model against the readers' own diagnoses (McNemar's test)."
    return Table("readers", caption, header, rows, "The CSV file has the other models too.", data) if rows else None


def _calibration(material: Material) -> Table:
    names = {"brier": "Brier score", "calibration_slope": "Slope", "calibration_intercept": "Intercept"}
    names["calibration_in_the_large"] = "In the large"
    rows = grouped(
        performance_rows(material, material.main_models),
        lambda row: material.cohort_name(row["cohort"]),
        lambda row: [
            model_title(row["model"]),
            *(measure(row, name) for name in names),
            p_value(row["hosmer_lemeshow_p"]),
        ],
    )
    note = (
        "A lower Brier score is better. The ideal slope is 1, and below it predictions are too extreme. The ideal "
        "intercept and calibration in the large are 0. A small Hosmer-Lemeshow p shows a poor fit, but a large one "
        "does not prove a good fit."
        + " An apparent slope can exceed 1 if the fit was penalised or used an out-of-fold score."
        * bool(material.trained)
        + " In resampling the test rejects too often, so judge by the slope there."
        * (RESAMPLED in material.evaluation.cohorts)
    )
    columns = material.evaluation.performance.filter(regex="^(model|cohort)$|^(brier|calibration|hosmer)")
    header = ["Model", *names.values(), "Hosmer-Lemeshow p"]
    return Table("calibration_measures", "Calibration, with 95% CIs.", header, rows, note, records(columns))


def _decision(material: Material) -> Figure | None:
    evaluation, grid = material.evaluation, material.results(material.main_models)
    cohorts = [cohort for cohort in evaluation.cohorts if cohort in evaluation.treat_all]
    curves = {material.cohort_name(cohort): grid[material.cohort_name(cohort)] for cohort in cohorts}
    return (
        Figure(
            "decision_curves",
            "Decision curves.",
            partial(draw.decision_curves, curves, evaluation.thresholds, [evaluation.treat_all[c] for c in cohorts]),
            "A model is useful at the thresholds where its curve lies above both treating all and treating none."
            + " Apparent curves flatter the models." * (TRAINING in cohorts),
        )
        if cohorts
        else None
    )
