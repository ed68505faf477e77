"""METRICS and TRIPOD+AI, answered as far as a run can."""

from dataclasses import asdict

from radstudy.evaluation.results import Item
from radstudy.report.document import Block, Paragraph, Section, Strong, Table, Text
from radstudy.report.material import Material
from radstudy.report.wording import capital, fixed, percent


def checklists(material: Material) -> Section:
    found = material.evaluation.checklists
    score = (
        Strong(f"METRICS score so far: {percent(found.metrics_score, 1)}. "),
        "It is the weight met over the weight that applies, with every open item counted as not met. If your paper "
        f"meets all the open items, it rises to {percent(found.metrics_ceiling, 1)}.",
    )
    header = ["Item", "Topic", "Answer", "Evidence"]
    metrics = Table(
        "metrics",
        "METRICS, the Methodological Radiomics Score (Kocak and others, 2024).",
        [*header, "Weight"],
        [[*_cells(item), fixed(item.weight, 4)] for item in found.metrics],
        data=[asdict(item) for item in found.metrics],
        text_columns=4,
    )
    tripod = Table(
        "tripod_ai",
        "TRIPOD+AI, the reporting guideline for prediction models (Collins and others, 2024).",
        header,
        [_cells(item) for item in found.tripod],
        text_columns=4,
    )
    intro = Paragraph(
        "The run answers what it can. Open items, in bold, are for the author: they need what only you know."
    )
    parts: list[Block] = [intro, Section("METRICS", [Paragraph(score), metrics]), Section("TRIPOD+AI", [tripod])]
    return Section("Checklists", parts, supplementary=True)


def _cells(item: Item) -> list[Text]:
    answer: Text = [Strong("Open")] if item.answer == "open" else capital(item.answer)
    return [item.number, item.topic, answer, item.evidence]
