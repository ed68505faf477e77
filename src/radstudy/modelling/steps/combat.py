"""ComBat (Johnson, Li and Rabinovic, 2007): removing each scanner's shift and scale by parametric empirical Bayes."""

from itertools import compress
from typing import ClassVar, Literal

import numpy as np

from radstudy.base.errors import listing
from radstudy.modelling.columns import mean_and_sd, measurements, per_column, varies
from radstudy.modelling.evidence import Note
from radstudy.modelling.steps.step import Fitted, Step
from radstudy.modelling.table import Floats, Rows, Training
from radstudy.modelling.transforms import Harmonise

TOLERANCE = 1e-4  # sva's
MOST_ROUNDS = 1000


class Combat(Step):
    """The outcome is never a covariate: a new patient's is unknown."""

    use: Literal["combat"] = "combat"
    unseen: Literal["refuse", "unadjusted"] = "refuse"
    """What happens to a patient from a batch that training did not have."""

    reads_outcome: ClassVar[bool] = False

    def lacks(self, training: Training) -> str | None:
        return None if len(_batches(training)) > 1 else "batch column with two or more scanners or sites"

    def fit(self, training: Training) -> Fitted:
        table, batches = measurements(training.table), _batches(training)
        everyone = {batch: np.flatnonzero(table.batch == batch) for batch in batches}
        # Not a count of rows: a bootstrap sample can hold a batch's only patient twice.
        members = {batch: rows for batch, rows in everyone.items() if len(rows) and varies(table.values[rows]).any()}
        notes = []
        if small := [batch for batch in batches if batch not in members]:
            notes.append(f"ComBat left {listing(small)} unadjusted: a batch needs at least two training patients.")
        adjustable = np.all([varies(table.values[rows]) for rows in members.values()], axis=0)
        if len(members) < 2 or adjustable.sum() < 2:
            return Fitted(evidence=(Note("ComBat changed nothing: it needs two features that vary in two batches."),))
        if constant := list(compress(table.names, ~adjustable)):
            notes.append(f"ComBat left {listing(constant)} unadjusted: constant or missing within a batch.")
        table = table.select(compress(table.names, adjustable))

        lines = np.tile([1.0, 0.0], (len(table.names), len(batches), 1))
        lines[:, [batches.index(batch) for batch in members]] = _lines(table.values, list(members.values()))
        columns = {name: pairs for name, (pairs,) in per_column(table, lines).items()}
        return Fitted((Harmonise(batches=batches, unseen=self.unseen, columns=columns),), tuple(map(Note, notes)))

    def describe(self) -> str:
        return "Features were harmonised across batches by ComBat, fitted on training patients without the outcome." + (
            " Patients from other batches were left unadjusted." if self.unseen == "unadjusted" else ""
        )


def _batches(training: Training) -> tuple[str, ...]:
    present = () if training.table.batch is None else training.table.batch.tolist()
    return tuple(sorted({*training.batches, *present}))


def _lines(values: Floats, members: list[Rows]) -> Floats:
    """[feature, batch, (slope, shift)]."""
    parts = [values[rows] for rows in members]
    sizes = np.array([[len(part)] for part in parts])
    counts = np.array([(~np.isnan(part)).sum(axis=0) for part in parts])
    means, sds = np.array([mean_and_sd(part) for part in parts]).transpose(1, 0, 2)
    grand = (sizes * means).sum(axis=0) / sizes.sum()
    # sva divides by n, but by n - 1 when the table has a gap.
    pooled = np.sqrt(((counts - 1) * sds**2).sum(axis=0) / (counts.sum(axis=0) - (counts < sizes).any()))
    lines = []
    for count, mean, sd in zip(counts, means, sds, strict=True):
        location, variance = _shrunk((mean - grand) / pooled, (sd / pooled) ** 2, count)
        slope = 1 / np.sqrt(variance)
        lines.append((slope, grand - slope * (grand + location * pooled)))
    return np.array(lines).transpose(2, 0, 1)


def _shrunk(mean: Floats, variance: Floats, count: Floats) -> tuple[Floats, Floats]:
    """One batch's posterior location and variance, under normal and inverse-gamma priors fitted by moments."""
    prior_mean, prior_variance = mean.mean(), mean.var(ddof=1)
    typical, scatter = variance.mean(), variance.var(ddof=1)
    location, scale = mean, variance
    for _ in range(MOST_ROUNDS):
        new_location = (count * prior_variance * mean + scale * prior_mean) / (count * prior_variance + scale)
        squares = (count - 1) * variance + count * (mean - new_location) ** 2
        # Both halves are multiplied by `scatter`, which is 0 when the features are copies of one another.
        new_scale = (scatter * (squares / 2 + typical) + typical**3) / (scatter * (count / 2 + 1) + typical**2)
        settled = np.allclose([new_location, new_scale], [location, scale], rtol=TOLERANCE)
        location, scale = new_location, new_scale
        if settled:
            break
    return location, scale
