"""Typed access to DICOM fields, where any value may be absent, empty or corrupt."""

import io
import math
from dataclasses import dataclass
from functools import cache
from typing import Any, BinaryIO, cast

from pydicom import Dataset, Sequence
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_sequence
from pydicom.tag import Tag

from radstudy.io.faults import Damaged, decoding

_MOST_READS = 2_000_000  # about three for each field
_MOST_HEADER_BYTES = 256 << 20  # outlines count as header
_MOST_REPEATS = 10_000  # of one empty field or item in a row


@dataclass
class Effort:
    """What parsing one file may still cost."""

    reads: int = _MOST_READS


class Guarded:
    """A stream for pydicom, which would take a value that is cut short, and parse filler as fields without end."""

    def __init__(self, stream: BinaryIO, effort: Effort) -> None:
        self._stream = stream
        self._position = stream.tell()  # asking a file is a system call, and pydicom asks at every field
        self._effort = effort
        self._previous, self._repeats = b"", 0

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = self._stream.seek(offset, whence)
        return self._position

    def read(self, count: int) -> bytes:
        self._effort.reads -= 1
        if self._effort.reads < 0 or self._position + count > _MOST_HEADER_BYTES:
            raise Damaged("its header is past the limits; if it holds very many regions, keep only those you need")
        data = self._stream.read(count)
        self._position += len(data)
        if len(data) < count and (data or count != 8):  # a file ends when the 8 bytes that start a field are absent
            raise Damaged("it ends too early")
        if count == 8:
            self._repeats, self._previous = self._repeats + 1 if data == self._previous else 0, data
            if self._repeats > _MOST_REPEATS:
                raise Damaged("part of its header is blank")
        return data


class Fields:
    """A file's fields, or those of one item in a sequence."""

    def __init__(self, dataset: Dataset, effort: Effort) -> None:
        self.dataset = dataset
        self._elements = {int(tag): element for tag, element in dataset.items()}  # unparsed, and quick to look up
        self._effort = effort
        self._numbers: dict[str, list[float]] = {}
        self._sequences: dict[str, list[Fields]] = {}

    def text(self, keyword: str) -> str:
        tag, kind = _entry(keyword)
        if kind in ("CS", "UI", "DA", "TM", "DT") and (raw := self._raw(tag)) is not None:
            return raw.decode("latin-1").strip(" \0")
        return str(self._value(tag) or "").strip()

    def numbers(self, keyword: str, count: int | None = None) -> list[float]:
        """Empty if the field is; otherwise `count` finite numbers."""
        tag, kind = _entry(keyword)
        words: list[Any]
        if kind in ("DS", "IS") and (raw := self._raw(tag)) is not None:  # ten times as fast as pydicom's objects
            words = raw.rstrip(b" \0").split(b"\\") if raw.strip(b" \0\\") else []
        elif kind == "US" and (raw := self._raw(tag)) is not None and len(raw) == 2:
            words = [int.from_bytes(raw, "little" if self.dataset.original_encoding[1] else "big")]
        else:
            words = [] if (value := self._value(tag)) is None else [value]
        try:
            numbers = list(map(float, words))
        except (TypeError, ValueError):
            numbers = [math.nan]
        if numbers and (count not in (None, len(numbers)) or not sum(map(abs, numbers)) < 1e30):
            raise Damaged(f"its {keyword} is not {'a number' if count == 1 else 'a usable list of numbers'}")
        return numbers

    def number(self, keyword: str, default: float = 0.0) -> float:
        if keyword not in self._numbers:
            self._numbers[keyword] = self.numbers(keyword, 1)
        return (self._numbers[keyword] or [default])[0]

    def integer(self, keyword: str, default: int = 0) -> int:
        return int(self.number(keyword, default))

    def items(self, *keywords: str) -> list["Fields"]:
        """The items of a sequence, or of all the sequences that a path of keywords leads to."""
        keyword, *deeper = keywords
        if keyword not in self._sequences:
            self._sequences[keyword] = [Fields(item, self._effort) for item in self._sequence(_entry(keyword)[0])]
        items = self._sequences[keyword]
        return [inner for item in items for inner in item.items(*deeper)] if deeper else items

    def _sequence(self, tag: int) -> list[Dataset]:
        element = self._elements.get(tag)
        if element is None or not element.value:
            return []
        if not isinstance(element, RawDataElement):
            return list(cast(Sequence, element.value)) if element.VR == "SQ" else []
        stream = cast(BinaryIO, Guarded(io.BytesIO(element.value), self._effort))
        implicit = element.is_implicit_VR or element.VR == "UN"
        with decoding():
            encoding = self.dataset.original_character_set
            return list(read_sequence(stream, implicit, element.is_little_endian, element.length, encoding))

    def _raw(self, tag: int) -> bytes | None:
        element = self._elements.get(tag)
        if element is None:
            return b""
        return element.value or b"" if isinstance(element, RawDataElement) else None

    def _value(self, tag: int) -> Any:
        if tag not in self._elements:
            return None
        with decoding():
            return self.dataset[tag].value


@cache
def _entry(keyword: str) -> tuple[int, str]:
    return int(Tag(keyword)), dictionary_VR(keyword)
