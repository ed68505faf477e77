"""The one folder that the app may read and write, and what it holds."""

import glob
import os
import re
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Self

from radstudy.base.errors import InputError
from radstudy.base.results_folder import PRIVATE
from radstudy.io.images import files_of
from radstudy.io.labels import sidecar_of
from radstudy.study import patterns

RUNS = "runs"

_TABLES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".sav")
_DEEPEST, _MOST_ENTRIES = 4, 20_000
_NUMBERED_ALIKE = 20  # so many folders whose names differ only in digits are patients'


@dataclass
class Contents:
    """Paths relative to the folder. Studies and results come newest first."""

    tables: list[str] = field(default_factory=list)
    studies: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def open(cls, root: Path) -> Self:
        if root.is_file():
            raise InputError(f"{root} is a file. Give the folder that holds it.")
        folder = cls(root.resolve())
        if not folder.root.parent.is_dir():
            raise InputError(f"There is no folder {folder.root.parent}. Check the spelling, or connect its disk.")
        try:
            folder.private().mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{root} cannot be written to ({error.strerror}). Give a folder that can.") from None
        return folder

    def holds(self, path: Path) -> bool:
        if path.drive.startswith("\\\\") and path.drive.casefold() != self.root.drive.casefold():
            return False  # on Windows, merely following a path to another computer would contact it
        with suppress(OSError, ValueError):
            return Path(os.path.realpath(path)).is_relative_to(self.root)
        return False

    def inside(self, path: Path | str) -> Path:
        """The path, taken from the folder, unless it or a link on the way leads out."""
        whole = patterns.resolve(self.root, str(path))
        if not self.holds(whole):
            raise InputError(
                f"{self.plain(str(path))} leads outside {self.root}, and this app opens nothing else. "
                "Copy the files into that folder, or start `radstudy serve` on one that holds them all."
            )
        return whole

    def require_scan(self, path: Path) -> None:
        """Refuse an image or mask that has any part outside: a header's data, or a file in a DICOM folder."""
        self.inside(path)
        if analyze := re.fullmatch(r"(.*)\.(img|hdr)(\.gz)?", path.name, re.IGNORECASE):
            for twin in path.parent.glob(f"{glob.escape(analyze[1])}.*"):
                self.inside(twin)
        parts = []
        if path.name.endswith((".nii", ".nii.gz")) and os.path.isfile(path):  # noqa: PTH113
            # Its header names no other file, and unpacking every one would slow the first page.
            parts = list(filter(os.path.lexists, [sidecar_of(path)]))
        else:
            with suppress(InputError):  # whatever reads it will say what is wrong
                parts = files_of(path)
        for part in parts:
            if part != path:
                self.inside(part)

    def has_scan(self, path: Path) -> bool:
        """Whether the image or mask exists, and wholly inside."""
        with suppress(InputError):
            self.require_scan(path)
            return os.path.exists(path)  # noqa: PTH110  (no exception for a name that no file could have)
        return False

    def private(self, *names: str) -> Path:
        """A place among the app's own files."""
        return self.inside(Path(PRIVATE, "web", *names))

    def name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def plain(self, message: str) -> str:
        """The message, with its paths shortened to start at the folder."""
        return message.replace(f"{self.root}{os.sep}", "")

    def unused(self, path: Path) -> Path:
        """The path, numbered if something has its name."""
        numbered = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
        return self.inside(next(each for each in numbered if not os.path.lexists(each)))

    def contents(self) -> Contents:
        """Nearest first, and within a budget, so that a folder of a million DICOM files stays quick."""
        found, waiting, budget = Contents(), deque([(self.root, 0)]), _MOST_ENTRIES
        while waiting and budget > 0:
            place, depth = waiting.popleft()
            entries = _entries(place, budget)
            budget -= len(entries)
            files = [e.name for e in entries if e.is_file() and (not e.is_symlink() or self.holds(Path(e)))]
            is_result = {"report.html", "predictions.csv"} <= set(files)
            if is_result:
                found.results.append(self.name(place))
            else:
                found.tables += (self.name(place / name) for name in files if name.lower().endswith(_TABLES))
                found.studies += (self.name(place / name) for name in files if _is_study(place, name))
            if depth < _DEEPEST:
                own = ("figures", "models", "tables") if is_result else ()
                waiting += ((place / name, depth + 1) for name in _worth_entering(place, entries) if name not in own)
        found.studies.sort(key=lambda name: -modified(self.root / name))
        found.results.sort(key=lambda name: -modified(self.root / name / "report.html"))
        return found


def modified(path: Path) -> float:
    """0 for a file that is not there."""
    with suppress(OSError):
        return path.stat().st_mtime
    return 0.0


def _entries(place: Path, most: int) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(place) as entries:
        visible = (entry for entry in islice(entries, most) if not entry.name.startswith((".", "~$")))
        return sorted((entry for entry in visible if entry.name.isprintable()), key=lambda entry: entry.name)
    return []


def _worth_entering(place: Path, entries: list[os.DirEntry[str]]) -> list[str]:
    shapes = {entry.name: re.sub(r"\d+", "", entry.name) for entry in entries if entry.is_dir(follow_symlinks=False)}
    alike = Counter(shapes.values())
    return [
        name
        for name, shape in shapes.items()
        if alike[shape] < _NUMBERED_ALIKE or place.name == RUNS or shape.lower().startswith(("run", "result"))
    ]


def _is_study(place: Path, name: str) -> bool:
    if name.lower().endswith(".toml"):
        with suppress(OSError), (place / name).open("rb") as file:
            return b"patients" in file.read(1 << 16)
    return False
