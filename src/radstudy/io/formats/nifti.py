"""NIfTI-1 and -2, MRIcron's .voi (gzipped NIfTI) and Analyze, with ITK's reading of position and scale."""

import math
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.faults import MOST_HEADER_BYTES, Damaged
from radstudy.io.formats.stored import Segment, Stored, checked_geometry, skew
from radstudy.io.formats.voxels import Voxels, packing_of, read_exactly, unpacked

Order = Literal["little", "big"]

# nibabel knows these layouts too, but importing it imports pydicom, which takes longer than reading a scan.
_FIELDS = {  # name: its type and offset in NIfTI-1, then in NIfTI-2
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "scale": (("2f4", 112), ("2f8", 176)),
    "units": (("u1", 123), ("i4", 500)),
    "codes": (("2i2", 252), ("2i4", 344)),
    "quaternion": (("3f4", 256), ("3f8", 352)),
    "qoffset": (("3f4", 268), ("3f8", 376)),
    "srow": (("12f4", 280), ("12f8", 400)),
    "magic": (("S3", 344), ("S3", 4)),
}
_VERSIONS = {348: 0, 540: 1}  # by the header's length, which its first four bytes give
_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_COLOURS = {128: 3, 2304: 4}
_MILLIMETRES = {1: 1000.0, 3: 0.001}
_RAS_TO_LPS = np.array([[-1.0], [-1.0], [1.0]])
_SCANNER_CODE = 1
_EPSILON = np.finfo(float).eps


def open_file(path: Path) -> Stored:
    header_path, data_path = _pair(path)
    packing = packing_of(header_path)
    with unpacked(header_path, packing) as stream:
        header, order = _read_header(stream)
    size, volumes = _size(header["dim"])
    single = header_path == data_path
    if not (348 if single else 0) <= header["vox_offset"] <= MOST_HEADER_BYTES:
        raise Damaged(f"its header puts the voxels at byte {header['vox_offset']}")
    voxels = Voxels(
        data_path,
        _number_type(path, header["datatype"]).newbyteorder(order),
        size,
        packing if single else packing_of(data_path),
        skip=int(header["vox_offset"]),
        volumes=volumes,
        colours=_COLOURS.get(header["datatype"], 1),
    )
    files = (path,) if single else (header_path, data_path)
    if header["magic"] in (b"n+1", b"ni1", b"n+2", b"ni2"):
        return _nifti(header, voxels, files)
    if single:
        raise Damaged("its header lacks NIfTI's signature")
    return _analyze(header, voxels, files)


def _nifti(header: dict[str, Any], voxels: Voxels, files: tuple[Path, ...]) -> Stored:
    steps, placed = _steps(header), max(header["codes"]) > 0
    affine = _chosen_affine(header, np.abs(steps)) * _RAS_TO_LPS if placed else np.eye(3, 4) * np.abs([*steps, 0])
    unit = _MILLIMETRES.get(header["units"] & 7, 1.0)
    geometry = checked_geometry(voxels.size, steps * unit, affine[:, 3] * unit, affine[:, :3])
    notes: tuple[str, ...] = ()
    if (np.abs(np.linalg.norm(affine[:, :3], axis=0) / np.abs(steps) - 1)[: header["dim"][0]] > 0.01).any():
        notes = (f"{files[0]} gives two voxel sizes, in pixdim and in its sform. As in 3D Slicer, pixdim was used.",)
    slabs = partial(_scaled_slabs, voxels, *header["scale"])
    return Stored(
        geometry, slabs, files, voxels.volumes, placed, partial(_label_table, voxels), notes, header["dim"][0] == 2
    )


def _analyze(header: dict[str, Any], voxels: Voxels, files: tuple[Path, ...]) -> Stored:
    notes = [f"{files[0]} is an Analyze file, which does not say where left and right are."]
    if (scale := header["scale"][0]) not in (0, 1):
        notes.append(f"{files[0]} holds an SPM scale factor of {scale:g}. As in 3D Slicer, it was not applied.")
    geometry = checked_geometry(voxels.size, _steps(header), np.zeros(3), np.eye(3))
    return Stored(geometry, voxels.slabs, files, voxels.volumes, placed=False, notes=tuple(notes))


def _steps(header: dict[str, Any]) -> NDArray:
    """The voxel's size. A negative step turns its axis round."""
    dx, dy, dz = (step or 1.0 for step in header["pixdim"][1:4])
    return np.array([dx, dy, dz if header["dim"][0] > 2 else 1.0])


def _pair(path: Path) -> tuple[Path, Path]:
    """The file with the header and the file with the voxels."""
    match = re.fullmatch(r"(.*\.)(hdr|img)(\.gz)?", path.name, re.IGNORECASE)
    if not match:
        return path, path
    path.stat()  # if both are missing, name the one that was asked for
    stem, suffix, _ = match.groups()
    other = "img" if suffix.lower() == "hdr" else "hdr"
    plain, zipped = (
        path.with_name(stem + (end.upper() if suffix.isupper() else end)) for end in (other, other + ".gz")
    )
    partner = zipped if zipped.exists() and (match[3] or not plain.exists()) else plain
    return (path, partner) if other == "img" else (partner, path)


def _read_header(stream: BinaryIO) -> tuple[dict[str, Any], Order]:
    start = read_exactly(stream, 4)
    order: Order = "little" if start[0] else "big"
    length = int.from_bytes(start, order)
    if length not in _VERSIONS:
        raise Damaged("it does not begin as a NIfTI or Analyze file does")
    record = np.frombuffer(start + read_exactly(stream, length - 4), _layout(_VERSIONS[length], order), count=1)[0]
    return {name: record[name].tolist() for name in _FIELDS}, order


@cache
def _layout(version: int, order: Order) -> np.dtype:
    formats, offsets = zip(*(places[version] for places in _FIELDS.values()), strict=True)
    return np.dtype({"names": list(_FIELDS), "formats": formats, "offsets": offsets}).newbyteorder(order)


def _size(dim: list[int]) -> tuple[tuple[int, int, int], int]:
    if not 2 <= dim[0] <= 7:
        raise Damaged(f"its header gives {dim[0]} dimensions")
    nx, ny, nz, *others = *dim[1 : dim[0] + 1], 1
    return (nx, ny, nz), math.prod(max(1, length) for length in others)


def _number_type(path: Path, code: int) -> np.dtype:
    if code not in _TYPES and code not in _COLOURS:
        raise InputError(f"{path} holds voxels of NIfTI type {code}, which are not real numbers. Export it again.")
    return np.dtype(_TYPES.get(code, "u1"))


def _chosen_affine(header: dict[str, Any], steps: NDArray) -> NDArray:
    """The sform where it is rigid and comes from the scanner or agrees with the qform; otherwise the qform."""
    qform_code, sform_code = header["codes"]
    sform = np.reshape(header["srow"], (3, 4))
    if qform_code <= 0:
        return sform
    rigid = sform_code > 0 and skew(sform[:, :3] / np.linalg.norm(sform[:, :3], axis=0)) <= 1e-4
    if rigid and sform_code == _SCANNER_CODE:
        return sform
    qform = _qform(header, steps)
    return sform if rigid and np.abs(sform - qform).max() <= 1e-4 else qform


def _qform(header: dict[str, Any], steps: NDArray) -> NDArray:
    axis = np.array(header["quaternion"])
    remainder = 1 - axis @ axis
    a, (b, c, d) = (0.0, axis / np.linalg.norm(axis)) if remainder < 1e-7 else (math.sqrt(remainder), axis)
    rotation = np.array(
        [
            [a * a + b * b - c * c - d * d, 2 * (b * c - a * d), 2 * (b * d + a * c)],
            [2 * (b * c + a * d), a * a + c * c - b * b - d * d, 2 * (c * d - a * b)],
            [2 * (b * d - a * c), 2 * (c * d + a * b), a * a + d * d - b * b - c * c],
        ]
    )
    handedness = (1, 1, -1 if header["pixdim"][0] < 0 else 1)
    return np.column_stack([rotation * steps * handedness, header["qoffset"]]).astype(np.float32).astype(float)


def _scaled_slabs(voxels: Voxels, slope: float, intercept: float, volume: int) -> Iterator[NDArray]:
    """As in ITK, scaled integers become float32, by way of double precision."""
    slope = slope if _EPSILON < abs(slope) < math.inf else 1.0
    intercept = intercept if math.isfinite(intercept) else 0.0
    if (slope == 1 and abs(intercept) <= _EPSILON) or voxels.colours > 1:
        return voxels.slabs(volume)
    scaled = "f8" if voxels.dtype.str[1:] == "f8" else "f4"
    return ((slab.astype(scaled) * np.float64(slope) + intercept).astype(scaled) for slab in voxels.slabs(volume))


def _label_table(voxels: Voxels) -> list[Segment]:
    """Label names from the Caret extension, where TotalSegmentator and Connectome Workbench put them."""
    with unpacked(voxels.path, voxels.packing) as stream:
        extensions = stream.read(voxels.skip)
    labels = re.findall(rb'<Label Key="(\d{1,9})"[^<>]{0,200}>(?:<!\[CDATA\[)?([^<>\]]{1,200})', extensions)
    return [Segment(name.decode(errors="replace"), int(value)) for value, name in labels]
