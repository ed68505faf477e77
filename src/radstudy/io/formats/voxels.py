"""Streams the voxels behind a header, a few slices at a time, and proves that they are whole."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, cast

import numpy as np
from isal import igzip, igzip_lib
from numpy.typing import NDArray

from radstudy.io.faults import Damaged, check_size

Packing = Literal["raw", "gzip", "zlib"]

_SLAB_BYTES = 1 << 18  # stays in the processor's cache between inflating and use
_MOST_TRAILING_BYTES = 1 << 20


@dataclass(frozen=True)
class Voxels:
    """How voxels lie in a file."""

    path: Path
    dtype: np.dtype
    size: tuple[int, int, int]
    packing: Packing
    start: int = 0  # bytes before the packed stream
    skip: int = 0  # bytes inside the stream before the first voxel
    volumes: int = 1
    interleaved: bool = False  # the volumes vary fastest, not slowest
    colours: int = 1

    def __post_init__(self) -> None:
        check_size(self.path, self.size, self.dtype.itemsize * self.colours, self.volumes)

    def slabs(self, volume: int) -> Iterator[NDArray]:
        """One volume's slices. The stream is read to its end, as only the checksum there shows corruption."""
        nx, ny, nz = self.size
        blocks, per_voxel = (1, self.volumes) if self.interleaved else (self.volumes, self.colours)
        slice_bytes = nx * ny * per_voxel * self.dtype.itemsize
        step = max(1, _SLAB_BYTES // slice_bytes)
        with unpacked(self.path, self.packing, self.start) as stream:
            read_exactly(stream, self.skip)
            for block in range(blocks):
                for z in range(0, nz, step):
                    data = read_exactly(stream, min(step, nz - z) * slice_bytes)
                    slab = np.frombuffer(data, self.dtype).reshape(-1, ny, nx, per_voxel)
                    if self.interleaved:
                        yield slab[..., volume]
                    elif block == volume:
                        yield slab if self.colours > 1 else slab[..., 0]
            if len(stream.read(_MOST_TRAILING_BYTES + 1)) > _MOST_TRAILING_BYTES:
                raise Damaged("it holds far more data than its header describes")


def packing_of(path: Path) -> Packing:
    """By content: a name often keeps or loses its .gz when the file is unpacked or renamed."""
    with path.open("rb", buffering=0) as file:
        return "gzip" if file.read(3) == b"\x1f\x8b\x08" else "raw"


@contextmanager
def unpacked(path: Path, packing: Packing, start: int = 0) -> Iterator[BinaryIO]:
    with path.open("rb") as file:
        file.seek(start)
        try:
            if packing == "raw":
                yield file
            else:
                with igzip.IGzipFile(fileobj=file) if packing == "gzip" else io.BufferedReader(_Zlib(file)) as stream:
                    yield cast(BinaryIO, stream)
        except EOFError:
            raise Damaged("it ends too early") from None
        except (igzip.BadGzipFile, igzip_lib.IsalError, OverflowError):  # type: ignore[misc]  # mistyped by isal
            raise Damaged("its compressed data are corrupt") from None


def read_exactly(stream: BinaryIO, count: int) -> bytes:
    data = stream.read(count)
    if len(data) < count:
        raise EOFError
    return data


class _Zlib(io.RawIOBase):
    """A zlib stream as a file, which ISA-L offers only for gzip."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not self._inflater.eof:
            starved = self._inflater.needs_input
            packed = self._file.read(_SLAB_BYTES) if starved else b""
            if data := self._inflater.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
            if starved and not packed:
                raise EOFError
        return 0
