"""Which hold-out each patient is in."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from radstudy.base import seeds
from radstudy.base.errors import InputError, suggestion
from radstudy.io.tables.cells import Cells, level_key
from radstudy.io.tables.dates import read_dates
from radstudy.modelling.table import draw
from radstudy.study.checked import Labels
from radstudy.study.patients.cohort import Cohort
from radstudy.study.problems import Problems
from radstudy.study.settings import Holdout


def held_by_rule(holdouts: Mapping[str, Holdout], cohort: Cohort, problems: Problems) -> Labels:
    """Each patient's hold-out, or "". Where several apply, one by value comes first, then the latest by date."""
    held = np.full(len(cohort.ids), "", dtype=object)
    rules = [(name, rule.column, rule) for name, rule in holdouts.items() if rule.column]
    for name, column, rule in sorted(rules, key=lambda entry: -_bound(entry[2])):
        with problems.collecting():
            free = np.flatnonzero(held == "")
            cells = cohort.register.take(free.tolist()).cells(column)
            chosen = _among(cells, rule, name) if rule.values else _later(cells, rule, name)
            if rule.values:
                _refuse_unassigned(cells, [v for _, other, each in rules if other == column for v in each.values], name)
            held[free[chosen]] = name
    return held.astype(np.str_)


def with_random_holdouts(
    held: Labels, outcome: NDArray[np.int64], groups: NDArray[np.int64], holdouts: Mapping[str, Holdout], seed: int
) -> Labels:
    """`held`, with each random hold-out drawn from the patients left."""
    cohorts = held.astype(object)
    for name, holdout in holdouts.items():
        if holdout.fraction and len(left := np.flatnonzero(cohorts == "")):
            drawn = draw(outcome[left], groups[left], holdout.fraction, seeds.stream(seed, "holdout", name))
            cohorts[left[drawn]] = name
    return cohorts.astype(np.str_)


def _bound(rule: Holdout) -> float:
    return np.inf if rule.after is None else rule.after.toordinal() if isinstance(rule.after, date) else rule.after


def _among(cells: Cells, rule: Holdout, name: str) -> NDArray[np.bool_]:
    keys = [level_key(text) for text in cells.texts]
    if absent := [value for value in rule.values if level_key(value) not in keys]:
        raise InputError(
            f"holdout.{name}: no patient left has '{absent[0]}' in the column '{cells.name}'. "
            + suggestion(absent[0], sorted(set(cells.labels()) - {""}))
        )
    return np.isin(keys, [level_key(value) for value in rule.values])


def _refuse_unassigned(cells: Cells, held_values: Sequence[str], name: str) -> None:
    """A blank means training only in a column that marks nothing but the held-out patients."""
    labels = cells.labels()
    others = set(map(level_key, filter(None, labels))) - set(map(level_key, held_values))
    if others and (gaps := [row for row, label in enumerate(labels) if not label]):
        raise _unassigned(cells, gaps, name)


def _unassigned(cells: Cells, rows: Sequence[int], name: str) -> InputError:
    return cells.refuse(rows, f"does not say whether the patient is in holdout.{name}. Fill it in, or exclude them.")


def _later(cells: Cells, rule: Holdout, name: str) -> NDArray[np.bool_]:
    if isinstance(rule.after, date):
        values = np.array([day.toordinal() if day else np.nan for day in read_dates(cells)], dtype=np.float64)
    else:
        values = cells.numbers("For dates, give a whole date, as in after = 2022-12-31.").values
    if gaps := np.flatnonzero(np.isnan(values)).tolist():
        raise _unassigned(cells, gaps, name)
    return values > _bound(rule)
