"""Mapping each column to a normal distribution by rank, so that skew and outliers cannot dominate a linear model."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from radstudy.modelling.columns import measurements, sorted_blocks
from radstudy.modelling.steps.step import Fitted, Step
from radstudy.modelling.table import Floats, Rows, Training
from radstudy.modelling.transforms import Curve

FEWEST_IN_A_KNOT = 3


class RankNormal(Step):
    """Each knot is the mean value and mean normal score of a run of patients, so it gives away no one's value."""

    use: Literal["rank_normal"] = "rank_normal"
    knots: int = Field(9, ge=2, le=100)

    reads_outcome: ClassVar[bool] = False

    def fit(self, training: Training) -> Fitted:
        table = measurements(training.table)
        curves: dict[str, tuple] = {}
        for at, block in sorted_blocks(table.values):
            edges = _runs(len(block), self.knots)
            xs, ys = _run_means(block, edges).T.tolist(), _run_means(_normal_scores(block), edges).T.tolist()
            for j, x, y in zip(at.tolist(), xs, ys, strict=True):
                knots = dict(zip(x, y, strict=True))  # runs within one tie make one knot
                curves[table.names[j]] = (tuple(knots), tuple(knots.values()))
        return Fitted((Curve(columns=curves),))

    def describe(self) -> str:
        return (
            "Numeric variables were mapped to normal scores by their rank among the training patients, "
            f"along a curve of at most {self.knots} knots."
        )


def _runs(count: int, knots: int) -> Rows:
    """Edges that cut `count` sorted values into runs, evenly spaced in normal score so that the tails keep detail."""
    reach = -ndtri(min(max(FEWEST_IN_A_KNOT / count, 0.02), 1 / knots))
    edges = [0]
    for cut in np.rint(count * ndtr(np.linspace(-reach, reach, knots - 1))).astype(int).tolist():
        if min(cut - edges[-1], count - cut) >= FEWEST_IN_A_KNOT:
            edges.append(cut)
    return np.array([*edges, count])


def _run_means(block: Floats, edges: Rows) -> Floats:
    means = np.add.reduceat(block, edges[:-1]) / np.diff(edges)[:, None]
    return np.clip(means, block[edges[:-1]], block[edges[1:] - 1])  # rounding must not put knots out of order


def _normal_scores(block: Floats) -> Floats:
    """Of sorted columns; tied values share their middle rank."""
    count = len(block)
    row = np.arange(count, dtype=np.int32)[:, None]
    rises = np.ones((count + 1, block.shape[1]), dtype=bool)
    rises[1:-1] = block[1:] > block[:-1]
    first = np.maximum.accumulate(row * rises[:-1])
    last = count - 1 - np.maximum.accumulate(row * rises[:0:-1])[::-1]
    return ndtri(np.arange(1, 2 * count) / (2 * count))[first + last]
