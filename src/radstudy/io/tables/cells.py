"""A column of text cells, read as numbers or as categories. No cell's value depends on another patient's."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import SchemaValidator, core_schema

from radstudy.base.errors import InputError
from radstudy.io.tables.options import TableOptions

Floats = NDArray[np.float64]
Marks = NDArray[np.bool_]

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad"))
_PLAIN_SIGNS = _INVISIBLE | str.maketrans("０１２３４５６７８９．，＜＞＝％＋－−–’", "0123456789.,<>=%+---'")
_NO_VALUE = {
    *("", "na", "n/a", "n.a.", "n.a", "<na>", "nan", "null", "missing", "notavailable"),
    *("/", "\\", "?", ".", "--", "---", "—", "不详", "缺失", "未查", "未测", "未做"),
    *("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
}
# In a column of words these may be answers: "-" is a negative stain, and "none" a symptom.
_NO_NUMBER = _NO_VALUE | {
    *("-", "–", "nd", "n.d.", "n/d", "nc", "np", "nr", "none", "unknown", "unk", "无"),
    *("notdone", "notmeasured", "nottested", "notapplicable", "inf", "-inf", "+inf"),
}
_NUMBER = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])?\s*(?P<sign>[+-]?)(?P<digits>[\d.,'\s]*\d[.,]?)(?P<power>[eE][+-]?\d+)?\s*%?"
)
_LONGEST_NUMBER = 64
_DECIMAL = re.compile(r"\d*[.,]?\d*")
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[.,'\s])\d{3}(?:(?P=mark)\d{3})*)(?:(?!(?P=mark))[.,](?P<part>\d+))?"
)
_EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # a decimal in one country and a thousand in another
# As exact as `float`, and several times as fast on full-precision numbers, which is most of reading a wide table.
_FLOATS = SchemaValidator(
    core_schema.list_schema(
        core_schema.with_default_schema(core_schema.float_schema(), default=math.nan, on_error="default")
    )
)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def folded(text: str) -> str:
    """What is left of a header or a level without its letter case, spaces and width."""
    return "".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold().split())


def level_key(text: str) -> str:
    """Equal for spellings of one level: "Male" and "male ", or "1" and "1.0"."""
    key = folded(text)
    if key.endswith(".") and key[-2:-1].isalpha() and key.count(".") == 1:
        return key[:-1]
    if is_number(key) and (number := re.fullmatch(r"(-?)0*(\d*)(?:[.,](\d*?)0*)?", key)):
        return f"{number[1]}{number[2] or 0}" + (f".{number[3]}" if number[3] else "")
    return key


def is_missing(text: str) -> bool:
    return folded(text) in _NO_NUMBER


def is_number(text: str) -> bool:
    return _match_number(text) is not None


def _match_number(text: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(text.translate(_PLAIN_SIGNS)) if len(text) <= _LONGEST_NUMBER else None


def _certainly_decimal(mark: str, grouping: str) -> re.Pattern[str]:
    either = rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}%?\x00"
    whole = rf"(?:\d+|\d{{1,3}}(?:[{grouping}]\d{{3}})+)"
    return re.compile(rf"\x00[<>+-]?(?!{either}){whole}[{mark}]\d+(?:[eE][+-]?\d+)?%?\x00")


_MARKS = {".": _certainly_decimal(".", ","), ",": _certainly_decimal(",", ".")}


def decimal_marks(packed: str) -> list[str]:
    """The marks that are certainly decimal ones in these cells, each of which lies between two NULs."""
    return [mark for mark, pattern in _MARKS.items() if mark in packed and pattern.search(packed)]


class Origin(NamedTuple):
    """Where a row came from."""

    source: str
    row: int  # 0 for values that were typed
    options: TableOptions
    decimal: str | None  # the stated mark, else the one that the file mostly uses


class Numbers(NamedTuple):
    values: Floats  # NaN for a gap
    below: tuple[int, ...] = ()  # rows such as "<0.1", read as half the limit
    above: tuple[int, ...] = ()  # rows such as ">200", read as the limit
    worded_gaps: tuple[int, ...] = ()  # rows such as "ND"
    unreadable: tuple[int, ...] = ()
    ambiguous: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Cells:
    name: str
    texts: Sequence[str]
    origins: Sequence[Origin]
    training: Marks | None = None  # if given, only these rows settle the column's kind and the spelling of its levels

    def place(self, row: int) -> str:
        origin = self.origins[row]
        return f"{origin.source}{f', row {origin.row}' if origin.row else ''}, column '{self.name}'"

    def refuse(self, rows: Sequence[int], why: str) -> InputError:
        """An error that names the first few of these cells."""
        first, *others = rows
        shown = "; ".join(f"row {self.origins[row].row}: '{self.texts[row]:.40}'" for row in others[:5])
        more = f" Likewise {shown}{f'; and {len(others) - 5} more' if len(others) > 5 else ''}." if others else ""
        return InputError(f"{self.place(first)}: '{self.texts[first]:.60}' {why}{more}")

    @property
    def is_numeric(self) -> bool:
        """Whether numbers are at least as common as words. A column with no value counts as numeric."""
        read = self._read
        limits, words, ambiguous = (
            int(self._deciding[list(rows)].sum()) for rows in (read.below + read.above, read.unreadable, read.ambiguous)
        )
        plain = int(np.isfinite(read.values[self._deciding]).sum()) + ambiguous - limits
        return plain >= words and (plain > 0 or not limits)

    def numbers(self, advice: str = "Correct it, or empty the cell.") -> Numbers:
        read = self._read
        if read.ambiguous:
            raise self.refuse(read.ambiguous, 'may be a decimal or a thousand. Set decimal = "," or decimal = ".".')
        if read.unreadable:
            raise self.refuse(read.unreadable, f"is not a number. {advice}")
        if percentages := self._percentages_among_fractions():
            why = "is a percentage, but the column's other values look like fractions, as Excel stores 30% as 0.3."
            raise self.refuse(percentages, f"{why} Write them all in one way, or save the table as CSV.")
        return read

    def labels(self) -> list[str]:
        """Each cell as its level's commonest spelling, or "" for a gap."""
        gaps = _NO_NUMBER if self.is_numeric and np.isfinite(self._read.values[self._deciding]).any() else _NO_VALUE
        counts, texts = Counter(compress(self.texts, self._deciding)), set(self.texts)
        spelling: dict[str, str] = {}
        for text in sorted(texts, key=lambda text: (-counts[text], text)):
            key = level_key(text)
            spelling.setdefault(key, "" if key in gaps else key if is_number(key) else tidy(text))
        label = {text: spelling[level_key(text)] for text in texts}
        return [label[text] for text in self.texts]

    @cached_property
    def _deciding(self) -> Marks:
        if self.training is None or not any(compress(self.texts, self.training)):
            return np.ones(len(self.texts), dtype=bool)
        return self.training

    def _percentages_among_fractions(self) -> list[int]:
        if not re.search("[%％]", "".join(self.texts)):
            return []
        values = self._read.values
        signed = np.array([text.endswith(("%", "％")) for text in self.texts])
        bare = values[~signed & np.isfinite(values)]
        fractions = (bare % 1).any() and np.abs(bare).max() <= 1
        return np.flatnonzero(signed & np.isfinite(values)).tolist() if fractions else []

    @cached_property
    def _read(self) -> Numbers:
        joined = "\0".join(self.texts)
        values = np.array(_bare_numbers(joined, {origin.decimal for origin in self.origins}))[: len(self.texts)]
        rows: dict[str, list[int]] = {kind: [] for kind in ("plain", *Numbers._fields[1:])}
        if others := [row for row in np.flatnonzero(~np.isfinite(values)).tolist() if self.texts[row]]:
            marks, has_point = decimal_marks(f"\0{joined}\0"), "." in joined
            for row in others:
                values[row], kind = _parse(self.texts[row], self.origins[row], marks, has_point)
                rows[kind].append(row)
        return Numbers(values, *(tuple(rows[kind]) for kind in Numbers._fields[1:]))


def _bare_numbers(joined: str, decimals: set[str | None]) -> list[float]:
    """The cells that need no interpreting, and NaN for the others."""
    joined = joined.replace("_", "?")
    if "," in decimals or "," in joined:
        joined = joined.replace(".", "?").replace(",", "." if decimals == {","} else "?")
    return _FLOATS.validate_python(joined.split("\0"))


def _parse(text: str, origin: Origin, column_marks: list[str], column_has_point: bool) -> tuple[float, str]:
    match = _match_number(text)
    if not match:
        return math.nan, "worded_gaps" if is_missing(text) else "unreadable"
    digits = match["digits"].strip()
    plain = _DECIMAL.fullmatch(digits) is not None
    if (either := _EITHER.fullmatch(digits)) and not match["power"]:
        if (decimal := _mark_for(either[1], origin, column_marks)) is None:
            return math.nan, "ambiguous"
        plain = decimal == either[1]
    if plain and "," in digits and origin.decimal == "." and not column_has_point:
        return math.nan, "unreadable"  # among whole numbers, "1,2" is more likely two codes than a slip
    if plain:
        digits = digits.replace(",", ".")
    elif grouped := _GROUPED.fullmatch(digits):
        digits = f"{grouped['whole'].replace(grouped['mark'], '')}.{grouped['part'] or ''}"
    else:
        return math.nan, "unreadable"
    value = float(f"{match['sign']}{digits}{match['power'] or ''}")
    if math.isinf(value):
        return math.nan, "unreadable"
    if match["limit"] in ("<", "<=", "≤"):
        return min(value / 2, value), "below"
    return value, "above" if match["limit"] else "plain"


def _mark_for(mark: str, origin: Origin, column_marks: list[str]) -> str | None:
    """The decimal mark that holds for a cell such as "1,234", or None where the evidence conflicts or is lacking."""
    if origin.options.decimal or origin.decimal == mark:
        return origin.decimal
    if mark in column_marks:
        return "." if mark == "." else None
    return origin.decimal or ("." if mark == "." and not column_marks else None)


def sorted_levels(labels: Sequence[str]) -> tuple[str, ...]:
    """The levels in an order that spelling and the order of rows do not change; 2 comes before 10."""

    def natural(label: str) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", level_key(label))]

    return tuple(sorted(set(labels) - {""}, key=natural))


def codes(labels: Sequence[str], levels: Sequence[str]) -> Floats:
    """Each label's position among the levels, or NaN."""
    position = {level_key(level): float(at) for at, level in enumerate(levels)}
    code = {label: position.get(level_key(label), math.nan) for label in set(labels)}
    return np.array([code[label] for label in labels], dtype=np.float64)
