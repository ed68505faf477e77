"""Turns a chosen series into an image with true values."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.channels import grey
from radstudy.io.dicom.frames import Frame
from radstudy.io.dicom.instance import Instance
from radstudy.io.dicom.pet import Uptake, uptake_of
from radstudy.io.dicom.series import Chosen
from radstudy.io.dicom.stack import Stack, stack_frames
from radstudy.io.faults import Damaged, check_size, reading
from radstudy.io.volume import Image

_INTEGER_TYPES = (np.uint8, np.uint16, np.int16, np.uint32, np.int32)


def read_scan(series: Chosen, volume: int | None, source: str) -> Image:
    first = series.frames[0]
    fields = first.instance.fields
    if "MOSAIC" in fields.text("ImageType") or fields.items("ModalityLUTSequence"):
        raise InputError(f"{source} is a Siemens mosaic or needs a look-up table. Convert it to NIfTI with dcm2niix.")
    stack = stack_frames(series.frames, volume, source)
    uptake = uptake_of(series.frames, source) if first.instance.modality == "PT" else None
    return Image(
        _values(stack, uptake.factor if uptake else 1.0, source),
        stack.geometry,
        source,
        units=uptake.units if uptake else None,
        scanner=f"{fields.text('Manufacturer')} {fields.text('ManufacturerModelName')}".strip() or None,
        notes=(*series.notes, *_notes(stack, uptake, source)),
        volume=volume if stack.volumes > 1 else None,
        series=series.uid or None,
        frame=fields.text("FrameOfReferenceUID") or None,
        gaps=stack.gaps,
    )


def _notes(stack: Stack, uptake: Uptake | None, source: str) -> list[str]:
    first = stack.frames[0]
    notes = [uptake.note] if uptake else []
    if not first.spacing:
        notes.append(f"{source} gives no pixel size, so each pixel counts as 1 mm.")
    if first.instance.fields.text("LossyImageCompression") == "01":
        notes.append(f"{source} has been through lossy compression, which changes texture.")
    if _is_inverted(first.instance):
        notes.append(f"{source} is stored with white as its lowest value (MONOCHROME1), and was inverted.")
    if stack.gaps:
        more = f" and {len(stack.gaps) - 1} more such faults" if len(stack.gaps) > 1 else ""
        fault = next(iter(stack.gaps.values()))
        notes.append(f"{source} has {fault}{more}, away from the region. The nearest slice stands in there.")
    return notes


def _values(stack: Stack, factor: float, source: str) -> NDArray:
    dtype = _number_type(stack.frames) if factor == 1 else np.dtype(np.float64)
    check_size(source, stack.geometry.size, dtype.itemsize)
    values = np.empty(stack.geometry.shape, dtype)
    slices: dict[Instance, list[int]] = defaultdict(list)
    for z, frame in enumerate(stack.frames):
        slices[frame.instance].append(z)
    for instance, zs in slices.items():
        for z, pixels in zip(zs, instance.pixels(stack.frames[z].index for z in zs), strict=True):
            values[z] = grey(pixels, instance.name) if pixels.ndim == 3 else pixels
            if _is_inverted(instance):
                values[z] = sum(_stored_range(instance)) - values[z]
            slope, intercept = stack.frames[z].slope * factor, stack.frames[z].intercept * factor
            if slope != 1:
                values[z] *= dtype.type(slope)
            if intercept:
                values[z] += dtype.type(intercept)
    return values


def _number_type(frames: list[Frame]) -> np.dtype:
    """As in ITK: the smallest integer type that holds any rescaled value, or float64 for fractions."""
    ranges = {instance: _stored_range(instance) for instance in {frame.instance for frame in frames}}
    reached: set[float] = set()
    for slope, intercept, (low, high) in {(frame.slope, frame.intercept, ranges[frame.instance]) for frame in frames}:
        if slope % 1 or intercept % 1:
            return np.dtype(np.float64)
        reached |= {low, high, slope, intercept}
        reached |= {end * slope + shift for end in (low, high) for shift in (0, intercept)}
    fitting = (
        kind for kind in _INTEGER_TYPES if np.iinfo(kind).min <= min(reached) <= max(reached) <= np.iinfo(kind).max
    )
    return np.dtype(next(fitting, np.float64))


def _stored_range(instance: Instance) -> tuple[float, float]:
    fields = instance.fields
    with reading(instance.name):
        bits = fields.integer("BitsStored", fields.integer("BitsAllocated"))
        if not 1 <= bits <= 64:
            raise Damaged(f"it claims {bits} bits for each pixel")
        if "BitsStored" not in fields.dataset and bits >= 32:  # floating point
            return -np.inf, np.inf
        if fields.text("PhotometricInterpretation") == "PALETTE COLOR":
            return 0, 2**16 - 1
        return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if fields.integer("PixelRepresentation") else (0, 2**bits - 1)


def _is_inverted(instance: Instance) -> bool:
    """PET is often marked so only to be shown dark on white: its values are still activity."""
    marked = instance.fields.text("PhotometricInterpretation") == "MONOCHROME1"
    return marked and instance.modality not in ("PT", "NM", "CT")
