"""Predictors that are too good to be true, or that mean something else in another cohort."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from radstudy.base.errors import listing
from radstudy.io.tables.cells import Floats, Marks
from radstudy.stats.roc import auc
from radstudy.study.checked import Labels
from radstudy.study.patients.cohort import Cohort
from radstudy.study.problems import Problems
from radstudy.study.settings import Study
from radstudy.study.variables.columns import Values, matcher, missing_code
from radstudy.study.variables.predictors import Predictors

DISGUISE_AUC = 0.98
SHIFT_AUC = 0.97

_FEW_VALUES = 12  # a number with no more values than this may be a code
_FEWEST = 5  # patients on each side of a comparison


def check_missing_codes(study: Study, predictors: Predictors, problems: Problems) -> None:
    confirmed = matcher(study.patients.confirmed)
    columns: dict[int, list[str]] = {}
    for name, values in predictors.clinical.items():
        if not (values.levels or confirmed(name)) and (code := missing_code(values.numbers)):
            columns.setdefault(code, []).append(name)
    for code, names in columns.items():
        problems.error(
            f"In {listing(names)}, {code} looks like a code for a missing value. If it is, add missing = [{code}] to "
            "[patients]. If it is a true value, list the column in 'confirmed'."
        )


def check_disguise(
    study: Study,
    cohort: Cohort,
    held: Labels,
    columns: Mapping[str, Values],
    from_images: Collection[str],
    problems: Problems,
) -> None:
    """What was measured on an image may be as strong as it likes: it is no copy of the outcome, so it only warns."""
    if cohort.outcome is None:
        return
    confirmed, training = matcher(study.patients.confirmed), held == ""
    case = cohort.outcome.values[training] == 1
    columns = {name: Values(v.numbers[training], v.levels) for name, v in columns.items() if not confirmed(name)}
    strong = []
    for name, how in outcome_lookalikes(columns, case).items():
        if name in from_images and not _is_recorded_for_one_class(~np.isnan(columns[name].numbers), case):
            strong.append(name)
            continue
        problems.error(
            f"The predictor '{name}' looks like the outcome in disguise: {how}. If it is only known once the outcome "
            f'is, take it out or exclude it. If it is a true predictor, add confirmed = ["{name}"] to [patients].'
        )
    if strong:
        problems.warn(
            f"Alone, each of these image measurements separates the classes with an AUC of {DISGUISE_AUC} or more: "
            f"{listing(strong, 3)}. Make sure that both classes were scanned and outlined in the same way."
        )


def outcome_lookalikes(columns: Mapping[str, Values], case: Marks) -> dict[str, str]:
    """The columns that tell the outcome almost without fail, and beyond chance, each with the way in which it does."""
    found = {}
    aucs = _aucs([values.numbers for values in columns.values()], case)
    for (name, values), ordered in zip(columns.items(), aucs, strict=True):
        known = ~np.isnan(values.numbers)
        counts = np.bincount(case[known], minlength=2)
        levels, level = np.unique(values.numbers[known], return_inverse=True)
        separation = 0.5 if values.levels else max(ordered, 1 - ordered)
        chance = len(columns) * 2.0 * _chance_of_separation(*counts)
        if 2 < len(levels) <= _FEW_VALUES or (values.levels and len(levels) > 1):
            shares = np.bincount(level, case[known]) / np.bincount(level)
            if (by_level := auc(shares[level], case[known].astype(np.int64))) > separation:
                separation, chance = by_level, chance * 2.0 ** min(len(levels) - 2, 500)
        if separation >= DISGUISE_AUC and chance < 0.01:
            found[name] = f"alone it separates the two classes with an AUC of {separation:.2f}"
        elif _is_recorded_for_one_class(known, case):
            found[name] = "it is filled in for the patients of one class and not for the others"
    return found


def check_shifts(study: Study, cohort: Cohort, held: Labels, predictors: Predictors, problems: Problems) -> None:
    splitters = [rule.column for rule in study.holdout.values() if rule.column]
    clinical = {
        name: values.numbers
        for name, values in predictors.clinical.items()
        if not values.levels and not any(cohort.register.same_column(name, other) for other in splitters)
    }
    for (here, own), (there, rest) in _comparisons(held, np.array(cohort.register.files)):
        shifted = _shifted(clinical, own, rest)
        for first, second in itertools.combinations(list(shifted), 2):
            crossed = ((clinical[first][own], clinical[second][rest]), (clinical[second][own], clinical[first][rest]))
            if {first, second} <= set(shifted) and all(_overlap(*pair) for pair in crossed):
                problems.warn(
                    f"'{first}' and '{second}' appear to be swapped in {here}: their medians are "
                    f"{_medians(own, clinical[first], clinical[second])} there, and "
                    f"{_medians(rest, clinical[first], clinical[second])} in {there}. Results that use them are wrong "
                    "until the headers are corrected, in the file or with its 'rename' setting."
                )
                shifted = [name for name in shifted if name not in (first, second)]
        for name in shifted:
            problems.warn(
                f"'{name}' may have other units in {here}: its median is {_medians(own, clinical[name])} there and "
                f"{_medians(rest, clinical[name])} in {there}, with almost no overlap."
            )
        for block, features in predictors.features.items():
            if shifted := _shifted(features, own, rest):
                problems.warn(
                    f"In {here}, {len(shifted)} of the {len(features)} features of '{block}' hardly overlap with their "
                    f"values in {there}: {listing(shifted, 3)}. They may have other units or extraction settings."
                )


def _comparisons(held: Labels, files: Labels) -> Iterator[tuple[tuple[str, Marks], tuple[str, Marks]]]:
    """Each hold-out against training, and each later training file against the first."""
    training = held == ""
    for name in dict.fromkeys(held[~training].tolist()):
        yield (f"the hold-out '{name}'", held == name), ("the training cohort", training)
    for place, file in enumerate(list(dict.fromkeys(files[training].tolist()))[1:], 2):
        first = training & (files == files[training][0])
        yield (f"training file {place}", training & (files == file)), ("the first file", first)


def _shifted(columns: Mapping[str, Floats], own: Marks, rest: Marks) -> list[str]:
    rows = own | rest
    aucs = _aucs([values[rows] for values in columns.values()], own[rows])
    return [
        name
        for (name, values), value in zip(columns.items(), aucs, strict=True)
        if max(value, 1 - value) >= SHIFT_AUC
        and min(np.isfinite(values[side]).sum() for side in (own, rest)) >= _FEWEST
    ]


def _overlap(first: Floats, second: Floats) -> bool:
    sides = np.arange(len(first) + len(second)) < len(first)
    return abs(_aucs([np.concatenate([first, second])], sides)[0] - 0.5) < 0.4


def _medians(rows: Marks, *columns: Floats) -> str:
    return " and ".join(f"{np.nanmedian(values[rows]):.4g}" for values in columns)


def _aucs(columns: Sequence[Floats], marked: Marks) -> list[float]:
    """A hundred columns at a time, so that a wide table is never copied whole."""
    if not marked.any():
        return [np.nan] * len(columns)
    parts = (np.array(columns[start : start + 100]) for start in range(0, len(columns), 100))
    return [value for part in parts for value in auc(part, marked.astype(np.int64)).tolist()]


def _chance_of_separation(controls: int, cases: int) -> float:
    """Of the cases all ranking first in a random order."""
    steps = np.arange(1, min(cases, controls) + 1)
    return float(np.prod(steps / (steps + max(cases, controls))))


def _is_recorded_for_one_class(known: Marks, case: Marks) -> bool:
    """As "days to recurrence" is. Imputation would hand that to a model."""
    if min(case.sum(), (~case).sum()) < 2 * _FEWEST:
        return False
    less, more = sorted((known[case].mean(), known[~case].mean()))
    return bool(less <= 0.02 and more >= 0.7)
