"""DICOM images, RTSTRUCT and SEG, from a file, a folder or a zip. Imported only when needed, as pydicom is slow to."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from radstudy.base.errors import InputError, listing
from radstudy.io import labels
from radstudy.io.alignment import align
from radstudy.io.dicom import rtstruct, seg
from radstudy.io.dicom.folder import files_of, members_of
from radstudy.io.dicom.instance import Instance, read_instance
from radstudy.io.dicom.scan import read_scan
from radstudy.io.dicom.series import choose_series, scan_modalities
from radstudy.io.faults import reading
from radstudy.io.formats import SUFFIXES
from radstudy.io.labels import Label
from radstudy.io.volume import Image, Mask

__all__ = ["check_mask", "files_of", "is_scan_or_outline", "modalities_in", "read_image", "read_mask"]

_OUTLINES = {"RTSTRUCT": rtstruct, "SEG": seg}


def read_image(path: Path, series: str | int | None, volume: int | None, for_mask: Path | None) -> Image:
    with _instances(path) as instances:
        chosen = choose_series(instances, series, lambda: _series_named_by(for_mask), str(path))
        return read_scan(chosen, volume, str(path))


def read_mask(path: Path, image: Image, label: Label) -> Mask:
    with _instances(path) as instances:
        if not (outlines := _outlines_among(instances, path)):  # a label map saved as a series of pictures
            marks = read_scan(choose_series(instances, None, set, str(path)), image.volume, str(path))
            if marks.gaps:
                raise InputError(f"{path} has {next(iter(marks.gaps.values()))}. Export the mask again.")
            return align(labels.select([marks.values], marks.geometry, label, str(path)), image, str(path))
        with reading(outlines.name):
            kind = _OUTLINES[outlines.modality]
            named = kind.series_named(outlines)
            drawn_on_image = image.series in named
            frames = kind.frames_of_reference(outlines)
            if image.frame and frames and image.frame not in frames and not drawn_on_image:
                raise InputError(
                    f"{outlines.name} was drawn on another scan than {image.source}: their DICOM frames of reference "
                    "differ, so positions cannot be compared. Give the series that it was drawn on."
                )
            chosen = labels.choose(kind.choices(outlines), label, outlines.name)
            region, notes = kind.read_region(outlines, chosen, image, drawn_on_image)
            mask = align(region, image, outlines.name)
    if image.series and named and not drawn_on_image:
        notes += (f"{outlines.name} was drawn on another series than {image.source}, and was placed by position.",)
    return replace(mask, notes=(*notes, *mask.notes))


def check_mask(path: Path, label: Label) -> None:
    with _instances(path) as instances:
        if outlines := _outlines_among(instances, path):
            with reading(outlines.name):
                labels.choose(_OUTLINES[outlines.modality].choices(outlines), label, outlines.name)


def modalities_in(path: Path) -> set[str]:
    """Of the scans, as DICOM names them."""
    with _instances(path) as instances:
        return scan_modalities(instances)


def is_scan_or_outline(file: Path) -> bool:
    """False for a scout, a report or a screen capture."""
    with _instances(file) as instances:
        return bool(scan_modalities(instances)) or _outlines_among(instances, file) is not None


@contextmanager
def _instances(path: Path) -> Iterator[list[Instance]]:
    # pydicom warns of each small breach of the standard, and nearly every real file has one.
    with warnings.catch_warnings(action="ignore", category=UserWarning), members_of(path) as members:
        instances = [instance for member in members if (instance := read_instance(member))]
        if not instances:
            found = "holds no DICOM files" if path.is_dir() or path.suffix.lower() == ".zip" else "is not a DICOM file"
            raise InputError(f"{path} {found}. Give DICOM, or a file whose name ends in {', '.join(SUFFIXES)}.")
        yield instances


def _outlines_among(instances: list[Instance], path: Path) -> Instance | None:
    found = [instance for instance in instances if instance.modality in _OUTLINES]
    if len(found) > 1:
        raise InputError(f"{path} holds {len(found)} files of outlines: {listing(i.name for i in found)}. Name one.")
    return found[0] if found else None


def _series_named_by(mask: Path | None) -> set[str]:
    if mask is None or mask.name.lower().endswith(SUFFIXES):
        return set()
    with reading(mask), _instances(mask) as instances:
        outlines = _outlines_among(instances, mask)
        return _OUTLINES[outlines.modality].series_named(outlines) if outlines else set()
