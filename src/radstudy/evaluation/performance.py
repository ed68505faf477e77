"""How well one model does in one cohort."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from radstudy.evaluation.frames import frame
from radstudy.evaluation.inputs import Development
from radstudy.evaluation.results import RESAMPLED, SPLIT_TRAINING, TRAINING, Result, Roc
from radstudy.evaluation.sample import Key, Sample
from radstudy.modelling.table import Floats
from radstudy.stats import calibration, classification, roc
from radstudy.stats.dependence import widening
from radstudy.stats.describe import box
from radstudy.stats.estimate import UNDEFINED
from radstudy.stats.groups import permutation_p
from radstudy.stats.power import cohens_d, t_test_power

THRESHOLDS = np.arange(1, 100) / 100

_MEASURES = ("auc", "sensitivity", "specificity", "accuracy", "error_rate", "ppv", "npv", "f1", "kappa", "brier")
_CALIBRATION = ("calibration_slope", "calibration_intercept", "calibration_in_the_large")
_OF_CURVE = (
    "e_avg",
    "e_max",
    "hosmer_lemeshow",
    "hosmer_lemeshow_df",
    "hosmer_lemeshow_p",
    "hosmer_lemeshow_p_as_fitted",
)
_MEAN_CURVE = np.linspace(0, 1, 201)


def judge_learner(sample: Sample, key: Key) -> Result:
    """Everything but calibration and the decision curve."""
    outcome, dependence, called = sample.outcome, sample.dependence, sample.called(key)
    n, events, centred = len(sample.patients), sample.events, sample.centred(key)
    measures = {
        "auc": sample.auc_interval(key),
        **classification.measures(called, outcome, dependence),
        "brier": calibration.brier(expit(sample.scores[key]), outcome, dependence),
        "cohens_d": cohens_d(centred, outcome, dependence),
    }
    counts = classification.confusion(called, outcome)
    score, case = sample.by_patient(sample.scores[key]), sample.by_patient(outcome) == 1
    return Result(
        model=key.model,
        cohort=sample.name,
        n=n,
        events=events,
        cutoff=float(sample.cutoffs[key].mean()),
        measures=measures,
        confusion=counts if len(sample) == n else classification.Confusion(*(x * n / len(sample) for x in counts)),
        roc=_mean_roc(sample, key),
        boxes=(box(score[~case]), box(score[case])),
        permutation_p=float(
            permutation_p(centred, outcome, widening(centred * (outcome - outcome.mean()), dependence))
        ),
        power=t_test_power(measures["cohens_d"].value, events, n - events),
        note=auc_note(sample, key),
    )


def judge_model(sample: Sample, key: Key, folds: int = 0) -> Result:
    """`folds` says how many of the first parts get a ROC curve of their own."""
    result = judge_learner(sample, key)
    scores, outcome, dependence = sample.scores[key], sample.outcome, sample.dependence
    varies = sample.centred(key).any()  # between folds, even a model with no signature differs a little
    line = calibration.calibration_line(scores, outcome, dependence) if varies else (UNDEFINED, UNDEFINED)
    level = calibration.calibration_in_the_large(scores, outcome, dependence)
    curve = None
    if 0 < result.events < result.n:
        risk, apparent = expit(sample.by_patient(scores)), sample.name in (TRAINING, SPLIT_TRAINING)
        curve = calibration.calibration(risk, sample.by_patient(outcome), apparent=apparent)
    return replace(
        result,
        measures={**result.measures, **dict(zip(_CALIBRATION, (*line, level), strict=True))},
        calibration=curve,
        net_benefit=classification.net_benefit(expit(scores), outcome, THRESHOLDS),
        folds=tuple(_rocs(sample, key, sample.parts[:folds])),
    )


def treat_all(sample: Sample) -> Floats:
    return classification.net_benefit(np.ones(len(sample)), sample.outcome, THRESHOLDS)


def auc_note(sample: Sample, key: Key) -> str:
    if sample.events in (0, len(sample.patients)):
        return f"There are no {'controls' if sample.events else 'cases'}, so there is no AUC."
    if np.isnan(sample.auc(key)):
        return "No resample has both a case and a control, so there is no AUC."
    if np.isnan(sample.variance(key)):
        return "One class has a single patient, so the AUC has no interval."
    if sample.variance(key) > 0:
        return ""
    cause = "Every patient has the same score" if sample.mean_auc(key) == 0.5 else "The classes do not overlap"
    return f"{cause}, so the AUC's interval is degenerate: it has no width and does not show the uncertainty."


def performance_frame(results: Iterable[Result]) -> pd.DataFrame:
    measures, rows = (*_MEASURES, *_CALIBRATION), []
    for x in results:
        of_curve = (getattr(x.calibration, name) if x.calibration else np.nan for name in _OF_CURVE)
        rows.append((x.model, *_cells(x, measures), *of_curve, x.note))
    return frame(rows, f"model {_headings(measures)} {' '.join(_OF_CURVE)} note")


def learner_frame(learners: Mapping[tuple[str, str, str], Result], chosen: Mapping[str, str]) -> pd.DataFrame:
    rows = (
        (model, learner, chosen[model] == learner, *_cells(result, _MEASURES), result.note)
        for (model, learner, _), result in learners.items()
    )
    return frame(rows, f"model learner chosen {_headings(_MEASURES)} note")


def predictions_frame(samples: Iterable[Sample], models: Sequence[str], ids: Sequence[str]) -> pd.DataFrame:
    """In resamples, each patient's mean out-of-fold log-odds, and the probability that these stand for."""
    pieces = []
    for sample in samples:
        outcome = sample.by_patient(sample.outcome).astype(np.int64)
        for model in models:
            score = sample.by_patient(sample.scores[Key(model)])
            who = {"id": [ids[row] for row in sample.patients], "cohort": sample.name, "model": model}
            what = {"outcome": outcome, "score": score, "probability": expit(score)}
            pieces.append(pd.DataFrame(who | what, index=sample.patients))
    return pd.concat(pieces)


def bootstrap_frame(samples: Mapping[str, Sample], development: Development | None) -> pd.DataFrame:
    rows = []
    if development and development.method == "bootstrap":
        outcome = development.training.outcome
        for model in development.trained:
            gaps = []
            for resample in development.resamples:
                scores = resample.models[model].scores[resample.models[model].chosen]
                gaps.append(roc.auc(scores[resample.seen], outcome[resample.seen]) - roc.auc(scores, outcome))
            key, optimism = Key(model), float(np.nanmean(gaps))
            apparent, resampled = samples[TRAINING].auc(key), samples[RESAMPLED]
            rows.append((model, apparent, resampled.mean_auc(key), resampled.auc(key), optimism, apparent - optimism))
    return frame(rows, "model apparent out_of_bag estimate optimism corrected")


def _headings(measures: Sequence[str]) -> str:
    return f"cohort n events {'* '.join(measures)}* cohens_d* cutoff tp fn tn fp permutation_p power"


def _cells(result: Result, measures: Sequence[str]) -> tuple[object, ...]:
    estimates = (number for name in (*measures, "cohens_d") for number in result.measures[name])
    rest = result.cutoff, *result.confusion, result.permutation_p, result.power
    return result.cohort, result.n, result.events, *estimates, *rest


def _rocs(sample: Sample, key: Key, parts: Sequence[slice]) -> Iterable[Roc]:
    for part in parts:
        if np.ptp(sample.outcome[part]):
            _, sensitivity, specificity = roc.curve(sample.scores[key][part], sample.outcome[part])
            area = np.diff(1 - specificity) @ (sensitivity[1:] + sensitivity[:-1]) / 2
            yield Roc(1 - specificity, sensitivity, float(area))


def _mean_roc(sample: Sample, key: Key) -> Roc:
    """The parts' mean sensitivity at each specificity. It has no points without both classes."""
    curves = list(_rocs(sample, key, sample.parts))
    if len(curves) < 2:
        return curves[0] if curves else Roc(np.empty(0), np.empty(0), np.nan)
    mean = np.mean([np.interp(_MEAN_CURVE, x, y) for x, y, _ in curves], axis=0)
    return Roc(np.append(0.0, _MEAN_CURVE), np.append(0.0, mean), sample.mean_auc(key))
