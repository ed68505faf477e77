"""Reads an image in any format, and writes NIfTI."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.channels import grey, volume_index
from radstudy.io.faults import reading
from radstudy.io.formats import open_stored
from radstudy.io.formats.stored import Stored, skew
from radstudy.io.labels import sidecar_of
from radstudy.io.volume import Geometry, Image

PathLike = str | os.PathLike[str]

_MOST_SKEW = 0.01  # about half a degree


def read_image(
    path: PathLike, *, series: str | int | None = None, volume: int | None = None, for_mask: PathLike | None = None
) -> Image:
    """Read a file, or a folder or zip of DICOM files.

    `series` chooses among DICOM series by description, number or UID; without it, the series is the one that the mask
    at `for_mask` names. `volume` chooses, from 1, among the volumes of a 4D file or series.
    """
    path = Path(path)
    with reading(path):
        if stored := open_stored(path):
            return _stored_image(stored, volume, str(path))
        from radstudy.io import dicom

        return dicom.read_image(path, series, volume, Path(for_mask) if for_mask else None)


def files_of(path: PathLike) -> list[Path]:
    """Every file whose content can change what is read from this image or mask."""
    path = Path(path)
    with reading(path):
        if stored := open_stored(path):
            return [*stored.files, *filter(Path.is_file, [sidecar_of(stored.files[0])])]
        from radstudy.io import dicom

        return dicom.files_of(path)


def write_nifti(values: NDArray, geometry: Geometry, path: PathLike) -> None:
    """Write an array indexed [z, y, x] as .nii or .nii.gz."""
    import nibabel

    values = values.astype(np.uint8) if values.dtype == bool else values
    affine = np.diag([-1.0, -1.0, 1.0, 1.0]) @ geometry.affine
    nifti = nibabel.Nifti1Image(values.T, affine, dtype=values.dtype)
    nifti.set_qform(affine, "scanner")
    nifti.set_sform(affine, "scanner")
    nifti.header.set_xyzt_units("mm")
    nifti.to_filename(path)


def _stored_image(stored: Stored, volume: int | None, source: str) -> Image:
    if (lean := skew(stored.geometry.direction)) > _MOST_SKEW:
        raise InputError(
            f"The axes of {source} lean by {np.degrees(np.arcsin(min(lean, 1))):.1f} degrees, as after gantry tilt, so "
            "distances on it would be wrong. Resample it to a rectangular grid first, for example in 3D Slicer."
        )
    values = _equal_channels(stored, source) if volume is None and stored.volumes == 3 else None
    if values is None:
        values = _whole(stored, volume_index(stored.volumes, volume, source), source)
    volume = volume if stored.volumes > 1 else None
    return Image(values, stored.geometry, source, notes=stored.notes, picture=stored.picture, volume=volume)


def _equal_channels(stored: Stored, source: str) -> NDArray | None:
    """ITK saves red, green and blue as three volumes of a NIfTI file. If they are equal, the image is grey."""
    red = _whole(stored, 0, source)
    return red if all(np.array_equal(red, _whole(stored, channel, source)) for channel in (1, 2)) else None


def _whole(stored: Stored, index: int, source: str) -> NDArray:
    values, z = None, 0
    for slab in stored.slabs(index):
        if values is None:
            values = np.empty(stored.geometry.shape, slab.dtype.newbyteorder("="))
        values[z : z + len(slab)] = grey(slab, source) if slab.ndim == 4 else slab
        z += len(slab)
    assert values is not None
    return values
