"""Features of GLRLM, GLSZM and GLDM, which share their formulas and differ in what they count.

P(i, j) is the number of things with grey level i and size j: runs by their length (GLRLM), zones by their number of
voxels (GLSZM), or voxels by their number of dependent neighbours plus one (GLDM). N is the number of things, and
p = P / N.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.imaging.families.firstorder import EPSILON

# Each formula, and its name in GLRLM, GLSZM and GLDM
_NAMES = {
    "small": ("ShortRunEmphasis", "SmallAreaEmphasis", "SmallDependenceEmphasis"),
    "large": ("LongRunEmphasis", "LargeAreaEmphasis", "LargeDependenceEmphasis"),
    "low": ("LowGrayLevelRunEmphasis", "LowGrayLevelZoneEmphasis", "LowGrayLevelEmphasis"),
    "high": ("HighGrayLevelRunEmphasis", "HighGrayLevelZoneEmphasis", "HighGrayLevelEmphasis"),
    "small_low": (
        "ShortRunLowGrayLevelEmphasis",
        "SmallAreaLowGrayLevelEmphasis",
        "SmallDependenceLowGrayLevelEmphasis",
    ),
    "small_high": (
        "ShortRunHighGrayLevelEmphasis",
        "SmallAreaHighGrayLevelEmphasis",
        "SmallDependenceHighGrayLevelEmphasis",
    ),
    "large_low": (
        "LongRunLowGrayLevelEmphasis",
        "LargeAreaLowGrayLevelEmphasis",
        "LargeDependenceLowGrayLevelEmphasis",
    ),
    "large_high": (
        "LongRunHighGrayLevelEmphasis",
        "LargeAreaHighGrayLevelEmphasis",
        "LargeDependenceHighGrayLevelEmphasis",
    ),
    "level_nonuniformity": ("GrayLevelNonUniformity",) * 3,
    "level_nonuniformity_normalised": ("GrayLevelNonUniformityNormalized",) * 3,
    "level_variance": ("GrayLevelVariance",) * 3,
    "size_nonuniformity": ("RunLengthNonUniformity", "SizeZoneNonUniformity", "DependenceNonUniformity"),
    "size_nonuniformity_normalised": (
        "RunLengthNonUniformityNormalized",
        "SizeZoneNonUniformityNormalized",
        "DependenceNonUniformityNormalized",
    ),
    "size_variance": ("RunVariance", "ZoneVariance", "DependenceVariance"),
    "entropy": ("RunEntropy", "ZoneEntropy", "DependenceEntropy"),
    "percentage": ("RunPercentage", "ZonePercentage", "DependencePercentage"),
}
SIZE_COLUMNS = dict(zip(("glrlm", "glszm", "gldm"), zip(*_NAMES.values(), strict=True), strict=True))
_FEATURES = np.dtype([(formula, np.float64) for formula in _NAMES])


def size_features(family: str, counts: NDArray, sizes: NDArray | None = None) -> dict[str, float]:
    """For a family without directions, from counts[size, level]."""
    features = dict(zip(SIZE_COLUMNS[family], size_table(counts[:, None], sizes)[0].tolist(), strict=True))
    if family == "gldm":
        features["DependencePercentage"] = 1.0  # every voxel is counted, once
    return features


def size_table(counts: NDArray, sizes: NDArray | None = None) -> NDArray[np.float64]:
    """A row of SIZE_COLUMNS for each direction of counts[size, direction, level]. Sizes count from 1 unless given."""
    n_sizes, n_directions, n_levels = counts.shape
    sizes = np.arange(1.0, n_sizes + 1) if sizes is None else sizes.astype(np.float64)
    table = np.empty((n_directions, len(_NAMES)))
    if n_directions:
        work, out = (np.empty(n_levels), np.empty(n_sizes)), table.view(_FEATURES)[:, 0]
        _each_direction(counts.astype(np.float64), sizes, np.arange(float(n_levels)), *work, out)
    return table


@kernel
def _each_direction(
    counts: NDArray, sizes: NDArray, levels: NDArray, by_level: NDArray, by_size: NDArray, out: NDArray
) -> None:
    for d in range(len(out)):
        n = 0.0
        for i in range(len(levels)):
            by_level[i] = 0.0
        for row in range(len(sizes)):
            in_row = 0.0
            for i in range(len(levels)):
                by_level[i] += counts[row, d, i]
                in_row += counts[row, d, i]
            by_size[row] = in_row
            n += in_row
        _margin_features(levels, by_level, sizes, by_size, n, out[d])
        _joint_features(counts, d, sizes, by_size, n, out[d])


@kernel
def _describe(values: NDArray, counts: NDArray, n: float) -> tuple[float, float, float, float, float]:
    """The means of x, 1/x² and x², the variance of x, and the sum of the squared shares."""
    mean = inverse_square = square = variance = squared_shares = 0.0
    for k in range(len(values)):
        mean += values[k] * counts[k]
    mean /= n
    for k in range(len(values)):
        if counts[k]:
            x, share = values[k], counts[k] / n
            inverse_square += share / (x * x)
            square += share * x * x
            variance += share * (x - mean) * (x - mean)
            squared_shares += share * share
    return mean, inverse_square, square, variance, squared_shares


@kernel
def _margin_features(
    levels: NDArray, by_level: NDArray, sizes: NDArray, by_size: NDArray, n: float, feature: NDArray
) -> None:
    _, inverse_square, square, variance, squared_shares = _describe(levels, by_level, n)
    feature["low"] = inverse_square  # Σ p / i²
    feature["high"] = square  # Σ p·i²
    feature["level_variance"] = variance  # Σ p·(i - mean level)²
    feature["level_nonuniformity"] = squared_shares * n  # Σi (Σj P)² / N
    feature["level_nonuniformity_normalised"] = squared_shares  # Σi (Σj P)² / N²

    mean, inverse_square, square, variance, squared_shares = _describe(sizes, by_size, n)
    feature["small"] = inverse_square  # Σ p / j²
    feature["large"] = square  # Σ p·j²
    feature["size_variance"] = variance  # Σ p·(j - mean size)²
    feature["size_nonuniformity"] = squared_shares * n  # Σj (Σi P)² / N
    feature["size_nonuniformity_normalised"] = squared_shares  # Σj (Σi P)² / N²
    feature["percentage"] = 1 / mean  # N / the number of voxels


@kernel
def _joint_features(counts: NDArray, d: int, sizes: NDArray, by_size: NDArray, n: float, feature: NDArray) -> None:
    small_low = small_high = large_low = large_high = entropy = 0.0
    for row in range(len(sizes)):
        if by_size[row]:
            low = high = 0.0
            for i in range(counts.shape[2]):
                if counts[row, d, i]:
                    p = counts[row, d, i] / n
                    low += p / (i * i)
                    high += p * (i * i)
                    entropy -= p * math.log2(p + EPSILON)
            j_squared = sizes[row] * sizes[row]
            small_low += low / j_squared
            small_high += high / j_squared
            large_low += low * j_squared
            large_high += high * j_squared

    feature["small_low"] = small_low  # Σ p / (i²·j²)
    feature["small_high"] = small_high  # Σ p·i² / j²
    feature["large_low"] = large_low  # Σ p·j² / i²
    feature["large_high"] = large_high  # Σ p·i²·j²
    feature["entropy"] = entropy  # -Σ p·log2 p
