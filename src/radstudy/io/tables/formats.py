"""Each kind of table file as rows of text. A file's content, not its extension, says which kind it is."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from radstudy.base.errors import InputError
from radstudy.io.tables.grid import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, Grid, as_text, damaged, too_large
from radstudy.io.tables.options import TableOptions
from radstudy.io.tables.workbooks import open_workbook

_DELIMITERS = "\t;,|"
_LONGEST_LINE = 100 * MAX_COLUMNS
_ENCODINGS = (  # those in which spreadsheets save text
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5"),
)
_LONG_ASCII = re.compile(rb"([\t-~]{8})[\t-~]+([\t-~]{8})")  # rows of numbers would drown a table's few accents


def open_grid(path: Path, options: TableOptions) -> Grid:
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"The table {path} cannot be opened ({error.strerror}). Check its path.") from None
    if path.stat().st_size > MAX_BYTES:
        raise too_large(path.name)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return open_workbook(path, options.sheet)
    if start in (b"$FL2", b"$FL3"):
        return Grid(path.name, _spss_rows(path, options.encoding))
    data = _unpacked(path) if start.startswith(b"\x1f\x8b") else path.read_bytes()
    return Grid(path.name, _text_rows(data, options.encoding, path.name), delimited=True)


def _unpacked(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            if file.seek(MAX_BYTES + 1) > MAX_BYTES:  # measures without keeping anything
                raise too_large(path.name)
            size = file.tell()
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(path.name, error) from None


def _text_rows(data: bytes, encoding: str | None, source: str) -> Iterator[list[str]]:
    import chardet

    encoding = (
        encoding
        or chardet.detect(
            _LONG_ASCII.sub(rb"\1 \2", data), max_bytes=MAX_BYTES, prefer_superset=True, include_encodings=_ENCODINGS
        )["encoding"]
    )
    if encoding is None:
        raise damaged(source, "it is neither text nor a workbook")
    number = 0
    try:
        sample = io.TextIOWrapper(io.BytesIO(data), encoding, newline="").read(_LONGEST_LINE).removeprefix("\ufeff")
        if "\0" in sample or re.match(r"\s*<(html|table|\?xml|!doctype)", sample, re.IGNORECASE):
            raise damaged(source, "it is not plain text")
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
        raise damaged(path.name, error) from None
    yield [name or "" for name in columns]
    texts = []
    for name, values in columns.items():
        labels = about.variable_value_labels.get(name, {})
        # Labels on only a few values, such as 99 for "refused", do not make a measurement a category.
        present = {value for value in values if as_text(value)}
        labelled = len(present & labels.keys()) > len(present) / 2
        texts.append([as_text(labels.get(value, value) if labelled else value) for value in values])
    yield from map(list, zip(*texts, strict=True))
