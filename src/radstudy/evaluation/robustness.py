"""How much depends on who drew the outline or took the measurement, and on the scanner."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from radstudy.evaluation.frames import frame
from radstudy.evaluation.inputs import Development
from radstudy.evaluation.results import Harmonisation
from radstudy.modelling.model import Model
from radstudy.modelling.table import Floats, Table
from radstudy.modelling.transforms import Harmonise
from radstudy.stats.agreement import icc_test, kappa
from radstudy.stats.describe import box
from radstudy.stats.groups import kruskal_p
from radstudy.study.checked import ReaderPair


def agreement_frame(development: Development | None, clinical: Mapping[str, ReaderPair]) -> pd.DataFrame:
    """Outlines are compared in the training cohort, clinical columns in everyone."""
    rows = []
    if development:
        table = development.training.table
        for repeat, again in development.training.repeats.items():
            for name, trained in development.trained.items():
                if (scores := _scored_twice(trained.model, table, again)) is not None:
                    rows += [("score", name, repeat, *row) for row in _icc_rows(scores[:, :, None])]
            features = _icc_rows(np.array([table.select(again.names).values, again.values]))
            rows += [("feature", name, repeat, *row) for name, row in zip(again.names, features, strict=True) if row[0]]
    for name, pair in clinical.items():
        rows.append(("clinical", name, "", *_pair_row(pair)))
    return frame(rows, "kind name repeat n measure value low high f df1 df2 p")


def harmonisation(development: Development) -> tuple[Harmonisation, ...]:
    """Each feature that ComBat adjusts in a final model, once."""
    found: dict[str, Harmonisation] = {}
    for trained in development.trained.values():
        before = trained.model.input_table(development.training.table)
        for transform in trained.model.transforms:
            after = transform.apply(before)
            if isinstance(transform, Harmonise):
                found |= {name: _by_batch(name, before, after) for name in transform.columns if name not in found}
            before = after
    return tuple(found.values())


def _scored_twice(model: Model, table: Table, again: Table) -> Floats | None:
    """[outline, patient], for the patients who have the repeat of every outlined feature that the model reads."""
    measured = (entry.name for entry in model.columns if entry.name in again.position)
    outlined = again.select(name for name in measured if not np.isnan(again[name]).all())
    rows = np.flatnonzero(~np.isnan(outlined.values).any(1))
    if not outlined.columns or len(rows) < 2:
        return None
    first = table.rows(rows)
    values = first.values.copy()
    values[:, [table.position[name] for name in outlined.names]] = outlined.values[rows]
    return np.array([model.score(first), model.score(replace(first, values=values))])


def _icc_rows(readings: Floats) -> Iterator[tuple[object, ...]]:
    for *estimate, patients in zip(*(column.tolist() for column in icc_test(readings)), strict=True):
        yield patients, "ICC", *estimate


def _pair_row(pair: ReaderPair) -> tuple[object, ...]:
    readings = np.array([pair.first, pair.second])
    if not pair.levels:
        return next(_icc_rows(readings[:, :, None]))
    first, second = readings[:, ~np.isnan(readings).any(0)].astype(np.intp)
    size = len(pair.levels)
    counts = np.bincount(first * size + second, minlength=size**2).reshape(size, size)
    return len(first), "kappa", *kappa(counts), *[np.nan] * 4


def _by_batch(name: str, before: Table, after: Table) -> Harmonisation:
    batch = before.batch
    assert batch is not None
    stages = [(table[name] - np.nanmean(before[name])) / np.nanstd(before[name]) for table in (before, after)]
    old, new = ({label: box(values[batch == label]) for label in np.unique(batch).tolist()} for values in stages)
    return Harmonisation(name, old, new, *(float(kruskal_p(values, batch)) for values in stages))
