"""PNG, BMP, JPEG and TIFF: one slice with no position, whose pixels count as 1 mm."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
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

_FORMATS = ("PNG", "BMP", "JPEG", "TIFF")
_PLAIN_MODES = ("L", "I", "F", "I;16", "I;16B", "RGB", "RGBA")


def open_file(path: Path) -> Stored:
    with _opened(path) as picture:
        size, pages = (*picture.size, 1), getattr(picture, "n_frames", 1)
        picture.verify()  # PNG's checksums, which decoding skips
    check_size(path, size, 4)
    if pages > 1:
        raise InputError(f"{path} has {pages} pages but no slice spacing. Save the stack as NIfTI or NRRD.")
    return Stored(Geometry(size, (1.0, 1.0, 1.0)), partial(_slabs, path), (path,), placed=False, picture=True)


@contextmanager
def _opened(path: Path) -> Iterator["ImageFile"]:
    from PIL import Image

    # Pillow warns of odd metadata, which is not used, and of large pictures, for which our limit is lower.
    with decoding(), warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as picture:
        yield picture


def _slabs(path: Path, _volume: int) -> Iterator[NDArray]:
    with _opened(path) as picture:
        if picture.mode in _PLAIN_MODES:
            pixels = np.asarray(picture)
        else:
            pixels = np.asarray(picture.convert("L" if picture.mode == "1" else "RGBA"))
    yield pixels[np.newaxis]
