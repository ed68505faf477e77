"""Shapes and textures to build synthetic scans from. A shape is each voxel's depth inside it, in millimetres."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from radstudy.io.volume import Geometry

Field = NDArray[np.float64]


@dataclass(frozen=True)
class Volume:
    values: NDArray
    geometry: Geometry


@dataclass(frozen=True)
class Patient:
    row: Mapping[str, object]  # of the spreadsheet
    volumes: dict[str, Volume]  # by the file's stem


@dataclass(frozen=True)
class Scene:
    """A small field of view, centred on the origin."""

    size: tuple[int, int, int]
    spacing: tuple[float, float, float]
    random: np.random.Generator

    @cached_property
    def axes(self) -> tuple[Field, ...]:
        """x, y and z in millimetres, shaped to broadcast over [z, y, x]."""
        lines = [(np.arange(n) - (n - 1) / 2) * step for n, step in zip(self.size, self.spacing, strict=True)]
        return np.ix_(*lines[::-1])[::-1]

    def texture(self, grain: float) -> Field:
        """Noise with an SD of 1, whose patches are about `grain` millimetres across."""
        noise = self.random.standard_normal(self.size[::-1])
        smooth = ndimage.gaussian_filter(noise, grain / 2 / np.array(self.spacing[::-1]), mode="wrap", truncate=3)
        return smooth / smooth.std()

    def lump(self, radius: float, centre: tuple[float, ...] = (0, 0, 0), roughness: float = 0.5) -> Field:
        radii = radius * self.random.uniform(0.85, 1.15, 3)
        distance = np.sqrt(sum(((axis - at) / r) ** 2 for axis, at, r in zip(self.axes, centre, radii, strict=True)))
        return radius * (1 - distance) + roughness * self.texture(8)

    def vessel(self, radius: float, x: float, y: float) -> Field:
        return radius - np.hypot(self.axes[0] - x, self.axes[1] - y) + 0 * self.axes[2]

    def gland(self, thickness: float, height: float) -> Field:
        """An adrenal: a body and two limbs that form an inverted Y on each slice and taper toward their tips."""
        x, y, z = self.axes
        y = y + 2
        depths = []
        for angle, length, share in ((-90.0, 9.0, 1.3), (58.0, 16.0, 1.0), (122.0, 15.0, 0.9)):
            angle, length = np.radians(angle + self.random.normal(0, 7)), length * self.random.uniform(0.85, 1.15)
            along = np.clip(x * np.cos(angle) + y * np.sin(angle), 0, length)
            aside = np.hypot(x - along * np.cos(angle), y - along * np.sin(angle))
            depths.append(share * thickness / 2 * (1 - 0.3 * along / length) - aside)
        return np.maximum.reduce(depths) - thickness / 2 * (2 * z / height) ** 4 + 0.25 * self.texture(6)

    def image(self, background: Field, *layers: tuple[Field, Field | float], noise: float) -> Volume:
        """Lay each (shape, values) over the background with a soft edge, then add the scanner's noise."""
        values = background
        for shape, inside in layers:
            values = values + special.expit(shape / 0.35) * (inside - values)
        values = values + noise * self.texture(0.9)
        return Volume(np.rint(values).astype(np.int16), Geometry(self.size, self.spacing))

    def outline(self, shape: Field, unsteadiness: float = 0.15) -> Volume:
        """One simulated reading of a shape: a little too wide or too narrow, and in one piece."""
        pieces, _ = ndimage.label(shape + unsteadiness * (self.texture(5) + 0.4 * self.random.normal()) > 0)
        largest = 1 + np.bincount(pieces.ravel())[1:].argmax()
        return Volume((pieces == largest).astype(np.uint8), Geometry(self.size, self.spacing))

    def fat(self) -> Field:
        """The retroperitoneal background, in Hounsfield units."""
        return self.random.normal(-85, 8) + 9 * self.texture(6)


def measured(random: np.random.Generator, value: float, digits: int = 0, missing: float = 0.0) -> float | None:
    """A value as a laboratory would report it, or a gap."""
    return None if random.random() < missing else round(float(value), digits or None)


def either(random: np.random.Generator, chance: float, yes: str = "yes", no: str = "no") -> str:
    return yes if random.random() < chance else no
