"""One pass of a plan over one set of patients: its steps, then each of its learners."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logit

from radstudy.modelling.columns import extremes, varies
from radstudy.modelling.evidence import Evidence, Note, StepCount
from radstudy.modelling.learners.learner import Learned, Learner, Linear, Scorer
from radstudy.modelling.model import Input, Model
from radstudy.modelling.plan import Plan
from radstudy.modelling.steps.categories import Categories
from radstudy.modelling.steps.impute import Impute
from radstudy.modelling.steps.step import Fitted, Step
from radstudy.modelling.table import Floats, Table, Training
from radstudy.modelling.transforms import AnyTransform


@dataclass(frozen=True)
class Fit:
    """A nameless model for each learner. One that takes another model's score reads it as a plain column."""

    models: Mapping[str, Model]
    methods: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    learner_evidence: Mapping[str, tuple[Evidence, ...]] = field(default_factory=dict)


def labelled(learners: Sequence[Learner]) -> dict[str, Learner]:
    """Each learner by its name, numbered where a name is used more than once."""
    totals, seen, result = Counter(learner.use for learner in learners), Counter[str](), {}
    for learner in learners:
        seen[learner.use] += 1
        result[learner.use if totals[learner.use] == 1 else f"{learner.use} {seen[learner.use]}"] = learner
    return result


def fit(plan: Plan, training: Training, scores: Set[str] = frozenset()) -> Fit:
    """Fit to every column of `training`. `scores` names those that are other models' scores."""
    prepared = _prepare(plan.steps, training)
    learned = {label: _learn(learner, prepared.training) for label, learner in labelled(plan.learner).items()}
    if backwards := sorted(name for name in scores if any(_weight(x.scorer, name) < 0 for x in learned.values())):
        others = training.table.select(name for name in training.table.names if name not in backwards)
        refit = fit(plan, training.with_table(others), scores - set(backwards))
        notes = (Note(f"The score of the model '{name}' got a negative weight and was dropped.") for name in backwards)
        return replace(refit, evidence=(*refit.evidence, *notes))
    models = {label: _assemble(label, x.scorer, prepared, training.table) for label, x in learned.items()}
    return Fit(models, prepared.methods, prepared.evidence, {label: x.evidence for label, x in learned.items()})


@dataclass(frozen=True)
class _Prepared:
    """Training patients part of the way through the steps, and what has been done to them."""

    training: Training
    transforms: tuple[AnyTransform, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    methods: tuple[str, ...] = ()

    def after(self, step: Step, given: Table) -> "_Prepared":
        """Fit `step` to the `given` columns, and apply it."""
        if not given.columns:
            return self
        training = self.training.with_table(given).reseeded(step.use)
        if lack := step.lacks(training):
            note = Note(f"The step '{step.use}' was left out, as the study has no {lack}.")
            return replace(self, evidence=(*self.evidence, note))
        fitted = step.fit(training)
        table = fitted.apply(self.training.table)
        count = StepCount(step.use, len(self.training.table.columns), len(table.columns))
        return _Prepared(
            self.training.with_table(table),
            (*self.transforms, *fitted.transforms),
            (*self.evidence, *fitted.evidence, count),
            (*self.methods, step.describe()) if fitted.transforms else self.methods,  # only what was really done
        )

    def without_constants(self) -> "_Prepared":
        table = self.training.table
        varying = varies(table.values)
        if varying.all():
            return self
        table = table.select(name for name, keep in zip(table.names, varying, strict=True) if keep)
        count = StepCount("constant", len(varying), len(table.columns))
        return replace(self, training=self.training.with_table(table), evidence=(*self.evidence, count))


def _prepare(steps: Sequence[Step], training: Training) -> _Prepared:
    if training.outcome.min() == training.outcome.max():
        return _Prepared(training.with_table(training.table.select(())))
    state = _Prepared(training).without_constants()
    start = state.training.table
    for step in steps:
        table = state.training.table
        if step.reads_repeats:
            table = start.select(name for name in start.names if name in table.position)
        state = state.after(step, table.from_sources([step.on]) if step.on else table)
    # Whatever the steps were, a learner needs numbers, and a new patient may have a gap where training had none.
    gaps = replace(start.rows(np.arange(1)), values=np.full((1, len(start.columns)), np.nan))
    gaps, table = Fitted(state.transforms).apply(gaps), state.training.table
    if unfilled := [name for name in table.names if np.isnan(gaps[name][0])]:
        method = "Any remaining gap, in these or later patients, took the training mean, median or commonest level."
        state = replace(state.after(Impute(), table.select(unfilled)), methods=(*state.methods, method))
    table = state.training.table
    state = state.after(Categories(), table.select(column.name for column in table.columns if column.levels))
    return state.without_constants()


def _learn(learner: Learner, training: Training) -> Learned:
    if training.table.columns:
        return learner.fit(training.reseeded(learner.use))
    return Learned(Linear(intercept=float(logit(_prevalence(training))), weights={}))


def _prevalence(training: Training) -> float:
    """Half a patient away from 0 and 1, so that its log-odds are finite."""
    return float(np.clip(training.outcome.sum(), 0.5, len(training) - 0.5) / len(training))


def _weight(scorer: Scorer, column: str) -> float:
    return scorer.weights.get(column, 0.0) if isinstance(scorer, Linear) else 0.0


def _assemble(learner: str, scorer: Scorer, prepared: _Prepared, raw: Table) -> Model:
    """Keep only the transforms and inputs that lead to the scorer's features."""
    needed: Set[str] = set(scorer.features)
    transforms: list[AnyTransform] = []
    for transform in reversed(prepared.transforms):
        narrowed, needed = transform.narrowed(needed)
        if narrowed.columns:
            transforms.insert(0, narrowed)
    return Model(
        name="",
        learner=learner,
        inputs=_inputs(raw.select(name for name in raw.names if name in needed)),
        transforms=tuple(transforms),
        scorer=scorer,
        centre=_centre(scorer.score(prepared.training.table)),
        prevalence=_prevalence(prepared.training),
    )


def _centre(scores: Floats) -> float:
    """The mean, but exact for equal scores: a model built on their rounding error would weigh it by 1e16."""
    return float(scores[0] + (scores - scores[0]).mean())


def _inputs(table: Table) -> tuple[Input, ...]:
    low, high = _rounded_range(table.values)
    return tuple(
        Input(name=name, source=source, levels=levels)
        if levels
        else Input(name=name, source=source, low=float(f"{low[j]:.12g}"), high=float(f"{high[j]:.12g}"))
        for j, (name, source, levels) in enumerate(table.columns)
    )


def _rounded_range(values: Floats) -> tuple[Floats, Floats]:
    """Each column's range, rounded outward to two digits of its width so as not to give away a patient's value."""
    low, high = extremes(values)
    unit = 10.0 ** (np.floor(np.log10(high - low)) - 1)
    return np.floor((low / unit).round(6)) * unit, np.ceil((high / unit).round(6)) * unit
