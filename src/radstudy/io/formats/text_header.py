"""The `key: value` lines that begin NRRD and MetaImage files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from radstudy.base.errors import InputError, listing
from radstudy.io.faults import MOST_HEADER_BYTES, Damaged

T = TypeVar("T")

_MOST_LINES = 100_000


def header_lines(path: Path) -> Iterator[tuple[str, int]]:
    """Each line, with the position of the byte after it."""
    with path.open("rb") as file:
        for _ in range(_MOST_LINES):
            if not (line := file.readline(MOST_HEADER_BYTES)):
                return
            if file.tell() >= MOST_HEADER_BYTES:
                break
            yield line.decode(errors="replace").rstrip("\r\n"), file.tell()
    raise Damaged("its header has no end")


class TextHeader(dict[str, str]):
    """Fields by their names in lower case, without spaces."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __missing__(self, key: str) -> str:
        raise Damaged(f"its header lacks '{key}'")

    def numbers(self, key: str, default: Sequence[float] | None = None) -> list[float]:
        """A default also sets how many numbers there must be."""
        if default is not None and key not in self:
            return list(default)
        try:
            numbers = [float(word) for word in re.findall(r"[^\s(),]+", self[key][:4096]) if word != "none"]
        except ValueError:
            numbers = []
        if not numbers or (default is not None and len(numbers) != len(default)):
            raise self._unusable(key)
        return numbers

    def integers(self, key: str, default: Sequence[int] | None = None) -> list[int]:
        numbers = self.numbers(key, default)
        if not all(abs(number) < 1e15 and number % 1 == 0 for number in numbers):
            raise self._unusable(key)
        return [int(number) for number in numbers]

    def byte_count(self, key: str) -> int:
        (count,) = self.integers(key, [0])
        if not 0 <= count <= MOST_HEADER_BYTES:
            raise self._unsupported(key)
        return count

    def choice(self, key: str, options: Mapping[str, T], default: str | None = None) -> T:
        word = (self[key] if default is None else self.get(key, default)).lower()
        if word not in options:
            raise self._unsupported(key)
        return options[word]

    def data_file(self, path: Path, key: str) -> Path:
        """The file of voxels. It must lie beside the header, so that a header cannot reach other files."""
        name = self[key].removeprefix("./")
        if name.startswith("LIST") or not re.fullmatch(r"[^/\\:%\x00]{1,255}", name):
            raise self._unsupported(key)
        return path.with_name(name)

    def _unusable(self, key: str) -> Damaged:
        return Damaged(f"its header gives {listing([self[key][:80]])} for '{key}'")

    def _unsupported(self, key: str) -> InputError:
        return InputError(
            f"{self._path} has {listing([self[key][:80]])} for '{key}' in its header, which cannot be read. "
            "Save it again as one file from 3D Slicer or ITK-SNAP."
        )
