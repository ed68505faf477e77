"""Works out a saved model's columns for new patients, as they were worked out in training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import listing
from radstudy.base.workers import Workers
from radstudy.io.tables.cells import Cells, Floats, codes
from radstudy.modelling.model import Input
from radstudy.modelling.table import Column, Table
from radstudy.study import patterns
from radstudy.study.checked import Exclusion, Scan
from radstudy.study.images.cases import Case, CaseFinder, pixel_columns
from radstudy.study.images.scans import measure
from radstudy.study.patients.cohort import Cohort
from radstudy.study.problems import Problem, Problems, raise_errors
from radstudy.study.saved.sources import Sources
from radstudy.study.saved.unlike import refuse_other_images, scan_flags, value_flags
from radstudy.study.variables.columns import as_cells, derive, operands, read_numbers
from radstudy.study.variables.descriptors import read_batches, read_groups
from radstudy.study.variables.predictors import table_of

_MOST_ABSENT = 10  # columns named one by one


@dataclass(frozen=True, eq=False)
class NewPatients:
    ids: tuple[str, ...]
    table: Table
    flags: tuple[tuple[str, ...], ...]  # for each patient, the ways in which they are unlike the training patients
    scans: Mapping[str, Mapping[str, Scan]]
    problems: tuple[Problem, ...]  # warnings and notes
    cases: Sequence[Case]
    outcome: NDArray[np.int64] | None = None
    classes: tuple[str, str] | None = None
    groups: NDArray[np.int64] | None = None  # known only with the outcome
    exclusions: tuple[Exclusion, ...] = ()


def typed_columns(sources: Sources, inputs: Sequence[Input]) -> list[str]:
    """What must be given for one patient besides images and masks."""
    computed = {f"{block}_{name}" for block, source in sources.images.items() for name in source.features or ()}
    names = [*(entry.name for entry in inputs), *operands(sources.derived), *filter(None, [sources.batch])]
    for source in sources.images.values():
        names += [*patterns.columns_in(source.label), *patterns.columns_in(source.series), *pixel_columns(source)]
    return [name for name in dict.fromkeys(names) if name not in computed and name not in sources.derived]


def gather(
    sources: Sources,
    inputs: Sequence[Input],
    cohort: Cohort,
    folder: Path,
    workers: Workers,
    problems: Problems,
    named: bool = True,
) -> NewPatients:
    def stop_on_errors(advice: str = "") -> None:
        raise_errors((problem if named else replace(problem, patient=None) for problem in problems), advice)

    levels = {entry.name: entry.levels for entry in inputs if entry.levels}
    numbers = {*(entry.name for entry in inputs if not entry.levels), *operands(sources.derived)}
    known, categories, batch, cases = {}, {}, None, []
    for name, cells in _typed_cells(sources, inputs, cohort, problems):
        with problems.collecting():
            if name in levels:
                categories[name] = _codes(cells, levels[name])
            if name in numbers:  # a formula takes a category's numbers, and not its positions among the levels
                known[name] = read_numbers(cells, problems, "Correct it.")
    with problems.collecting():
        batch = read_batches(cohort.register.cells(sources.batch), sources.batches) if sources.batch else None
    with problems.collecting():
        cases = CaseFinder(sources.images, {}, folder).find(cohort, sources.id, problems)
    lost = named and sources.images and not any(case.regions for case in cases)
    stop_on_errors("Images are looked for in the table's folder. Name another with --folder." if lost else "")
    scans = measure(cases, workers, problems)
    refuse_other_images(sources.images, scans.facts, problems)
    stop_on_errors()
    for block in sources.images:
        known |= scans.named(block)
    known |= derive(sources.derived, known, problems)
    for name in levels.keys() & sources.derived.keys():
        categories[name] = _codes(as_cells(name, known[name], cohort.register), levels[name])
    known |= categories
    columns = [(Column(entry.name, entry.source, entry.levels), known[entry.name]) for entry in inputs]
    table = table_of(columns, len(cohort.ids), batch)
    flags = tuple(
        (*of_values, *scan_flags(sources.images, scans.facts, patient))
        for patient, of_values in zip(cohort.ids, value_flags(inputs, table), strict=True)
    )
    groups = _groups(sources.group, cohort, problems) if cohort.outcome else None
    stop_on_errors()
    new = NewPatients(cohort.ids, table, flags, scans.facts, tuple(problems), cases, exclusions=cohort.exclusions)
    if cohort.outcome is None:
        return new
    return replace(new, outcome=cohort.outcome.values.astype(np.int64), classes=cohort.outcome.classes, groups=groups)


def _groups(column: str | None, cohort: Cohort, problems: Problems) -> NDArray[np.int64]:
    if column and column not in cohort.register:
        problems.warn(f"The table has no column '{column}', so each row was taken for a different patient.")
        column = None
    return read_groups(column, cohort, problems)


def _typed_cells(
    sources: Sources, inputs: Sequence[Input], cohort: Cohort, problems: Problems
) -> Iterator[tuple[str, Cells]]:
    homes = {name: (block, header) for block, s in sources.tables.items() for name, header in s.columns.items()}
    needed = {*(entry.name for entry in inputs), *operands(sources.derived)}
    absent = 0
    for name in (name for name in typed_columns(sources, inputs) if name in needed):
        block, header = homes.get(name, ("", name))
        register = cohort.tables.get(block, cohort.register)
        header = name if name in register else header
        absent += header not in register
        if absent > _MOST_ABSENT and header not in register:
            continue
        with problems.collecting():
            yield name, register.cells(header)
    if absent > _MOST_ABSENT:
        problems.error(f"The model needs {absent - _MOST_ABSENT} more columns that the table lacks.")


def _codes(cells: Cells, levels: tuple[str, ...]) -> Floats:
    """Levels are matched first, so that a word such as "none" is a gap only where it is no level."""
    values = codes(cells.texts, levels)
    gaps = Cells(cells.name, [*levels, *cells.texts], [cells.origins[0]] * len(levels) + list(cells.origins)).labels()
    if unseen := [row for row, label in enumerate(gaps[len(levels) :]) if label and np.isnan(values[row])]:
        raise cells.refuse(unseen, f"is a level that the model has not seen. It knows {listing(levels, 30)}.")
    return values
