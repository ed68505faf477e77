"""From the outline that was drawn to the region that is measured."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.imaging.conventions import STANDARDS
from radstudy.imaging.families import check_box
from radstudy.imaging.pieces import Pieces
from radstudy.imaging.separable import Box, shape_of, widened
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.alignment import bounding_box
from radstudy.io.volume import Geometry, Mask

_SLACK = 1 + 1e-6  # headers hold spacings as float32, so 2 × 1.5 mm may be a hair over 3 mm


def outline(mask: Mask, geometry: Geometry, settings: FeatureSettings) -> Mask:
    """The region on the image's own grid. Its notes say what was found on the way."""
    check_box(mask.inside.shape)
    source = mask.source
    mask = _one_or_all_pieces(region_of(mask.inside, mask.start, settings), settings)
    if settings.shrink_mm:
        mask = _shrunk(mask, geometry, settings)
    if settings.grow_mm:
        mask = _grown(mask, geometry, settings.grow_mm, settings, hollow=False)
    axis = "zyx".index(settings.slice_axis)
    sliced = settings.largest_slice and 1 not in geometry.shape
    fullest = _fullest_slice(mask, axis) if sliced else 0
    if settings.ring_mm:
        mask = _grown(mask, geometry, settings.ring_mm, settings, hollow=True)
    if sliced:
        start = [fullest if along == axis else first for along, first in enumerate(mask.start)]
        inside = mask.inside.take([fullest - mask.start[axis]], axis)
        mask = replace(region_of(inside, start, settings, "on its largest slice"), notes=mask.notes)
    return replace(mask, source=source)


def region_of(inside: NDArray[np.bool_], start: Sequence[int], settings: FeatureSettings, when: str = "") -> Mask:
    """The voxels cut to their bounding box, unless there are too few to measure."""
    voxels = int(np.count_nonzero(inside))
    found = f"The region has {voxels} voxel{'s' * (voxels != 1)} {when}".rstrip()
    advice = "Check the outline and the settings, or exclude this case." if when else "Check the outline."
    if voxels < settings.min_voxels:
        raise InputError(f"{found}; at least {settings.min_voxels} are needed. {advice}")
    box = bounding_box(inside)
    assert box
    dimensions = sum(length > 1 for length in shape_of(box))
    if dimensions < settings.min_dimensions:
        raise InputError(f"{found}, all in one {'line' if dimensions == 1 else 'slice'}. {advice}")
    z, y, x = (int(first + side.start) for first, side in zip(start, box, strict=True))
    return Mask(inside[box], (z, y, x))


def placed(mask: Mask, box: Box) -> NDArray[np.bool_]:
    """The region within a larger box."""
    inside = np.zeros(shape_of(box), np.bool_)
    inside[moved(mask, box).box] = mask.inside
    return inside


def moved(mask: Mask, box: Box) -> Mask:
    """The region in an image that is cropped to the box."""
    z, y, x = (first - side.start for first, side in zip(mask.start, box, strict=True))
    return replace(mask, start=(z, y, x))


def resegmented(values: NDArray, mask: Mask, settings: FeatureSettings) -> Mask:
    """Without the voxels whose values are out of bounds. Each rule sees what the one before it left."""
    if not settings.resegments:
        return mask
    values = values[mask.box][mask.inside]
    if not STANDARDS[settings.standard].stored_precision:
        values = values.astype(np.float64)  # NumPy would round the bounds to float32 for such an image
    kept = _within(values, settings.keep_range)
    if settings.keep_relative and kept.any():
        kept &= _within(values, np.multiply(settings.keep_relative, values[kept].max()).tolist())
    if settings.keep_sd and kept.any():
        mean, deviation = values[kept].mean(), values[kept].std()
        kept &= _within(values, [float(mean + bound * deviation) for bound in settings.keep_sd])
    inside = np.zeros_like(mask.inside)
    inside[mask.inside] = kept
    when = f"after resegmentation (its values ran from {values.min():g} to {values.max():g})"
    return region_of(inside, mask.start, settings, when)


def _within(values: NDArray, bounds: Sequence[float]) -> NDArray[np.bool_]:
    """Without bounds, or without the upper one, nothing is left out on that side."""
    lowest = bounds[0] if bounds else -math.inf
    highest = bounds[1] if len(bounds) == 2 else math.inf
    return (values >= lowest) & (values <= highest)


def _one_or_all_pieces(mask: Mask, settings: FeatureSettings) -> Mask:
    pieces = Pieces(mask.inside)
    sizes = pieces.sizes
    if len(sizes) == 1:
        return mask
    found = f"The region has {len(sizes)} separate pieces; the largest holds {sizes[0]} of its {sum(sizes)} voxels."
    if settings.largest_piece:
        largest = region_of(pieces.largest(), mask.start, settings, "in its largest piece")
        return replace(largest, notes=(f"{found} Only that one was measured.",))
    return replace(mask, notes=(f"{found} All were measured as one; largest_piece = true keeps only the largest.",))


def _shrunk(mask: Mask, geometry: Geometry, settings: FeatureSettings) -> Mask:
    """Keeps the voxels whose centres are farther than the margin from every centre outside."""
    border = [(0, 0) if length == 1 else (1, 1) for length in geometry.shape]
    deep = _distance_to_false(np.pad(mask.inside, border), geometry) > settings.shrink_mm * _SLACK
    start = [first - before for first, (before, _) in zip(mask.start, border, strict=True)]
    shrunk = region_of(deep, start, settings, f"after shrinking by {settings.shrink_mm:g} mm")
    return replace(shrunk, notes=mask.notes + _too_fine(settings.shrink_mm, geometry))


def _grown(mask: Mask, geometry: Geometry, margin: float, settings: FeatureSettings, hollow: bool) -> Mask:
    reach = [
        int(margin * _SLACK / step) if n > 1 else 0 for step, n in zip(geometry.spacing, geometry.size, strict=True)
    ]
    box = widened(mask.box, reach[::-1], geometry.shape)
    check_box(shape_of(box))
    outside = ~placed(mask, box)
    near = _distance_to_false(outside, geometry) <= margin * _SLACK
    when = f"in its {margin:g} mm ring" if hollow else "after growing"
    grown = region_of(near & outside if hollow else near, [side.start for side in box], settings, when)
    notes = mask.notes + _too_fine(margin, geometry)
    if shape_of(box) != tuple(length + 2 * more for length, more in zip(mask.inside.shape, reach[::-1], strict=True)):
        notes += (f"The image's edge cuts off part of the {margin:g} mm margin.",)
    return replace(grown, notes=notes)


def _too_fine(margin: float, geometry: Geometry) -> tuple[str, ...]:
    finest = min(step for step, length in zip(geometry.spacing, geometry.size, strict=True) if length > 1)
    if margin * _SLACK >= finest:
        return ()
    return (f"A margin of {margin:g} mm is less than one voxel ({finest:.3g} mm), so it changed nothing.",)


def _distance_to_false(flags: NDArray[np.bool_], geometry: Geometry) -> NDArray[np.float64]:
    from scipy.ndimage import distance_transform_edt

    return distance_transform_edt(flags, geometry.spacing[::-1])


def _fullest_slice(mask: Mask, axis: int) -> int:
    areas = mask.inside.sum(axis=tuple(other for other in range(3) if other != axis))
    return mask.start[axis] + int(areas.argmax())
