"""Effect size, power, and the number of patients that the models needed."""

from radstudy.evaluation.results import TRAINING
from radstudy.report.document import Section, Table, section
from radstudy.report.material import Material
from radstudy.report.sections.frames import grouped, measure, records
from radstudy.report.sections.performance import performance_rows
from radstudy.report.wording import (
    fixed,
    model_title,
    p_value,
    percent,
    significant,
    whole,
)


def sample_size(material: Material) -> Section | None:
    shown = performance_rows(material, material.main_models)
    rows = grouped(
        shown,
        lambda row: material.cohort_name(row["cohort"]),
        lambda row: [
            model_title(row["model"]),
            measure(row, "cohens_d", " "),
            ">99%" if row["power"] >= 0.995 else percent(row["power"]),
            p_value(row["permutation_p"]),
        ],
    )
    note = (
        "Cohen's d is the gap between the scores of cases and controls, in standard deviations. Power is that of a "
        "two-sided t test at 0.05 for the d that was found, so it adds no evidence of its own."
    )
    columns = material.evaluation.performance.filter(regex="^(model|cohort|power|permutation_p)$|^cohens_d")
    header = ["Model", "Cohen's d (95% CI)", "Power", "Permutation p"]
    effect = Table("effect_size", "Effect size and power.", header, rows, note, records(columns))
    return section("Effect size and sample size", effect, _riley(material))


def _riley(material: Material) -> Table | None:
    data = records(material.evaluation.sample_size)
    rows = [
        [
            model_title(row["model"]),
            f"{row['n']:,} ({row['events']:,})",
            f"{row['candidates']:,} ({row['kept']:,})",
            significant(row["events_per_candidate"], 2),
            fixed(row["r2"]),
            *(whole(row[name]) for name in ("needed", "needed_for_kept")),
        ]
        for row in data
    ]
    header = ["Model", "Patients (cases)", "Candidates (kept)", "Events per candidate", "R²"]
    header += ["Needed for the candidates", "Needed for those kept"]
    bases = " or ".join(dict.fromkeys(row["basis"] for row in data))
    note = "Candidates are parameters: a category has one fewer than its levels."
    note += f" R² is Cox and Snell's, taken from {bases}."
    caption = f"Patients needed in the {TRAINING} cohort, by Riley's criteria."
    return Table("sample_size", caption, header, rows, note, data) if rows else None
