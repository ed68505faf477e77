"""Decodes pixel data. This module is also a pydicom decoding plug-in, for every kind of JPEG.

Of pydicom's own plug-ins, those that read lossless JPEG (what most PACS send) are GPL or end the process on a bad file.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from numpy.typing import NDArray
from pydicom import uid
from pydicom.pixels import apply_color_lut, get_decoder
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

from radstudy.io.dicom.fields import Fields
from radstudy.io.faults import Damaged, decoding

_PLUG_IN = "radstudy"
_CODECS = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
}
_KEYWORDS = {0x08: "FloatPixelData", 0x09: "DoubleFloatPixelData", 0x10: "PixelData"}
_END_OF_IMAGE = b"\xff\xd9"


def decode_frames(
    data: bytes, fields: Fields, syntax: uid.UID, element: int, indices: Iterable[int]
) -> Iterator[NDArray]:
    """Each frame as [y, x], or [y, x, colour]."""
    colours = fields.text("PhotometricInterpretation") or "MONOCHROME2"
    bits = fields.integer("BitsAllocated")
    options = {
        "rows": fields.integer("Rows"),
        "columns": fields.integer("Columns"),
        "number_of_frames": fields.integer("NumberOfFrames") or 1,
        "samples_per_pixel": fields.integer("SamplesPerPixel", 1),
        "planar_configuration": fields.integer("PlanarConfiguration"),
        "bits_allocated": bits,
        "bits_stored": fields.integer("BitsStored", bits),
        "pixel_representation": fields.integer("PixelRepresentation"),
        "photometric_interpretation": colours,
        "pixel_keyword": _KEYWORDS.get(element),
        "pixel_vr": "OW" if bits > 8 else "OB",
        "decoding_plugin": _PLUG_IN if syntax in _CODECS else "",
        "correct_unused_bits": True,
    }
    for index in indices:
        with decoding():
            frame, _ = _decoder(syntax).as_array(data, index=index, **options)  # type: ignore[arg-type]
            frame = apply_color_lut(frame, fields.dataset) if colours == "PALETTE COLOR" else frame
        yield frame


@cache
def _decoder(syntax: uid.UID) -> Decoder:
    if syntax not in _CODECS:
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin(_PLUG_IN, (__name__, decode_jpeg.__name__))
    return decoder


def is_available(syntax: str) -> bool:
    """Part of pydicom's plug-in protocol."""
    return syntax in _CODECS


def decode_jpeg(stream: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    if _END_OF_IMAGE not in stream[-16:]:  # the codecs would make up the rest
        raise Damaged("its pixels end too early")
    # Room for one frame and no more, so that a stream which claims a larger picture fails at once.
    room = bytearray(runner.rows * runner.columns * runner.samples_per_pixel * runner.bits_allocated // 8)
    frame = getattr(imagecodecs, _CODECS[runner.transfer_syntax])(stream, out=room)
    if frame.shape[:2] != (runner.rows, runner.columns):
        raise Damaged("its pixels have another size than its header gives")
    if runner.samples_per_pixel == 3:
        runner.set_option("planar_configuration", 0)
        if runner.transfer_syntax in uid.JPEGTransferSyntaxes:  # libjpeg has already converted them
            runner.set_option("photometric_interpretation", "RGB")
    return frame.astype(f"<{frame.dtype.kind}{runner.bits_allocated // 8}", copy=False).tobytes()
