"""Builds the frames of `results` so that they have their columns even with no rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd


def frame(rows: Iterable[Sequence[Any] | Mapping[str, Any]], columns: str) -> pd.DataFrame:
    """`columns` is a list of names with spaces between; one that ends in `*` is followed by its _low and _high."""
    names = [
        name.removesuffix("*") + suffix
        for name in columns.split()
        for suffix in (("", "_low", "_high") if name.endswith("*") else ("",))
    ]
    return pd.DataFrame(list(rows), columns=names)
