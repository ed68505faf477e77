"""NRRD, and 3D Slicer's .seg.nrrd with its named segments and layers."""

import re
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.faults import Damaged
from radstudy.io.formats.stored import Segment, Stored, checked_geometry
from radstudy.io.formats.text_header import TextHeader, header_lines
from radstudy.io.formats.voxels import Packing, Voxels

_SPELLINGS = {
    "i1": "signed char, int8, int8_t",
    "u1": "uchar, unsigned char, uint8, uint8_t",
    "i2": "short, short int, signed short, signed short int, int16, int16_t",
    "u2": "ushort, unsigned short, unsigned short int, uint16, uint16_t",
    "i4": "int, signed int, int32, int32_t",
    "u4": "uint, unsigned int, uint32, uint32_t",
    "i8": "longlong, long long, long long int, signed long long, signed long long int, int64, int64_t",
    "u8": "ulonglong, unsigned long long, unsigned long long int, uint64, uint64_t",
    "f4": "float",
    "f8": "double",
}
_TYPES = {name: code for code, names in _SPELLINGS.items() for name in names.split(", ")}
_PACKINGS: dict[str, Packing] = {"raw": "raw", "gzip": "gzip", "gz": "gzip"}
_TO_LPS = {
    "right-anterior-superior": (-1, -1, 1),
    "ras": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
}
_SPATIAL_KINDS = ("domain", "space", "???", "none")
_COLOUR_KINDS = ("rgb-color", "rgba-color", "3-color", "4-color", "vector")


def open_file(path: Path) -> Stored:
    header, end = _read_header(path)
    sizes = header.integers("sizes")
    if not 2 <= len(sizes) <= 4:
        raise Damaged(f"its header gives {len(sizes)} dimensions")
    kinds = header.get("kinds", "").lower().split()
    extra = _extra_axis(header, kinds, len(sizes))
    spatial = [axis for axis in range(len(sizes)) if axis != extra]
    if extra not in (None, 0, len(sizes) - 1) or len(spatial) < 2:
        raise InputError(f"{path} orders its axes in an unusual way. Save it again from 3D Slicer or ITK-SNAP.")
    nx, ny, nz, *_ = [sizes[axis] for axis in spatial] + [1]
    count = 1 if extra is None else sizes[extra]
    number_type = header.choice("type", _TYPES)
    colour = bool(kinds) and kinds[0] in _COLOUR_KINDS and extra == 0 and count in (3, 4) and number_type == "u1"
    data_path = header.data_file(path, "datafile") if "datafile" in header else path
    order = header.choice("endian", {"little": "<", "big": ">"}, "little")
    voxels = Voxels(
        data_path,
        np.dtype(order + number_type),
        (nx, ny, nz),
        header.choice("encoding", _PACKINGS),
        start=end if data_path == path else 0,
        skip=header.byte_count("byteskip"),
        volumes=1 if colour else count,
        interleaved=extra == 0 and not colour,
        colours=count if colour else 1,
    )
    header.choice("lineskip", {"0": 0}, "0")
    affine = _affine(header, len(sizes), spatial)
    spacing = np.linalg.norm(affine[:, :3], axis=0)
    geometry = checked_geometry(voxels.size, spacing, affine[:, 3], affine[:, :3] * (1 / spacing))  # rounds as ITK does
    files = tuple(dict.fromkeys((path, data_path)))
    return Stored(
        geometry,
        voxels.slabs,
        files,
        voxels.volumes,
        "spacedirections" in header,
        partial(_segments, header),
        picture=len(spatial) == 2,
    )


def _read_header(path: Path) -> tuple[TextHeader, int]:
    header, end = TextHeader(path), 0
    for number, (line, end) in enumerate(header_lines(path)):  # noqa: B007
        if number == 0 and not line.startswith("NRRD"):
            raise Damaged("it does not begin as a NRRD file does")
        if not line:
            break
        key, _, value = line.partition(":")
        header[key.replace(" ", "").lower()] = value.removeprefix("=").strip()
    return header, end


def _extra_axis(header: TextHeader, kinds: list[str], dimensions: int) -> int | None:
    """The axis that counts layers, time points or colours."""
    vectors = re.findall(r"none|\(", header.get("spacedirections", ""))
    extras = [axis for axis, vector in enumerate(vectors) if vector == "none"]
    extras = extras or [axis for axis, kind in enumerate(kinds) if kind not in _SPATIAL_KINDS]
    if len(extras) > 1 or max(len(vectors), len(kinds)) > dimensions:
        raise Damaged("its header does not describe one grid")
    return extras[0] if extras else 3 if dimensions == 4 else None


def _affine(header: TextHeader, dimensions: int, spatial: list[int]) -> NDArray:
    affine = np.eye(3, 4)
    if "spacedirections" in header:
        numbers = header.numbers("spacedirections")
        space = 4 if len(numbers) == 16 else len(numbers) // len(spatial)
        if not 2 <= space <= 4 or len(numbers) not in (16, space * len(spatial)):
            raise Damaged("its header does not give one direction for each axis")
        vectors = np.reshape(numbers, (-1, space))[:3, :3]
        affine[: vectors.shape[1], : len(vectors)] = vectors.T
        if len(vectors) == 2:
            normal = np.cross(affine[:, 0], affine[:, 1])
            affine[:, 2] = normal / np.linalg.norm(normal) if space == 3 else (0, 0, 1)
        affine[:space, 3] = header.numbers("spaceorigin", [0.0] * space)[:3]
    else:
        steps = np.nan_to_num(header.numbers("spacings", [1.0] * dimensions), nan=1.0)
        affine[:, : len(spatial)] *= steps[spatial]
    space_name = header.get("space", "").lower().removesuffix("-time")
    return affine * np.reshape(_TO_LPS.get(space_name, (1, 1, 1)), (3, 1))


def _segments(header: TextHeader) -> list[Segment]:
    segments: list[Segment] = []
    while (key := f"segment{len(segments)}_") + "id" in header or key + "name" in header:
        # Before Slicer 4.11 each segment had a layer to itself, and neither of these keys.
        (value,) = header.integers(key + "labelvalue", [1])
        (layer,) = header.integers(key + "layer", [len(segments)])
        segments.append(Segment(header.get(key + "name", ""), value, layer))
    return segments
