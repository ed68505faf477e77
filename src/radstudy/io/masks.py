"""Reads a mask in any format, as one region on its image's grid."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from radstudy.base.errors import InputError
from radstudy.io import labels
from radstudy.io.alignment import align, corners, describe, extent
from radstudy.io.faults import Damaged, reading
from radstudy.io.formats import open_stored
from radstudy.io.formats.stored import Stored, checked_geometry
from radstudy.io.images import PathLike, read_image
from radstudy.io.labels import Label
from radstudy.io.volume import IDENTITY, Geometry, Image, Mask


def read_pair(
    image_path: PathLike,
    mask_path: PathLike,
    label: Label = None,
    *,
    series: str | int | None = None,
    volume: int | None = None,
) -> tuple[Image, Mask]:
    image = read_image(image_path, series=series, volume=volume, for_mask=mask_path)
    return image, read_mask(mask_path, image, label)


def read_mask(path: PathLike, image: Image, label: Label = None) -> Mask:
    """The region with this number or name, or the only one. It is never empty, and lies wholly in the image."""
    path = Path(path)
    with reading(path):
        if stored := open_stored(path):
            region = labels.read_region(stored, label, image.volume, str(path))
            region = replace(region, grid=_grid_of(stored, image, str(path)))
            return align(region, image, str(path))
        from radstudy.io import dicom

        return dicom.read_mask(path, image, label)


def check_mask(path: PathLike, label: Label = None, volume: int | None = None) -> None:
    """Raise the errors that can be found without the image: an unreadable or empty mask, or a wrong label."""
    path = Path(path)
    with reading(path):
        if stored := open_stored(path):
            labels.read_region(stored, label, volume, str(path))
        else:
            from radstudy.io import dicom

            dicom.check_mask(path, label)


def from_memory(
    image: Any, mask: Any, label: Label = None, *, spacing: tuple[float, ...] | None = None
) -> tuple[Image, Mask]:
    """A pair from SimpleITK images, or from arrays indexed [z, y, x] with their `spacing` as (x, y, z) in mm."""
    values, geometry = _array_and_grid(image, spacing, "the image")
    marks, grid = _array_and_grid(mask, geometry.spacing, "the mask")
    if not hasattr(mask, "GetSpacing") or not hasattr(image, "GetSpacing"):
        if marks.shape != values.shape:
            raise InputError(
                f"The mask's shape is {marks.shape} and the image's is {values.shape}. They must be equal."
            )
        grid = geometry
    picture = (image.GetDimension() if hasattr(image, "GetSpacing") else np.ndim(image)) == 2
    whole = Image(values.astype(np.uint8) if values.dtype == bool else values, geometry, picture=picture)
    return whole, align(labels.select([marks], grid, label, "the mask"), whole, "the mask")


def _array_and_grid(volume: Any, spacing: tuple[float, ...] | None, source: str) -> tuple[np.ndarray, Geometry]:
    origin, axes = np.zeros(3), np.eye(3)
    if hasattr(volume, "GetSpacing"):
        import SimpleITK

        values, spacing, count = SimpleITK.GetArrayFromImage(volume), volume.GetSpacing(), volume.GetDimension()
        if count > 3 or values.ndim != count:
            raise InputError(f"{source.capitalize()} has several volumes or channels. Choose one.")
        origin[:count], axes[:count, :count] = volume.GetOrigin(), np.reshape(volume.GetDirection(), (count, count))
    else:
        values = np.asarray(volume)
    if values.ndim not in (2, 3) or not values.size or values.dtype.kind not in "buif":
        raise InputError(f"{source.capitalize()} is a {values.shape} array of {values.dtype}. Give 2D or 3D numbers.")
    if spacing is None or len(spacing) not in (values.ndim, 3) or min(spacing) <= 0:
        raise InputError(f"The spacing is {spacing}. With an array, give the voxel's size in mm as (x, y, z).")
    values = values.reshape(-1, *values.shape[-2:]).astype(values.dtype.newbyteorder("="), copy=False)
    try:
        return values, checked_geometry(values.shape[::-1], (*spacing, 1.0)[:3], origin, axes)
    except Damaged as fault:
        raise InputError(f"{source.capitalize()} cannot be used: {fault}.") from None


def _grid_of(stored: Stored, image: Image, source: str) -> Geometry:
    """Where the mask's voxels lie. A file without a position is taken voxel for voxel only where nothing can differ."""
    grid, target = stored.geometry, image.geometry
    if grid == target:
        return grid
    if grid.size != target.size:
        if stored.placed:
            return grid
        raise InputError(
            f"{source} has {describe(grid)} and no position in the patient, but {image.source} has "
            f"{describe(target)}. Save the mask at the size of its image."
        )
    if stored.placed and not _at_origin(grid):
        return grid
    ours, theirs = corners(grid), corners(target)
    if np.allclose(ours, theirs, atol=0.05 * min(target.spacing)):
        return target
    if (image.is_2d and not stored.placed) or (image.picture and grid.direction == target.direction):
        return target
    if stored.placed and np.allclose(np.sort(ours, axis=0), np.sort(theirs, axis=0), atol=0.1):  # merely flipped
        return grid
    raise InputError(
        f"{source} seems to have been saved without its position in the patient: it spans {extent(ours)}, while "
        f"{image.source} spans {extent(theirs)}. It would lie outside the image or in the wrong place. Open both "
        "in 3D Slicer or ITK-SNAP, make the outline fit, and save the mask as NIfTI or NRRD."
    )


def _at_origin(grid: Geometry) -> bool:
    """Whether the position is the one that a program writes when it is given none."""
    return np.allclose(grid.origin, 0, atol=0.01) and np.allclose(np.abs(grid.direction), IDENTITY, atol=1e-3)
