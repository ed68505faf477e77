"""A sheet of an xlsx, xls or ods workbook as rows of text."""

import itertools
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from radstudy.base.errors import InputError, suggestion
from radstudy.io.tables.grid import MAX_BYTES, MAX_CELLS, Grid, as_text, damaged, too_large

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><(?:v|is|f)\b')


@contextmanager
def _reading_workbook(source: str) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, OSError, EOFError, zipfile.BadZipFile, zlib.error, ValueError, RuntimeError) as error:
        raise damaged(source, error) from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # from Rust, and not importable
            raise damaged(source, error) from None
        raise


def open_workbook(path: Path, wanted: str | None) -> Grid:
    from python_calamine import SheetVisibleEnum, load_workbook

    with _reading_workbook(path.name), path.open("rb") as file:
        if zipfile.is_zipfile(path) and _is_oversized(path):
            raise too_large(path.name)
        book = load_workbook(file)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = visible or book.sheet_names
        if wanted is not None:
            names = [name for name in book.sheet_names if name.strip().casefold() == wanted.strip().casefold()]
            if not names:
                raise InputError(f"{path.name} has no sheet '{wanted}'. {suggestion(wanted, book.sheet_names)}")
        sheet = _first_table(book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
    if sheet is None:
        return Grid(path.name, [])
    if sheet.height * sheet.width > MAX_CELLS:
        raise too_large(path.name)
    others = tuple(name for name in visible if name != sheet.name)
    source = f"{path.name} (sheet '{sheet.name}')" if others else path.name
    merged = tuple(
        (
            top + 1,
            bottom + 1,
            column - sheet.start[1],
        )  # rows are given from the sheet's top, columns from its first used
        for (top, column), (bottom, _) in sheet.merged_cell_ranges or ()
        if bottom > top and column >= sheet.start[1]
    )
    return Grid(source, _sheet_rows(sheet, source), other_sheets=others, merged=merged)


def _is_oversized(path: Path) -> bool:
    """Asked first, because a sheet is loaded as one array that reaches to its farthest cell."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:  # XML is wordy
            return True
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                start = sheet.read(4096)
                # The declared range includes cells that are only formatted, so a large one proves nothing.
                if _area(_DECLARED_CORNER.findall(start)) > MAX_CELLS:
                    chunks = itertools.chain([start], iter(partial(sheet.read, 2**20), b""))
                    if _area(cell for chunk in chunks for cell in _FILLED_CELL.findall(chunk)) > MAX_CELLS:
                        return True
    return False


def _area(cells: Iterable[tuple[bytes, bytes]]) -> int:
    width = height = 0
    for letters, row in cells:
        column = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
        width, height = max(width, column), max(height, int(row))
    return width * height


def _first_table(sheets: Iterable[Any]) -> Any:
    """Passes over a cover sheet that holds only a title."""
    fallback = None
    for sheet in sheets:
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if fallback is None and sheet.height:
            fallback = sheet
    return fallback


def _sheet_rows(sheet: Any, source: str) -> Iterator[list[str]]:
    with _reading_workbook(source):
        for row in sheet.iter_rows():
            yield [cell if type(cell) is str else as_text(cell) for cell in row]
