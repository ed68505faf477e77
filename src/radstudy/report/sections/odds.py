"""The table of odds ratios."""

from radstudy.report.document import Row, Table
from radstudy.report.material import Material
from radstudy.report.sections.frames import by, grouped, records
from radstudy.report.wording import (
    between,
    capital,
    fixed,
    model_name,
    p_value,
    score_name,
    series,
    significant,
)


def odds_ratios(material: Material) -> Table | None:
    data = records(material.evaluation.odds_ratios)
    shown = [row for row in data if row["model"] in ("", "clinical", material.final.name)]
    rows = grouped(
        shown,
        lambda row: capital(row["kind"]) + (f": the {model_name(row['model'])} model" if row["model"] else ""),
        lambda row: [_variable(material, row), significant(row["coefficient"]), _odds(row), p_value(row["p"])],
    )
    note = "From the training cohort. After selection, intervals and p-values are too optimistic."
    if any(row["variable"] in material.models for row in shown):
        note += " Each patient's score came from a fit that had not seen them."
    if any(row["unit"] not in ("", "1") for row in shown):
        note += " The transformed scale is that of the formula, so those rows do not compare with the univariate ones."
    note += " * Firth's correction, as the classes were separated." * any(row["firth"] for row in shown)
    note += " The CSV file has the other models too." * (len(shown) < len(data))
    header = ["Variable", "Coefficient", "Odds ratio (95% CI)", "p"]
    caption = f"{capital(series(by(shown, 'kind')))} logistic regression."
    return Table("odds_ratios", caption, header, rows, note, data) if rows else None


def _variable(material: Material, row: Row) -> str:
    name = row["variable"]
    if row["level"]:
        return f"{name}: {row['level']} against {row['reference']}"
    name = score_name(name) if name in material.models else name
    return name if row["unit"] == "1" else f"{name}, per {row['unit']}"


def _odds(row: Row) -> str:
    value, low, high = (
        fixed(row[x], 3) if 0.01 <= row[x] < 100 else significant(row[x]) for x in ("odds_ratio", "low", "high")
    )
    return f"{value} ({between(low, high)}){' *' * row['firth']}"
