"""The one place where patients are split. Those held out go into a type that fitting code cannot import."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.table import Rows, Table, Training
from radstudy.study.checked import Measured
from radstudy.study.patients.holdouts import with_random_holdouts
from radstudy.study.settings import Holdout


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Patients who are scored and never fitted to."""

    name: str
    table: Table
    outcome: NDArray[np.int64]
    rows: Rows  # in the whole cohort


@dataclass(frozen=True, eq=False)
class Split:
    training: Training
    rows: Rows  # of the training patients, in the whole cohort
    held_out: tuple[HeldOut, ...]
    warnings: tuple[str, ...]


def split(data: Measured, holdouts: Mapping[str, Holdout], seed: int) -> Split:
    cohort = with_random_holdouts(data.holdout, data.outcome, data.groups, holdouts, seed)
    rows = np.flatnonzero(cohort == "")
    table, warnings = _with_training_levels(data.table, rows)
    training = Training(
        table.rows(rows),
        data.outcome[rows],
        np.unique(data.groups[rows], return_inverse=True)[1],
        seed,
        {name: repeat.rows(rows) for name, repeat in data.repeats.items()},
        () if table.batch is None else tuple(np.unique(table.batch[rows]).tolist()),
    )
    members = {name: np.flatnonzero(cohort == name) for name in holdouts}
    held_out = tuple(HeldOut(name, table.rows(own), data.outcome[own], own) for name, own in members.items())
    return Split(training, rows, held_out, warnings)


def _with_training_levels(table: Table, training: Rows) -> tuple[Table, tuple[str, ...]]:
    """Forget the levels that only held-out patients have: even their names must not reach a model."""
    values, columns, warnings = table.values.copy(), list(table.columns), []
    for j, column in enumerate(table.columns):
        if not column.levels:
            continue
        codes = table.values[:, j]
        seen = np.intersect1d(codes[training], np.arange(len(column.levels)))
        known = np.isin(codes, seen)
        values[:, j] = np.where(known, np.searchsorted(seen, codes), np.nan)
        columns[j] = column._replace(levels=tuple(column.levels[int(code)] for code in seen))
        if strangers := np.count_nonzero(~known & ~np.isnan(codes)):
            warnings.append(
                f"In '{column.name}', {strangers} of the held-out patients had a level that no training patient had. "
                "It was treated as a missing value."
            )
    return replace(table, values=values, columns=tuple(columns)), tuple(warnings)
