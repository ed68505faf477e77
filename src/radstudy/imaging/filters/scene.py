"""What a filter sees, and what every filter offers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.conventions import Conventions
from radstudy.imaging.separable import largest_magnitude
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.volume import Mask


@dataclass(frozen=True, eq=False)
class Scene:
    """The region and its surroundings, after preprocessing."""

    values: NDArray
    mask: Mask
    spacing: tuple[float, ...]  # [z, y, x]

    @cached_property
    def region_values(self) -> NDArray[np.float64]:
        return self.values[self.mask.box][self.mask.inside].astype(np.float64, copy=False)

    @cached_property
    def region_magnitude(self) -> float:
        return largest_magnitude(self.region_values)

    @cached_property
    def whole_magnitude(self) -> float:
        return largest_magnitude(self.values)


class Filter:
    names: tuple[str, ...]  # of its images, in the order of their columns

    def __init__(self, settings: FeatureSettings, conventions: Conventions, axes: tuple[int, ...]) -> None:
        """`axes` are those that the image has."""
        self.conventions = conventions
        self.axes = axes[::-1]

    def reach(self, axis: int, spacing: float) -> int:
        """How many voxels beyond the region it reads."""
        return 0

    def images(self, scene: Scene, wanted: Collection[str]) -> Iterator[tuple[str, NDArray]]:
        """Each wanted image within the region's box, by name, in any order."""
        raise NotImplementedError


class Original(Filter):
    names = ("original",)

    def images(self, scene: Scene, wanted: Collection[str]) -> Iterator[tuple[str, NDArray]]:
        values = scene.values[scene.mask.box]
        widen = values.dtype.kind == "f" and not self.conventions.stored_precision
        yield "original", values.astype(np.float64, copy=False) if widen else values
