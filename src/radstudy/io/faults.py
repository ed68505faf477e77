"""Limits on what is read, and the wording for a file that cannot be."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from radstudy.base.errors import InputError

MOST_BYTES = 2 << 30  # of voxels in one file or series
MOST_HEADER_BYTES = 16 << 20
MOST_ALONG_AN_AXIS = 32_767
MOST_SLICE_BYTES = 256 << 20


class Damaged(Exception):
    """A file breaks the rules of its format. The text is a clause that says how; `reading` adds the file's name."""


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Word whatever stops `path` from being read for the user."""
    try:
        with np.errstate(all="ignore"):  # a corrupt header may hold any number; each is checked before it is used
            yield
    except Damaged as fault:
        raise InputError(f"{path} is damaged or incomplete: {fault}. Copy or export it again.") from None
    except FileNotFoundError as error:
        if error.filename in (None, str(path)):
            raise InputError(f"{path} does not exist. Check the name and the folder.") from None
        raise InputError(f"{path} needs the file {error.filename}, which does not exist. Keep them together.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Use fewer jobs, or crop it around the region.") from None


def check_size(path: Path | str, size: tuple[int, ...], voxel_bytes: int, volumes: int = 1) -> None:
    """Refuse a grid past the limits before any memory is set aside for it."""
    described = " × ".join(map(str, size if volumes == 1 else (*size, volumes)))
    if min(*size, volumes) < 1:
        raise Damaged(f"its header gives a size of {described} voxels")
    slice_bytes = size[0] * size[1] * voxel_bytes
    if max(size) > MOST_ALONG_AN_AXIS or slice_bytes > MOST_SLICE_BYTES or slice_bytes * size[2] * volumes > MOST_BYTES:
        raise InputError(
            f"{path} claims {described} voxels. The limits are {MOST_BYTES >> 30} GiB in all, "
            f"{MOST_SLICE_BYTES >> 20} MiB in a slice and {MOST_ALONG_AN_AXIS:,} voxels along an axis. "
            "If the file is sound, crop it around the region."
        )


@contextmanager
def decoding() -> Iterator[None]:
    """Around a library's parser and nothing else: on a corrupt file, these raise errors of every kind."""
    try:
        yield
    except (Damaged, InputError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise Damaged(f"it cannot be decoded ({' '.join(str(error).split())[:160] or type(error).__name__})") from None
