"""The gradient's magnitude, from central differences."""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.filters.scene import Filter, Scene
from radstudy.imaging.separable import extended, repeat_edge


class Gradient(Filter):
    names = ("gradient",)

    def reach(self, axis: int, spacing: float) -> int:
        return 1

    def images(self, scene: Scene, wanted: Collection[str]) -> Iterator[tuple[str, NDArray]]:
        patch = extended(scene.values, scene.mask.box, [(1, 1)] * 3, repeat_edge)
        total = np.zeros(scene.mask.inside.shape)
        for axis in self.axes:
            ahead, behind = (
                patch[tuple(shifted if other == axis else slice(1, -1) for other in range(3))]
                for shifted in (slice(2, None), slice(None, -2))
            )
            slope = np.subtract(ahead, behind, dtype=np.float64)
            slope *= 0.5 / scene.spacing[axis]
            total += np.square(slope, out=slope)
        np.sqrt(total, out=total)
        yield "gradient", total.astype(np.float32) if self.conventions.stored_precision else total
