"""Supplementary results: performance in detail, and by centre and subgroup."""

from functools import partial

from radstudy.evaluation.results import RESAMPLED
from radstudy.report.document import Figure, Section, Table, section
from radstudy.report.figures import performance as draw
from radstudy.report.material import Material
from radstudy.report.sections.frames import by, grouped, measure, records
from radstudy.report.sections.performance import cohort_heading, difference_cells, paired_tests, performance_rows
from radstudy.report.wording import (
    fixed,
    model_name,
    model_title,
    p_value,
)


def performance_in_detail(material: Material) -> Section | None:
    return section(
        "Performance in detail",
        _classification(material),
        *score_figures(material, material.results(material.main_models), "", "each model"),
        _folds(material),
        _bootstrap(material),
        paired_tests(material, main=False),
        _between_cohorts(material),
    )


def score_figures(material: Material, by_cohort: draw.Grid, suffix: str, whose: str) -> list[Figure]:
    """Box plots and confusion matrices."""
    names = next(iter(by_cohort.values()))
    grid = {name: {cohort: results[name] for cohort, results in by_cohort.items()} for name in names}
    control, case = material.classes
    return [
        Figure(
            f"scores{suffix}",
            f"Scores of {whose}, by outcome.",
            partial(draw.score_boxes, grid, (f"Controls: {control}", f"Cases: {case}")),
            "Boxes show the median and quartiles, and whiskers the 5th to 95th percentiles. "
            "Each p is from a permutation test of cases against controls.",
        ),
        Figure(
            f"confusion{suffix}",
            f"Confusion matrices of {whose}.",
            partial(draw.confusions, grid),
            "Percentages are of the row."
            + " Counts from resampling are means over the repeats." * (RESAMPLED in material.evaluation.cohorts),
        ),
    ]


def _classification(material: Material) -> Table:
    rows = grouped(
        performance_rows(material, material.main_models),
        partial(cohort_heading, material),
        lambda row: [
            model_title(row["model"]),
            fixed(row["cutoff"], 3),
            *(measure(row, name, " ") for name in ("error_rate", "f1", "kappa")),
        ],
    )
    columns = material.evaluation.performance.filter(regex="^(model|cohort|cutoff|tp|fn|tn|fp)$|^(error_rate|f1|kappa)")
    header, caption = ["Model", "Cut-off", "Error rate", "F1", "Kappa"], "Classification at the cut-off, with 95% CIs."
    note = "The cut-off is a probability." + " Each resample set its own, and their mean is shown." * (
        RESAMPLED in material.evaluation.cohorts
    )
    return Table("classification", caption, header, rows, note, records(columns))


def _folds(material: Material) -> Figure | None:
    found = (material.evaluation.results.get((model, RESAMPLED)) for model in material.main_models)
    results = {model_title(result.model): result for result in found if result and result.folds}
    note = "The folds are those of the first repeat. The mean, with its AUC and 95% CI, is over all repeats."
    caption = "ROC curve of each cross-validation fold."
    return Figure("roc_folds", caption, partial(draw.fold_rocs, results), note) if results else None


def _bootstrap(material: Material) -> Table | None:
    names = {"apparent": "Apparent", "out_of_bag": "Out of bag", "estimate": ".632+ estimate"}
    names |= {"optimism": "Harrell's optimism", "corrected": "Apparent less optimism"}
    data = records(material.evaluation.bootstrap)
    rows = [[model_title(row["model"]), *(fixed(row[name], 3) for name in names)] for row in data]
    note = "The report uses the .632+ estimate. With many features, Harrell's correction leaves some optimism."
    return Table("bootstrap", "Bootstrap AUC.", ["Model", *names.values()], rows, note, data) if rows else None


def _between_cohorts(material: Material) -> Table | None:
    data = records(material.evaluation.between_cohorts)
    rows = grouped(
        (row for model in material.main_models for row in data if row["model"] == model and not row["learner"]),
        lambda row: f"{material.cohort_name(row['first'])} against {material.cohort_name(row['second'])}",
        lambda row: [model_title(row["model"]), *difference_cells(row)],
    )
    header, caption = ["Model", "AUCs", "Difference (95% CI)", "p"], "Cohorts compared (unpaired DeLong test)."
    note = "In small cohorts, a large p does not show that the AUCs are equal."
    return Table("delong_between_cohorts", caption, header, rows, note, data) if rows else None


def subgroups(material: Material) -> Section | None:
    data, final = records(material.evaluation.subgroups), material.final.name
    rows = []
    groups = by((row for row in data if row["model"] == final), "cohort", "variable")
    for (cohort, variable), levels in groups.items():
        rows.append([f"{material.cohort_name(cohort)}: {variable}"])
        rows += [
            [
                row["level"],
                f"{row['n']} ({row['events']})",
                *(measure(row, name, " ") for name in ("auc", "sensitivity", "specificity")),
                p_value(row["p"]) if row is levels[0] else "",
            ]
            for row in levels
        ]
    header = ["Subgroup", "Patients (cases)", "AUC", "Sensitivity", "Specificity", "p"]
    note = (
        "Each p tests whether the subgroups share one AUC. A dash means that there were too few patients or subgroups."
    )
    table = Table(
        "subgroups", f"The {model_name(final)} model by centre and subgroup, with 95% CIs.", header, rows, note, data
    )
    return section("Centres and subgroups", table if rows else None)
