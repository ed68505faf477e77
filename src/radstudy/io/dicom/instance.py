"""One DICOM file: its header now, and its pixels when they are asked for."""

import io
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, cast

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.filereader import read_dataset

from radstudy.io.dicom.fields import Effort, Fields, Guarded
from radstudy.io.dicom.folder import MOST_PACKED_BYTES, Member
from radstudy.io.dicom.pixels import decode_frames
from radstudy.io.faults import MOST_BYTES, Damaged, check_size, decoding, reading

_PIXEL_TAGS = frozenset((0x7FE00008, 0x7FE00009, 0x7FE00010))  # float, double, integer
_BARE_STARTS = (b"\x02\x00", b"\x08\x00")  # the first group of a file that has no preamble
_UNDEFINED_LENGTH = 0xFFFFFFFF
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0\0\0\0\0"


@dataclass(frozen=True, eq=False)
class Instance:
    member: Member
    fields: Fields
    syntax: uid.UID
    modality: str
    body_start: int
    pixel_start: int

    @property
    def name(self) -> str:
        return self.member.name

    def pixels(self, indices: Iterable[int]) -> Iterator[NDArray]:
        """The stored values of these frames."""
        with reading(self.name):
            rows, columns = self.fields.integer("Rows"), self.fields.integer("Columns")
            count, bits = self.fields.integer("NumberOfFrames") or 1, self.fields.integer("BitsAllocated")
            voxel_bytes = max(1, bits // 8) * self.fields.integer("SamplesPerPixel", 1)
            check_size(self.name, (columns, rows, 1), voxel_bytes, 1 if bits == 1 else count)
            element, data = self._pixel_data()
            if bits == 1 and self.syntax in uid.UncompressedTransferSyntaxes:
                yield from (_bit_plane(data, index, rows, columns) for index in indices)
            else:
                yield from decode_frames(data, self.fields, self.syntax, element, indices)

    def _pixel_data(self) -> tuple[int, bytes]:
        """The second half of the pixel field's tag, and its bytes."""
        with self.member.open() as file:
            stream = _body(file, self.syntax, self.body_start)
            end = stream.seek(0, io.SEEK_END)
            stream.seek(self.pixel_start)
            implicit, little = self.fields.dataset.original_encoding
            layout = struct.Struct(("<" if little else ">") + ("HHI" if implicit else "HH4xI"))
            if len(head := stream.read(layout.size)) < layout.size:
                raise Damaged("it has no pixels")
            _, element, length = layout.unpack(head)
            data = stream.read(min(length, end - stream.tell(), MOST_BYTES))
        if not (data.rfind(_END_OF_FRAGMENTS) >= 0 if length == _UNDEFINED_LENGTH else len(data) == length):
            raise Damaged("it ends too early")
        return element, data


def read_instance(member: Member) -> Instance | None:
    """None for a file that is not DICOM. A damaged one is refused, as it may be a slice of the wanted series."""
    with reading(member.name), member.open() as file:
        head = file.read(132)
        if head[128:] == b"DICM":
            return _parse(member, file)
        if head[:2] in _BARE_STARTS:
            file.seek(0)
            try:
                return _parse(member, file)
            except Damaged:
                return None
    return None


def _parse(member: Member, file: BinaryIO) -> Instance:
    effort = Effort()
    with decoding():
        meta = Fields(read_dataset(_guarded(file, effort), False, True, stop_when=_past_meta), effort)
        syntax = uid.UID(meta.text("TransferSyntaxUID") or uid.ImplicitVRLittleEndian)
        body_start = file.tell()
        stream = _body(file, syntax, body_start)
        implicit, little = syntax == uid.ImplicitVRLittleEndian, syntax != uid.ExplicitVRBigEndian
        dataset = read_dataset(_guarded(stream, effort), implicit, little, stop_when=_at_pixels)
        kind = uid.UID(meta.text("MediaStorageSOPClassUID"))
    fields = Fields(dataset, effort)
    if not dataset or ("Image Storage" in kind.name and not fields.integer("Rows")):
        raise Damaged("its header ends too early")
    return Instance(member, fields, syntax, fields.text("Modality"), body_start, stream.tell())


def _past_meta(tag: int, _kind: str | None, _length: int) -> bool:
    return tag >> 16 != 2


def _at_pixels(tag: int, _kind: str | None, _length: int) -> bool:
    return int(tag) in _PIXEL_TAGS


def _guarded(stream: BinaryIO, effort: Effort) -> BinaryIO:
    return cast(BinaryIO, Guarded(stream, effort))


def _body(file: BinaryIO, syntax: uid.UID, start: int) -> BinaryIO:
    file.seek(start)
    if syntax != uid.DeflatedExplicitVRLittleEndian:
        return file
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    with decoding():
        body = inflater.decompress(file.read(), MOST_PACKED_BYTES)
    if not inflater.eof:
        raise Damaged(f"it ends too early, or inflates past {MOST_PACKED_BYTES >> 20} MiB")
    return io.BytesIO(body)


def _bit_plane(data: bytes, index: int, rows: int, columns: int) -> NDArray:
    """Frames of single bits follow one another with no padding, so one may start inside a byte."""
    first, count = index * rows * columns, rows * columns
    if first + count > len(data) * 8:
        raise Damaged("it ends too early")
    packed = np.frombuffer(data, np.uint8)[first // 8 : (first + count + 7) // 8]
    return np.unpackbits(packed, bitorder="little")[first % 8 :][:count].reshape(rows, columns)
