"""Reads a mask in any format, as one region on its image's grid."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from radstudy.base.errors import InputError
from radstudy.io import labels
from radstudy.io.alignment import align, describe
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
            mask = align(region, image, str(path))
        else:
            from radstudy.io import dicom

            mask = dicom.read_mask(path, image, label)
    _refuse_gaps(mask, image)
    return mask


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
    if not stored.placed and grid.size == target.size and image.is_2d:
        return target
    lost = grid.size == target.size and _at_origin(grid) and not _at_origin(target)
    if lost or not (stored.placed or (_at_origin(target) and np.allclose(grid.spacing, target.spacing, rtol=1e-4))):
        raise InputError(
            f"{source} ({describe(grid)}) was saved without its position in the patient, so it cannot be laid on "
            f"{image.source} ({describe(target)}). Open both in 3D Slicer or ITK-SNAP, check that the outline fits, "
            "and save the mask as NIfTI or NRRD."
        )
    if not stored.placed and grid.size != target.size:
        raise InputError(
            f"{source} has {describe(grid)} and no position, but {image.source} has {describe(target)}. "
            "Save the mask at the size of its image."
        )
    return grid


def _at_origin(grid: Geometry) -> bool:
    """Whether the position is the one that a program writes when it is given none."""
    return np.allclose(grid.origin, 0, atol=0.01) and np.allclose(np.abs(grid.direction), IDENTITY, atol=1e-3)


def _refuse_gaps(mask: Mask, image: Image) -> None:
    slices = mask.box[0]
    for z, fault in image.gaps.items():
        if slices.start - 1 <= z <= slices.stop:
            raise InputError(
                f"{image.source} has {fault}, and the region in {mask.source} touches it. "
                "Export the whole series again, once, into an empty folder."
            )
