"""Features of the grey level co-occurrence matrix (GLCM).

p(i, j) is the share of neighbouring pairs that have the grey levels i and j, in one direction. px and py are its row
and column sums, with means μx and μy. p_sum and p_difference are the distributions of i + j and |i - j|. Ng is the
highest grey level.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.imaging.families.firstorder import EPSILON
from radstudy.imaging.families.mcc import maximal_correlations
from radstudy.imaging.families.names import NAMES, OPTIONAL_NAMES
from radstudy.imaging.families.pairs import Cooccurrences

COLUMNS = NAMES["glcm"] + OPTIONAL_NAMES["glcm"]
_FEATURES = np.dtype([(name, np.float64) for name in COLUMNS])
# PyRadiomics takes log2(p + ε). That takes ε / ln 2 from an entropy for each term, which shows only in flat regions
_EPSILON_BITS = EPSILON / math.log(2)
_LOG2 = np.log2(np.arange(1024).clip(1))


def glcm_features(cells: Cooccurrences, levels: NDArray[np.uint16], with_mcc: bool) -> NDArray[np.float64]:
    """A row of COLUMNS for each direction. A direction without a pair has no features, and its row is NaN."""
    table = np.full((len(cells.bounds) - 1, len(COLUMNS)), np.nan)
    features = table.view(_FEATURES)[:, 0]
    margins = np.zeros((len(table), 2, int(levels[-1]) + 1))
    _each_direction(*cells, margins, np.empty((2, 2 * margins.shape[2])), features)
    if with_mcc:
        features["MCC"] = maximal_correlations(cells, margins, flat=len(levels) == 1)
    return table


@kernel
def _each_direction(
    bounds: NDArray, rows: NDArray, columns: NDArray, counts: NDArray, margins: NDArray, work: NDArray, out: NDArray
) -> None:
    p_sum, p_difference, highest = work[0], work[1], margins.shape[2] - 1
    for d in range(len(out)):
        first, end = bounds[d], bounds[d + 1]
        if end > first:
            i, j, count, px, py = rows[first:end], columns[first:end], counts[first:end], margins[d, 0], margins[d, 1]
            total = _joint_features(i, j, count, px, py, p_sum, p_difference, out[d])
            _correlation_features(i, j, count, total, px, py, out[d])
            _sum_features(p_sum, out[d])
            _difference_features(p_difference, highest, out[d])


@kernel
def _joint_features(
    rows: NDArray,
    columns: NDArray,
    counts: NDArray,
    px: NDArray,
    py: NDArray,
    p_sum: NDArray,
    p_difference: NDArray,
    feature: NDArray,
) -> float:
    """Also fills the four distributions, and returns the number of pairs."""
    for k in range(len(p_sum)):
        p_sum[k] = p_difference[k] = 0.0
    total = largest = products = squares = count_bits = 0.0
    for cell in range(len(counts)):
        i, j, count = rows[cell], columns[cell], counts[cell]
        px[i] += count
        py[j] += count
        p_sum[i + j] += count
        p_difference[np.uint16(abs(np.int64(i) - np.int64(j)))] += count
        total += count
        largest = count if count > largest else largest
        products += count * (i * j)
        squares += count * count
        whole = np.uint32(count) & np.uint32(len(_LOG2) - 1)  # most counts are small, and their logarithms are listed
        count_bits += count * (_LOG2[whole] if whole == count else math.log2(count))
    for k in range(len(px)):
        px[k] /= total
        py[k] /= total
    for k in range(len(p_sum)):
        p_sum[k] /= total
        p_difference[k] /= total

    feature["Autocorrelation"] = products / total  # Σ p·i·j
    feature["JointEnergy"] = squares / total / total  # Σ p²
    entropy = math.log2(total) - count_bits / total if len(counts) > 1 else 0.0
    feature["JointEntropy"] = entropy - len(counts) * _EPSILON_BITS  # -Σ p·log2 p
    feature["MaximumProbability"] = largest / total
    return total


@kernel
def _describe(p: NDArray) -> tuple[float, float, float, int]:
    """The mean, variance and entropy of a distribution over 0, 1, 2 and so on, and how many values it takes."""
    mean = variance = entropy = 0.0
    taken = 0
    for k in range(len(p)):
        mean += k * p[k]
    for k in range(len(p)):
        if p[k] > 0:
            variance += (k - mean) * (k - mean) * p[k]
            entropy -= p[k] * math.log2(p[k] + EPSILON)
            taken += 1
    return mean, variance, entropy, taken


@kernel
def _correlation_features(
    rows: NDArray, columns: NDArray, counts: NDArray, total: float, px: NDArray, py: NDArray, feature: NDArray
) -> None:
    mean_x, variance_x, entropy_x, levels_x = _describe(px)
    mean_y, variance_y, entropy_y, levels_y = _describe(py)
    covariance = surprise = 0.0
    for cell in range(len(counts)):
        i, j = rows[cell], columns[cell]
        covariance += counts[cell] * (i - mean_x) * (j - mean_y)
        surprise += counts[cell] / (px[i] * py[j] + EPSILON)
    spread = math.sqrt(variance_x * variance_y)

    # HXY1 = -Σ p·log2(px·py) and HXY2 = -Σ px·py·log2(px·py) both come to HX + HY, but for what ε takes from each
    independent = entropy_x + entropy_y + (levels_x + levels_y) * _EPSILON_BITS
    hxy = feature["JointEntropy"]
    hxy1 = independent - surprise / total * _EPSILON_BITS
    hxy2 = independent - levels_x * levels_y * _EPSILON_BITS
    larger_entropy = entropy_x if entropy_x > entropy_y else entropy_y
    informative = hxy2 - hxy > 1e-14  # anything less is rounding

    feature["JointAverage"] = mean_x  # Σ p·i
    feature["SumSquares"] = variance_x  # Σ p·(i - μx)²
    feature["Correlation"] = covariance / total / (spread + EPSILON) if spread else 1.0  # Σ p·(i - μx)(j - μy) / σxσy
    feature["Imc1"] = (hxy - hxy1) / larger_entropy if informative else 0.0
    feature["Imc2"] = math.sqrt(1 - math.exp(-2 * (hxy2 - hxy))) if informative else 0.0


@kernel
def _sum_features(p_sum: NDArray, feature: NDArray) -> None:
    mean, variance, entropy, _ = _describe(p_sum)
    third_moment = fourth_moment = 0.0
    for k in range(len(p_sum)):
        cube = (k - mean) * (k - mean) * (k - mean)
        third_moment += p_sum[k] * cube
        fourth_moment += p_sum[k] * cube * (k - mean)

    feature["SumAverage"] = mean  # Σ p·(i + j)
    feature["SumEntropy"] = entropy  # -Σ p_sum·log2 p_sum
    feature["ClusterTendency"] = feature["SumVariance"] = variance  # Σ p·(i + j - μx - μy)²
    feature["ClusterShade"] = third_moment  # Σ p·(i + j - μx - μy)³
    feature["ClusterProminence"] = fourth_moment  # Σ p·(i + j - μx - μy)⁴


@kernel
def _difference_features(p_difference: NDArray, highest: int, feature: NDArray) -> None:
    mean, variance, entropy, _ = _describe(p_difference)
    inverse = inverse_moment = normalised = normalised_moment = inverse_variance = 0.0
    for k in range(highest):
        p, relative = p_difference[k], k / highest
        if p > 0:
            inverse += p / (1 + k)
            inverse_moment += p / (1 + k * k)
            normalised += p / (1 + relative)
            normalised_moment += p / (1 + relative * relative)
            inverse_variance += p / (k * k) if k else 0.0

    feature["DifferenceAverage"] = feature["Dissimilarity"] = mean  # Σ p·k, with k = |i - j|
    feature["DifferenceVariance"] = variance  # Σ p·(k - DifferenceAverage)²
    feature["DifferenceEntropy"] = entropy  # -Σ p_difference·log2 p_difference
    feature["Contrast"] = variance + mean * mean  # Σ p·k²
    feature["Id"] = feature["Homogeneity1"] = inverse  # Σ p / (1 + k)
    feature["Idm"] = feature["Homogeneity2"] = inverse_moment  # Σ p / (1 + k²)
    feature["Idn"] = normalised  # Σ p / (1 + k/Ng)
    feature["Idmn"] = normalised_moment  # Σ p / (1 + k²/Ng²)
    feature["InverseVariance"] = inverse_variance  # Σ p / k², over k > 0
