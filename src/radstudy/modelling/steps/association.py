"""Correlations between many columns, for the steps that remove redundant ones."""

from typing import Any, Literal

import numpy as np

from radstudy.modelling.columns import mean_and_sd
from radstudy.modelling.table import Floats
from radstudy.stats.ranks import column_ranks

Method = Literal["pearson", "spearman"]

DIGITS = 10  # rounding makes copies of one feature in other units tie, so that the name decides between them


def profiles(values: Floats, method: Method) -> Floats:
    """[column, patient]: the standard scores of the values, or of their ranks."""
    values = column_ranks(values) if method == "spearman" else values
    mean, sd = mean_and_sd(values)
    return np.ascontiguousarray(((values - mean) / sd).T)


def correlations(a: Floats, b: Floats) -> tuple[Floats, Any]:
    """|r| between the `profiles` in a and those in b, and the number of patients who have both values."""
    in_a, in_b = ~np.isnan(a), ~np.isnan(b)
    if in_a.all() and in_b.all():
        return np.abs(a @ (b.T / (a.shape[1] - 1))), a.shape[1]
    a, b, has_a, has_b = np.where(in_a, a, 0), np.where(in_b, b, 0).T, in_a * 1.0, in_b.T * 1.0
    count, sum_a, sum_b = has_a @ has_b, a @ has_b, has_a @ b
    spreads = (count * (a**2 @ has_b) - sum_a**2) * (count * (has_a @ b**2) - sum_b**2)
    return np.abs(count * (a @ b) - sum_a * sum_b) / np.sqrt(np.where(spreads > 1e-6, spreads, np.inf)), count.astype(
        int
    )


def relevance(columns: Floats, outcome: np.ndarray) -> Floats:
    """Each profile's |r| with the outcome."""
    return correlations(columns, profiles(outcome[:, None] * 1.0, "pearson"))[0][:, 0]
