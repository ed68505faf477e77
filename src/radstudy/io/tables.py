"""Tables in and out."""

import csv
import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Write UTF-8 that Excel opens rightly. Floats are exact, a gap is blank, and no text can become a formula."""
    header = [_inert(str(name)) for name in frame.columns]
    # Only the mark tells Excel that a file is UTF-8, but other programs take it for a part of the first header.
    texts = frame.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()
    plain = all(str(text).isascii() for text in (*header, *texts))
    with Path(path).open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for start in range(0, len(frame), 256):
            rows = frame.iloc[start : start + 256].astype(object).to_numpy(na_value=None).tolist()
            writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
