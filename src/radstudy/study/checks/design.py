"""Whether the patients can be split as the study asks."""

import hashlib
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import listing
from radstudy.study.checked import Labels
from radstudy.study.patients.cohort import Cohort
from radstudy.study.problems import Problems
from radstudy.study.settings import Study
from radstudy.study.variables.descriptors import Descriptors
from radstudy.study.variables.predictors import Predictors

FEWEST_IN_A_CLASS = 5
_FEATURES_THAT_IDENTIFY = 20  # different values in one row


def check_design(study: Study, cohort: Cohort, cohorts: Labels, described: Descriptors, problems: Problems) -> None:
    """`cohorts` has each patient's hold-out, the random ones too, or "" for training."""
    _check_groups_stay_whole(cohort, cohorts, described.groups, problems)
    if cohort.outcome is None:
        return
    outcome, classes = cohort.outcome.values.astype(np.int64), cohort.outcome.classes
    training = cohorts == ""
    _check_events(study, outcome[training], described.groups[training], classes, problems)
    for name, holdout in study.holdout.items():
        counts = np.bincount(outcome[cohorts == name], minlength=2)
        explained = problems.failed and holdout.column and not counts.any()  # by the error in its column
        if not counts.all() and not explained:
            problems.error(
                f"holdout.{name} has {counts[1]} patients with the outcome '{classes[1]}' and {counts[0]} with "
                f"'{classes[0]}'. Judging a model takes both. Widen the hold-out, or remove it."
            )
    if described.batch is not None and _needs_known_batches(study):
        for name in study.holdout:
            if unseen := sorted(set(described.batch[cohorts == name]) - set(described.batch[training])):
                problems.error(
                    f"holdout.{name} has the batch {listing(unseen)}, which no training patient has, so ComBat cannot "
                    "adjust it. Add some of its patients to training, give them the known batch that is most alike, "
                    "remove 'batch', or set options.combat.unseen = \"unadjusted\" in the model's block."
                )


def join_identical_rows(
    predictors: Predictors, cohort: Cohort, groups: NDArray[np.int64], held: Labels, problems: Problems
) -> NDArray[np.int64]:
    """The groups, with rows whose extracted features are all equal made one: they come from one scan."""
    groups = groups.copy()
    for block, features in predictors.features.items():
        first: dict[bytes, int] = {}
        joined = 0
        for row, values in enumerate(np.column_stack(list(features.values())) if features else ()):
            twin = first.setdefault(hashlib.sha256(values).digest(), row)
            if groups[twin] == groups[row] or len(np.unique(values)) < _FEATURES_THAT_IDENTIFY:
                continue
            said = f"every feature in '{block}' equals that of patient {cohort.ids[twin]}"
            if held[row] != held[twin]:
                problems.error(f"{said}, who is in another cohort. Exclude one of them.", cohort.ids[row])
            else:
                problems.note(f"{said}.", cohort.ids[row])
                groups[groups == groups[row]] = groups[twin]
                joined += 1
        if joined:
            problems.warn(
                f"In '{block}', {joined} of the rows repeated another row's features exactly. "
                "Such rows were kept on one side of every split."
            )
    return groups


def _check_groups_stay_whole(cohort: Cohort, held: Labels, groups: NDArray[np.int64], problems: Problems) -> None:
    first: dict[int, int] = {}
    for row, group in enumerate(groups.tolist()):
        if held[other := first.setdefault(group, row)] != held[row]:
            problems.error(
                f"this row is in the cohort '{held[row] or 'training'}', and {cohort.ids[other]} of the same group is "
                f"in '{held[other] or 'training'}'. A group stays on one side: exclude one, or change the hold-out.",
                cohort.ids[row],
            )


def _check_events(
    study: Study, outcome: NDArray[np.int64], groups: NDArray[np.int64], classes: tuple[str, str], problems: Problems
) -> None:
    counts = Counter(value for value, _ in set(zip(outcome.tolist(), groups.tolist(), strict=True)))
    rarer = min((1, 0), key=counts.__getitem__)
    said = f"{counts[rarer]} of the training patients have the outcome '{classes[rarer]}'"
    if counts[rarer] < FEWEST_IN_A_CLASS:
        problems.error(f"Only {said}, and fitting needs {FEWEST_IN_A_CLASS}. Add patients, or hold out fewer.")
    elif study.validation.method == "cv" and counts[rarer] < study.validation.folds:
        problems.error(
            f"Only {said}, too few for {study.validation.folds} folds. Set folds = {counts[rarer]} in [validation]."
        )


def _needs_known_batches(study: Study) -> bool:
    return any(getattr(step, "unseen", None) == "refuse" for plan in study.plans.values() for step in plan.steps)
