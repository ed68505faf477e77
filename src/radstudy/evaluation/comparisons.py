"""Models against each other, against themselves in other cohorts and subgroups, and against readers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radstudy.evaluation.frames import frame
from radstudy.evaluation.performance import auc_note
from radstudy.evaluation.results import RESAMPLED, SPLIT_TRAINING, TRAINING
from radstudy.evaluation.sample import Key, Sample
from radstudy.modelling.table import Floats
from radstudy.stats import classification, roc
from radstudy.stats.counts import mcnemar_p
from radstudy.study.checked import Labels


def paired_frame(samples: Sequence[Sample]) -> pd.DataFrame:
    """Each model against every earlier one, and against lesion volume."""
    rows = []
    for sample in samples:
        baselines = [key for key in sample.scores if key not in sample.cutoffs]
        for second, first in combinations([*baselines, *(key for key in sample.cutoffs if not key.learner)], 2):
            areas = sample.auc(first), sample.auc(second)
            rows.append((sample.name, first.model, second.model, *areas, *sample.paired_test(first, second)))
    return frame(rows, "cohort first second first_auc second_auc difference low high p")


def between_cohorts_frame(samples: Mapping[str, Sample]) -> pd.DataFrame:
    """Every two cohorts that share no patient; and the two parts of a typical split."""
    cohorts = [sample for name, sample in samples.items() if name != SPLIT_TRAINING]
    pairs = [(a, b, _whole) for a, b in combinations(cohorts, 2) if (a.name, b.name) != (TRAINING, RESAMPLED)]
    if SPLIT_TRAINING in samples:
        pairs.insert(0, (samples[SPLIT_TRAINING], samples[RESAMPLED], _typical_part))
    rows = (
        (*key, a.name, b.name, a.auc(key), b.auc(key), *roc.unpaired_test(summary(a, key), summary(b, key)))
        for key, (a, b, summary) in product(cohorts[0].cutoffs, pairs)
    )
    return frame(rows, "model learner first second first_auc second_auc difference low high p")


def readers_frame(samples: Sequence[Sample], models: Sequence[str], readers: Mapping[str, Floats]) -> pd.DataFrame:
    """On the patients whom the reader read. In resamples, the model's call is the first that it made."""
    rows = []
    for sample, (reader, diagnoses), model in product(samples, readers.items(), models):
        outcome, read = sample.by_patient(sample.outcome), diagnoses[sample.patients]
        rights = read == outcome, sample.first(sample.called(Key(model))) == outcome
        for measure, among in (("sensitivity", outcome == 1), ("specificity", outcome == 0), ("accuracy", True)):
            by_reader, by_model = (right[among & ~np.isnan(read)] for right in rights)
            if not np.isnan(read).all():
                rows.append((sample.name, reader, model, measure, *_head_to_head(by_reader, by_model)))
    shares = "reader_value reader_low reader_high model_value model_low model_high"
    return frame(rows, f"cohort reader model measure n {shares} only_reader only_model p")


def subgroups_frame(samples: Sequence[Sample], models: Sequence[str], strata: Mapping[str, Labels]) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for sample, (variable, labels) in product(samples, strata.items()):
        present = [level for level in np.unique(labels[sample.patients]).tolist() if level]
        levels = {level: sample.among(labels == level) for level in present}
        for model in models:
            rows += ((sample.name, model, variable, *row) for row in _by_level(levels, Key(model)))
    return frame(rows, "cohort model variable level n events auc* sensitivity* specificity* p note")


def _whole(sample: Sample, key: Key) -> tuple[float, float, int]:
    return sample.auc(key), sample.variance(key), len(sample.patients)


def _typical_part(sample: Sample, key: Key) -> tuple[float, float, int]:
    return sample.auc(key), sample.typical_variance(key), len(sample) // len(sample.parts)


def _head_to_head(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> tuple[float, ...]:
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    one, other = (classification.proportion(right.sum(), len(right)) for right in (first, second))
    p = mcnemar_p(only_first, only_second) if len(first) else np.nan
    return len(first), *one, *other, only_first, only_second, p


def _by_level(levels: Mapping[str, Sample], key: Key) -> Iterator[tuple[object, ...]]:
    p = roc.heterogeneity_p([x.auc(key) for x in levels.values()], [x.variance(key) for x in levels.values()])
    for level, x in levels.items():
        calls = classification.measures(x.called(key), x.outcome, x.dependence)
        estimates = *x.auc_interval(key), *calls["sensitivity"], *calls["specificity"]
        yield level, len(x.patients), x.events, *estimates, p, auc_note(x, key)
