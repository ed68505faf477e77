"""Gathers each cohort's scores into a `Sample`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Development, Method
from radstudy.evaluation.resample import Resample
from radstudy.evaluation.results import RESAMPLED, SPLIT_TRAINING, VOLUME
from radstudy.evaluation.sample import Key, Sample
from radstudy.evaluation.volume import Volume, direction, volume_score
from radstudy.modelling.model import Model
from radstudy.modelling.table import Floats, Rows


def score_cohort(cohort: HeldOut, models: Mapping[Key, Model], groups: NDArray, volume: Volume | None = None) -> Sample:
    scores = {key: model.score(cohort.table) for key, model in models.items()}
    if volume:
        scores[Key(VOLUME)] = volume(cohort)
    cutoffs = {key: np.array([model.cutoff]) for key, model in models.items()}
    part = np.zeros(len(cohort.rows), dtype=np.intp)
    return Sample(cohort.name, cohort.rows, part, cohort.outcome, groups[cohort.rows], scores, cutoffs)


def score_study(
    development: Development, held_out: Sequence[HeldOut], groups: NDArray, sizes: Floats | None
) -> dict[str, Sample]:
    """The training cohort, its resamples and the hold-outs, by name."""
    models, volume = _final_models(development), volume_score(development.cohort, sizes)
    training = score_cohort(development.cohort, models, groups, volume)
    samples = [training]
    if resamples := development.resamples:
        samples.append(score_unseen(training, resamples, development.method))
        if development.method == "splits":
            samples.append(_gather(SPLIT_TRAINING, training, resamples, [x.seen for x in resamples]))
    samples += (score_cohort(cohort, models, groups, volume) for cohort in held_out)
    return {sample.name: sample for sample in samples}


def score_unseen(training: Sample, resamples: Sequence[Resample], method: Method) -> Sample:
    """The patients whom each resample left out."""
    unseen = _gather(RESAMPLED, training, resamples, [x.unseen for x in resamples])
    return replace(unseen, inflation=_inflation(unseen), apparent=training if method == "bootstrap" else None)


def _inflation(unseen: Sample) -> float:
    """Patients who test one part train the others, which raises the variance: not at all for a stable model, and about
    twofold for one fitted to noise. These values in between come from `benchmarks/coverage.py`.
    """
    if len(unseen.parts) == 1:
        return 1.0
    return 1.4 + 0.4 * len(unseen.patients) / len(unseen)


def _final_models(development: Development) -> dict[Key, Model]:
    models = {}
    for name, trained in development.trained.items():
        models[Key(name)] = trained.model
        if len(trained.candidates) > 1 and trained.same_as is None:
            models |= {Key(name, learner): x.model for learner, x in trained.candidates.items()}
    return models


def _gather(name: str, training: Sample, resamples: Sequence[Resample], parts: Sequence[Rows]) -> Sample:
    scores, cutoffs = {}, {}
    for key in training.cutoffs:
        fits = [(x.models[key.model], key.learner or x.models[key.model].chosen) for x in resamples]
        scores[key] = np.concatenate([fit.scores[x][rows] for (fit, x), rows in zip(fits, parts, strict=True)])
        cutoffs[key] = np.array([fit.cutoffs[learner] for fit, learner in fits])
    at = np.concatenate(parts)
    part = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts])
    if (sizes := training.scores.get(Key(VOLUME))) is not None:
        signs = np.array([direction(sizes[x.seen], training.outcome[x.seen]) for x in resamples])
        scores[Key(VOLUME)] = sizes[at] * signs[part]
    return Sample(name, training.rows[at], part, training.outcome[at], training.groups[at], scores, cutoffs)
