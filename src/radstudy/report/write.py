"""Writes a report's files."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from radstudy.base import progress
from radstudy.base.workers import Workers
from radstudy.evaluation.results import Evaluation
from radstudy.io.tables import write_csv
from radstudy.modelling.model import Model
from radstudy.modelling.trained import Trained
from radstudy.report.calculator import write_calculator
from radstudy.report.contents import compose
from radstudy.report.document import Document
from radstudy.report.figures.style import Picture, render
from radstudy.report.material import Material
from radstudy.report.pages import write_html
from radstudy.report.review import write_review
from radstudy.report.word import write_word
from radstudy.study.checked import Checked


def write_report(
    checked: Checked,
    models: Mapping[str, Trained] | Mapping[str, Model],
    evaluation: Evaluation,
    folder: Path,
    workers: Workers,
    *,
    left_out: Mapping[str, str] | None = None,
) -> None:
    """Write report.html, report.docx, review.html, calculator.html, figures/ and tables/ into `folder`.

    `models` are plain where they were saved earlier, and not trained in this run. `left_out` gives the reason for
    each model that the study had no data for.
    """
    material = Material.of(checked, models, evaluation, left_out or {})
    document = compose(material)
    pictures = _write_figures(document, folder / "figures", workers)
    progress.report("Writing the report")
    _write_tables(document, folder / "tables")
    write_html(document, pictures, folder / "report.html")
    write_word(document, pictures, folder / "report.docx")
    write_review(material, folder / "review.html")
    write_calculator(
        material.final,
        folder / "calculator.html",
        classes=material.classes,
        event=material.event,
        synthetic=material.study.synthetic,
        prevalence=material.study.patients.prevalence,
        nomogram=pictures["nomogram"].svg if "nomogram" in pictures else None,
    )


def _write_figures(document: Document, folder: Path, workers: Workers) -> dict[str, Picture]:
    drawn = workers.map(render, [figure.draw for figure in document.figures], "Drawing the figures")
    pictures = {figure.key: picture for figure, picture in zip(document.figures, drawn, strict=True)}
    folder.mkdir(parents=True, exist_ok=True)
    for key, picture in pictures.items():
        (folder / f"{key}.svg").write_text(picture.svg, encoding="utf-8")
        (folder / f"{key}.png").write_bytes(picture.png)
    return pictures


def _write_tables(document: Document, folder: Path) -> None:
    frames = {key: pd.DataFrame(rows) for key, rows in document.data.items() if rows}
    for table in document.tables:
        printed = ([document.plain(cell) for cell in row] for row in table.rows)
        frames[table.key] = pd.DataFrame(table.data) if table.data else pd.DataFrame(printed, columns=table.header)
    folder.mkdir(parents=True, exist_ok=True)
    for key, frame in frames.items():
        write_csv(frame, folder / f"{key}.csv")
