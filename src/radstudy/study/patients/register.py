"""The rows of a block's files, stacked, with their columns found by name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Self

from radstudy.base.errors import InputError, listing, suggestion
from radstudy.io.tables import Sheet, read_table
from radstudy.io.tables.cells import Cells, Origin, folded
from radstudy.io.tables.options import TableOptions
from radstudy.study import patterns
from radstudy.study.problems import Problems
from radstudy.study.settings import FILE, TableBlock, TableFile

NO_ROW = -1


@dataclass(frozen=True, eq=False)
class Source:
    """One file of a block."""

    name: str
    sheet: Sheet
    headers: tuple[str, ...]  # once renamed
    path: Path = Path()
    in_study: bool = True  # new patients have no study file to put a setting in

    @cached_property
    def _by_key(self) -> Mapping[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, header in enumerate(self.headers):
            found.setdefault(folded(header), []).append(at)
        return found

    def positions(self, names: Iterable[str]) -> list[int]:
        """The columns under the first of these names that is there. Case and spaces count only to break a tie."""
        for name in names:
            if near := self._by_key.get(folded(name)):
                return [at for at in near if self.headers[at] == name] or near
        return []

    def lacks(self, name: str) -> str:
        """Say that there is no such column, and what would help."""
        start, key = f"{self.sheet.source} has no column '{name}'.", folded(name)
        if not key:
            return f"A column's name is left empty. Choose from {listing(filter(None, self.headers))}."
        if longer := [header for header in self.headers if len(key) > 3 and folded(header).startswith(key)]:
            return f"{start} Did you mean '{longer[0]}'?"
        return f"{start} {self._elsewhere.get(key) or suggestion(name, filter(None, self.headers))}"

    @cached_property
    def _elsewhere(self) -> Mapping[str, str]:
        """Advice for each text that could be a header in another row or on another sheet."""
        advice: dict[str, str] = {}
        for at in range(min(len(self.headers), 200)):
            for text, origin in zip(self.sheet.texts(at)[:10], self.sheet.origins, strict=False):
                remedy = f"set header = {origin.row}" if self.in_study else "delete the rows above it"
                advice.setdefault(folded(text), f"If row {origin.row} holds the headers, {remedy}.")
        for other in self.sheet.other_sheets:
            remedy = (
                f'Set sheet = "{other}" or, to use the columns of both sheets, '
                f'add join = {{ sheet = "{other}" }} to [patients].'
                if self.in_study
                else f'Give --sheet "{other}" or, if both sheets are needed, copy the column to this one.'
            )
            with suppress(InputError):
                for header in read_table(self.path, TableOptions(sheet=other)).headers:
                    advice.setdefault(folded(header), f"The sheet '{other}' has it. {remedy}")
        return advice


@dataclass(frozen=True, eq=False)
class Register:
    sources: tuple[Source, ...]
    aliases: Mapping[str, Sequence[str]]
    rows: Sequence[int]  # in the stack, or NO_ROW
    joined: tuple["Register", ...] = ()  # more columns for the same patients

    @classmethod
    def of(cls, sources: Sequence[Source], aliases: Mapping[str, Sequence[str]]) -> Self:
        return cls(tuple(sources), aliases, range(sum(len(source.sheet) for source in sources)))

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return self._holds(name) or any(name in other for other in self.joined)

    @cached_property
    def headers(self) -> tuple[str, ...]:
        """Each column once, under the name that `aliases` gives it."""
        found: dict[str, str] = {}
        for source in self.sources:
            known = set(found)
            for header in filter(None, source.headers):
                name = self._names(header)[0]
                if folded(name) not in known:
                    found[name if folded(name) in found else folded(name)] = name
        return tuple(dict.fromkeys(found.values()))

    @cached_property
    def origins(self) -> Sequence[Origin]:
        stack = [origin for source in self.sources for origin in source.sheet.origins]
        return [stack[row] for row in self.rows]

    @cached_property
    def files(self) -> list[str]:
        return self._picked([source.name for source in self.sources for _ in source.sheet.origins])

    def same_column(self, first: str, second: str) -> bool:
        return folded(self._names(first)[0]) == folded(self._names(second)[0])

    def positions(self, source: Source, name: str) -> list[int]:
        return source.positions([name, *self._names(name)])

    def cells(self, name: str, verbatim: bool = False) -> Cells:
        if not self._holds(name) and (holders := [other for other in self.joined if name in other]):
            return holders[0].cells(name, verbatim)
        found = [self.positions(source, name) for source in self.sources]
        if name == FILE and (len(found) > 1 or not found[0]):
            return Cells(name, self.files, self.origins)
        texts: list[str] = []
        for source, positions in zip(self.sources, found, strict=True):
            if not positions:
                near = next(iter(get_close_matches(name, source.headers, n=1)), "its header")
                advice = f' If it is one column under two headers, add aliases = {{ "{name}" = "{near}" }}.'
                raise InputError(source.lacks(name) + (advice if any(found) else ""))
            column, *twins = (source.sheet.texts(at, verbatim) for at in positions)
            if any(twin != column for twin in twins):
                raise InputError(f"{source.sheet.source} has {len(positions)} columns '{name}'. Rename all but one.")
            texts += column
        return Cells(name, self._picked(texts), self.origins)

    def beside(self, other: "Register") -> Self:
        return replace(self, joined=(*self.joined, other))

    def take(self, rows: Sequence[int]) -> Self:
        own = [NO_ROW if row == NO_ROW else self.rows[row] for row in rows]
        return replace(self, rows=own, joined=tuple(other.take(rows) for other in self.joined))

    def _picked(self, texts: list[str]) -> list[str]:
        return texts if isinstance(self.rows, range) else list(map([*texts, ""].__getitem__, self.rows))

    def _holds(self, name: str) -> bool:
        return name == FILE or any(self.positions(source, name) for source in self.sources)

    def _names(self, name: str) -> tuple[str, ...]:
        """All of a column's headers, the main one first."""
        groups = ((main, *others) for main, others in self.aliases.items())
        return next((group for group in groups if folded(name) in map(folded, group)), (name,))


class Shelf:
    """Opens blocks, and reads no file twice."""

    def __init__(self, folder: Path, problems: Problems, in_study: bool = True) -> None:
        self._folder = folder
        self._in_study = in_study
        self._problems = problems
        self._sheets: dict[tuple[Path, TableOptions], Sheet] = {}

    def path(self, file: TableFile) -> Path:
        return patterns.resolve(self._folder, file.path).resolve()

    def open(self, block: TableBlock) -> Register:
        sources = [self._source(file, block) for file in block.table]
        if twice := [name for name, count in Counter(source.name for source in sources).items() if count > 1]:
            raise InputError(
                f"Two of the tables are called {listing(twice)}. List each once, "
                'or give each a name, as in { path = "centre1/patients.xlsx", name = "centre1" }.'
            )
        return Register.of(sources, block.aliases)

    def _source(self, file: TableFile, block: TableBlock) -> Source:
        path = self.path(file)
        options = TableOptions(**{key: getattr(file, key) or getattr(block, key) for key in TableOptions.model_fields})
        if (path, options) not in self._sheets:
            self._sheets[path, options] = read_table(path, options)
        sheet = self._sheets[path, options]
        if sheet.skipped_rows:
            rows = ", ".join(map(str, sheet.skipped_rows[:12]))
            self._problems.note(f"{sheet.source}: these rows were taken for headers, totals or footnotes: {rows}.")
        stem = Path(re.sub(r"\.gz$", "", file.path.replace("\\", "/"), flags=re.IGNORECASE)).stem
        source = Source(file.name or file.sheet or stem, sheet, sheet.headers, path, self._in_study)
        if unknown := [old for old in file.rename if not source.positions([old])]:
            raise InputError(f"rename: {source.lacks(unknown[0])}")
        new = {at: name for old, name in file.rename.items() for at in source.positions([old])}
        return replace(source, headers=tuple(new.get(at, header) for at, header in enumerate(sheet.headers)))
