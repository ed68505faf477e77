"""A fitted model. It scores patients and cannot be fitted again."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from pydantic import model_validator
from scipy.special import expit

from radstudy.base.errors import listing
from radstudy.base.settings import Record
from radstudy.modelling.learners import AnyScorer
from radstudy.modelling.table import Column, Floats, Table
from radstudy.modelling.transforms import AnyTransform, Harmonise, Indicators


class Input(Record):
    """A column that a model reads: a category with its levels, or a number with its training range."""

    name: str
    source: str
    levels: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None


class Model(Record):
    """inputs -> transforms -> scorer. An input may be the centred score of one of `parts`, under that part's name."""

    name: str
    learner: str
    parts: tuple["Model", ...] = ()
    inputs: tuple[Input, ...]
    transforms: tuple[AnyTransform, ...]
    scorer: AnyScorer
    centre: float = 0.0
    """The mean score of the training patients."""
    prevalence: float
    """The share of cases among them."""
    cutoff: float = 0.5
    """A probability at or above it is called a case."""

    @model_validator(mode="after")
    def _reads_only_its_inputs(self) -> Self:
        """So that a file edited by hand is refused, and never half applied."""
        known = {entry.name for entry in self.inputs}
        for transform in (*self.transforms, None):
            if unknown := set(transform.columns if transform else self.scorer.features) - known:
                raise ValueError(f"the model uses {listing(sorted(unknown))}, which is not among its inputs.")
            if isinstance(transform, Indicators):
                known |= {transform.name(name, level) for name, own in transform.columns.items() for level in own}
        return self

    @property
    def columns(self) -> tuple[Input, ...]:
        """Every column that a new patient needs, those of the parts included."""
        parts = {part.name for part in self.parts}
        own = [entry for entry in self.inputs if entry.name not in parts]
        return tuple({entry.name: entry for entry in (*(e for p in self.parts for e in p.columns), *own)}.values())

    @property
    def needs_batch(self) -> bool:
        """Whether a new patient's scanner or site must be known."""
        own = any(isinstance(transform, Harmonise) for transform in self.transforms)
        return own or any(part.needs_batch for part in self.parts)

    def input_table(self, table: Table) -> Table:
        """Exactly `inputs`, with the parts' scores worked out."""
        result = table
        for part in self.parts:
            result = result.joined([Column(part.name, part.name)], part.centred_score(table))
        return result.select(entry.name for entry in self.inputs)

    def transformed(self, inputs: Table) -> Table:
        for transform in self.transforms:
            inputs = transform.apply(inputs)
        return inputs

    def score(self, table: Table) -> Floats:
        """Log-odds of being a case."""
        scores = self.scorer.score(self.transformed(self.input_table(table)))
        if not np.isfinite(scores).all():
            raise FloatingPointError(f"the model '{self.name}' gave a score that is not finite")
        return scores

    def centred_score(self, table: Table) -> Floats:
        """What this model hands to another: 0 for the average training patient, and for everyone when it is empty."""
        return self.score(table) - self.centre

    def probability(self, table: Table) -> Floats:
        return expit(self.score(table))

    def built_on(self, models: Iterable["Model"]) -> Self:
        """This model with those of `models` whose scores it reads as its parts."""
        read = {entry.name for entry in self.inputs}
        return self.model_copy(update={"parts": tuple(model for model in models if model.name in read)})
