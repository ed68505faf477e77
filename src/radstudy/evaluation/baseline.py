"""Who the patients are: their flow into cohorts, and their characteristics by outcome and by cohort."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from radstudy.evaluation.frames import frame
from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Patients
from radstudy.evaluation.results import CohortSize, Flow
from radstudy.modelling.table import CLINICAL, Column, Floats
from radstudy.stats.counts import cross_table, suitable_count_test
from radstudy.stats.describe import box
from radstudy.stats.groups import is_normal, suitable_test
from radstudy.stats.normality import NormalityTest

_COLUMNS = "by cohort variable level group n missing count percent mean sd median q1 q3 normal test p"
_CLASSES = ("control", "case")


def flow(cohorts: Sequence[HeldOut], exclusions: Mapping[str, int]) -> Flow:
    sizes = tuple(CohortSize(cohort.name, len(cohort.outcome), int(cohort.outcome.sum())) for cohort in cohorts)
    analysed = sum(size.n for size in sizes)
    return Flow(analysed + sum(exclusions.values()), dict(exclusions), analysed, sizes)


def baseline_frame(cohorts: Sequence[HeldOut], patients: Patients, normality: NormalityTest) -> pd.DataFrame:
    """The clinical columns as they were given, with no gap filled; then the centre and the subgroups."""
    outcome = np.concatenate([cohort.outcome for cohort in cohorts])
    variables = _variables(cohorts, patients)
    rows = []
    cohort_of = np.repeat(np.arange(len(cohorts)), [len(cohort.outcome) for cohort in cohorts])
    for k, cohort in enumerate(cohorts):
        for column, values in variables.items():
            groups = {name: values[(cohort_of == k) & (outcome == code)] for code, name in enumerate(_CLASSES)}
            rows += [{"by": "outcome", "cohort": cohort.name} | row for row in _compare(column, groups, normality)]
    if len(cohorts) > 1:
        for column, values in ({Column("Outcome", CLINICAL, _CLASSES): outcome.astype(np.float64)} | variables).items():
            groups = {cohort.name: values[cohort_of == k] for k, cohort in enumerate(cohorts)}
            rows += [{"by": "cohort", "cohort": ""} | row for row in _compare(column, groups, normality)]
    return frame(rows, _COLUMNS)


def _variables(cohorts: Sequence[HeldOut], patients: Patients) -> dict[Column, Floats]:
    """Each variable's values, cohort after cohort."""
    tables = [x.table if patients.clinical is None else patients.clinical.rows(x.rows) for x in cohorts]
    clinical = [column for column in tables[0].columns if column.source == CLINICAL]
    variables = {column: np.concatenate([table[column.name] for table in tables]) for column in clinical}
    rows = np.concatenate([cohort.rows for cohort in cohorts])
    for name, labels in patients.strata.items():
        if name not in (column.name for column in clinical):
            levels = np.unique(labels[labels != ""])
            codes = np.where(labels == "", np.nan, np.searchsorted(levels, labels))
            variables[Column(name, CLINICAL, tuple(levels.tolist()))] = codes[rows]
    return variables


def _compare(column: Column, groups: Mapping[str, Floats], normality: NormalityTest) -> Iterator[dict[str, Any]]:
    values = np.concatenate(list(groups.values()))
    codes = np.repeat(np.arange(len(groups)), [len(members) for members in groups.values()])
    values, codes = values[~np.isnan(values)], codes[~np.isnan(values)]
    p, test, normal = np.nan, "", False
    if column.levels:
        p, test = suitable_count_test(cross_table(values, codes))
    elif values.size:
        tested, named = suitable_test(values, codes, normality)
        p, test, normal = float(tested), str(named), bool(is_normal(values, codes, normality))
    shared = {"variable": column.name, "normal": normal, "test": "" if np.isnan(p) else test, "p": p}
    for code, level in enumerate(column.levels or ("",)):
        for group, members in groups.items():
            n = int((~np.isnan(members)).sum())
            row = shared | {"level": level, "group": group, "n": n, "missing": len(members) - n}
            if column.levels:
                count = int((members == code).sum())
                yield row | {"count": count, "percent": 100 * count / n if n else np.nan}
            else:
                yield row | box(members)._asdict()
