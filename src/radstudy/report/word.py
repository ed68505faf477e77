"""The document as a Word file, with real headings, captions and editable tables."""

import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.table import _Row

from radstudy.report.document import (
    Aside,
    Block,
    Bullets,
    Document,
    Equation,
    Figure,
    Section,
    Strong,
    Table,
    Text,
    printable,
)
from radstudy.report.figures.style import WIDTH, Picture

_TALLEST = 8.3  # inches: a picture leaves room on its page for the caption

# name: (points, bold, space before, space after)
_STYLES = {
    "Normal": (10, False, 0, 6),
    "Title": (18, True, 0, 4),
    "Subtitle": (10, False, 0, 8),
    "Heading 1": (14, True, 16, 4),
    "Heading 2": (11.5, True, 12, 3),
    "Heading 3": (10, True, 10, 3),
    "Caption": (9, False, 8, 3),
    "Note": (8, False, 3, 12),
    "Notice": (10, True, 0, 6),
    "Formula": (7.5, False, 0, 1),
    "Cell": (8, False, 1.5, 1.5),
    "Number": (8, False, 1.5, 1.5),
}


def write_word(document: Document, pictures: Mapping[str, Picture], path: Path) -> None:
    writer = _Writer(document, pictures)
    writer.paragraph(document.title, "Title")
    writer.paragraph(document.subtitle, "Subtitle")
    first, *others = document.sections
    writer.block(first, 1)
    writer.contents(others)
    for section in others:
        writer.block(section, 1)
    writer.file.save(str(path))


class _Writer:
    def __init__(self, document: Document, pictures: Mapping[str, Picture]) -> None:
        self.document, self.pictures, self.file = document, pictures, _blank_file(document.title)
        self.style_ids = {name: self.file.styles[name].style_id for name in (*_STYLES, "List Bullet")}

    def contents(self, sections: Sequence[Section]) -> None:
        """With no page numbers, which only Word can work out. Its navigation pane lists the same headings."""
        self.paragraph("Contents", "Heading 1")
        for section in sections:
            parts = "; ".join(block.title for block in section.blocks if isinstance(block, Section))
            self.paragraph((Strong(f"{section.title}. "), f"{parts}."), "Normal")

    def block(self, block: Block, level: int) -> None:
        if isinstance(block, Section):
            heading = self.paragraph(block.title, f"Heading {level}")
            heading.paragraph_format.page_break_before = level == 1 and block is not self.document.sections[0]
            for inner in block.blocks:
                self.block(inner, level + 1)
        elif isinstance(block, Table):
            self.table(block)
        elif isinstance(block, Figure):
            self.figure(block)
        elif isinstance(block, Equation):
            paragraphs = [self.paragraph(line, "Formula") for line in block.lines]
            paragraphs[-1].paragraph_format.space_after = Pt(10)
        elif isinstance(block, Bullets):
            for item in block.items:
                self.paragraph(item, "List Bullet")
        else:
            self.paragraph(block.text, "Normal" if block.style == "body" else block.style.capitalize())

    def paragraph(self, text: Text, style: str) -> Any:
        return self.fill(self.file.add_paragraph(), text, style)

    def fill(self, paragraph: Any, text: Text, style: str, bold: bool = False) -> Any:
        paragraph._p.style = self.style_ids[style]  # the public setter searches every style, for every cell
        for span in self.document.spans(text):
            run = paragraph.add_run(span.text)
            if bold or span.strong:
                run.bold = True
        return paragraph

    def caption(self, item: Table | Figure) -> None:
        text = (Strong(f"{self.document.labels[item.key]}. "), item.caption)
        self.paragraph(text, "Caption").paragraph_format.keep_with_next = True

    def figure(self, figure: Figure) -> None:
        picture, holder = self.pictures[figure.key], self.file.add_paragraph()
        holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        shape = holder.add_run().add_picture(io.BytesIO(picture.png))
        if (shrink := min(Inches(_TALLEST) / shape.height, Inches(WIDTH) / shape.width)) < 1:
            shape.width, shape.height = int(shape.width * shrink), int(shape.height * shrink)
        self.caption(figure)
        self.paragraph(figure.note, "Note")

    def table(self, table: Table) -> None:
        self.caption(table)
        grid = self.file.add_table(0, 0)
        grid.autofit = False
        printed = [table.header, *([self.document.plain(cell) for cell in row] for row in table.rows)]
        for width in _column_widths(printed, table.text_columns):
            grid.add_column(Inches(width))
        rows = [table.header, *table.rows]
        for i, cells in enumerate(rows):
            row = grid.add_row()
            _add(row._tr.get_or_add_trPr(), "cantSplit")
            self.row(
                row,
                cells,
                table.text_columns,
                heading=i == 0 or (len(cells) == 1 and not isinstance(cells, Aside)),
                hold=len(rows) <= 25,
            )
            if i == 0:
                _add(row._tr.trPr, "tblHeader")
                _rule(row, "top", "bottom")
        _rule(row, "bottom")
        self.paragraph(table.note, "Note")

    def row(self, row: _Row, texts: Sequence[Text], text_columns: int, heading: bool, hold: bool) -> None:
        """`hold` keeps the row on the page of the next."""
        cells = row.cells
        if len(texts) < len(cells):
            cells = (cells[0].merge(cells[-1]),)
        for j, (cell, text) in enumerate(zip(cells, texts, strict=True)):
            paragraph = self.fill(cell.paragraphs[0], text, "Cell" if j < text_columns else "Number", heading)
            if j == 0 and (hold or heading):
                paragraph.paragraph_format.keep_with_next = True


def _blank_file(title: str) -> Any:
    file = docx.Document()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Inches((Mm(210).inches - WIDTH) / 2)
    page.top_margin = page.bottom_margin = Mm(20)
    for name, (size, bold, before, after) in _STYLES.items():
        style: Any = file.styles[name] if name in file.styles else file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.element._remove_rPr()  # with it go the template's theme fonts and colours
        style.font.name = "Courier New" if name == "Formula" else "Arial"
        style.font.size, style.font.bold, style.font.color.rgb = Pt(size), bold, RGBColor(0, 0, 0)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.1 if name == "Normal" else 1.0
    hanging = file.styles["Formula"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Inches(0.5), Inches(-0.5)
    file.styles["Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _add(_add(footer._p, "fldSimple", instr="PAGE"), "r")
    about = file.core_properties
    about.title, about.author, about.comments = printable(title)[:255], "radstudy", ""
    about.created = about.modified = datetime.now(UTC)
    return file


def _column_widths(rows: Sequence[Sequence[str]], text_columns: int) -> list[float]:
    """In inches. Room goes first to whole words, then to unbroken numbers, then to the longest lines."""
    columns = list(zip(*(row for row in rows if len(row) == len(rows[0])), strict=True))
    least = np.array([min(_inches(word for cell in column for word in cell.split()), 1.6) for column in columns])
    lines = [_inches(line for cell in column[1:] for line in cell.split("\n")) for column in columns]
    wanted = np.clip(lines, least, 4.5)
    unbroken = np.where(np.arange(len(columns)) < text_columns, least, np.minimum(wanted, np.maximum(least, 1.4)))
    if unbroken.sum() < WIDTH:
        least = unbroken
    if least.sum() >= WIDTH:
        return list(least * WIDTH / least.sum())
    if wanted.sum() <= WIDTH:
        return list(wanted + (WIDTH - wanted.sum()) / len(wanted))
    return list(least + (wanted - least) * (WIDTH - least.sum()) / (wanted - least).sum())


def _inches(texts: Iterable[str]) -> float:
    """About the width of a cell for the longest of them."""
    return 0.17 + 0.062 * max((sum(1 + (east_asian_width(c) in "WF") for c in text) for text in texts), default=1)


def _rule(row: _Row, *sides: str) -> None:
    for cell in row.cells:
        borders = _add(cell._tc.get_or_add_tcPr(), "tcBorders")
        for side in sides:
            _add(borders, side, val="single", sz="6", color="000000")


def _add(parent: Any, tag: str, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
    parent.append(element)
    return element
