"""PNG, BMP, JPEG and TIFF: one slice with no position, whose pixels count as 1 mm."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.faults import check_size, decoding
from radstudy.io.formats.stored import Stored
from radstudy.io.volume import Geometry

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_PLAIN_MODES = ("L", "I", "F", "I;16", "I;16B", "RGB", "RGBA")


def open_file(path: Path) -> Stored:
    with decoding(), _opened(path) as picture:
        size, pages = (*picture.size, 1), getattr(picture, "n_frames", 1)
        picture.verify()  # PNG's checksums, which decoding skips
    check_size(path, size, 4)
    if pages > 1:
        raise InputError(f"{path} has {pages} pages but no slice spacing. Save the stack as NIfTI or NRRD.")
    return Stored(Geometry(size, (1.0, 1.0, 1.0)), partial(_slabs, path), (path,), placed=False, picture=True)


def _opened(path: Path) -> "ImageFile":
    from PIL import Image

    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # our limit is lower
        return Image.open(path, formats=("PNG", "BMP", "JPEG", "TIFF"))


def _slabs(path: Path, _volume: int) -> Iterator[NDArray]:
    with decoding(), _opened(path) as picture:
        if picture.mode in _PLAIN_MODES:
            pixels = np.asarray(picture)
        else:
            pixels = np.asarray(picture.convert("L" if picture.mode == "1" else "RGBA"))
    yield pixels[np.newaxis]
