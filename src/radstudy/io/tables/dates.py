"""A column of dates, however they are spelt."""

import re
import unicodedata
from datetime import date, timedelta
from typing import get_args

from radstudy.io.tables.cells import Cells, is_missing
from radstudy.io.tables.options import DateOrder

_EXCEL_EPOCH = date(1899, 12, 30)
_SERIAL = re.compile(r"(\d{5})(?:[.,]\d*)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{6}|t\d{4,6}z?)?(?:\.\d+)?")
_TIME = re.compile(r"(?:[t\s,]|at|上午|下午)+\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_FILLERS = frozenset(("st", "nd", "rd", "th", "of"))
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)


def read_dates(cells: Cells) -> list[date | None]:
    """Each file has one order of day, month and year. Unless its dates or the user settle which, that is an error."""
    dates: list[date | None] = [None] * len(cells.texts)
    by_file: dict[str, list[int]] = {}
    for row, text in enumerate(cells.texts):
        if not is_missing(text):
            by_file.setdefault(cells.origins[row].source, []).append(row)
    for rows in by_file.values():
        for row, day in zip(rows, _read_one_file(cells, rows), strict=True):
            dates[row] = day
    return dates


def looks_like_dates(cells: Cells) -> bool:
    """Whether most values are written as dates. Excel's serial numbers cannot be told from measurements."""
    texts = [text for text in cells.texts if not is_missing(text)][:50]
    dated = [text for text in texts if not _SERIAL.fullmatch(text) and any(_date(text, order) for order in _ORDERS)]
    return 2 * len(dated) > len(texts)


def _read_one_file(cells: Cells, rows: list[int]) -> list[date | None]:
    stated = cells.origins[rows[0]].options.date_order
    readings = [[_date(cells.texts[row], order) for row in rows] for order in ((stated,) if stated else _ORDERS)]
    whole = [reading for reading in readings if all(reading)]
    if not whole:
        best = min(readings, key=lambda reading: reading.count(None))
        unread = [row for row, day in zip(rows, best, strict=True) if day is None]
        raise cells.refuse(unread, "is not a date like the others in its column. Write it as 2022-12-31.")
    # With two-digit years, 21/03/31 reads both ways, but no patient was scanned in the future.
    whole = [reading for reading in whole if all(day and day <= date.today() for day in reading)] or whole
    if unsure := [row for row, *days in zip(rows, *whole, strict=True) if len(set(days)) > 1]:
        raise cells.refuse(unsure[:1], 'can be read in more than one order. Set date_order = "dmy", "mdy" or "ymd".')
    return whole[0]


def _date(text: str, order: DateOrder) -> date | None:
    text = _WEEKDAY.sub("", _TIME.sub("", unicodedata.normalize("NFKC", text[:80]).casefold()))
    if serial := _SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(days=int(serial[1]))
    compact = _COMPACT.fullmatch(text)
    numbers = list(compact.groups()) if compact else re.findall(r"\d+", text)
    words = [] if compact else [word for word in re.findall(r"[a-z]+", text) if word not in _FILLERS]
    months = [str(at) for word in words for at, name in enumerate(_MONTHS, 1) if name.startswith(word) and word[2:]]
    if len(numbers) + len(words) != 3 or len(words) > 1 or len(months) != len(words):
        return None
    if len(numbers[0]) == 4:
        order = "ymd"
    elif months:
        order = "dmy"
    if months:
        numbers.insert(1, months[0])
    part = dict(zip(order, numbers, strict=True))
    if len(part["y"]) not in (2, 4) or len(part["m"]) > 2 or len(part["d"]) > 2:
        return None
    year = int(part["y"]) + (0 if len(part["y"]) == 4 else 2000 if int(part["y"]) < 69 else 1900)
    try:
        return date(year, int(part["m"]), int(part["d"])) if 1900 <= year <= 2200 else None
    except ValueError:
        return None
