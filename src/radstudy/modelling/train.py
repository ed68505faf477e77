"""Trains every model of a recipe: cross-fits its scores, compares its learners and sets its cut-off."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial

import numpy as np

from radstudy.base.workers import Workers
from radstudy.modelling import penalised
from radstudy.modelling.choice import choose_learner, choose_model
from radstudy.modelling.evidence import Note
from radstudy.modelling.fit import Fit, fit
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import CLINICAL, Column, Rows, Table, Training
from radstudy.modelling.trained import Trained

FOLDS = 5

Part = tuple[Rows, Rows]
"""Some rows of the training cohort, and the fold of each."""


def train(training: Training, plans: Mapping[str, Plan], workers: Workers | None = None) -> dict[str, Trained]:
    trainer = Trainer(training, plans)
    whole = (np.arange(len(training)), training.folds(FOLDS, "repeat", 0))
    if workers:
        trainer.fit_ahead([whole], workers, "Fitting the models")
    return trainer.train(*whole)


def usable(plans: Mapping[str, Plan], table: Table) -> tuple[dict[str, Plan], dict[str, str]]:
    """The plans cut down to the inputs that this study has, and why each of the others is left out."""
    sources = {column.source for column in table.columns}
    kept: dict[str, Plan] = {}
    left_out = {}
    for name, plan in plans.items():
        inputs = tuple(x for x in plan.inputs if x in sources or (x != CLINICAL and x in kept))
        choose = tuple(x for x in plan.choose if x in kept)
        if inputs or choose:
            kept[name] = plan.model_copy(update={"inputs": inputs, "choose": choose})
        else:
            lack = "clinical columns" if plan.inputs == (CLINICAL,) else "data for any of its inputs"
            left_out[name] = f"The study has no {lack}."
    return kept, left_out


class Trainer:
    """Trains on any part of one training cohort, and never repeats a fit.

    A fit depends only on its plan and its rows. So in cross-validation the outer fits double as the final model's
    cross-fit, and the fit without folds i and j serves both of them: 5 folds cost 16 fits, not 36.
    """

    def __init__(self, training: Training, plans: Mapping[str, Plan]) -> None:
        self._training = training
        self._plans = plans
        self._fits: dict[tuple[str, bytes], Fit] = {}

    def fit_ahead(self, parts: Iterable[Part], workers: Workers, stage: str) -> None:
        """Do in parallel the slow fits that training on these parts will ask for."""
        row_sets = [subset for rows, folds in parts for subset in (rows, *(rows[seen] for seen in _seen(folds)))]
        plans = [plan for plan in self._plans.values() if plan.inputs and not self._scores(plan)]
        tasks = {_key(plan, rows): (plan, rows) for plan in plans for rows in row_sets}
        penalised.compile_kernels()
        fits = workers.map(partial(_fit_task, self._training), list(tasks.values()), stage)
        self._fits.update(zip(tasks, fits, strict=True))

    def train(self, rows: Rows, folds: Rows) -> dict[str, Trained]:
        """Every model, from these rows alone."""
        training = self._training.rows(rows)
        trained: dict[str, Trained] = {}
        for name, plan in self._plans.items():
            if plan.choose:
                trained[name] = choose_model(name, plan, trained, training)
            elif scores := self._scores(plan):
                trained[name] = _stack(name, plan, {score: trained[score] for score in scores}, training, folds)
            else:
                fold_fits = [self._fit(plan, rows[seen]) for seen in _seen(folds)]
                trained[name] = choose_learner(name, plan, self._fit(plan, rows), fold_fits, training, folds)
        return trained

    def _scores(self, plan: Plan) -> list[str]:
        return [name for name in plan.inputs if name in self._plans and name != CLINICAL]

    def _fit(self, plan: Plan, rows: Rows) -> Fit:
        key = _key(plan, rows)
        if key not in self._fits:
            self._fits[key] = _fit_rows(self._training, plan, rows)
        return self._fits[key]


def _stack(name: str, plan: Plan, parts: Mapping[str, Trained], training: Training, folds: Rows) -> Trained:
    """Train on other models' cross-fitted scores: in-sample ones look too good and crowd out the other inputs."""
    signatures = {part: trained for part, trained in parts.items() if trained.model.inputs}
    table = training.table.from_sources(plan.inputs)
    for part, trained in signatures.items():
        table = table.joined([Column(part, part)], trained.best.cross_fitted)
    training = training.with_table(table)
    whole, *fold_fits = (
        _fit_rows(training, plan, rows, signatures.keys()) for rows in (np.arange(len(training)), *_seen(folds))
    )
    result = choose_learner(name, plan, whole, fold_fits, training, folds)
    models = [trained.model for trained in signatures.values()]
    candidates = {label: replace(x, model=x.model.built_on(models)) for label, x in result.candidates.items()}
    notes = [
        Note(f"The model '{part}' has no signature, so it adds no score.") for part in parts if part not in signatures
    ]
    method = [f"The score of the model '{part}' was cross-fitted: each training patient was scored by a fit "
              "that had not seen them." for part in signatures]  # fmt: skip
    return replace(
        result, candidates=candidates, evidence=(*result.evidence, *notes), methods=(*method, *result.methods)
    )


def _seen(folds: Rows) -> Sequence[Rows]:
    """For each fold in turn, the positions outside it."""
    return [np.flatnonzero(folds != fold) for fold in np.unique(folds)]


def _key(plan: Plan, rows: Rows) -> tuple[str, bytes]:
    return repr((plan.inputs, plan.steps, plan.learner)), rows.tobytes()


def _fit_task(training: Training, task: tuple[Plan, Rows]) -> Fit:
    return _fit_rows(training, *task)


def _fit_rows(training: Training, plan: Plan, rows: Rows, scores: Set[str] = frozenset()) -> Fit:
    subset = training.with_table(training.table.from_sources(plan.inputs)).rows(rows)
    result = fit(plan, subset.reseeded(rows.tobytes()), scores)
    return result if len(rows) == len(training) else Fit(result.models)  # only the final fit's evidence is shown
