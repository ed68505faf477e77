"""GIPL, which older versions of ITK-SNAP saved. It has an origin but no orientation."""

import struct
from pathlib import Path

import numpy as np

from radstudy.io.faults import Damaged
from radstudy.io.formats.stored import Stored, checked_geometry
from radstudy.io.formats.voxels import Voxels, packing_of, read_exactly, unpacked

_HEADER = struct.Struct(">4HH3f182x3d24xI")  # sizes, type, spacing, origin, signature
_SIGNATURES = (0xEFFFE9B0, 0x2AE389B8)
_TYPES = {1: "u1", 7: "i1", 8: "u1", 15: ">i2", 16: ">u2", 31: ">u4", 32: ">i4", 64: ">f4", 65: ">f8"}


def open_file(path: Path) -> Stored:
    packing = packing_of(path)
    with unpacked(path, packing) as stream:
        nx, ny, nz, volumes, code, dx, dy, dz, *origin, signature = _HEADER.unpack(read_exactly(stream, _HEADER.size))
    if signature not in _SIGNATURES or code not in _TYPES:
        raise Damaged("it does not begin as a GIPL file does")
    size = (nx, ny, nz or 1)
    voxels = Voxels(path, np.dtype(_TYPES[code]), size, packing, skip=_HEADER.size, volumes=volumes or 1)
    geometry = checked_geometry(size, (dx, dy, dz or 1), origin, np.eye(3))
    return Stored(geometry, voxels.slabs, (path,), voxels.volumes, placed=False)
