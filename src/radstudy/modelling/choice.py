"""Choices made from out-of-fold scores: the learner, the signature and the cut-off."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from radstudy.modelling.evidence import Note
from radstudy.modelling.fit import Fit, labelled
from radstudy.modelling.learners.platt import Recalibrated, platt_line
from radstudy.modelling.learners.tuning import mean_auc
from radstudy.modelling.plan import Cutoff, Plan
from radstudy.modelling.table import Rows, Training
from radstudy.modelling.trained import Candidate, Trained
from radstudy.stats import roc
from radstudy.stats.estimate import SIGNIFICANT


def choose_learner(
    name: str, plan: Plan, whole: Fit, fold_fits: Sequence[Fit], training: Training, folds: Rows
) -> Trained:
    """Judge each learner of `whole` by `fold_fits`, the same fit without each fold. A tie goes to the first listed."""
    unseen = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    candidates = {}
    for label, model in whole.models.items():
        scores, centres = np.empty(len(training)), np.empty(len(training))
        for rows, fit in zip(unseen, fold_fits, strict=True):
            scores[rows], centres[rows] = fit.models[label].score(training.table.rows(rows)), fit.models[label].centre
        auc = float(mean_auc(scores, training.outcome, folds))
        candidate = Candidate(model, scores, scores - centres, auc, whole.learner_evidence.get(label, ()))
        candidates[label] = _finished(_recalibrated(candidate, training), name, plan.cutoff, training)
    learners = labelled(plan.learner)
    allowed = [label for label, learner in learners.items() if plan.allow_patient_rows or not learner.keeps_patients]
    chosen = max(allowed, key=lambda label: candidates[label].auc)
    methods = (*whole.methods, _describe_learners(plan, len(unseen)), _describe_cutoff(plan.cutoff))
    return Trained(candidates, chosen, folds, whole.evidence, methods)


def choose_model(name: str, plan: Plan, trained: Mapping[str, Trained], training: Training) -> Trained:
    """Take one of the earlier models, which are listed simplest first."""
    chosen, notes = plan.choose[0], []
    for other in plan.choose[1:]:
        kept, rival = trained[chosen].best, trained[other].best
        comparison = f"Out of fold, '{other}' had an AUC of {rival.auc:.3f} and '{chosen}' of {kept.auc:.3f}"
        better = rival.auc > kept.auc
        if plan.by == "delong":
            test = roc.paired_test(rival.cross_fitted, kept.cross_fitted, training.outcome, training.groups)
            better = better and test.value > 0 and test.p < SIGNIFICANT
            comparison += f" (paired DeLong p = {test.p:.2g})"
        chosen = other if better else chosen
        notes.append(Note(f"{comparison}, so '{chosen}' was kept."))
    rule = {
        "delong": "the simplest was kept unless a paired DeLong test of out-of-fold scores showed another to be better",
        "auc": "the one with the highest cross-validated AUC was kept",
    }[plan.by]
    names = ", ".join(f"'{model}'" for model in plan.choose)
    source = trained[chosen]
    return Trained(
        {label: _finished(x, name, plan.cutoff, training) for label, x in source.candidates.items()},
        source.chosen,
        source.folds,
        tuple(notes),
        (f"Of the models {names}, {rule}.", _describe_cutoff(plan.cutoff)),
        same_as=source.same_as or chosen,
    )


def _recalibrated(candidate: Candidate, training: Training) -> Candidate:
    """The folds that judge a learner also calibrate it, so this costs no further fit."""
    model = candidate.model
    if not (isinstance(model.scorer, Recalibrated) and model.inputs):
        return candidate
    slope, shift = platt_line(candidate.out_of_fold, training.outcome)
    scorer = model.scorer.model_copy(update={"slope": slope, "shift": shift})
    return replace(
        candidate,
        model=model.model_copy(update={"scorer": scorer, "centre": shift + slope * model.centre}),
        out_of_fold=shift + slope * candidate.out_of_fold,
        cross_fitted=slope * candidate.cross_fitted,
    )


def _finished(candidate: Candidate, name: str, cutoff: Cutoff, training: Training) -> Candidate:
    """Give the model its name and its cut-off. One with no inputs has nothing to cut, and calls the likelier class."""
    value = cutoff.value if cutoff.rule == "given" else 0.5
    if candidate.model.inputs and cutoff.rule != "given":
        value = float(roc.cutoff(expit(candidate.out_of_fold), training.outcome, cutoff.rule, cutoff.value))
    return replace(candidate, model=candidate.model.model_copy(update={"name": name, "cutoff": value}))


def _describe_learners(plan: Plan, folds: int) -> str:
    phrases = [learner.describe() for learner in plan.learner]
    if len(phrases) == 1:
        return f"The model was fitted by {phrases[0]}."
    barred = not plan.allow_patient_rows and any(learner.keeps_patients for learner in plan.learner)
    return (
        f"These learners were compared by their mean AUC in {folds}-fold cross-validation: {'; '.join(phrases)}. "
        f"The best{' of those that store no patient values' if barred else ''} was kept."
    )


def _describe_cutoff(cutoff: Cutoff) -> str:
    if cutoff.rule == "given":
        return f"The cut-off was fixed beforehand at a probability of {cutoff.value:g}."
    aim = "maximise Youden's index" if cutoff.rule == "youden" else f"reach a {cutoff.rule} of {cutoff.value:.0%}"
    return f"The cut-off was set on out-of-fold probabilities to {aim}."
