"""Filters of each value on its own. Each is scaled so that it maps `top`, the largest absolute value, to itself."""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.filters.scene import Filter, Scene


class _Pointwise(Filter):
    def images(self, scene: Scene, wanted: Collection[str]) -> Iterator[tuple[str, NDArray]]:
        top = scene.whole_magnitude if self.conventions.scale_by_surroundings else scene.region_magnitude
        result = np.zeros(scene.mask.inside.shape)
        result[scene.mask.inside] = self.formula(scene.region_values, top or 1.0)
        yield self.names[0], result

    def formula(self, values: NDArray, top: float) -> NDArray:
        raise NotImplementedError


class Square(_Pointwise):
    names = ("square",)

    def formula(self, values: NDArray, top: float) -> NDArray:
        return np.square(values * (1 / np.sqrt(top)))


class SquareRoot(_Pointwise):
    names = ("squareroot",)

    def formula(self, values: NDArray, top: float) -> NDArray:
        return np.copysign(np.sqrt(np.abs(values) * top), values)


class Logarithm(_Pointwise):
    names = ("logarithm",)

    def formula(self, values: NDArray, top: float) -> NDArray:
        return np.copysign(np.log(np.abs(values) + 1), values) * (top / np.log(top + 1))


class Exponential(_Pointwise):
    names = ("exponential",)

    def formula(self, values: NDArray, top: float) -> NDArray:
        return np.exp(values * (np.log(top) / top))
