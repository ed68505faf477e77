"""From fitted models and patients to every number of the report. Nothing here changes a model."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from radstudy.evaluation import baseline, comparisons, performance, predictors, robustness
from radstudy.evaluation.checklists import fill_checklists
from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.methods import describe_statistics
from radstudy.evaluation.results import RESAMPLED, SPLIT_TRAINING, TRAINING, Evaluation, Findings
from radstudy.evaluation.sample import Key, Sample
from radstudy.evaluation.scoring import score_cohort, score_study
from radstudy.evaluation.summary import summarise
from radstudy.modelling.model import Model


def evaluate(development: Development, held_out: Sequence[HeldOut], patients: Patients) -> Evaluation:
    """A whole study: the training cohort, its resamples and the hold-outs."""
    samples = score_study(development, held_out, _groups(patients), patients.sizes)
    return _conclude(_measure(samples, [development.cohort, *held_out], patients, development), patients, development)


def evaluate_saved(models: Mapping[str, Model], cohorts: Sequence[HeldOut], patients: Patients) -> Evaluation:
    """Models from elsewhere, on new patients whose outcome is known. The last model is the one to quote."""
    keyed = {Key(name): model for name, model in models.items()}
    samples = {cohort.name: score_cohort(cohort, keyed, _groups(patients)) for cohort in cohorts}
    return _conclude(_measure(samples, cohorts, patients, None), patients, None)


def _groups(patients: Patients) -> NDArray[np.intp]:
    if patients.groups is None:
        return np.arange(len(patients.ids))
    return np.unique(patients.groups, return_inverse=True)[1]


def _measure(
    samples: Mapping[str, Sample], cohorts: Sequence[HeldOut], patients: Patients, development: Development | None
) -> Findings:
    shown = [sample for name, sample in samples.items() if name != SPLIT_TRAINING]
    honest = [sample for sample in shown if sample.name != TRAINING or RESAMPLED not in samples]
    keys = list(shown[0].cutoffs)
    models = tuple(key.model for key in keys if not key.learner)
    folds = development.folds if development else 0
    results = {
        (model, name): performance.judge_model(sample, Key(model), folds if name == RESAMPLED else 0)
        for model in models
        for name, sample in samples.items()
    }
    learners = {
        (key.model, key.learner, name): performance.judge_learner(sample, key)
        for key in keys
        if key.learner
        for name, sample in samples.items()
    }
    chosen = {name: trained.chosen for name, trained in development.trained.items()} if development else {}
    return Findings(
        models=models,
        cohorts=tuple(sample.name for sample in shown),
        results=results,
        learners=learners,
        thresholds=performance.THRESHOLDS,
        treat_all={name: performance.treat_all(sample) for name, sample in samples.items()},
        flow=baseline.flow(cohorts, patients.exclusions),
        harmonisation=robustness.harmonisation(development) if development else (),
        performance=performance.performance_frame(x for x in results.values() if x.cohort != SPLIT_TRAINING),
        learner_performance=performance.learner_frame(learners, chosen),
        predictions=performance.predictions_frame(shown, models, patients.ids),
        bootstrap=performance.bootstrap_frame(samples, development),
        paired=comparisons.paired_frame(shown),
        between_cohorts=comparisons.between_cohorts_frame(samples),
        baseline=baseline.baseline_frame(cohorts, patients, development.normality if development else "shapiro"),
        odds_ratios=predictors.odds_frame(development),
        readers=comparisons.readers_frame(honest, models, patients.readers),
        subgroups=comparisons.subgroups_frame(honest, models, patients.strata),
        agreement=robustness.agreement_frame(development, patients.agreement),
        top_features=predictors.top_features_frame(development),
        sample_size=predictors.sample_size_frame(development, results),
    )


def _conclude(findings: Findings, patients: Patients, development: Development | None) -> Evaluation:
    return Evaluation(
        **vars(findings),
        summary=summarise(findings, patients, development),
        checklists=fill_checklists(findings, patients, development),
        methods=describe_statistics(findings, patients, development),
    )
