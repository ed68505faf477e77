"""A saved model's columns for new patients: from a table, or from one patient's files and typed values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError, listing
from radstudy.base.settings import parse
from radstudy.base.workers import Workers
from radstudy.io.cells import Cells, Floats, codes
from radstudy.io.table_options import TableOptions
from radstudy.io.tables import Sheet
from radstudy.modelling.model import Input
from radstudy.modelling.table import Column, Table
from radstudy.study import patterns
from radstudy.study.cases import CaseFinder
from radstudy.study.checked import Exclusion, Scan
from radstudy.study.cohort import Cohort
from radstudy.study.columns import as_cells, derive, operands, read_numbers
from radstudy.study.descriptors import read_batches
from radstudy.study.ids import match_rows, name_patients, refuse_repeated
from radstudy.study.outcome import read_outcome
from radstudy.study.predictors import table_of
from radstudy.study.problems import Problem, Problems, raise_errors
from radstudy.study.register import NO_ROW, Register, Shelf, Source
from radstudy.study.scans import measure
from radstudy.study.settings import TableBlock
from radstudy.study.sources import ImageSource, Sources, TableSource
from radstudy.study.unlike import refuse_other_images, scan_flags, value_flags


_MOST_ABSENT = 10  # columns named one by one


@dataclass(frozen=True, eq=False)
class NewPatients:
    ids: tuple[str, ...]
    table: Table
    flags: tuple[tuple[str, ...], ...]  # for each patient, the ways in which they are unlike the training patients
    scans: Mapping[str, Mapping[str, Scan]]
    problems: tuple[Problem, ...]  # warnings and notes
    outcome: NDArray[np.int64] | None = None
    classes: tuple[str, str] | None = None
    exclusions: tuple[Exclusion, ...] = ()


def from_table(
    sources: Sources,
    inputs: Sequence[Input],
    path: Path,
    workers: Workers,
    *,
    outcome: bool = False,
    folder: Path | None = None,
    **options: Any,
) -> NewPatients:
    """Image paths are relative to `folder`, by default the table's. `options` are those of `TableOptions`."""
    path, problems = Path(path).resolve(), Problems()
    given = {key: value for key, value in options.items() if value is not None}
    reading = {"table": path.name, "missing": sources.missing, "aliases": sources.aliases} | given
    block, shelf = parse(TableBlock, reading, path.name), Shelf(path.parent, problems)
    register = shelf.open(block)
    id_column = sources.id if sources.id and sources.id in register else None
    cohort = Cohort(register, tuple(name_patients(register, id_column)), {})
    refuse_repeated(register, cohort.ids, problems)
    tables = {name: _feature_rows(each, block, id_column, shelf, problems) for name, each in sources.tables.items()}
    cohort = replace(cohort, tables=tables)
    if outcome:
        cohort = cohort.with_outcome(read_outcome(register.cells(sources.outcome), sources.positive, sources.negative))
    return _gather(sources, inputs, cohort, Path(folder or path.parent), workers, problems)


def from_values(
    sources: Sources,
    inputs: Sequence[Input],
    images: Mapping[str, Path | str],
    masks: Mapping[str, Path | str],
    values: Mapping[str, object],
) -> NewPatients:
    """One patient. An empty value is a gap; whatever the model does not use is ignored."""
    texts = {name: "" if value is None else str(value) for name, value in values.items()}
    sheet = Sheet.of_one_row(texts, "The values given", TableOptions(missing=sources.missing))
    register = Register.of([Source("", sheet, sheet.headers)], sources.aliases)
    blocks = {name: _with_files(name, sources.images, images, masks) for name in sources.images}
    sources = sources.model_copy(update={"images": blocks})
    if absent := [name for name in typed_columns(sources, inputs) if name not in register]:
        raise InputError(f"The model needs a value for {listing(absent)}. Give each; an empty one means unknown.")
    cohort = Cohort(register, ("1",), dict.fromkeys(sources.tables, register))
    return _gather(sources, inputs, cohort, Path.cwd(), Workers(1), Problems(), named=False)


def typed_columns(sources: Sources, inputs: Sequence[Input]) -> list[str]:
    """What must be given for one patient besides images and masks."""
    computed = {f"{block}_{name}" for block, source in sources.images.items() for name in source.features or ()}
    names = [*(entry.name for entry in inputs), *operands(sources.derived), *filter(None, [sources.batch])]
    names += [
        name for s in sources.images.values() for text in (s.label, s.series) for name in patterns.columns_in(text)
    ]
    return [name for name in dict.fromkeys(names) if name not in computed and name not in sources.derived]


def _gather(
    sources: Sources,
    inputs: Sequence[Input],
    cohort: Cohort,
    folder: Path,
    workers: Workers,
    problems: Problems,
    named: bool = True,
) -> NewPatients:
    def stop_on_errors() -> None:
        raise_errors(problem if named else replace(problem, patient=None) for problem in problems)

    known, batch, cases = _read_columns(sources, inputs, cohort, problems), None, []
    with problems.collecting():
        batch = read_batches(cohort.register.cells(sources.batch)) if sources.batch else None
    with problems.collecting():
        cases = CaseFinder(sources.images, {}, folder).find(cohort, sources.id, problems)
    stop_on_errors()
    scans = measure(cases, workers, problems)
    refuse_other_images(sources.images, scans.facts, problems)
    stop_on_errors()
    for block in sources.images:
        known |= scans.named(block)
    known |= derive(sources.derived, known, problems)
    for entry in inputs:
        if entry.levels and entry.name in sources.derived:
            known[entry.name] = _codes(as_cells(entry.name, known[entry.name], cohort.register), entry.levels)
    columns = [(Column(entry.name, entry.source, entry.levels), known[entry.name]) for entry in inputs]
    table = table_of(columns, len(cohort.ids), batch)
    flags = tuple(
        (*of_values, *scan_flags(sources.images, scans.facts, patient))
        for patient, of_values in zip(cohort.ids, value_flags(inputs, table), strict=True)
    )
    new = NewPatients(cohort.ids, table, flags, scans.facts, tuple(problems), exclusions=cohort.exclusions)
    if cohort.outcome is None:
        return new
    return replace(new, outcome=cohort.outcome.values.astype(np.int64), classes=cohort.outcome.classes)


def _read_columns(sources: Sources, inputs: Sequence[Input], cohort: Cohort, problems: Problems) -> dict[str, Floats]:
    levels = {entry.name: entry.levels for entry in inputs}
    homes = {name: (block, header) for block, s in sources.tables.items() for name, header in s.columns.items()}
    needed, known = {*levels, *operands(sources.derived)}, {}
    absent = 0
    for name in (name for name in typed_columns(sources, inputs) if name in needed):
        block, header = homes.get(name, ("", name))
        register = cohort.tables.get(block, cohort.register)
        header = name if name in register else header
        absent += header not in register
        if absent > _MOST_ABSENT and header not in register:
            continue
        with problems.collecting():
            cells = register.cells(header)
            known[name] = (
                _codes(cells, levels[name]) if levels.get(name) else read_numbers(cells, problems, "Correct it.")
            )
    if absent > _MOST_ABSENT:
        problems.error(f"The model needs {absent - _MOST_ABSENT} more columns that the table lacks.")
    return known


def _codes(cells: Cells, levels: tuple[str, ...]) -> Floats:
    """Levels are matched first, so that a word such as "none" is a gap only where it is no level."""
    values = codes(cells.texts, levels)
    gaps = Cells(cells.name, [*levels, *cells.texts], [cells.origins[0]] * len(levels) + list(cells.origins)).labels()
    if unseen := [row for row, label in enumerate(gaps[len(levels) :]) if label and np.isnan(values[row])]:
        raise cells.refuse(unseen, f"is a level that the model has not seen. It knows {listing(levels, 30)}.")
    return values


def _feature_rows(
    source: TableSource, block: TableBlock, column: str | None, shelf: Shelf, problems: Problems
) -> Register:
    """The patients' own table if it has the features, else the file beside it that is named as the study's was."""
    reading = {"missing": source.missing or block.missing, "aliases": block.aliases | source.aliases}
    register = shelf.open(block.model_copy(update=reading))
    beside = source.beside
    if beside is None or all(name in register for name in source.columns):
        return register
    files = tuple(file for file in beside.table if shelf.path(file).is_file())
    if not files:
        return register
    beside = beside.model_copy(update={"table": files, "unmatched": "allow"})
    other = shelf.open(beside)
    rows = match_rows(register, column, other, beside, problems)
    for patient, row in zip(name_patients(register, column), rows, strict=True):
        if row == NO_ROW:
            problems.error(f"{files[0].path} has no row with this id. Add one, or take the patient out.", patient)
    return other.take(rows)


def _with_files(
    name: str, sources: Mapping[str, ImageSource], images: Mapping[str, Path | str], masks: Mapping[str, Path | str]
) -> ImageSource:
    """The block with one patient's files for its patterns. Blocks that shared a file in the study need it only once."""
    source = sources[name]
    paths: dict[str, str | None] = {}
    for key, given in (("image", images), ("mask", masks)):
        pattern = getattr(source, key)
        alike = [other for other in sources if pattern and getattr(sources[other], key) == pattern]
        path = next((given[other] for other in (name, *alike) if other in given), None)
        paths[key] = None if path is None else patterns.literal(Path(path).resolve())
    borrowers = [other for other, each in sources.items() if each.mask_from == name and other not in masks]
    lacking = [key for key, path in paths.items() if path is None and not (key == "mask" and source.mask_from)]
    if lacking and (source.features or borrowers):
        raise InputError(f"The model needs the {' and the '.join(lacking)} of '{name}'. Give it as {name}=FILE.")
    return source.model_copy(update=paths)
