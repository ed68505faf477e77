"""A saved model's columns for new patients: from a table, or from one patient's files and typed values."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from radstudy.base.errors import InputError, listing
from radstudy.base.settings import parse
from radstudy.base.workers import Workers
from radstudy.io.tables import Sheet
from radstudy.io.tables.cells import folded
from radstudy.io.tables.options import TableOptions, Texts
from radstudy.modelling.model import Input
from radstudy.study import patterns
from radstudy.study.patients.cohort import Cohort
from radstudy.study.patients.ids import match_rows, name_patients, refuse_repeated
from radstudy.study.patients.outcome import read_outcome
from radstudy.study.patients.register import NO_ROW, Register, Shelf, Source
from radstudy.study.problems import Problems
from radstudy.study.saved.gathering import NewPatients, gather, typed_columns
from radstudy.study.saved.sources import ImageSource, Sources, TableSource
from radstudy.study.settings import JoinedTable, TableBlock

__all__ = ["NewPatients", "from_table", "from_values", "typed_columns"]

if TYPE_CHECKING:
    import pandas as pd


def from_table(
    sources: Sources,
    inputs: Sequence[Input],
    table: "Path | str | pd.DataFrame",
    workers: Workers,
    *,
    outcome: bool = False,
    folder: Path | None = None,
    **options: Any,
) -> NewPatients:
    """Image paths are relative to `folder`, by default the table's. `options` are those of `TableOptions`."""
    path = Path(table).resolve() if isinstance(table, str | PathLike) else Path.cwd() / "the table"
    given = {key: value for key, value in options.items() if value is not None}
    reading = {"table": path.name, "missing": sources.missing, "aliases": sources.aliases} | given
    block, problems = parse(TableBlock, reading, path.name), Problems()
    shelf = Shelf(path.parent, problems, in_study=False)
    open_own = shelf.open if isinstance(table, str | PathLike) else partial(_open_frame, table)
    register = open_own(block)
    id_column = sources.id if sources.id and sources.id in register else None
    ids = tuple(name_patients(register, id_column))
    refuse_repeated(register, ids, problems)
    if id_column:
        wanted = [*_columns_read(sources, inputs), *([sources.outcome, sources.group] if outcome else [])]
        joins = [parse(JoinedTable, {"table": path.name} | keys, "The model file's joins") for keys in sources.joins]
        register = _with_sheets(register, id_column, joins, list(filter(None, wanted)), shelf, problems)
    tables = {}
    for name, source in sources.tables.items():
        reading = {"missing": source.missing or block.missing, "aliases": block.aliases | source.aliases}
        tables[name] = _feature_rows(source, open_own(block.model_copy(update=reading)), id_column, shelf, problems)
    cohort = Cohort(register, ids, tables)
    if outcome:
        cohort = cohort.with_outcome(read_outcome(register.cells(sources.outcome), sources.positive, sources.negative))
    return gather(sources, inputs, cohort, Path(folder or path.parent), workers, problems)


def from_values(
    sources: Sources,
    inputs: Sequence[Input],
    images: Mapping[str, Path | str],
    masks: Mapping[str, Path | str],
    values: Mapping[str, object],
) -> NewPatients:
    """One patient. An empty value is a gap; whatever the model does not use is ignored."""
    columns = [(name, [value]) for name, value in values.items()]
    register = _in_memory(columns, "The values given", TableOptions(missing=sources.missing), sources.aliases)
    blocks = {name: _with_files(name, sources.images, images, masks) for name in sources.images}
    sources = sources.model_copy(update={"images": blocks})
    if absent := [name for name in typed_columns(sources, inputs) if name not in register]:
        raise InputError(
            f'The model needs a value for {listing(absent)}. Give each, as in --set "{absent[0]}=VALUE"; '
            "an empty one means unknown."
        )
    cohort = Cohort(register, ("1",), dict.fromkeys(sources.tables, register))
    return gather(sources, inputs, cohort, Path.cwd(), Workers(1), Problems(), named=False)


def _open_frame(frame: "pd.DataFrame", block: TableBlock) -> Register:
    if not len(frame):
        raise InputError("The table has no patients. Add a row for each patient.")
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    columns = [(str(name), values.astype(object).to_numpy(na_value=None).tolist()) for name, values in frame.items()]
    return _in_memory(columns, "The table", block, block.aliases)


def _in_memory(
    columns: Sequence[tuple[str, Sequence[object]]], source: str, options: TableOptions, aliases: Mapping[str, Texts]
) -> Register:
    sheet = Sheet.of_columns(columns, source, options)
    return Register.of([Source("", sheet, sheet.headers, in_study=False)], aliases)


def _columns_read(sources: Sources, inputs: Sequence[Input]) -> list[str]:
    paths = [pattern for source in sources.images.values() for pattern in (source.image, source.mask)]
    return [*typed_columns(sources, inputs), *(name for pattern in paths for name in patterns.columns_in(pattern))]


def _with_sheets(
    register: Register,
    column: str,
    joins: Sequence[JoinedTable],
    wanted: Sequence[str],
    shelf: Shelf,
    problems: Problems,
) -> Register:
    """Repeat the study's joins where the workbook has the sheet, and the sheet has a column that is lacking."""
    sheets = set(map(folded, register.sources[0].sheet.other_sheets))
    for block in joins:
        lacking = [name for name in wanted if name not in register]
        if lacking and folded(block.sheet or "") in sheets:
            other = shelf.open(block)
            if any(name in other for name in lacking):
                register = register.beside(other.take(match_rows(register, column, other, block, problems)))
    return register


def _feature_rows(
    source: TableSource, register: Register, column: str | None, shelf: Shelf, problems: Problems
) -> Register:
    """The patients' own table if it has the features, else the file beside it that is named as the study's was."""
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
        unknown = sorted({*images, *masks} - sources.keys())
        unused = f" It has no image called {listing(unknown)}." if unknown else ""
        options = " ".join(f"--{key} {name}=FILE" for key in lacking)
        raise InputError(f"The model needs the {' and the '.join(lacking)} of '{name}'.{unused} Give {options}.")
    return source.model_copy(update={**paths, "mask_from": None if paths["mask"] else source.mask_from})
