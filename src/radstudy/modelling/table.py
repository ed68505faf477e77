"""The values that models see: a `Table` of predictors, and `Training`, the only thing that can be fitted to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radstudy.base import seeds

CLINICAL = "clinical"

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]


class Column(NamedTuple):
    name: str
    source: str  # `CLINICAL`, an [images] or [tables] block, or the model whose score it is
    levels: tuple[str, ...] = ()  # of a category, whose values are then positions in this list


@dataclass(frozen=True, eq=False)
class Table:
    """Predictors, one row for each patient, with NaN for a gap. It holds no id and no outcome."""

    values: Floats
    columns: tuple[Column, ...]
    batch: NDArray[np.str_] | None = None  # each row's scanner or site

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @classmethod
    def of(cls, values: Floats, names: Iterable[str] | None = None, source: str = "features") -> Self:
        """A table of plain numbers."""
        names = (f"x{j + 1}" for j in range(values.shape[1])) if names is None else names
        return cls(np.array(values, dtype=np.float64), tuple(Column(name, source) for name in names))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def position(self) -> Mapping[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    def __getitem__(self, name: str) -> Floats:
        return self.values[:, self.position[name]]

    def column(self, name: str) -> Column:
        return self.columns[self.position[name]]

    def rows(self, rows: Rows) -> Self:
        return replace(self, values=self.values[rows], batch=None if self.batch is None else self.batch[rows])

    def select(self, names: Iterable[str]) -> Self:
        at = [self.position[name] for name in names]
        if self.values.flags.c_contiguous and at == list(range(len(self.columns))):
            return self
        return replace(self, values=self.values.take(at, axis=1), columns=tuple(self.columns[j] for j in at))

    def from_sources(self, sources: Sequence[str]) -> Self:
        return self.select(column.name for column in self.columns if column.source in sources)

    def joined(self, columns: Sequence[Column], values: Floats) -> Self:
        """This table with more columns on its right."""
        return replace(self, values=np.column_stack([self.values, values]), columns=(*self.columns, *columns))


@dataclass(frozen=True, eq=False)
class Training:
    """Patients that fitting may learn from."""

    table: Table
    outcome: NDArray[np.int64]  # 1 for a case, else 0
    groups: NDArray[np.int64]  # rows with one number stay on one side of every split
    seed: int = 1
    repeats: Mapping[str, Table] = field(default_factory=dict)
    """Features from each repeated outline, for the same rows: only the outlined blocks' columns, NaN where absent."""
    batches: tuple[str, ...] = ()
    """Every batch of the whole training cohort, although a fold of it may lack one."""

    @classmethod
    def of(cls, table: Table, outcome: NDArray, seed: int = 1) -> Self:
        """Independent patients with no repeats."""
        return cls(table, np.asarray(outcome, dtype=np.int64), np.arange(len(table)), seed)

    def __len__(self) -> int:
        return len(self.table)

    def rows(self, rows: Rows) -> Self:
        repeats = {name: table.rows(rows) for name, table in self.repeats.items()}
        return replace(
            self, table=self.table.rows(rows), outcome=self.outcome[rows], groups=self.groups[rows], repeats=repeats
        )

    def with_table(self, table: Table) -> Self:
        return replace(self, table=table)

    def reseeded(self, *identity: str | int | bytes) -> Self:
        return replace(self, seed=seeds.derive(self.seed, *identity))

    def folds(self, count: int, *identity: str | int) -> Rows:
        """Each row's fold: stratified by outcome, with groups kept whole."""
        return deal(self.outcome, self.groups, count, seeds.stream(self.seed, "folds", *identity))


def deal(outcome: NDArray[np.int64], groups: NDArray[np.int64], count: int, random: np.random.Generator) -> Rows:
    """Deal shuffled groups out to `count` folds like cards, one class after the other."""
    group, share = _case_shares(outcome, groups)
    order = np.lexsort((random.random(len(share)), share))
    return (np.argsort(order) % count)[group]


def draw(
    outcome: NDArray[np.int64], groups: NDArray[np.int64], fraction: float, random: np.random.Generator, fewest: int = 0
) -> NDArray[np.bool_]:
    """Mark about `fraction` of each class at random, with groups kept whole and the `fewest` of them on either side."""
    group, share = _case_shares(outcome, groups)
    drawn = np.zeros(len(share), dtype=bool)
    for members in (np.flatnonzero(share < 0.5), np.flatnonzero(share >= 0.5)):
        count = min(max(round(fraction * len(members)), fewest), len(members) - fewest)
        drawn[random.permutation(members)[:count]] = True
    return drawn[group]


def _case_shares(outcome: NDArray[np.int64], groups: NDArray[np.int64]) -> tuple[Rows, Floats]:
    group = np.unique(groups, return_inverse=True)[1]
    return group, np.bincount(group, outcome) / np.bincount(group)
