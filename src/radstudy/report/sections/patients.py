"""Who was studied: the flow of patients and their baseline characteristics."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from radstudy.report.document import Figure, Paragraph, Row, Section, See, Table, Text, section
from radstudy.report.figures.flow import flow_chart
from radstudy.report.material import Material
from radstudy.report.sections.frames import by, records
from radstudy.report.wording import MISSING, between, count, fixed, key, p_value, percent, series, significant

_NOTE = "Values are mean ± SD where normally distributed, otherwise median (quartiles), or n (%)."


def patients(material: Material) -> Section | None:
    flow = material.evaluation.flow
    names = [material.patients_name(size.name) for size in flow.cohorts]
    sizes = (
        f"the {name[0].lower()}{name[1:]} had {count(size.n, 'patient')} ({count(size.events, 'case')}, "
        f"{percent(size.events / size.n)})"
        for name, size in zip(names, flow.cohorts, strict=True)
    )
    listed = f"{count(flow.listed, 'patient')} listed"
    text = (
        f"Of {listed}, {flow.analysed:,} were analysed (" if flow.exclusions else f"All {listed} were analysed (",
        See("flow_chart"),
        f"): {series(sizes)}.",
    )
    chart = Figure(
        "flow_chart",
        "Flow of patients.",
        partial(flow_chart, flow, names),
        f"Cases are the patients with {material.event}.",
    )
    return section("Patients", Paragraph(text), chart, _by_outcome(material, flow.cohorts[0].name))


def more_on_patients(material: Material) -> Section | None:
    later = [_by_outcome(material, size.name) for size in material.evaluation.flow.cohorts[1:]]
    return section("Patients in detail", _flow_table(material), _by_cohort(material), *later)


def _flow_table(material: Material) -> Table:
    flow = material.evaluation.flow
    stages = [
        ("Listed", flow.listed, None),
        *((f"Excluded: {reason}", n, None) for reason, n in flow.exclusions.items()),
        ("Analysed", flow.analysed, sum(size.events for size in flow.cohorts)),
        *((material.patients_name(size.name), size.n, size.events) for size in flow.cohorts),
    ]
    rows = [[stage, f"{n:,}", "" if cases is None else f"{cases:,}"] for stage, n, cases in stages]
    return Table("patient_flow", "Patients at each stage, with exclusions.", ["Stage", "Patients", "Cases"], rows)


def _by_outcome(material: Material, cohort: str) -> Table | None:
    frame = material.evaluation.baseline
    size = next(size for size in material.evaluation.flow.cohorts if size.name == cohort)
    control, case = material.classes
    headers = {
        "control": f"Controls: {control}\n(n = {size.n - size.events})",
        "case": f"Cases: {case}\n(n = {size.events})",
    }
    caption = f"{material.patients_name(cohort)}: characteristics by outcome."
    rows = records(frame[(frame["by"] == "outcome") & (frame["cohort"] == cohort)])
    return _baseline(key("baseline_by_outcome", cohort), caption, headers, rows)


def _by_cohort(material: Material) -> Table | None:
    frame, sizes = material.evaluation.baseline, material.evaluation.flow.cohorts
    headers = {size.name: f"{material.patients_name(size.name)}\n(n = {size.n})" for size in sizes}
    rows = records(frame[frame["by"] == "cohort"])
    return _baseline("baseline_by_cohort", "Characteristics by cohort.", headers, rows)


def _baseline(name: str, caption: str, headers: Mapping[str, str], data: Sequence[Row]) -> Table | None:
    rows: list[Sequence[Text]] = []
    for variable, entries in by(data, "variable").items():
        first, levels = entries[0], by(entries, "level")
        missing = sum(row["missing"] for row in next(iter(levels.values())))
        verdict = [str(missing), first["test"] or MISSING, p_value(first["p"])]
        if not first["level"]:
            rows.append([variable, *_cells(entries, headers), *verdict])
            continue
        rows.append([variable, *[""] * len(headers), *verdict])
        present = {level: own for level, own in levels.items() if any(row["count"] for row in own)}
        rows += [[f"\u2003{level}", *_cells(own, headers), "", "", ""] for level, own in present.items()]
    header = ["Characteristic", *headers.values(), "Missing", "Test", "p"]
    return Table(name, caption, header, rows, _NOTE, data) if rows else None


def _cells(entries: Sequence[Row], groups: Mapping[str, str]) -> list[str]:
    found = {row["group"]: row for row in entries if row["n"]}
    return [_describe(found[group]) if group in found else MISSING for group in groups]


def _describe(row: Row) -> str:
    if row["level"]:
        return f"{row['count']:.0f} ({fixed(row['percent'], 0)}%)"
    if math.isnan(row["median"]):  # withheld, as too few patients had a value
        return MISSING
    if row["normal"]:
        return f"{significant(row['mean'])} ± {significant(row['sd'])}"
    return f"{significant(row['median'])} ({between(significant(row['q1']), significant(row['q3']))})"
