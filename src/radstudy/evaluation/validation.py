"""Validates the whole pipeline by training it again, choices included, in every resample."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from radstudy.base import progress, seeds
from radstudy.base.workers import Workers
from radstudy.evaluation.resample import Resample, Scored
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import Rows, Training, draw
from radstudy.modelling.train import FOLDS, Part, Trainer, train
from radstudy.modelling.trained import Trained
from radstudy.study.settings import Validation

_FEWEST_INNER_FOLDS = 3


def train_and_validate(
    training: Training, plans: Mapping[str, Plan], validation: Validation, workers: Workers
) -> tuple[dict[str, Trained], list[Resample]]:
    if validation.method == "cv":
        return _cross_validate(training, plans, validation, workers)
    trained = train(training, plans, workers)
    if validation.method == "none":
        return trained, []
    task = partial(_resample_once, training, plans, validation)
    return trained, workers.map(task, range(validation.repeats), "Validating")


def _cross_validate(
    training: Training, plans: Mapping[str, Plan], validation: Validation, workers: Workers
) -> tuple[dict[str, Trained], list[Resample]]:
    dealt = [training.folds(validation.folds, "repeat", repeat) for repeat in range(validation.repeats)]
    parts: dict[tuple[int, int], Part] = {}
    for repeat, folds in enumerate(dealt):
        for fold in np.unique(folds).tolist():
            seen = np.flatnonzero(folds != fold)
            parts[repeat, fold] = _part(training, seen, folds[seen])
    whole = _part(training, np.arange(len(training)), dealt[0])
    trainer = Trainer(training, plans)
    trainer.fit_ahead([whole, *parts.values()], workers, "Fitting and validating the models")
    resamples = []
    for (repeat, fold), (seen, folds) in parts.items():
        resamples.append(_scored(repeat, fold, seen, trainer.train(seen, folds), training))
        progress.report("Scoring the folds", len(resamples), len(parts))
    return trainer.train(*whole), resamples


def _part(training: Training, rows: Rows, folds: Rows) -> Part:
    """The outer folds serve inside too, unless too few are left."""
    enough = len(np.unique(folds)) >= _FEWEST_INNER_FOLDS
    return rows, folds if enough else training.rows(rows).folds(FOLDS, "inner")


def _resample_once(training: Training, plans: Mapping[str, Plan], validation: Validation, repeat: int) -> Resample:
    random = seeds.stream(training.seed, validation.method, repeat)
    if validation.method == "bootstrap":
        seen = _bootstrap(training, random)
    else:
        seen = np.flatnonzero(~draw(training.outcome, training.groups, validation.fraction, random, fewest=1))
    return _scored(repeat, 0, seen, train(training.rows(seen).reseeded("resample", repeat), plans), training)


def _bootstrap(training: Training, random: np.random.Generator) -> Rows:
    """Draw groups with replacement within each class. Copies keep their group, so they share an inner fold."""
    _, first, group = np.unique(training.groups, return_index=True, return_inverse=True)
    classes = [np.flatnonzero(training.outcome[first] == value) for value in (0, 1)]
    drawn = np.concatenate([random.choice(members, len(members)) for members in classes])
    return np.repeat(np.arange(len(training)), np.bincount(drawn, minlength=len(first))[group])


def _scored(repeat: int, fold: int, seen: Rows, trained: Mapping[str, Trained], training: Training) -> Resample:
    models = {
        name: Scored(
            scores={label: x.model.score(training.table) for label, x in result.candidates.items()},
            cutoffs={label: x.model.cutoff for label, x in result.candidates.items()},
            chosen=result.chosen,
            features=tuple(entry.name for entry in result.model.inputs),
        )
        for name, result in trained.items()
    }
    return Resample(repeat, fold, seen, np.setdiff1d(np.arange(len(training)), seen), models)
