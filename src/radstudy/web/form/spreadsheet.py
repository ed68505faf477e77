"""The patients' table as it was understood, with what `radstudy init` would suggest."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from radstudy.base.errors import InputError
from radstudy.base.settings import parse
from radstudy.io.tables.cells import Cells, sorted_levels
from radstudy.io.tables.options import as_list
from radstudy.study import patterns
from radstudy.study.patients.register import Register, Shelf
from radstudy.study.problems import Problems
from radstudy.study.settings import FILE, JoinedTable, TableBlock
from radstudy.study.survey import Survey, survey
from radstudy.study.variables.columns import MAX_LEVELS, METADATA, matcher
from radstudy.study.variables.descriptors import summarise
from radstudy.web.folder import Folder, modified

_MOST_COLUMNS, _MOST_FEATURES = 400, 150  # that a page can list


@dataclass(frozen=True)
class Column:
    name: str
    kind: str = ""
    values: str = "Not a column of the table"
    missing: int | None = None
    caution: str = ""  # why it may be no clinical predictor
    levels: tuple[tuple[str, int], ...] = ()  # with their counts, where they are few

    @property
    def is_measurement(self) -> bool:
        return self.kind == "number" and len(self.levels) != 2


@dataclass(frozen=True, eq=False)
class Spreadsheet:
    register: Register  # without the joined tables
    columns: Mapping[str, Column]
    unlisted: int
    found: Survey | None  # None for a table that only the study's reading options can open


def read_spreadsheet(folder: Folder, place: Path, patients: Mapping[str, Any]) -> Spreadsheet:
    """From the [patients] block of a study file in `place`, however unfinished the rest of it is."""
    own = {key: value for key, value in patients.items() if key in TableBlock.model_fields and key != "id"}
    blocks = [parse(TableBlock, own, "[patients]")]
    blocks += (parse(JoinedTable, each, "patients.join") for each in as_list(patients.get("join", [])))
    paths = [folder.inside(patterns.resolve(place, file.path)) for block in blocks for file in block.table]
    reading = json.dumps([block.model_dump(include=set(TableBlock.model_fields)) for block in blocks])
    return _read(folder, place, reading, tuple(map(modified, paths)))


def survey_inside(folder: Folder, table: Path, sheet: str | None, outcome: str | None = None) -> Survey:
    return _survey(folder, folder.inside(table), sheet, outcome, modified(table))


def forget_surveys() -> None:
    """So that scans which were added since are found."""
    _survey.cache_clear()
    _read.cache_clear()


@lru_cache(maxsize=8)
def _survey(folder: Folder, table: Path, sheet: str | None, outcome: str | None, stamp: float) -> Survey:
    return survey(table, sheet, outcome, usable=folder.has_scan)


@lru_cache(maxsize=4)
def _read(folder: Folder, place: Path, reading: str, stamps: tuple[float, ...]) -> Spreadsheet:
    blocks, shelf = [TableBlock.model_validate(each) for each in json.loads(reading)], Shelf(place, Problems())
    registers, first, found = [shelf.open(block) for block in blocks], blocks[0].table[0], None
    with suppress(InputError):
        found = survey_inside(folder, shelf.path(first), first.sheet or blocks[0].sheet)
    homes = {FILE: registers[0]} if len(blocks[0].table) > 1 else {}
    for register in registers:
        homes |= {name: register for name in register.headers if name not in homes}
    features = set(found.named("feature")) - set(found.other_outcomes) if found else set()
    cautions = {each.name: each.remark for each in found.columns if each.use != "clinical"} if found else {}
    is_metadata, columns = matcher(METADATA), {}
    listed = [n for n in homes if not (is_metadata(n) or (n in features and len(features) > _MOST_FEATURES))]
    for name in listed[:_MOST_COLUMNS]:
        try:
            caution = "an extracted feature" if name in features else cautions.get(name, "")
            columns[name] = _column(homes[name].cells(name), caution)
        except InputError as error:
            columns[name] = Column(name, values=str(error))
    return Spreadsheet(registers[0], columns, len(homes) - len(columns), found)


def _column(cells: Cells, caution: str) -> Column:
    labels, summary = cells.labels(), summarise(cells, "", category=not _is_readable(cells))
    counts = Counter(filter(None, labels))
    levels = tuple((level, counts[level]) for level in sorted_levels(labels)) if len(counts) <= MAX_LEVELS else ()
    if summary.kind == "category" and not levels:
        examples = ", ".join(f"{label:.30}" for label in list(counts)[:2])
        return Column(cells.name, "text", f"{len(counts)} different, such as {examples}", summary.missing, caution)
    return Column(cells.name, summary.kind, summary.values, summary.missing, caution, levels)


def _is_readable(cells: Cells) -> bool:
    with suppress(InputError):
        return cells.numbers() is not None
    return False
