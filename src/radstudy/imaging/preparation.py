"""From an image and an outline to the voxels that are measured."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from radstudy.base.errors import InputError
from radstudy.imaging import regions, resampling
from radstudy.imaging.conventions import STANDARDS
from radstudy.imaging.filters import Filter, Scene
from radstudy.imaging.intensities import Intensities
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.alignment import refuse_gaps
from radstudy.io.volume import Image, Mask


@dataclass(frozen=True, eq=False)
class Prepared:
    scene: Scene  # its region is the one after resegmentation
    outline: Mask  # the region whose shape is measured
    notes: tuple[str, ...]


def prepare(image: Image, mask: Mask, settings: FeatureSettings, filters: Collection[Filter]) -> Prepared:
    outline = regions.outline(mask, image.geometry, settings)
    notes = outline.notes
    refuse_gaps(outline, image)
    _refuse_missing_values(image, outline)
    source = Intensities(image, outline, settings)
    conventions = STANDARDS[settings.standard]
    spacing = resampling.new_spacing(image.geometry, outline, settings)
    margins = _margins(image, spacing[::-1], settings, filters)
    if spacing == image.geometry.spacing:
        values, outline = resampling.cropped(source, outline, margins)
    elif conventions.stored_precision:
        values, outline = resampling.resampled_as_pyradiomics(source, outline, spacing, settings)
    else:
        values, outline = resampling.resampled(source, outline, spacing, margins, settings, conventions)
    if settings.round_intensities:
        values = np.rint(values, dtype=np.float64)
    if source.filled_gaps:
        notes += ("Outside the region the image has gaps (NaN or infinity). Each took the nearest value.",)
    kept = regions.resegmented(values, outline, settings)
    if settings.resegment_shape:
        outline = kept
    elif conventions.shape_cut_to_kept_box:
        outline = Mask(outline.inside[regions.moved(kept, outline.box).box], kept.start)
    return Prepared(Scene(values, kept, spacing[::-1]), outline, notes)


def _margins(
    image: Image, spacing: tuple[float, ...], settings: FeatureSettings, filters: Collection[Filter]
) -> tuple[int, ...]:
    """How many voxels around the region the filters see, on each axis."""
    if not STANDARDS[settings.standard].fixed_pad or settings.filters == ("original",):
        return tuple(max(kind.reach(axis, step) for kind in filters) for axis, step in enumerate(spacing))
    return (settings.pad,) * 3 if settings.pre_crop or any(settings.spacing) else image.values.shape


def _refuse_missing_values(image: Image, mask: Mask) -> None:
    if image.values.dtype.kind == "f" and (
        gaps := np.count_nonzero(~np.isfinite(image.values[mask.box]) & mask.inside)
    ):
        raise InputError(
            f"{gaps} of the region's {np.count_nonzero(mask.inside)} voxels have no value (NaN or infinity). "
            "Leave them out of the outline, or export the image again."
        )
