"""First-order features: the distribution of the region's intensities, wherever they lie."""

import math

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel, kernel_with

EPSILON = float(np.spacing(1.0))  # PyRadiomics adds it inside every logarithm
_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_BUCKETS = 2048

summing_kernel = kernel_with(fastmath={"reassoc", "nsz"})  # sums may be regrouped, so they run in vector registers


def first_order_features(
    values: NDArray[np.float64],
    extremes: tuple[float, float],
    histogram: NDArray[np.int64],
    voxel_volume: float,
    shift: float,
    excess_kurtosis: bool,
) -> dict[str, float]:
    n = len(values)
    minimum, maximum = extremes
    p10, p25, median, p75, p90 = _percentiles(values, minimum, maximum)
    total, energy, robust_total, robust_n = _sums(values, shift, p10, p90)
    mean = min(max(total / n, minimum), maximum)  # rounding must not give a flat region a spread
    robust_mean = min(max(robust_total / robust_n, p10), p90) if robust_n else math.nan
    deviation, variance, third_moment, fourth_moment, robust_deviation = _moments(values, mean, robust_mean, p10, p90)
    p = histogram[histogram > 0] / n
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": energy,  # Σ (x + shift)²
        "Entropy": float(-p @ np.log2(p + EPSILON)),
        "InterquartileRange": p75 - p25,
        "Kurtosis": fourth_moment / variance**2 - (3 if excess_kurtosis else 0) if variance**2 else 0.0,
        "Maximum": maximum,
        "MeanAbsoluteDeviation": deviation,
        "Mean": mean,
        "Median": median,
        "Minimum": minimum,
        "Range": maximum - minimum,
        "RobustMeanAbsoluteDeviation": robust_deviation / robust_n if robust_n else math.nan,  # of p10 ≤ x ≤ p90
        "RootMeanSquared": math.sqrt(energy / n),
        "Skewness": third_moment / variance**1.5 if variance**2 else 0.0,
        "StandardDeviation": math.sqrt(variance),
        "TotalEnergy": energy * voxel_volume,
        "Uniformity": float(p @ p),
        "Variance": variance,
    }


@summing_kernel
def _sums(values: NDArray, shift: float, p10: float, p90: float) -> tuple[float, float, float, int]:
    total = energy = robust_total = 0.0
    robust_n = 0
    for k in range(len(values)):
        x = values[k]
        robust = (x >= p10) & (x <= p90)
        total += x
        energy += (x + shift) * (x + shift)
        robust_total += x if robust else 0.0
        robust_n += robust
    return total, energy, robust_total, robust_n


@summing_kernel
def _moments(values: NDArray, mean: float, robust_mean: float, p10: float, p90: float) -> tuple[float, ...]:
    """The means of |d|, d², d³ and d⁴ for d = x - mean, and the sum of |x - robust mean| from p10 to p90."""
    first = second = third = fourth = robust = 0.0
    n = len(values)
    for k in range(n):
        x = values[k]
        d = x - mean
        first += abs(d)
        second += d * d
        third += d * d * d
        fourth += d * d * d * d
        robust += abs(x - robust_mean) if (x >= p10) & (x <= p90) else 0.0
    return first / n, second / n, third / n, fourth / n, robust


def _percentiles(values: NDArray[np.float64], minimum: float, maximum: float) -> list[float]:
    """Linear between the two nearest ranks. A fine histogram shows where they fall, so only those values are sorted."""
    positions = _QUANTILES * (len(values) - 1)
    ranks = np.concatenate((np.floor(positions), np.ceil(positions))).astype(np.int64)
    fractions = positions - ranks[:5]
    if len(values) > _BUCKETS and maximum - minimum > 1e-300:
        buckets, counts = np.empty(len(values), dtype=np.uint16), np.zeros(_BUCKETS + 1, dtype=np.int64)
        _fill_buckets(values, minimum, _BUCKETS / (maximum - minimum), buckets, counts)
        holding = counts.cumsum().searchsorted(ranks, side="right")
        needed = np.zeros(len(counts), dtype=bool)
        needed[holding] = True
        ranks -= (counts * ~needed).cumsum()[holding]
        kept = np.empty(counts @ needed + 1)
        _keep_needed(values, buckets, needed, kept)
        values = kept[:-1]
    below, above = np.sort(values)[ranks].reshape(2, -1)
    return (below + (above - below) * fractions).tolist()


@kernel
def _fill_buckets(values: NDArray, minimum: float, per_unit: float, buckets: NDArray, counts: NDArray) -> None:
    for k in range(len(values)):
        buckets[k] = np.int32((values[k] - minimum) * per_unit)
    for k in range(len(values)):
        counts[buckets[k]] += 1


@kernel
def _keep_needed(values: NDArray, buckets: NDArray, needed: NDArray, kept: NDArray) -> None:
    n = np.uint64(0)
    for k in range(len(values)):
        kept[n] = values[k]  # overwritten unless needed: cheaper than a branch that cannot be predicted
        n += np.uint64(needed[buckets[k]])
