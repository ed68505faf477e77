"""Fits users' names into the room that a figure has for them, in any script."""

import re
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from radstudy.report.document import printable

SIZE, SMALL = 8.5, 7.5  # points

_BREAK_AFTER = re.compile(r"(?<=[ _/,\-])")


@cache
def _advance(character: str, bold: bool) -> float:
    """A character's width in ems, as the growth of a text when it is put between two others."""
    font = FontProperties(size=100, weight="bold" if bold else "normal")
    with_it, without = (text_to_path.get_text_width_height_descent(t, font, False)[0] for t in (f"|{character}|", "||"))
    return (with_it - without) / 100


def width_of(text: str, size: float = SIZE, bold: bool = False) -> float:
    """In inches, of the longest line."""
    return max(sum(_advance(character, bold) for character in row) for row in text.split("\n")) * size / 72


def wrap(text: str, width: float, size: float = SIZE, lines: int = 3, bold: bool = False) -> str:
    """Break the text into lines of at most `width` inches. Past `lines`, the middle goes: names differ at the end."""
    rows = [""]
    for word in _BREAK_AFTER.split(re.sub(r"[\t\n]+", " ", printable(text))):
        for piece in [word] if width_of(word.rstrip(), size, bold) <= width else word:
            if rows[-1] and width_of((rows[-1] + piece).rstrip(), size, bold) > width:
                rows.append("")
            rows[-1] += piece
    if len(rows) > lines:
        tail = "".join(rows[lines - 1 :])[-200:]
        while tail and width_of(f"…{tail}", size, bold) > width:
            tail = tail[1:]
        rows[lines - 1 :] = [f"…{tail}"]
    return "\n".join(row.strip() for row in rows)


def line_count(text: str) -> int:
    return text.count("\n") + 1
