"""What every kind of table file is turned into, and how large it may be."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time

from radstudy.base.errors import InputError

MAX_BYTES = 2**30  # of a file once unpacked
MAX_CELLS = 40_000_000
MAX_ROWS = 2**20  # as in Excel
MAX_COLUMNS = 50_000

_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Grid:
    source: str  # how messages name it
    rows: Iterable[list[str]]
    delimited: bool = False
    other_sheets: tuple[str, ...] = ()
    merged: tuple[tuple[int, int, int], ...] = ()  # the first and last row, from 1, and the column of each tall cell


def too_large(source: str) -> InputError:
    return InputError(
        f"{source} is larger than a table may be ({MAX_BYTES >> 30} GiB unpacked, {MAX_ROWS:,} rows, "
        f"{MAX_COLUMNS:,} columns, {MAX_CELLS:,} cells). "
        "Remove the rows and columns that the study does not need, and any stray cell far from the others."
    )


def damaged(source: str, cause: object) -> InputError:
    return InputError(f"{source} cannot be read as a table ({cause}). Save it again, with no password, as xlsx or CSV.")


def as_text(value: object) -> str:
    """A typed cell as text that reads back as the same value."""
    if isinstance(value, float):
        text = "" if value != value else repr(float(value)).removesuffix(".0")
        # A stored 1.234 is certainly no thousand, and a fourth decimal keeps it from being taken for one.
        return text + "0" if len(text) < 9 and _THREE_DECIMALS.fullmatch(text) else text
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
