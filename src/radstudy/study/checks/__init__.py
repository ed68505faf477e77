"""Reads and measures a whole study, and finds everything that is wrong with it on the way."""

from dataclasses import replace

import numpy as np

from radstudy.base.workers import Workers
from radstudy.study.checked import Checked, Labels, Measured
from radstudy.study.checks.design import check_design, join_identical_rows
from radstudy.study.checks.images import check_scans
from radstudy.study.checks.values import check_disguise, check_missing_codes, check_shifts
from radstudy.study.images.cases import Case, CaseFinder
from radstudy.study.images.scans import Scans, check_masks, measure
from radstudy.study.patients.cohort import Cohort, read_cohort
from radstudy.study.patients.holdouts import held_by_rule, with_random_holdouts
from radstudy.study.problems import Problems
from radstudy.study.saved.provenance import image_sources, study_sources
from radstudy.study.settings import Study
from radstudy.study.variables.columns import Values
from radstudy.study.variables.descriptors import (
    Descriptors,
    derived_subgroups,
    read_descriptors,
    read_groups,
    summarise_columns,
)
from radstudy.study.variables.predictors import (
    Predictors,
    add_clinical,
    derived_columns,
    derived_from_images,
    predictor_table,
    read_features,
    repeat_tables,
)


def check_study(study: Study, workers: Workers, stop_early: bool = False) -> Checked:
    """With `stop_early`, no image is measured once an error is known, and the masks are looked at first."""
    problems = Problems()
    with problems.collecting():
        cohort = read_cohort(study, problems)
        checked = Checked(study, (), len(cohort.ids) + len(cohort.exclusions), cohort.exclusions)
        if cohort.ids:
            checked = _check_cohort(checked, cohort, workers, stop_early, problems)
        return replace(checked, problems=tuple(problems))
    return Checked(study, tuple(problems))


def _check_cohort(checked: Checked, cohort: Cohort, workers: Workers, stop_early: bool, problems: Problems) -> Checked:
    study = checked.study
    held = held_by_rule(study.holdout, cohort, problems)
    predictors = read_features(study, replace(cohort, training=held == ""), problems)
    groups = join_identical_rows(
        predictors, cohort, read_groups(study.patients.group, cohort, problems), held, problems
    )
    cohorts = held
    if cohort.outcome:
        cohorts = with_random_holdouts(held, cohort.outcome.values.astype(np.int64), groups, study.holdout, study.seed)
    cohort = cohort.trained_on(cohorts == "", study.patients)
    add_clinical(predictors, study, cohort, problems)
    described = read_descriptors(study, cohort, groups, problems)
    checked = replace(checked, columns=summarise_columns(study, cohort, predictors.clinical))

    check_design(study, cohort, cohorts, described, problems)
    check_missing_codes(study, predictors, problems)
    check_disguise(study, cohort, held, predictors.every_column(), predictors.exported_from_images(), problems)
    check_shifts(study, cohort, held, predictors, problems)

    cases = _find_cases(study, cohort, predictors, problems)
    if stop_early and any(case.regions for case in cases):
        check_masks(cases, workers, problems)
    if stop_early and problems.failed:
        return checked
    scans = measure(cases, workers, problems)
    checked = replace(checked, scans=scans.facts)
    check_scans(study, scans.facts, dict(zip(cohort.ids, described.groups.tolist(), strict=True)), problems)
    if not problems.failed:
        with problems.collecting():
            measured = _assemble(study, cohort, predictors, described, held, scans, problems)
            checked = replace(checked, measured=None if problems.failed else measured)
    return checked


def _find_cases(study: Study, cohort: Cohort, predictors: Predictors, problems: Problems) -> list[Case]:
    repeats = {name: block.repeats for name, block in study.images.items() if not block.measure_only}
    finder = CaseFinder(image_sources(study, predictors.image_operands), repeats, study.folder)
    with problems.collecting():
        return finder.find(cohort, study.patients.id, problems)
    return []


def _assemble(
    study: Study,
    cohort: Cohort,
    predictors: Predictors,
    described: Descriptors,
    held: Labels,
    scans: Scans,
    problems: Problems,
) -> Measured:
    assert cohort.outcome is not None
    derived = derived_columns(study, predictors, scans, problems)
    used = {name: Values(derived[name]) for name in study.patients.clinical if name in derived}
    check_disguise(study, cohort, held, used, derived_from_images(study, predictors), problems)
    return Measured(
        ids=cohort.ids,
        outcome=cohort.outcome.values.astype(np.int64),
        classes=cohort.outcome.classes,
        groups=described.groups,
        holdout=held,
        table=predictor_table(study, cohort, predictors, scans, derived, described.batch),
        repeats=repeat_tables(scans, len(cohort.ids)),
        centre=described.centre,
        subgroups=described.subgroups | derived_subgroups(study, cohort, derived),
        readers=described.readers,
        agreement=described.agreement,
        scans=scans.facts,
        sources=study_sources(study, cohort.outcome, predictors, scans),
    )
