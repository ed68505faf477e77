"""Gathers each cohort's scores into a `Sample`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Development
from radstudy.evaluation.results import RESAMPLED, SPLIT_TRAINING, TRAINING, VOLUME
from radstudy.evaluation.sample import Key, Sample
from radstudy.modelling.model import Model
from radstudy.modelling.table import CLINICAL, Floats, Rows, Table, Training
from radstudy.stats import roc

_SIZES = ("shape_MeshVolume", "shape_VoxelVolume", "shape2D_MeshSurface", "shape2D_PixelSurface")


@dataclass(frozen=True)
class Volume:
    """Lesion size as a score. Training patients alone decide whether large or small means a case."""

    column: str
    sign: float
    median: float

    @classmethod
    def column_of(cls, table: Table) -> str | None:
        """The first block's volume, or its area if it is flat."""
        features = [column.name for column in table.columns if column.source != CLINICAL]
        sizes = (name for size in _SIZES for name in features if name.endswith(size))
        return next((name for name in sizes if not np.isnan(table[name]).all()), None)

    @classmethod
    def fitted(cls, column: str, training: Training, rows: Rows | slice = slice(None)) -> Self:
        sizes = training.table[column][rows]
        median = 0.0 if np.isnan(sizes).all() else float(np.nanmedian(sizes))
        return cls(column, -1.0 if roc.auc(sizes, training.outcome[rows]) < 0.5 else 1.0, median)

    def score(self, table: Table) -> Floats:
        return self.sign * np.nan_to_num(table[self.column], nan=self.median)


def score_cohort(cohort: HeldOut, models: Mapping[Key, Model], groups: NDArray, volume: Volume | None = None) -> Sample:
    scores = {key: model.score(cohort.table) for key, model in models.items()}
    if volume:
        scores[Key(VOLUME)] = volume.score(cohort.table)
    cutoffs = {key: np.array([model.cutoff]) for key, model in models.items()}
    part = np.zeros(len(cohort.rows), dtype=np.intp)
    return Sample(cohort.name, cohort.rows, part, cohort.outcome, groups[cohort.rows], scores, cutoffs)


def score_study(development: Development, held_out: Sequence[HeldOut], groups: NDArray) -> dict[str, Sample]:
    """The training cohort, its resamples and the hold-outs, by name."""
    training, models = development.training, _final_models(development)
    column = Volume.column_of(training.table)
    volume = Volume.fitted(column, training) if column else None
    samples = {TRAINING: score_cohort(development.cohort, models, groups, volume)}
    if resamples := development.resamples:
        unseen = _score_resamples(RESAMPLED, [x.unseen for x in resamples], development, samples[TRAINING], column)
        samples[RESAMPLED] = replace(
            unseen,
            inflation=_inflation(development),
            apparent=samples[TRAINING] if development.method == "bootstrap" else None,
        )
        if development.method == "splits":
            seen = [x.seen for x in resamples]
            samples[SPLIT_TRAINING] = _score_resamples(SPLIT_TRAINING, seen, development, samples[TRAINING], column)
    return samples | {cohort.name: score_cohort(cohort, models, groups, volume) for cohort in held_out}


def _final_models(development: Development) -> dict[Key, Model]:
    models = {}
    for name, trained in development.trained.items():
        models[Key(name)] = trained.model
        if len(trained.candidates) > 1 and trained.same_as is None:
            models |= {Key(name, learner): x.model for learner, x in trained.candidates.items()}
    return models


def _score_resamples(
    name: str, parts: Sequence[Rows], development: Development, apparent: Sample, size_column: str | None
) -> Sample:
    training, resamples = development.training, development.resamples
    scores, cutoffs = {}, {}
    for key in apparent.cutoffs:
        fits = [(x.models[key.model], key.learner or x.models[key.model].chosen) for x in resamples]
        scores[key] = np.concatenate([fit.scores[x][rows] for (fit, x), rows in zip(fits, parts, strict=True)])
        cutoffs[key] = np.array([fit.cutoffs[learner] for fit, learner in fits])
    if size_column:
        sizes = (Volume.fitted(size_column, training, x.seen).score(training.table) for x in resamples)
        scores[Key(VOLUME)] = np.concatenate([size[rows] for size, rows in zip(sizes, parts, strict=True)])
    at = np.concatenate(parts)
    part = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts])
    return Sample(name, apparent.rows[at], part, training.outcome[at], apparent.groups[at], scores, cutoffs)


def _inflation(development: Development) -> float:
    """Patients over those who train a resample: the part of Nadeau and Bengio's correction that repeats leave."""
    patients = len(development.training)
    return patients / (patients - float(np.mean([len(x.unseen) for x in development.resamples])))
