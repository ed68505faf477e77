"""What fitted steps are made of. Each works column by column and row by row, so any model prints as a formula."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from radstudy.base.errors import InputError, listing
from radstudy.base.settings import Record
from radstudy.modelling.table import Column, Floats, Table


class Transform(Record):
    """Changes the values of the columns that it names and passes the others through."""

    columns: Mapping[str, Any]

    def apply(self, table: Table) -> Table:
        if not self.columns:
            return table
        at = [table.position[name] for name in self.columns]
        values = table.values.copy()
        values[:, at] = self._convert(table.values.take(at, axis=1), table)
        return replace(table, values=values)

    def narrowed(self, needed: Set[str]) -> tuple[Self, Set[str]]:
        """The part of this transform that yields the `needed` columns, and the columns that this part takes."""
        return self.model_copy(update={"columns": {k: v for k, v in self.columns.items() if k in needed}}), needed

    def _convert(self, values: Floats, table: Table) -> Floats:
        raise NotImplementedError

    def _parameters(self) -> Floats:
        """One row for each parameter, one column for each column."""
        return np.array(list(self.columns.values()), dtype=np.float64).T


class Drop(Transform):
    """Removes columns, each with the reason. A finished model never reads them, so its file holds no `Drop`."""

    kind: Literal["drop"] = "drop"
    columns: dict[str, str]

    def apply(self, table: Table) -> Table:
        return table.select(name for name in table.names if name not in self.columns)


class Fill(Transform):
    """Puts a value in each gap; for a category, the level's position."""

    kind: Literal["fill"] = "fill"
    columns: dict[str, float]

    def _convert(self, values: Floats, table: Table) -> Floats:
        return np.where(np.isnan(values), self._parameters(), values)


class Scale(Transform):
    """(x - centre) / spread."""

    kind: Literal["scale"] = "scale"
    columns: dict[str, tuple[float, PositiveFloat]]

    def _convert(self, values: Floats, table: Table) -> Floats:
        centre, spread = self._parameters()
        return (values - centre) / spread


class Replace(Transform):
    """Given (low, high, substitute), puts the substitute for any value below low or above high."""

    kind: Literal["replace"] = "replace"
    columns: dict[str, tuple[float, float, float]]

    def _convert(self, values: Floats, table: Table) -> Floats:
        low, high, substitute = self._parameters()
        return np.where((values < low) | (values > high), substitute, values)


class Curve(Transform):
    """Straight lines between knots (rising xs, ys), and flat beyond the ends. Two knots clip."""

    kind: Literal["curve"] = "curve"
    columns: dict[str, tuple[tuple[float, ...], tuple[float, ...]]]

    @model_validator(mode="after")
    def _knots_are_whole(self) -> Self:
        for name, (xs, ys) in self.columns.items():
            if not 0 < len(xs) == len(ys) or list(xs) != sorted(xs):
                raise ValueError(f"the curve of '{name}' needs rising knots, each with a value.")
        return self

    def _convert(self, values: Floats, table: Table) -> Floats:
        lines = [np.interp(x, xs, ys) for x, (xs, ys) in zip(values.T, self.columns.values(), strict=True)]
        return np.where(np.isnan(values), np.nan, np.column_stack(lines))


class Harmonise(Transform):
    """slope * x + shift, with a (slope, shift) for each of `batches`."""

    kind: Literal["harmonise"] = "harmonise"
    batches: tuple[str, ...]
    unseen: Literal["refuse", "unadjusted"] = "refuse"
    columns: dict[str, tuple[tuple[float, float], ...]]

    @model_validator(mode="after")
    def _covers_every_batch(self) -> Self:
        if any(len(lines) != len(self.batches) for lines in self.columns.values()):
            raise ValueError("each column needs a slope and a shift for every batch.")
        return self

    def _convert(self, values: Floats, table: Table) -> Floats:
        if table.batch is None:
            raise InputError(f"ComBat needs each patient's batch. Give one of {listing(self.batches)}.")
        position = {batch: k for k, batch in enumerate(self.batches)}
        at = np.array([position.get(batch, -1) for batch in table.batch.tolist()], dtype=np.intp)
        if self.unseen == "refuse" and (at < 0).any():
            raise InputError(
                f"ComBat was fitted on the batches {listing(self.batches)} and cannot adjust "
                f"{listing(np.unique(table.batch[at < 0]))}. Name the known batch that is most like it, "
                'add some of its patients to training, or fit again with unseen = "unadjusted" in the combat step.'
            )
        slope, shift = self._parameters()[:, at]
        return np.where(at[:, None] < 0, values, slope * values + shift)


class Indicators(Transform):
    """Turns a category into a 0/1 column for each listed level; the levels not listed are the reference."""

    kind: Literal["indicators"] = "indicators"
    columns: dict[str, tuple[str, ...]]

    @staticmethod
    def name(column: str, level: str) -> str:
        return f"{column}: {level}"

    def apply(self, table: Table) -> Table:
        result = table.select(name for name in table.names if name not in self.columns)
        for name, levels in self.columns.items():
            column, codes = table.column(name), table[name][:, None]
            marks = np.where(np.isnan(codes), np.nan, codes == [column.levels.index(level) for level in levels])
            result = result.joined([Column(self.name(name, level), column.source) for level in levels], marks)
        return result

    def narrowed(self, needed: Set[str]) -> tuple[Self, Set[str]]:
        used = {c: tuple(level for level in all_ if self.name(c, level) in needed) for c, all_ in self.columns.items()}
        used = {column: levels for column, levels in used.items() if levels}
        made = {self.name(column, level) for column, levels in used.items() for level in levels}
        return self.model_copy(update={"columns": used}), (needed - made) | used.keys()


AnyTransform = Annotated[Drop | Fill | Scale | Replace | Curve | Harmonise | Indicators, Field(discriminator="kind")]
