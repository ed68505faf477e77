"""Odds ratios from a logistic fit, and the columns that would make them infinite."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.evidence import OddsRatio
from radstudy.modelling.table import Floats
from radstudy.stats.logistic import LogisticFit


def odds_ratios(fit: LogisticFit, names: Sequence[str]) -> tuple[OddsRatio, ...]:
    """A row for each column that is not collinear."""
    with np.errstate(over="ignore"):  # one unit of a column of tiny values can be a vast change
        ratios = np.exp([fit.coefficients, *fit.interval])
    rows = np.column_stack([fit.coefficients, fit.standard_errors, *ratios, fit.p]).tolist()
    return tuple(OddsRatio(name, *row) for name, row, out in zip(names, rows, fit.collinear, strict=True) if not out)


def separating(values: Floats, outcome: NDArray[np.int64], *, fully: bool = False) -> NDArray[np.bool_]:
    """The columns in which no case lies below a control, or none above; `fully`, with no tie between them either."""
    cases, controls = values[outcome == 1], values[outcome == 0]
    margin = np.maximum(cases.min(axis=0) - controls.max(axis=0), controls.min(axis=0) - cases.max(axis=0))
    return margin > 0 if fully else margin >= 0
