"""Features of the neighbouring grey tone difference matrix (NGTDM).

Of N voxels, the share p(i) has grey level i, and s(i) is the sum of their absolute differences from the mean level of
their neighbours. Sums over i and j cover the G levels that occur.
"""

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel


def ngtdm_features(histogram: NDArray[np.int64], differences: NDArray[np.float64]) -> dict[str, float]:
    levels = histogram.nonzero()[0]
    n, g = int(histogram.sum()), len(levels)
    p, s = histogram[levels] / n, differences[levels]
    sum_s, sum_ps = float(s.sum()), float(p @ s)
    busyness, complexity, contrast, strength = _sums_over_pairs(levels, p, s)
    return {
        "Busyness": sum_ps / busyness if busyness > 1e-12 else 0.0,  # any less is rounding
        "Coarseness": 1 / sum_ps if sum_ps else 1e6,
        "Complexity": complexity / n if n else 0.0,
        "Contrast": contrast / (g * (g - 1)) * sum_s / n if g > 1 else 0.0,
        "Strength": strength / sum_s if sum_s else 0.0,
    }


@kernel
def _sums_over_pairs(levels: NDArray, p: NDArray, s: NDArray) -> tuple[float, float, float, float]:
    busyness = complexity = contrast = strength = 0.0
    for a in range(len(levels)):
        for b in range(a):  # each term is the same with i and j exchanged, so half of them are doubled
            i, j = levels[a], levels[b]
            busyness += abs(i * p[a] - j * p[b])
            complexity += (i - j) * (p[a] * s[a] + p[b] * s[b]) / (p[a] + p[b])
            contrast += p[a] * p[b] * (i - j) * (i - j)
            strength += (p[a] + p[b]) * (i - j) * (i - j)
    return 2 * busyness, 2 * complexity, 2 * contrast, 2 * strength
