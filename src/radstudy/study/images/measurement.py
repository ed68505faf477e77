"""Measures one patient. This is what a worker runs."""

import base64
import hashlib
import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from radstudy import __version__
from radstudy.base.errors import InputError
from radstudy.imaging.extraction import ENGINE_VERSION, extract_region
from radstudy.io.images import files_of
from radstudy.io.masks import check_mask, read_mask
from radstudy.io.tables.cells import Floats
from radstudy.study.checked import Scan
from radstudy.study.images.cache import Cache
from radstudy.study.images.cases import Case, Picture, Region
from radstudy.study.images.thumbnail import Thumbnail, thumbnail


@dataclass(frozen=True, eq=False)
class Measurement:
    names: str  # one on each line
    values: Floats
    notes: tuple[str, ...]
    scan: Scan | None  # of a main outline

    def __reduce__(self) -> tuple[Any, ...]:
        return _sharing_names, (self.names, self.values, self.notes, self.scan)


def _sharing_names(names: str, *others: Any) -> Measurement:
    """Names outweigh values, so the whole cohort keeps one copy of them."""
    return Measurement(sys.intern(names), *others)


def mask_faults(case: Case) -> list[str]:
    """What is wrong with the masks, as far as that shows without the images."""
    faults = []
    for mask, label, volume in dict.fromkeys((each.mask, each.label, each.drawn_on.volume) for each in case.regions):
        try:
            check_mask(mask, label, volume)
        except InputError as error:
            faults.append(str(error))
    return faults


def measure_case(case: Case, store: Cache) -> list[Measurement | str]:
    """For each region its measurement, or what is wrong with it."""
    patient = _Patient()
    results: list[Measurement | str] = []
    for region in case.regions:
        try:
            key = patient.key(region)
            if (entry := store.get(key)) is None:
                store.put(key, entry := patient.measure(region))
            results.append(_from_entry(entry))
        except InputError as error:
            results.append(str(error))
    return results


class _Patient:
    """Reads and hashes each of one patient's files once."""

    def __init__(self) -> None:
        self._image, self._digest = cache(Picture.read), cache(_digest)

    def key(self, region: Region) -> str:
        pictures = [
            asdict(each) | {"path": self._digest(each.path), "for_mask": each.for_mask and self._digest(each.for_mask)}
            for each in (region.picture, region.drawn_on)
        ]
        outline = (self._digest(region.mask), region.label, region.drawn_on == region.picture, region.repeat is None)
        what = (__version__, ENGINE_VERSION, pictures, outline, region.settings.model_dump_json(), region.only)
        return hashlib.sha256(repr(what).encode()).hexdigest()

    def measure(self, region: Region) -> dict[str, Any]:
        image, drawn_on = self._image(region.picture), self._image(region.drawn_on)
        mask = read_mask(region.mask, drawn_on, region.label)
        if drawn_on is not image:
            from radstudy.imaging.registration import carry_mask

            mask = carry_mask(mask, drawn_on, image)
        extraction = extract_region(image, mask, region.settings, region.only)
        entry: dict[str, Any] = {
            "features": extraction.features,
            "notes": list(dict.fromkeys([*image.notes, *mask.notes, *extraction.notes])),
        }
        if region.repeat is None:
            picture = thumbnail(image, mask)
            entry["thumbnail"] = [len(picture.grey), _packed(picture.grey), _packed(np.packbits(picture.inside))]
            entry["scan"] = {
                "spacing": image.geometry.spacing,
                "flat": image.is_2d,
                "scanner": image.scanner,
                "units": image.units,
                "voxels": int(extraction.voxels),
                "grey_levels": int(extraction.grey_levels),
                "fingerprint": image.fingerprint(),
            }
        return entry


def _digest(path: Path) -> list[str]:
    digests = []
    for name in files_of(path):
        try:
            with name.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            raise InputError(
                f"{name} cannot be opened ({error.strerror}). Check that it is there to be read."
            ) from None
    return digests


def _packed(values: np.ndarray) -> str:
    return base64.b64encode(values.tobytes()).decode("ascii")


def _from_entry(entry: dict[str, Any]) -> Measurement:
    scan = None
    if facts := entry.get("scan"):
        height, *texts = entry["thumbnail"]
        grey, bits = (np.frombuffer(base64.b64decode(text), np.uint8) for text in texts)
        inside = np.unpackbits(bits, count=grey.size).astype(bool)
        picture = Thumbnail(grey.reshape(height, -1), inside.reshape(height, -1))
        scan = Scan(**facts | {"spacing": tuple(facts["spacing"]), "thumbnail": picture})
    values = np.array(list(entry["features"].values()), dtype=np.float64)
    return _sharing_names("\n".join(entry["features"]), values, tuple(entry["notes"]), scan)
