"""The image's values after windowing, normalisation and denoising, worked out only for the box that is asked for."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.imaging.families import check_box
from radstudy.imaging.separable import (
    AxisMap,
    Box,
    apply_all,
    largest_magnitude,
    mirror,
    settle,
    shape_of,
    sigma_in_voxels,
)
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.volume import Image, Mask

_GAUSSIAN_REACH = 4  # sigmas


class Intensities:
    def __init__(self, image: Image, mask: Mask, settings: FeatureSettings) -> None:
        self._image = image
        self._mask = mask
        self._settings = settings
        self.geometry = image.geometry
        changed = settings.window_width or settings.normalise or settings.denoise_mm
        self.dtype: np.dtype = np.dtype(np.float64) if changed else image.values.dtype
        self.filled_gaps = False
        if settings.normalise:
            self._mean, self._deviation = self._moments()

    def read(self, box: Box) -> NDArray:
        if not self._settings.denoise_mm:
            return self._rescaled(box)
        axes = zip(box, self.geometry.shape, self.geometry.spacing[::-1], strict=True)
        maps = [
            AxisMap.convolution(_gaussian(sigma_in_voxels(self._settings.denoise_mm, step)), side, length, mirror)
            for side, length, step in axes
        ]
        reads = tuple(along.reads for along in maps)
        check_box(shape_of(reads))
        in_region = self._rescaled(self._mask.box)[self._mask.inside]
        return settle(apply_all(maps, self._rescaled(reads)), largest_magnitude(in_region))

    def _rescaled(self, box: Box) -> NDArray:
        settings = self._settings
        values = self._windowed(self._without_gaps(self._image.values[box]))
        if settings.normalise:
            values = np.subtract(values, self._mean, dtype=np.float64)
            values *= 1 / self._deviation
            if settings.normalise_clip:
                np.clip(values, -settings.normalise_clip, settings.normalise_clip, out=values)
            values *= settings.normalise_scale
        return values

    def _windowed(self, values: NDArray) -> NDArray:
        level, width = self._settings.window_level, self._settings.window_width
        return np.clip(values, level - width / 2, level + width / 2, dtype=np.float64) if width else values

    def _without_gaps(self, values: NDArray) -> NDArray:
        """Maps often hold NaN outside the organ. Each takes the nearest value, so that it cannot spread."""
        if values.dtype.kind != "f" or (finite := np.isfinite(values)).all():
            return values
        from scipy.ndimage import distance_transform_edt

        self.filled_gaps = True
        nearest = distance_transform_edt(
            ~finite, self.geometry.spacing[::-1], return_distances=False, return_indices=True
        )
        return values[tuple(nearest)]

    def _moments(self) -> tuple[float, float]:
        """The whole image's mean and N-1 standard deviation."""
        sums, counts = zip(*((values.sum(), values.size) for values in self._finite_slices()), strict=True)
        mean = math.fsum(sums) / sum(counts)
        squares = math.fsum(np.square(values - mean).sum() for values in self._finite_slices())
        deviation = math.sqrt(squares / (sum(counts) - 1))
        if deviation <= 1e-12 * abs(mean):
            raise InputError(
                f"Every voxel of {self._image.source} has the value {mean:g}, so it cannot be normalised. "
                "Check the file and any intensity window."
            )
        return mean, deviation

    def _finite_slices(self) -> Iterator[NDArray[np.float64]]:
        for values in self._image.values:
            finite = values[np.isfinite(values)] if values.dtype.kind == "f" else values.ravel()
            yield self._windowed(finite).astype(np.float64)


def _gaussian(sigma: float) -> NDArray[np.float64]:
    reach = int(_GAUSSIAN_REACH * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return taps / taps.sum()
