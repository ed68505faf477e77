"""Agreement between readers, on scores, clinical measurements and features."""

from radstudy.report.document import Row, Section, Table, section
from radstudy.report.material import Material
from radstudy.report.sections.frames import by, grouped, records
from radstudy.report.wording import (
    MISSING,
    capital,
    interval,
    p_value,
    score_name,
    significant,
)

_MOST_FEATURES = 25


def agreement(material: Material) -> Section | None:
    data = records(material.evaluation.agreement)
    kinds = by(data, "kind")
    used = {entry.name for name in material.main_models for entry in material.models[name].columns}
    features = sorted((row for row in kinds.get("feature", ()) if row["name"] in used), key=lambda row: row["value"])
    headings = {"score": "Scores", "clinical": "Clinical measurements", "feature": "Features in the models"}
    if len(features) > _MOST_FEATURES:
        features, headings["feature"] = features[:10], "The 10 features in the models that agreed least"
    shown = [*kinds.get("score", ()), *kinds.get("clinical", ()), *features]
    rows = grouped(shown, lambda row: headings[row["kind"]], _agreement_cells)
    header = ["Measurement", "Repeat", "Patients", "Agreement (95% CI)", "F", "p"]
    note = "ICC is the intraclass correlation, and F tests it against 0. The CSV file has every feature."
    table = Table("agreement", "Agreement between readings.", header, rows, note, data, text_columns=2)
    return section("Agreement between readers", table if rows else None)


def _agreement_cells(row: Row) -> list[str]:
    return [
        score_name(row["name"]) if row["kind"] == "score" else row["name"],
        row["repeat"] or MISSING,
        str(row["n"]),
        f"{capital(row['measure'])} {interval((row['value'], row['low'], row['high']))}",
        significant(row["f"]),
        p_value(row["p"]),
    ]
