"""Reads an image in any format, and writes NIfTI."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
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
    index = volume_index(stored.volumes, volume, source)
    values, z = None, 0
    for slab in stored.slabs(index):
        if values is None:
            values = np.empty(stored.geometry.shape, slab.dtype.newbyteorder("="))
        values[z : z + len(slab)] = grey(slab, source) if slab.ndim == 4 else slab
        z += len(slab)
    assert values is not None
    return Image(values, stored.geometry, source, notes=stored.notes, volume=volume if stored.volumes > 1 else None)


def volume_index(count: int, volume: int | None, source: str) -> int:
    if volume is None and count > 1:
        raise InputError(f"{source} holds {count} volumes. Choose one by setting volume to a number from 1 to {count}.")
    if volume is not None and not 1 <= volume <= count:
        raise InputError(f"{source} has no volume {volume}. It holds {count}, numbered from 1.")
    return (volume or 1) - 1


def grey(colours: NDArray, source: str) -> NDArray:
    """The grey levels of an image that is only stored as colour."""
    red = colours[..., 0]
    if (colours[..., 1] != red).any() or (colours[..., 2] != red).any():
        raise InputError(
            f"{source} is in colour, and features need one grey level for each pixel. Export it in grey, without "
            "coloured marks or overlays, or choose one channel and save that."
        )
    return red
