"""Each kind of table file as rows of text. A file's content, not its extension, says which kind it is."""

import csv
import gzip
import io
import itertools
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import Any

from radstudy.base.errors import InputError, suggestion
from radstudy.io.table_options import TableOptions

MAX_BYTES = 2**30  # of a file once unpacked
MAX_CELLS = 40_000_000
MAX_ROWS = 2**20  # as in Excel
MAX_COLUMNS = 50_000

_DELIMITERS = "\t;,|"
_LONGEST_LINE = 100 * MAX_COLUMNS
_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><(?:v|is|f)\b')
_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Grid:
    source: str  # how messages name it
    rows: Iterable[list[str]]
    delimited: bool = False
    other_sheets: tuple[str, ...] = ()


def open_grid(path: Path, options: TableOptions) -> Grid:
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"The table {path} cannot be opened ({error.strerror}). Check its path.") from None
    if path.stat().st_size > MAX_BYTES:
        raise too_large(path.name)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _workbook(path, options.sheet)
    if start in (b"$FL2", b"$FL3"):
        return Grid(path.name, _spss_rows(path, options.encoding))
    data = _unpacked(path) if start.startswith(b"\x1f\x8b") else path.read_bytes()
    return Grid(path.name, _text_rows(data, options.encoding, path.name), delimited=True)


def too_large(source: str) -> InputError:
    return InputError(
        f"{source} is larger than a table may be ({MAX_BYTES >> 30} GiB unpacked, {MAX_ROWS:,} rows, "
        f"{MAX_COLUMNS:,} columns, {MAX_CELLS:,} cells). "
        "Remove the rows and columns that the study does not need, and any stray cell far from the others."
    )


def _damaged(source: str, cause: object) -> InputError:
    return InputError(f"{source} cannot be read as a table ({cause}). Save it again, with no password, as xlsx or CSV.")


def _unpacked(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            if file.seek(MAX_BYTES + 1) > MAX_BYTES:  # measures without keeping anything
                raise too_large(path.name)
            size = file.tell()
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise _damaged(path.name, error) from None


def _text_rows(data: bytes, encoding: str | None, source: str) -> Iterator[list[str]]:
    import chardet

    encoding = encoding or chardet.detect(data, max_bytes=max(len(data), 1), prefer_superset=True)["encoding"]
    if encoding is None:
        raise _damaged(source, "it is neither text nor a workbook")
    number = 0
    try:
        sample = io.TextIOWrapper(io.BytesIO(data), encoding, newline="").read(_LONGEST_LINE).removeprefix("\ufeff")
        if "\0" in sample or re.match(r"\s*<(html|table|\?xml|!doctype)", sample, re.IGNORECASE):
            raise _damaged(source, "it is not plain text")
        # A file has one kind of line end. A lone return beside line feeds is a break that Excel left inside a cell.
        end = "\r" if sample.count("\r") - sample.count("\r\n") > sample.count("\n") else "\n"
        lines = _lines(io.TextIOWrapper(io.BytesIO(data), encoding, newline=end), source)
        first = list(itertools.islice(lines, 50))
        if declared := re.fullmatch(r'"?sep=(.)"?\n', first[0] if first else ""):
            first = first[1:]
        delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda mark: _regularity(first, mark))
        reader = csv.reader(itertools.chain(first, lines), delimiter=delimiter, skipinitialspace=True, strict=True)
        for number, row in enumerate(reader, 1):  # noqa: B007
            yield row
    except UnicodeError:
        raise InputError(f'{source} is not {encoding} text. Give its encoding, as in encoding = "gbk".') from None
    except (csv.Error, ValueError) as error:
        raise InputError(f"{source}, row {number + 1} has a stray quotation mark ({error}). Correct it.") from None


def _lines(text: io.TextIOBase, source: str) -> Iterator[str]:
    while line := text.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise too_large(source)
        yield line.strip("\ufeff\x1a\r\n").replace("\r", " ").replace("\n", " ") + "\n"


def _regularity(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter cuts into the same number of cells, and that number."""
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a wide table's whole line is too long for one cell
        return 0, 0
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


@contextmanager
def _reading_workbook(source: str) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, OSError, EOFError, zipfile.BadZipFile, zlib.error, ValueError, RuntimeError) as error:
        raise _damaged(source, error) from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # from Rust, and not importable
            raise _damaged(source, error) from None
        raise


def _workbook(path: Path, wanted: str | None) -> Grid:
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
        sheet = _first_table(book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    if sheet is None:
        return Grid(path.name, [])
    if sheet.height * sheet.width > MAX_CELLS:
        raise too_large(path.name)
    others = tuple(name for name in visible if name != sheet.name)
    source = f"{path.name} (sheet '{sheet.name}')" if others else path.name
    return Grid(source, _sheet_rows(sheet, source), other_sheets=others)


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


def _spss_rows(path: Path, encoding: str | None) -> Iterator[list[str]]:
    import pyreadstat

    try:
        with path.open("rb") as file:
            _, about = pyreadstat.read_sav(file, encoding=encoding, metadataonly=True, output_format="dict")
            if (about.number_rows or 0) * (about.number_columns or 0) > MAX_CELLS:
                raise too_large(path.name)
            file.seek(0)
            columns, about = pyreadstat.read_sav(file, encoding=encoding, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise _damaged(path.name, error) from None
    yield [name or "" for name in columns]
    texts = []
    for name, values in columns.items():
        labels = about.variable_value_labels.get(name, {})
        # Labels on only some values, such as 99 for "refused", do not make a measurement a category.
        labelled = all(value in labels for value in values if as_text(value))
        texts.append([as_text(labels.get(value) if labelled else value) for value in values])
    yield from map(list, zip(*texts, strict=True))


def as_text(value: object) -> str:
    """A typed cell as text that reads back as the same value."""
    if isinstance(value, float):
        text = "" if value != value else repr(float(value)).removesuffix(".0")
        # A stored 1.234 is certainly no thousand, and a fourth decimal keeps it from being taken for one.
        return text + "0" if len(text) < 9 and _THREE_DECIMALS.fullmatch(text) else text
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
