"""A report as plain values. HTML, Word and the CSV files are all written from it, so they cannot disagree."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class See:
    """Stands for the number of the table or figure with this key."""

    key: str


Text = str | Sequence[str | Strong | See]
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    style: Literal["body", "notice"] = "body"


@dataclass(frozen=True)
class Equation:
    lines: Sequence[str]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


class Aside(NamedTuple):
    """A row of small print across a table, about the row above it."""

    text: str


@dataclass(frozen=True)
class Table:
    """Any other row with one cell is a heading inside the table."""

    key: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Text]]
    note: Text = ""
    data: Sequence[Row] = ()
    """The unrounded values for the CSV file. Without them, it holds the cells as printed."""
    text_columns: int = 1
    """How many columns, from the left, hold words and not numbers."""


@dataclass(frozen=True)
class Figure:
    key: str
    caption: str
    draw: Callable[[], "matplotlib.figure.Figure"]  # pickled to a worker
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]
    supplementary: bool = False


Block = Paragraph | Equation | Bullets | Table | Figure | Section


@dataclass(frozen=True)
class Span:
    """A piece of text, ready to print."""

    text: str
    strong: bool = False
    target: str | None = None


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]
    data: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """CSV files that have no table of their own on the page."""

    @cached_property
    def labels(self) -> Mapping[str, str]:
        """By key, "Table 2" or "Figure S1"."""
        counts: Counter[str] = Counter()
        labels = {}
        for section in self.sections:
            for item in exhibits(section.blocks):
                series = f"{type(item).__name__} {'S' if section.supplementary else ''}"
                counts[series] += 1
                if item.key in labels:
                    raise ValueError(f"two tables or figures have the key '{item.key}'")
                labels[item.key] = f"{series}{counts[series]}"
        return labels

    @property
    def tables(self) -> list[Table]:
        return [item for item in exhibits(self.sections) if isinstance(item, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [item for item in exhibits(self.sections) if isinstance(item, Figure)]

    def spans(self, text: Text) -> list[Span]:
        return [self._span(piece) for piece in ([text] if isinstance(text, str) else text)]

    def plain(self, text: Text) -> str:
        return "".join(span.text for span in self.spans(text))

    def _span(self, piece: str | Strong | See) -> Span:
        if isinstance(piece, See):
            return Span(self.labels[piece.key].replace(" ", "\xa0"), target=piece.key)
        return Span(printable(piece.text), strong=True) if isinstance(piece, Strong) else Span(printable(piece))


def exhibits(blocks: Sequence[Block]) -> Iterator[Table | Figure]:
    """The tables and figures, in reading order."""
    for block in blocks:
        if isinstance(block, Section):
            yield from exhibits(block.blocks)
        elif isinstance(block, Table | Figure):
            yield block


def section(title: str, *blocks: Block | None, supplementary: bool = False) -> Section | None:
    """A section of the blocks that exist, or nothing if none does."""
    present = [block for block in blocks if block is not None]
    return Section(title, present, supplementary) if present else None


_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spreadsheet cells can hold control characters, which SVG and Word files cannot."""
    return _NOT_IN_XML.sub(" ", text)
