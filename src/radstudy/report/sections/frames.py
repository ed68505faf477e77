"""From evaluation's data frames to the rows of a table."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from radstudy.report.document import Row, Text
from radstudy.report.wording import interval


def records(frame: pd.DataFrame) -> list[Row]:
    return list(frame.to_dict("records"))


def grouped(
    rows: Iterable[Row], heading: Callable[[Row], str], cells: Callable[[Row], Sequence[Text]]
) -> list[Sequence[Text]]:
    """Each heading, in the order met, followed by its rows."""
    groups: dict[str, list[Sequence[Text]]] = {}
    for row in rows:
        groups.setdefault(heading(row), []).append(cells(row))
    return [line for title, lines in groups.items() for line in ([title], *lines)]


def by(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """The rows for each value of one column, or for each tuple of values of several, in the order met."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[c] for c in columns) if len(columns) > 1 else row[columns[0]], []).append(row)
    return groups


def measure(row: Row, name: str, gap: str = "\n") -> str:
    """A column with its _low and _high."""
    return interval((row[name], row[f"{name}_low"], row[f"{name}_high"]), gap=gap)
