"""Finds the headers and the patients' rows among titles, blank rows and footnotes."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from radstudy.base.errors import InputError
from radstudy.io.tables.cells import is_missing, is_number, tidy
from radstudy.io.tables.grid import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Grid, too_large

_LOOK_AHEAD = 40
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|合计|总计|平均值?)\s*[:：]?", re.IGNORECASE)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def first(self) -> str:
        return next(filter(None, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Layout:
    """`headers` are known at once; `skipped` is complete once `body` has been read to its end."""

    def __init__(self, grid: Grid, header: tuple[int, ...]) -> None:
        self._grid = grid
        rows = _filled_rows(grid)
        top = list(itertools.islice(rows, _LOOK_AHEAD + max(header, default=0)))
        if not top:
            raise InputError(f"{grid.source} is empty. It needs a row of headers, then a row for each patient.")
        self._header = [row for row in top if row.number in header] if header else _find_header(top)
        if len(self._header) < len(set(header)):
            raise InputError(f"{grid.source}: header = {list(header)} names a row that is empty. Correct it.")
        self.headers = _names(self._header)
        self.skipped = [] if header else [row.number for row in self._header[1:]]
        self._rows = itertools.chain((row for row in top if row.number > self._header[-1].number), rows)

    def body(self) -> Iterator[Row]:
        """Each patient's row, as wide as the headers. A cell that is merged over several rows holds for each."""
        spans: dict[int, dict[int, int]] = {}
        for first, last, column in self._grid.merged:
            spans.setdefault(first, {})[column] = last
        carried: dict[int, tuple[int, str]] = {}
        for row in self._patients():
            carried = {column: (last, text) for column, (last, text) in carried.items() if last >= row.number}
            for column, (_, text) in carried.items():
                row.cells[column] = text
            starting = spans.get(row.number, {})
            carried |= {column: (last, row.cells[column]) for column, last in starting.items() if row.cell(column)}
            yield row

    def _patients(self) -> Iterator[Row]:
        width = len(self.headers)
        doubtful: list[Row] = []  # footnotes, unless more patients follow
        previous = self._header[-1]
        for row in self._rows:
            if row.cells == self._header[0].cells:
                self.skipped.append(row.number)
            elif self._is_summary(row, bool(doubtful)) or self._is_footnote(row, previous, bool(doubtful)):
                doubtful.append(row)
            else:
                yield from (self._fitted(each, width) for each in (*doubtful, row))
                doubtful, previous = [], row
        self.skipped += [row.number for row in doubtful]

    def _is_summary(self, row: Row, below_footnote: bool) -> bool:
        """Such as "Total" and numbers. "SD" alone might be a patient's initials."""
        if not (_SUMMARY.fullmatch(row.first) or (below_footnote and row.first.casefold() in ("sd", "min", "max"))):
            return False
        at = row.cells.index(row.first)
        return not any(self.headers[:at]) and all(is_number(cell) for cell in row.cells[at + 1 :] if cell)

    def _is_footnote(self, row: Row, previous: Row, below_footnote: bool) -> bool:
        apart = below_footnote or row.number > previous.number + 1
        width = self._header[0].filled
        if width < 2 or row.filled > (max(1, min(3, width // 3)) if apart else 1):
            return False
        like_an_id = re.sub(r"\d+", "", row.first) == re.sub(r"\d+", "", previous.first)
        return not like_an_id and (apart or bool(re.search(r"[\s:：]|^\W", row.first)))

    def _fitted(self, row: Row, width: int) -> Row:
        if self._grid.delimited and any(row.cells[width:]):
            raise InputError(
                f"{self._grid.source}, row {row.number} has {len(row.cells)} cells under {width} headers. "
                "Put quotation marks round any value that holds the separator, or save the table as xlsx. "
                f"If row {self._header[0].number} is not the header, say which is, as in header = 2."
            )
        return Row(row.number, row.cells[:width] + [""] * (width - len(row.cells)))


def _filled_rows(grid: Grid) -> Iterator[Row]:
    width = 0
    for number, cells in enumerate(grid.rows, 1):
        width = max(width, len(cells))
        if number > MAX_ROWS or width > MAX_COLUMNS or number * width > MAX_CELLS:
            raise too_large(grid.source)
        if any(cells) and any(stripped := list(map(str.strip, cells))):
            yield Row(number, stripped)


def _find_header(top: list[Row]) -> list[Row]:
    """The first full row of text, with any rows of units or codes below it."""
    fullest = max(row.filled for row in top)
    at = next(i for i, row in enumerate(top) if 2 * row.filled > fullest)
    while at + 2 < len(top) and _is_title(top[at], top[at + 1]):
        at += 1
    end = at + 1
    while end + 1 < len(top) and _is_subheader(top[end], top[at], top[end + 1 :]):
        end += 1
    return top[at:end]


def _is_title(row: Row, below: Row) -> bool:
    starts_as_early = below.cells.index(below.first) <= row.cells.index(row.first)
    return below.filled > row.filled and starts_as_early and not any(map(is_number, below.cells))


def _is_subheader(row: Row, header: Row, below: list[Row]) -> bool:
    """No patient has words where the others have numbers, and nothing in the first column."""
    if row.cell(header.cells.index(header.first)) or any(map(is_number, row.cells)):
        return False
    only_dashes = not any(map(str.isalnum, "".join(row.cells)))
    worded = (column for column, cell in enumerate(row.cells) if cell and (only_dashes or not is_missing(cell)))
    return any(2 * sum(is_number(other.cell(column)) for other in below) > len(below) for column in worded)


def _names(header: list[Row]) -> list[str]:
    """The first row names a column; a later row only tells apart columns that share a name or a merged cell."""
    width = max(len(row.cells) for row in header)
    names = [tidy(header[0].cell(column)) for column in range(width)]
    for row in header[1:]:
        below = [tidy(row.cell(column)) for column in range(width)]
        spread = list(_spread(names, below))
        counts = Counter(spread)
        names = [
            name if name and counts[name] == 1 else sub if sub.startswith(name) else f"{name} {sub}".strip()
            for name, sub in zip(spread, below, strict=True)
        ]
    return names


def _spread(names: list[str], below: list[str]) -> Iterable[str]:
    """A merged cell's text stands only in its first column."""
    last = ""
    for name, sub in zip(names, below, strict=True):
        yield name or (last if sub else "")
        last = (name or last) if sub else ""
