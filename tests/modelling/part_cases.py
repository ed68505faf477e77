"""Small synthetic tables for testing steps and learners."""

from dataclasses import replace

import numpy as np

from radstudy.modelling.evidence import Note
from radstudy.modelling.table import Column, Table, Training


def training_of(outcome, batch=None, **columns):
    """A column is a list of numbers, or (codes, levels) for a category."""
    pairs = {name: given if isinstance(given, tuple) else (given, ()) for name, given in columns.items()}
    table = Table(
        np.column_stack([np.asarray(values, dtype=float) for values, _ in pairs.values()]),
        tuple(Column(name, "features", tuple(levels)) for name, (_, levels) in pairs.items()),
        None if batch is None else np.asarray(batch),
    )
    return Training.of(table, np.asarray(outcome))


def signal(patients=80, columns=4, seed=0):
    """The outcome, and noise in which the first column is 1.5 SDs higher for cases."""
    outcome = np.arange(patients) % 2
    values = np.random.default_rng(seed).normal(size=(columns, patients))
    values[0] += 1.5 * outcome
    return outcome, values


def awkward(patients=60, seed=0):
    """Gaps, categories, a rare and an absent level, constants, copies, ties, extreme units, batches and repeats."""
    outcome, (a, b, c, d, e) = signal(patients, 5, seed)
    row = np.arange(patients)
    training = training_of(
        outcome,
        np.array(["GE", "Siemens", "Philips"])[row % 3],
        strong=a,
        copy=3 * a + 1,
        gappy=np.where(row % 7 == 0, np.nan, b + outcome),
        huge=1e15 * np.exp(c),
        tiny=1e-12 * (d + outcome),
        tied=np.round(e),
        flag=row == 5,
        constant=np.full(patients, 0.1),
        empty=np.full(patients, np.nan),
        lonely=np.where(row == 2, 4.0, np.nan),
        side=(np.where(row == 9, np.nan, (a + e) > 0.7), ["left", "right"]),
        grade=(np.where(row == 4, 3, row % 3 == 0), ["I", "II", "III", "IV"]),
        blank=(np.full(patients, np.nan), ["no", "yes"]),
    )
    outlined = training.table.select(["strong", "copy", "gappy", "huge", "constant"])
    noise = np.random.default_rng(seed).normal(size=outlined.values.shape)[::-1] * [0.1, 0.3, 3, 1e13, 0]
    repeat = replace(outlined, values=np.where(row[:, None] < 25, outlined.values + noise, np.nan))
    return replace(training, repeats={"reader2": repeat})


def kept(step, training):
    return set(step.fit(training).apply(training.table).names)


def notes(result):
    return " ".join(item.text for item in result.evidence if isinstance(item, Note))
