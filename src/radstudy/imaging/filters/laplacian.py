"""The Laplacian of Gaussian, times sigma squared."""

import math
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.conventions import Conventions
from radstudy.imaging.families import check_box
from radstudy.imaging.filters.scene import Filter, Scene
from radstudy.imaging.separable import AxisMap, repeat_edge, settle, shape_of, sigma_in_voxels
from radstudy.imaging.settings import FeatureSettings

_REACH = 5  # sigmas: the second derivative has fallen to 1e-4 of its peak
_FULL_REACH = 24  # sigmas: ITK's recursion never ends, but here it is below float64's precision

# ITK approximates the Gaussian and its derivatives by two damped waves (Deriche's method, with the coefficients of
# Farnebäck and Westin). Rows are the two waves; columns are the cosine's and the sine's amplitude.
_FREQUENCIES = np.array([[0.6681], [2.0787]])
_DAMPINGS = np.array([[1.3932], [1.3732]])
_GAUSSIAN = np.array([[1.3530, 1.8151], [-0.3531, 0.0902]])
_SECOND_DERIVATIVE = np.array([[-1.3563, 5.2318], [0.3446, -2.2355]])


class LaplacianOfGaussian(Filter):
    def __init__(self, settings: FeatureSettings, conventions: Conventions, axes: tuple[int, ...]) -> None:
        super().__init__(settings, conventions, axes)
        self._sigmas = {f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D": sigma for sigma in settings.log_sigmas}
        self.names = tuple(self._sigmas)

    def reach(self, axis: int, spacing: float) -> int:
        return math.ceil(_REACH * max(self._sigmas.values()) / spacing) if axis in self.axes else 0

    def images(self, scene: Scene, wanted: Collection[str]) -> Iterator[tuple[str, NDArray]]:
        for name, sigma in self._sigmas.items():
            if name in wanted and not self._too_thin_for_pyradiomics(scene, sigma):
                yield name, self._filtered(scene, sigma)

    def _too_thin_for_pyradiomics(self, scene: Scene, sigma: float) -> bool:
        return self.conventions.fixed_pad and any(
            scene.values.shape[axis] < max(4, math.ceil(sigma / scene.spacing[axis]) + 1) for axis in self.axes
        )

    def _filtered(self, scene: Scene, sigma: float) -> NDArray:
        values, box, spacing = scene.values, scene.mask.box, scene.spacing
        smooth, derive, reads = {}, {}, list(box)
        for axis in self.axes:
            width = sigma_in_voxels(sigma, spacing[axis])
            kernels = _kernels(width, _FULL_REACH if self.conventions.fixed_pad else _REACH)
            gain = sigma**2 if self.conventions.stored_precision else width**2
            smooth[axis] = AxisMap.convolution(kernels[0], box[axis], values.shape[axis], repeat_edge)
            derive[axis] = AxisMap.convolution(kernels[1] * gain, box[axis], values.shape[axis], repeat_edge)
            reads[axis] = smooth[axis].reads
        check_box(shape_of(tuple(reads)))
        patch = np.ascontiguousarray(values[tuple(reads)], np.float64)
        if self.conventions.stored_precision:
            return self._as_itk_rounds(patch, smooth, derive, spacing)
        return settle(self._sharing_passes(patch, smooth, derive), scene.region_magnitude)

    def _sharing_passes(self, smoothed: NDArray, smooth: dict[int, AxisMap], derive: dict[int, AxisMap]) -> NDArray:
        """The product rule, one axis at a time."""
        first, *others = self.axes
        total, previous = derive[first].apply(smoothed, first), first
        for axis in others:
            smoothed, previous = smooth[previous].apply(smoothed, previous), axis
            total = smooth[axis].apply(total, axis)
            total += derive[axis].apply(smoothed, axis)
        return total

    def _as_itk_rounds(
        self, patch: NDArray, smooth: dict[int, AxisMap], derive: dict[int, AxisMap], spacing: tuple[float, ...]
    ) -> NDArray:
        """ITK stores each pass as float32, and takes the derivative first."""
        total = np.zeros((), np.float32)
        for axis in self.axes:
            term = derive[axis].apply(patch, axis).astype(np.float32)
            for other in self.axes:
                if other != axis:
                    term = smooth[other].apply(term, other).astype(np.float32)
            total = (total + term / np.float64(spacing[axis] ** 2)).astype(np.float32)
        return total


def _kernels(sigma: float, reach: float) -> tuple[NDArray, NDArray]:
    """The Gaussian and its second derivative, scaled to be exact on a constant and on a parabola."""
    half = math.ceil(_FULL_REACH * sigma)
    distances = np.abs(np.arange(-half, half + 1))
    phases, envelopes = _FREQUENCIES * distances / sigma, np.exp(-_DAMPINGS * distances / sigma)
    waves = np.stack([np.cos(phases), np.sin(phases)], axis=1) * envelopes[:, None]
    gaussian, derivative = (np.einsum("wp,wpn->n", amplitudes, waves) for amplitudes in (_GAUSSIAN, _SECOND_DERIVATIVE))
    gaussian /= gaussian.sum()
    derivative -= derivative.sum() * gaussian
    derivative *= 2 / (derivative @ distances**2)
    tail = half - math.ceil(reach * sigma)
    starts = np.r_[0, tail + 1 : len(distances) - tail]  # each tail joins the last tap, as at an image's edge
    return np.add.reduceat(gaussian, starts), np.add.reduceat(derivative, starts)
