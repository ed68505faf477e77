"""The outcome as 1 for a case and 0 for the others. Which value means a case is always stated, never guessed."""

import operator
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radstudy.base.errors import InputError, listing, suggestion
from radstudy.io.tables.cells import Cells, Floats, level_key
from radstudy.study.settings import Threshold

_SIDES = {
    "below": (operator.lt, "≥", "<"),
    "at_most": (operator.le, ">", "≤"),
    "at_least": (operator.ge, "<", "≥"),
    "above": (operator.gt, "≤", ">"),
}


class Outcome(NamedTuple):
    values: Floats  # NaN where it is missing
    classes: tuple[str, str]  # what to call 0 and 1
    words: tuple[tuple[str, ...], tuple[str, ...]]  # how a table writes 0 and 1


def read_outcome(cells: Cells, positive: Threshold | Sequence[str], negative: Sequence[str]) -> Outcome:
    if isinstance(positive, Threshold):
        return _from_threshold(cells, positive)
    counts = Counter(filter(None, cells.labels()))
    cases = {level_key(value) for value in positive}
    if not (any(positive) and counts):
        found = ", ".join(f"'{label}' ({count})" for label, count in counts.most_common(8)) or "no value"
        raise InputError(f"The outcome '{cells.name}' holds {found}. Say which value marks a case, in 'positive'.")
    if both := [value for value in negative if level_key(value) in cases]:
        raise InputError(f"{listing(both)} is both positive and negative. Take it out of one list.")
    others = [label for label, _ in counts.most_common() if level_key(label) not in cases]
    if not negative:
        if absent := [value for value in positive if level_key(value) not in map(level_key, counts)]:
            raise InputError(f"positive: no patient's '{cells.name}' is '{absent[0]}'. {suggestion(absent[0], counts)}")
        if not others:
            raise InputError(f"Every patient's '{cells.name}' is {listing(positive)}. A study needs both classes.")
    spelt = {level_key(label): label for label in counts}
    words = (tuple(negative or others[:1]), tuple(spelt.get(level_key(value), value) for value in positive))
    advice = "Correct it, or list it in 'positive', 'negative' or 'missing'."
    if len(others) > 10 and cells.is_numeric:
        advice = "For a measurement, give a threshold, as in positive = { at_most = 120 }."
    return Outcome(read_calls(cells, words, advice), (" or ".join(words[0]), " or ".join(words[1])), words)


def read_calls(cells: Cells, words: tuple[Sequence[str], Sequence[str]], advice: str) -> Floats:
    """0 or 1 for the two classes' words, and NaN for a gap. A third value is an error."""
    meaning = {level_key(word): float(value) for value, spellings in enumerate(words) for word in spellings}
    values = np.array([meaning.get(level_key(text), np.nan) for text in cells.texts])
    if strange := [row for row, label in enumerate(cells.labels()) if label and np.isnan(values[row])]:
        raise cells.refuse(strange, f"is neither {listing(words[1])} nor {listing(words[0])}. {advice}")
    return values


def _from_threshold(cells: Cells, threshold: Threshold) -> Outcome:
    ((side, limit),) = threshold.model_dump(exclude_none=True).items()
    is_case, *signs = _SIDES[side]
    read = cells.numbers()
    low, high = read.values.copy(), read.values.copy()
    for row in read.below:
        low[row], high[row] = -np.inf, np.nextafter(max(2 * high[row], high[row]), -np.inf)
    for row in read.above:
        low[row], high[row] = np.nextafter(low[row], np.inf), np.inf
    if unsure := np.flatnonzero(is_case(low, limit) != is_case(high, limit)).tolist():
        raise cells.refuse(unsure, f"could lie on either side of {limit:g}. Give its value, or empty the cell.")
    values = np.where(np.isnan(read.values), np.nan, is_case(low, limit))
    return Outcome(values, (f"{signs[0]} {limit:g}", f"{signs[1]} {limit:g}"), (("0", "no"), ("1", "yes")))
