"""The region and its surroundings on the grid where they are measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging import itk
from radstudy.imaging.conventions import Conventions
from radstudy.imaging.families import check_box
from radstudy.imaging.intensities import Intensities
from radstudy.imaging.interpolation import TIE, interpolator, nearest_indices
from radstudy.imaging.regions import moved, placed, region_of
from radstudy.imaging.separable import Box, apply_all, largest_magnitude, settle, shape_of, widened
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.volume import Geometry, Mask


@dataclass(frozen=True)
class _Axis:
    """The new samples along one axis of the image. Positions are in the old voxels."""

    old_length: int
    step: float
    first: float
    length: int

    @classmethod
    def of(cls, old_length: int, old: float, new: float, conventions: Conventions) -> "_Axis":
        step = new / old
        length = math.ceil(old_length / step - TIE)
        if conventions.centred_grid:
            return cls(old_length, step, (old_length - 1 - (length - 1) * step) / 2, length)
        inside_image = math.ceil(old_length / step - 0.5 - TIE)
        return cls(old_length, step, (step - 1) / 2, max(inside_image, 1))

    def positions(self, side: slice) -> NDArray[np.float64]:
        return self.first + self.step * np.arange(side.start, side.stop)

    def beyond_image(self, side: slice) -> NDArray[np.bool_]:
        return self.positions(side) > self.old_length - 0.5 - TIE

    def covering(self, side: slice) -> slice:
        """The new samples that the old ones in `side` can bring into a region."""
        start = math.floor((side.start - 0.5 - self.first) / self.step)
        stop = math.ceil((side.stop - 0.5 - self.first) / self.step) + 1
        return slice(min(max(start, 0), self.length - 1), min(stop, self.length))


def new_spacing(geometry: Geometry, mask: Mask, settings: FeatureSettings) -> tuple[float, float, float]:
    """An axis on which the region is one voxel thick keeps its spacing."""
    x, y, z = (
        wanted if wanted and thickness > 1 else old
        for wanted, old, thickness in zip(settings.spacing, geometry.spacing, mask.inside.shape[::-1], strict=True)
    )
    return geometry.spacing if np.allclose((x, y, z), geometry.spacing) else (x, y, z)


def cropped(source: Intensities, mask: Mask, margins: Sequence[int]) -> tuple[NDArray, Mask]:
    box = widened(mask.box, margins, source.geometry.shape)
    return source.read(box), moved(mask, box)


def resampled(
    source: Intensities,
    mask: Mask,
    spacing: Sequence[float],
    margins: Sequence[int],
    settings: FeatureSettings,
    conventions: Conventions,
) -> tuple[NDArray, Mask]:
    """The region with margins of new voxels around it, as far as the image goes."""
    old = source.geometry
    axes = [_Axis.of(*along, conventions) for along in zip(old.size, old.spacing, spacing, strict=True)][::-1]
    box = tuple(axis.covering(side) for axis, side in zip(axes, mask.box, strict=True))
    check_box(shape_of(box))
    inside = _resampled_region(mask, axes, box, conventions.linear_mask)
    region = region_of(inside, [side.start for side in box], settings, _after_resampling(spacing))
    box = widened(region.box, margins, [axis.length for axis in axes])
    check_box(shape_of(box))
    values = _interpolated(source, axes, box, settings.interpolation)
    region = moved(region, box)
    return settle(values, largest_magnitude(values[region.box][region.inside])), region


def resampled_as_pyradiomics(
    source: Intensities, mask: Mask, spacing: tuple[float, float, float], settings: FeatureSettings
) -> tuple[NDArray, Mask]:
    """A fixed pad, zeros beyond the image, and values truncated into the stored number type.

    Truncation, and positions half way between two voxels, let the last bit of ITK's arithmetic decide. Where it
    does, ITK is asked.
    """
    old = source.geometry
    ratios = np.divide(old.spacing, spacing)[::-1]
    axes, sides = [], []
    for length, ratio, side in zip(old.shape, ratios.tolist(), mask.box, strict=True):
        axes.append(_Axis(length, 1 / ratio, (1 / ratio - 1) / 2, math.ceil(length * ratio)))
        start = math.floor((side.start - 0.5) * ratio - settings.pad)
        stop = math.ceil((side.stop - 0.5) * ratio + settings.pad) + 1
        sides.append(slice(max(start, 0), min(stop, axes[-1].length)))
    box = tuple(sides)
    check_box(shape_of(box))

    @cache
    def grid() -> Geometry:
        first = 0.5 * np.subtract(spacing, old.spacing) / old.spacing + ([side.start for side in box] / ratios)[::-1]
        return replace(old.part((0, 0, 0), shape_of(box)), spacing=spacing, origin=itk.point_at(old, first))

    tied = any(np.any(np.abs(axis.positions(side) % 1 - 0.5) < 2 * TIE) for axis, side in zip(axes, box, strict=True))
    inside = itk.resample_mask(mask, old, grid()) if tied else _resampled_region(mask, axes, box, linear=False)
    region = region_of(inside, (0, 0, 0), settings, _after_resampling(spacing))
    values = _truncated_spline(source, axes, box) if settings.interpolation == "bspline" else None
    if values is None:
        whole = source.read(tuple(slice(0, length) for length in old.shape))
        values = itk.resample(whole, old, grid(), settings.interpolation)
    return values, region


def _truncated_spline(source: Intensities, axes: list[_Axis], box: Box) -> NDArray | None:
    """None if the last bit would decide a value, and ITK can be asked."""
    values = _interpolated(source, axes, box, "bspline")
    undecided = False
    for index, (axis, side) in enumerate(zip(axes, box, strict=True)):
        undecided |= bool(np.any(np.abs(axis.positions(side) - (axis.old_length - 0.5)) < TIE))
        values.swapaxes(0, index)[axis.beyond_image(side)] = 0
    if source.dtype.kind != "f":
        for plane in values:
            whole = np.rint(plane)
            nearly_whole = np.abs(plane - whole) < 1e-10
            np.copyto(plane, whole, where=nearly_whole)
            undecided |= bool(whole[nearly_whole].any())
        np.clip(values, np.iinfo(source.dtype).min, np.iinfo(source.dtype).max, out=values)
    itk_is_safe = 2 not in source.geometry.shape  # on two slices, its spline reads outside the image's memory
    return None if undecided and itk_is_safe else values.astype(source.dtype, copy=False)


def _interpolated(source: Intensities, axes: list[_Axis], box: Box, method: str) -> NDArray[np.float64]:
    maps = [interpolator(method, axis.positions(side), axis.old_length) for axis, side in zip(axes, box, strict=True)]
    return apply_all(maps, source.read(tuple(along.reads for along in maps)))


def _resampled_region(mask: Mask, axes: list[_Axis], box: Box, linear: bool) -> NDArray[np.bool_]:
    around = widened(mask.box, (1, 1, 1), [axis.old_length for axis in axes])
    inside = placed(mask, around)
    positions = [axis.positions(new) - old.start for axis, new, old in zip(axes, box, around, strict=True)]
    if linear:
        maps = [interpolator("linear", *along) for along in zip(positions, inside.shape, strict=True)]
        return apply_all(maps, inside[tuple(along.reads for along in maps)]) >= 0.5 - TIE
    for axis in (2, 1, 0):
        inside = inside.take(nearest_indices(positions[axis], inside.shape[axis]), axis)
        inside.swapaxes(0, axis)[axes[axis].beyond_image(box[axis])] = False
    return inside


def _after_resampling(spacing: Sequence[float]) -> str:
    return f"after resampling to {' × '.join(f'{step:.3g}' for step in spacing)} mm"
