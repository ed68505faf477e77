"""Looks at a table and the folders beside it, and proposes a study. It never settles which value marks a case."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from radstudy.io.tables import read_table
from radstudy.io.tables.options import TableOptions
from radstudy.study.patients.register import Register, Source
from radstudy.study.survey.columns import Finding, id_candidates, outcome_candidates, sort_columns
from radstudy.study.survey.images import ImageFinding, Usable, find_images


@dataclass(frozen=True)
class Survey:
    """Guesses for a person to confirm. Change any with `dataclasses.replace` before writing the study file."""

    table: Path
    sheet: str | None
    other_sheets: tuple[str, ...]
    patients: int
    id: str | None
    outcome: str | None
    outcome_levels: tuple[tuple[str, int], ...]  # each with its count
    other_outcomes: tuple[str, ...]  # the other columns with two values
    columns: tuple[Finding, ...]  # all but the id and the outcome
    images: tuple[ImageFinding, ...]  # with patterns relative to the table

    def named(self, use: str) -> list[str]:
        return [column.name for column in self.columns if column.use == use]


def survey(
    table: Path, sheet: str | None = None, outcome: str | None = None, usable: Usable = os.path.exists
) -> Survey:
    """Give `outcome` where it is known: which columns give it away depends on it.

    No image is opened or proposed unless `usable` allows its path.
    """
    table = Path(table).resolve()
    read = read_table(table, TableOptions(sheet=sheet))
    register = Register.of([Source(table.stem, read, read.headers, table)], {})
    counts = Counter(read.headers)
    headers = [header for header in read.headers if header and counts[header] == 1]
    ids = id_candidates(register, headers)
    id_column, images = find_images(register, headers, ids, table.parent, usable)
    id_column = id_column or next(iter(ids), None)
    outcomes = outcome_candidates(register, [header for header in headers if header != id_column])
    outcome = outcome or next(iter(outcomes), None)
    levels = Counter(filter(None, register.cells(outcome).labels() if outcome else ()))
    taken = [name for name in (id_column, outcome) if name]
    rest = [header for header in headers if not any(register.same_column(header, name) for name in taken)]
    return Survey(
        table=table,
        sheet=sheet,
        other_sheets=read.other_sheets,
        patients=len(register),
        id=id_column,
        outcome=outcome,
        outcome_levels=tuple(sorted(levels.most_common(8))),
        other_outcomes=tuple(name for name in outcomes if name in rest),
        columns=(
            *sort_columns(register, rest, outcome),
            *(Finding(name, "other", "the header is used twice") for name in counts if name and counts[name] > 1),
        ),
        images=images,
    )
