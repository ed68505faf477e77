"""Tables in and out."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Self

from radstudy.base.errors import InputError
from radstudy.base.files import atomically
from radstudy.io.tables.cells import Cells, Origin, decimal_marks, level_key, tidy
from radstudy.io.tables.formats import open_grid
from radstudy.io.tables.grid import as_text
from radstudy.io.tables.layout import Layout
from radstudy.io.tables.options import TableOptions

if TYPE_CHECKING:
    import pandas as pd

_CHUNK = 256  # rows
_QUOTED_FOR_EXCEL = re.compile(r'(?<=\x00)="([^\x00"]*)"(?=\x00)')
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table's patients as text."""

    source: str  # how messages name it
    headers: tuple[str, ...]  # "" where a column has none
    origins: tuple[Origin, ...]  # one for each row
    skipped_rows: tuple[int, ...]  # units, totals and footnotes
    other_sheets: tuple[str, ...]
    _packed: list[str]  # each column's cells between NULs: a string for each cell would take five times the memory

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[str, Sequence[object]]], source: str, options: TableOptions) -> Self:
        """From values in memory, with None or NaN for a gap."""
        texts = [[as_text(value).replace("\0", " ").strip() for value in values] for _, values in columns]
        packed = ["\0".join(["", *cells, ""]) for cells in texts]
        count = len(texts[0]) if texts else 1
        origins = tuple(Origin(source, row + 1 if count > 1 else 0, options, options.decimal) for row in range(count))
        return cls(source, tuple(tidy(header) for header, _ in columns), origins, (), (), packed)

    def __len__(self) -> int:
        return len(self.origins)

    def texts(self, column: int, verbatim: bool = False) -> list[str]:
        """The cells, with "" for those that the option `missing` lists. Ids are read `verbatim`."""
        packed = self._packed[column]
        texts = (_QUOTED_FOR_EXCEL.sub(r"\1", packed) if "=" in packed else packed).split("\0")[1:-1]
        if not verbatim and (missing := {level_key(text) for text in self.origins[0].options.missing}):
            gaps = {text for text in set(texts) if level_key(text) in missing}
            return ["" if text in gaps else text for text in texts]
        return texts

    def cells(self, column: int) -> Cells:
        return Cells(self.headers[column], self.texts(column), self.origins)


def read_table(path: Path, options: TableOptions | None = None) -> Sheet:
    """Read a workbook's sheet, an SPSS file, or delimited text that may be gzipped."""
    options = options or TableOptions()
    grid = open_grid(Path(path), options)
    layout = Layout(grid, options.header)
    rows = layout.body()
    numbers: list[int] = []
    chunks: list[list[str]] = [[] for _ in layout.headers]
    while chunk := list(itertools.islice(rows, _CHUNK)):
        numbers += (row.number for row in chunk)
        for pieces, cells in zip(chunks, zip(*(row.cells for row in chunk), strict=True), strict=True):
            pieces.append("\0".join(cells))
    if not numbers:
        raise InputError(f"{grid.source} has headers but no patients. Add a row for each patient.")
    headers, packed = [], []
    for header, pieces in zip(layout.headers, chunks, strict=True):
        column = "\0".join(["", *pieces, ""])
        pieces.clear()
        if column.count("\0") != len(numbers) + 1:
            raise InputError(f"{grid.source} holds bytes that are not text, so it is damaged. Save it again.")
        if header or column.strip("\0"):
            headers.append(header)
            packed.append(column)
    decimal = options.decimal or _decimal_mark(packed)
    origins = tuple(Origin(grid.source, number, options, decimal) for number in numbers)
    skipped = tuple(sorted(layout.skipped))
    return Sheet(grid.source, tuple(headers), origins, skipped, grid.other_sheets, packed)


def _decimal_mark(columns: list[str]) -> str | None:
    """The mark that more columns use."""
    votes = Counter(mark for column in columns for mark in decimal_marks(column) if not _is_slip(mark, column))
    return None if votes["."] == votes[","] else votes.most_common(1)[0][0]


def _is_slip(mark: str, column: str) -> bool:
    """One "3,5" among many "3.250" must not turn them into thousands. A "1.220,5" settles the matter."""
    other = "," if mark == "." else "."
    return column.count(mark) < column.count(other) and not re.search(rf"[{other}]\d{{3}}[{mark}]\d", column)


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """`write_rows` for a frame, without its index."""
    parts = (frame.iloc[start : start + _CHUNK].astype(object) for start in range(0, len(frame), _CHUNK))
    rows = (row for part in parts for row in part.to_numpy(na_value=None).tolist())
    write_rows([str(name) for name in frame.columns], rows, path)


def write_rows(header: Sequence[str], rows: Iterable[Sequence[object]], path: Path) -> None:
    """Write UTF-8 that Excel opens rightly. Floats are exact, a gap is blank, and no text can become a formula."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(
        [_inert(cell) if isinstance(cell, str) else None if cell != cell else cell for cell in row]
        for row in itertools.chain([header], rows)
    )
    # Only the mark tells Excel that a file is UTF-8, but other programs take it for a part of the first header.
    encoding = "utf-8" if all(map(str.isascii, lines)) else "utf-8-sig"
    with atomically(Path(path)) as draft, draft.open("w", encoding=encoding, newline="") as file:
        file.writelines(lines)


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
