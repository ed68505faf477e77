"""The undecimated wavelet transform. A band's first letter is x: L for low-pass, H for high-pass."""

import math
from collections.abc import Collection, Iterator
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel
from radstudy.imaging.conventions import Conventions
from radstudy.imaging.filters.scene import Filter, Scene
from radstudy.imaging.separable import extended, mirror, settle
from radstudy.imaging.settings import FeatureSettings


class Wavelet(Filter):
    def __init__(self, settings: FeatureSettings, conventions: Conventions, axes: tuple[int, ...]) -> None:
        flat_axis = settings.flat_axis(axes) if settings.force_2d else None
        super().__init__(settings, conventions, tuple(axis for axis in axes if axis != flat_axis))
        self._wavelet = settings.wavelet
        self._skipped = settings.wavelet_start_level
        levels = range(self._skipped + settings.wavelet_levels)
        self._strides = [2**level if conventions.dilated_wavelets else 1 for level in levels]
        self._low, *details = ("".join(band) for band in product("LH", repeat=len(self.axes)))
        self.names = (
            *(self._name(level, band) for level in levels[self._skipped :] for band in details),
            self._name(levels[-1], self._low),
        )

    def reach(self, axis: int, spacing: float) -> int:
        return self._margins(0)[axis][1]

    def images(self, scene: Scene, wanted: Collection[str]) -> Iterator[tuple[str, NDArray]]:
        boundary = _periodic if self.conventions.fixed_pad else mirror
        single = self.conventions.stored_precision and scene.values.dtype == np.float32
        patch = extended(scene.values, scene.mask.box, self._margins(0), boundary)
        approximation = np.array(patch, np.float32 if single else np.float64, order="C")
        for level in range(len(self._strides)):
            last = level == len(self._strides) - 1
            bands = {name.partition("-")[2] for name in wanted if name.startswith(self._name(level, ""))}
            box = tuple(slice(before, -after or None) for before, after in self._margins(level + 1))
            for band, result in self._bands(scene, approximation, level, bands if last else bands | {self._low}):
                if band == self._low and not last:
                    approximation = result
                elif self.conventions.stored_precision:
                    yield self._name(level, band), result[box]
                else:
                    yield self._name(level, band), settle(result, scene.region_magnitude)[box]

    def _name(self, level: int, band: str) -> str:
        number = level - self._skipped + 1
        return f"wavelet{number if number != 1 else ''}-{band}"

    def _margins(self, level: int) -> list[tuple[int, int]]:
        """The samples before and after a voxel, on each axis, that this level and the deeper ones read."""
        half, total = len(_taps(self._wavelet, np.dtype(float))["L"]) // 2, sum(self._strides[level:])
        return [((half - 1) * total, half * total) if axis in self.axes else (0, 0) for axis in range(3)]

    def _bands(
        self, scene: Scene, values: NDArray, level: int, bands: set[str], done: str = ""
    ) -> Iterator[tuple[str, NDArray]]:
        """Depth first, so that bands share their first passes and few arrays are alive at once."""
        if len(done) == len(self.axes):
            yield done, values
            return
        axis = self.axes[len(done)]
        for letter, taps in _taps(self._wavelet, values.dtype).items():
            if any(band.startswith(done + letter) for band in bands):
                passed = _convolved(values, taps, axis, self._strides[level])
                if self.conventions.stored_precision:
                    first = scene.mask.start[axis] - self._margins(level + 1)[axis][0]
                    _reorder_wrapped(values, taps, axis, first, scene.values.shape[axis], passed)
                yield from self._bands(scene, passed, level, bands, done + letter)


@cache
def _taps(wavelet: str, dtype: np.dtype) -> dict[str, NDArray]:
    """Taken from the response to an impulse, because PyWavelets' float32 taps are not its float64 ones rounded."""
    import pywt

    impulse = np.zeros(pywt.Wavelet(wavelet).dec_len, dtype)
    impulse[len(impulse) // 2] = 1
    return dict(zip("LH", pywt.swt(impulse, wavelet, level=1)[0], strict=True))


def compile_kernels() -> None:
    for dtype in (np.float32, np.float64):
        _convolved(np.zeros((1, 1, 2), dtype), np.ones(2, dtype), 2, 1)


def _periodic(indices: NDArray, length: int) -> NDArray:
    """PyRadiomics' boundary, where an odd axis gets its first sample appended."""
    return indices % (length + length % 2) % length


def _convolved(values: NDArray, taps: NDArray, axis: int, stride: int) -> NDArray:
    """Only the outputs whose inputs all exist."""
    shape = list(values.shape)
    shape[axis] -= (len(taps) - 1) * stride
    result = np.empty(shape, values.dtype)
    lines, step = math.prod(shape[:axis]), stride * math.prod(shape[axis + 1 :])
    _convolve_lines(values.reshape(lines, -1), taps, step, result.reshape(lines, -1))
    return result


def _reorder_wrapped(values: NDArray, taps: NDArray, axis: int, first: int, length: int, result: NDArray) -> None:
    """PyWavelets adds the samples that wrap around the far edge in reverse, which shows in the rounding.

    `first` is where the result starts on an axis of this length.
    """
    count, period = len(taps), length + length % 2
    wrapped = (first + np.arange(result.shape[axis])) % period + count // 2 - period + 1
    inputs, outputs = values.swapaxes(0, axis), result.swapaxes(0, axis)
    for i in np.flatnonzero(wrapped > 2):  # the order of the first two terms cannot matter
        order = (*reversed(range(wrapped[i])), *range(wrapped[i], count))
        outputs[i] = sum(taps[k] * inputs[i + count - 1 - k] for k in order)


@kernel
def _convolve_lines(source: NDArray, taps: NDArray, step: int, result: NDArray) -> None:
    """Adds the taps in PyWavelets' order, because rounding picks the bin of a high-pass value near 0.

    Every wavelet has an even number of taps. Unsigned indices let the inner loops vectorise.
    """
    block = 2048  # stays in the fastest cache while all taps are added
    for line in range(result.shape[0]):
        for start in range(0, result.shape[1], block):
            first = np.uint64(start)
            count = np.uint64(block if start + block < result.shape[1] else result.shape[1] - start)
            for i in range(count):
                result[line, first + i] = 0
            for k in range(0, len(taps), 2):
                one, two = taps[k], taps[k + 1]
                far = np.uint64(start + (len(taps) - 1 - k) * step)
                near = far - np.uint64(step)
                for i in range(count):
                    total = result[line, first + i] + one * source[line, far + i]
                    result[line, first + i] = total + two * source[line, near + i]
