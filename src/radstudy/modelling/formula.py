"""A linear model as an intercept plus one term for each input.

The printed formula, the nomogram, the calculator and a patient's contributions all come from here. Where an input is
another model's score, its value is that model's plain `score`, and the centring is one of the term's constants.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from radstudy.modelling.learners.learner import Linear
from radstudy.modelling.model import Input, Model
from radstudy.modelling.table import Column, Floats, Table
from radstudy.modelling.transforms import AnyTransform, Harmonise, Indicators, Scale
from radstudy.stats.nomogram import PointScale, round_ticks


class Operation(NamedTuple):
    """What one transform does to one column."""

    stage: int  # the transform's place in the formula
    kind: str
    constants: Any  # as the transform holds them; by batch for "harmonise", and the level for "indicators"

    @property
    def is_clip(self) -> bool:
        return self.kind == "curve" and len(self.constants[0]) == 2 and self.constants[0] == self.constants[1]


class Summand(NamedTuple):
    """weight * (the input after each operation in turn)."""

    column: str
    level: str | None  # of a category
    operations: tuple[Operation, ...]
    weight: float


@dataclass(frozen=True)
class Term:
    """All that one input adds to the log-odds: a summand for a number, or one for each level that counts."""

    input: Input
    is_score: bool
    summands: tuple[Summand, ...]

    @property
    def is_curved(self) -> bool:
        return any(step.kind == "curve" and not step.is_clip for step in self.summands[0].operations)

    @property
    def is_standardised(self) -> bool:
        """Whether its weights are free of the input's unit."""
        scaled = any(step.kind == "scale" for step in self.summands[0].operations)
        return scaled or self.is_curved or bool(self.input.levels)

    @property
    def span(self) -> tuple[float, float]:
        """A number's axis on the nomogram: its rounded training range, less what is clipped or replaced."""
        low, high = -np.inf, np.inf
        for _, kind, constants in reversed(self.summands[0].operations):
            if kind == "scale":
                low, high = sorted(constants[0] + constants[1] * end for end in (low, high))
            elif kind == "replace":
                margin = 1e-9 * (constants[1] - constants[0])  # rounding must not carry an end past a limit
                low, high = max(low, constants[0] + margin), min(high, constants[1] - margin)
            elif kind == "curve":
                low, high = np.interp([low, high], constants[1], constants[0])
        assert self.input.low is not None and self.input.high is not None
        ticks = round_ticks(self.input.low, self.input.high)
        return float(max(low, ticks[0])), float(min(high, ticks[-1]))


def has_formula(model: Model) -> bool:
    return isinstance(model.scorer, Linear)


@dataclass(frozen=True, eq=False)
class Formula:
    """log-odds = intercept + the sum of the terms."""

    intercept: float
    terms: tuple[Term, ...]
    transforms: tuple[AnyTransform, ...]
    parts: tuple[Model, ...]

    @classmethod
    def of(cls, model: Model) -> Self:
        """The formula of a model that has one."""
        assert isinstance(model.scorer, Linear)
        centres = {part.name: part.centre for part in model.parts}
        centring = Scale(columns={e.name: (centres[e.name], 1.0) for e in model.inputs if e.name in centres})
        transforms = (centring, *model.transforms)
        summands = _summands(model.inputs, transforms, model.scorer)
        terms = tuple(
            Term(_shifted(entry, centres.get(entry.name)), entry.name in centres, tuple(summands[entry.name]))
            for entry in model.inputs
            if entry.name in summands
        )
        return cls(model.scorer.intercept, terms, transforms, model.parts)

    @classmethod
    def of_score(cls, model: Model, low: float, high: float) -> Self:
        """Any model as one term: its own score, which runs from `low` to `high`."""
        entry = Input(name=model.name, source=model.name, low=low, high=high)
        return cls(0.0, (Term(entry, True, (Summand(model.name, None, (), 1.0),)),), (), (model,))

    def values(self, table: Table) -> Table:
        """The terms' inputs for these patients, with the scores of other models worked out."""
        for part in self.parts:
            table = table.joined([Column(part.name, part.name)], part.score(table))
        return table.select(term.input.name for term in self.terms)

    def contributions(self, table: Table) -> Floats:
        """[patient, term]: log-odds that add up, with the intercept, to the model's score."""
        return self.effects(self.values(table))

    def points(self, table: Table) -> Floats:
        """[patient, term]: the contributions on the nomogram's scale."""
        return self.scale.points(self.contributions(table))

    def effects(self, values: Table) -> Floats:
        """The contributions for inputs as `values` gives them."""
        for transform in self.transforms:
            values = transform.apply(values)
        effects = np.zeros((len(values), len(self.terms)))
        for j, term in enumerate(self.terms):
            for summand in term.summands:
                effects[:, j] += summand.weight * values[summand.column]
        return effects

    def effects_at(self, values: Sequence[Sequence[float]], batch: str | None = None) -> list[Floats]:
        """Each term's effects at its own list of values; a category's values are its levels' positions."""
        grid = np.full((max(map(len, values), default=0), len(self.terms)), np.nan)
        for j, own in enumerate(values):
            grid[: len(own), j] = own
        columns = tuple(Column(term.input.name, term.input.source, term.input.levels) for term in self.terms)
        effects = self.effects(Table(grid, columns, None if batch is None else np.full(len(grid), batch)))
        return [effects[: len(own), j] for j, own in enumerate(values)]

    @property
    def batches(self) -> tuple[str, ...]:
        """The scanners or sites that the terms depend on, if any."""
        return next((t.batches for t in self.transforms if isinstance(t, Harmonise) and t.columns), ())

    @cached_property
    def end_effects(self) -> list[Floats]:
        """Each term's effects at the ends of its span, or at its levels. With ComBat, in the first batch."""
        ends = [range(len(term.input.levels)) if term.input.levels else term.span for term in self.terms]
        return self.effects_at(ends, next(iter(self.batches), None))

    @cached_property
    def scale(self) -> PointScale:
        """The nomogram's points."""
        return PointScale.of(self.intercept, [e.min() for e in self.end_effects], [e.max() for e in self.end_effects])


def _summands(inputs: Sequence[Input], transforms: Sequence[AnyTransform], scorer: Linear) -> dict[str, list[Summand]]:
    """Follow every input through the transforms to the columns that the scorer weighs."""
    trails: dict[str, tuple[str, str | None, tuple[Operation, ...]]] = {e.name: (e.name, None, ()) for e in inputs}
    for stage, transform in enumerate(transforms):
        for name, constants in transform.columns.items():
            origin, level, done = trails[name]
            if isinstance(transform, Indicators):
                for marked in transform.columns[name]:
                    marking = Operation(stage, transform.kind, marked)
                    trails[transform.name(name, marked)] = (origin, marked, (*done, marking))
            elif isinstance(transform, Harmonise):
                by_batch = dict(zip(transform.batches, transform.columns[name], strict=True))
                trails[name] = (origin, level, (*done, Operation(stage, transform.kind, by_batch)))
            else:
                trails[name] = (origin, level, (*done, Operation(stage, transform.kind, constants)))
    summands = defaultdict(list)
    for column, weight in scorer.weights.items():
        origin, level, done = trails[column]
        summands[origin].append(Summand(column, level, done, weight))
    return dict(summands)


def _shifted(entry: Input, centre: float | None) -> Input:
    if centre is None or entry.low is None or entry.high is None:
        return entry
    return entry.model_copy(update={"low": entry.low + centre, "high": entry.high + centre})
