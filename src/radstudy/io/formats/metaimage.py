"""MetaImage: .mha, or .mhd with its voxels in a file beside it."""

from pathlib import Path

import numpy as np

from radstudy.io.faults import Damaged
from radstudy.io.formats.stored import Stored, checked_geometry
from radstudy.io.formats.text_header import TextHeader, header_lines
from radstudy.io.formats.voxels import Voxels

_TYPES = {
    "met_char": "i1",
    "met_uchar": "u1",
    "met_short": "i2",
    "met_ushort": "u2",
    "met_int": "i4",
    "met_uint": "u4",
    "met_long": "i4",
    "met_ulong": "u4",
    "met_long_long": "i8",
    "met_ulong_long": "u8",
    "met_float": "f4",
    "met_double": "f8",
}
_SYNONYMS = {
    "position": "offset",
    "origin": "offset",
    "rotation": "transformmatrix",
    "orientation": "transformmatrix",
    "elementbyteordermsb": "binarydatabyteordermsb",
}
_TRUTH = {"true": True, "false": False}


def open_file(path: Path) -> Stored:
    header, end = _read_header(path)
    sizes = header.integers("dimsize")
    dimensions = len(sizes)
    (channels,) = header.integers("elementnumberofchannels", [1])
    if not 2 <= dimensions <= (4 if channels == 1 else 3):
        raise Damaged(f"its header gives {dimensions} dimensions and {channels} channels")
    header.choice("binarydata", {"true": True}, "true")
    order = ">" if header.choice("binarydatabyteordermsb", _TRUTH, "false") else "<"
    dtype = np.dtype(order + header.choice("elementtype", _TYPES))
    colour = dtype == np.uint8 and channels in (3, 4)
    local = header["elementdatafile"].lower() == "local"
    nx, ny, nz, times, *_ = [*sizes, 1, 1]
    voxels = Voxels(
        path if local else header.data_file(path, "elementdatafile"),
        dtype,
        (nx, ny, nz),
        "zlib" if header.choice("compresseddata", _TRUTH, "false") else "raw",
        start=header.byte_count("headersize") or (end if local else 0),
        volumes=times if colour else times * channels,
        interleaved=channels > 1 and not colour,
        colours=channels if colour else 1,
    )
    spacing = header.numbers("elementspacing", header.numbers("elementsize", [1.0] * dimensions))
    origin = header.numbers("offset", [0.0] * dimensions)
    rows = header.numbers("transformmatrix", np.eye(dimensions).ravel().tolist())
    axes = np.eye(4)
    axes[:dimensions, :dimensions] = np.reshape(rows, (dimensions, dimensions)).T
    geometry = checked_geometry(voxels.size, [*spacing, 1.0][:3], [*origin, 0.0][:3], axes[:3, :3])
    return Stored(
        geometry, voxels.slabs, tuple(dict.fromkeys((path, voxels.path))), voxels.volumes, picture=dimensions == 2
    )


def _read_header(path: Path) -> tuple[TextHeader, int]:
    header = TextHeader(path)
    for line, end in header_lines(path):
        name, _, value = line.partition("=")
        key = name.strip().lower()
        header[_SYNONYMS.get(key, key)] = value.strip()
        if key == "elementdatafile":
            return header, end
    raise Damaged("it does not begin as a MetaImage file does")
