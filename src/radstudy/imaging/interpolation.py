"""Each interpolator, as the weights that it gives to the samples around a position."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.separable import AxisMap, mirror, repeat_edge

TIE = 1e-9  # of a voxel: positions this near half way count as half way, so rounding never picks the neighbour

# The cubic B-spline's prefilter is a two-sided geometric series, which is down to 2e-14 after 24 samples.
_SPLINE_REACH = 24
_PREFILTER = math.sqrt(3) * (math.sqrt(3) - 2) ** np.abs(np.arange(-_SPLINE_REACH, _SPLINE_REACH + 1))
_SHIFTED_PREFILTERS = np.array([np.pad(_PREFILTER, (shift, 3 - shift)) for shift in range(4)])

_SINC_REACH = 5
_SINC_WINDOWS: dict[str, Callable[[NDArray], NDArray]] = {
    "lanczos": np.sinc,
    "hamming": lambda x: 0.54 + 0.46 * np.cos(np.pi * x),
    "cosine": lambda x: np.cos(np.pi * x / 2),
    "welch": lambda x: 1 - x**2,
    "blackman": lambda x: 0.42 + 0.5 * np.cos(np.pi * x) + 0.08 * np.cos(2 * np.pi * x),
}
_GAUSSIAN_SIGMA = 0.8  # voxels, as in SimpleITK


def nearest_indices(positions: NDArray, length: int) -> NDArray:
    return repeat_edge(np.floor(positions + 0.5 + TIE).astype(np.intp), length)


def interpolator(method: str, positions: NDArray, length: int) -> AxisMap:
    """Reads an axis of this length at the positions, which are in voxels."""
    on_grid = np.array_equal(positions, np.rint(positions))
    if method == "nearest" or (on_grid and method != "gaussian"):
        return AxisMap(nearest_indices(positions, length)[:, None], np.ones(1))
    below = np.floor(positions).astype(np.intp)[:, None]
    past = positions[:, None] - below
    if method == "linear":
        return AxisMap(repeat_edge(below + np.arange(2), length), np.hstack([1 - past, past]))
    if method == "bspline":
        offsets = np.arange(-1 - _SPLINE_REACH, 3 + _SPLINE_REACH)
        return AxisMap(mirror(below + offsets, length), _cubic_basis(past) @ _SHIFTED_PREFILTERS)
    offsets = np.arange(1 - _SINC_REACH, 1 + _SINC_REACH)
    weights = _gaussian(offsets - past) if method == "gaussian" else _windowed_sinc(method, offsets - past)
    return AxisMap(repeat_edge(below + offsets, length), weights / weights.sum(axis=1, keepdims=True))


def _cubic_basis(past: NDArray) -> NDArray:
    left = 1 - past
    return np.hstack([left**3, 4 - 3 * past**2 * (2 - past), 4 - 3 * left**2 * (2 - left), past**3]) / 6


def _windowed_sinc(window: str, distances: NDArray) -> NDArray:
    return np.sinc(distances) * _SINC_WINDOWS[window](distances / _SINC_REACH)


def _gaussian(distances: NDArray) -> NDArray:
    """The Gaussian's mass over each voxel."""
    erf, scale = np.vectorize(math.erf), _GAUSSIAN_SIGMA * math.sqrt(2)
    return erf((distances + 0.5) / scale) - erf((distances - 0.5) / scale)
