"""A figure with its 95% interval."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.float64]

SIGNIFICANT = 0.05
Z95 = float(ndtri(0.975))


class Estimate(NamedTuple):
    """NaN stands for what the data cannot give."""

    value: float
    low: float
    high: float


class Difference(NamedTuple):
    """The first less the second, with the two-sided p-value for no difference."""

    value: float
    low: float
    high: float
    p: float


UNDEFINED = Estimate(np.nan, np.nan, np.nan)
