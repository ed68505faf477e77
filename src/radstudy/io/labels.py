"""Finds the wanted region in a mask that may hold several."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError, suggestion
from radstudy.io.alignment import Region, bounding_box, cut_out
from radstudy.io.faults import MOST_HEADER_BYTES
from radstudy.io.formats.stored import Segment, Stored
from radstudy.io.volume import Geometry

Label = int | str | None

_MOST_LISTED = 130
_MOST_LABELS = 5000
_FEW_LABELS = 16
_ROUNDING = 0.02  # a label map saved with a scale factor comes back this close to whole numbers


@dataclass(frozen=True)
class Choice:
    """A region as the user would ask for it."""

    number: float
    name: str = ""

    @property
    def digits(self) -> str:
        return f"{self.number:g}" if self.number % 1 else f"{self.number:.0f}"

    def __str__(self) -> str:
        return f"{self.digits} '{self.name}'" if self.name else self.digits


def choose(choices: Sequence[Choice], label: Label, source: str) -> list[int]:
    """Which of the choices the label means. Parts joined by + make one region."""
    if not choices:
        raise empty_error(source)
    listed = ", ".join(map(str, choices[:_MOST_LISTED])) + (" and more" if len(choices) > _MOST_LISTED else "")
    if label is None:
        if len(choices) > 1:
            raise InputError(f"{source} holds {len(choices)} regions: {listed}. Choose one by setting label.")
        return [0]
    parts = [label] if isinstance(label, int) or _matches(choices, label) else label.split("+")
    chosen = []
    for part in parts:
        found = _matches(choices, part)
        if len(found) > 1:
            raise InputError(f"'{part}' could mean several regions of {source}: {listed}. Choose by number or name.")
        if not found:
            hint = suggestion(part, [c.name for c in choices]) if isinstance(part, str) else ""
            hint = hint if hint.startswith("Did") else "Set label to one of these."
            raise InputError(f"{source} has no region '{part}' (0 voxels). It holds: {listed}. {hint}")
        chosen += found
    return chosen


def empty_error(source: str) -> InputError:
    return InputError(f"{source} is empty: the region has 0 voxels. Draw it and save the mask again.")


def _matches(choices: Sequence[Choice], label: int | str) -> list[int]:
    """Text is a name if it can be, and otherwise a number, as a spreadsheet's cell would be."""
    text = str(label).strip()
    if isinstance(label, str) and text:
        for spelling in (str, _folded):
            if named := [i for i, choice in enumerate(choices) if spelling(choice.name) == spelling(text)]:
                return named
    return [i for i, choice in enumerate(choices) if text in (choice.digits, f"{choice.digits}.0")]


def _folded(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def read_region(stored: Stored, label: Label, volume: int | None, source: str) -> Region:
    """The labelled region of a file. `volume` is the image's, which a 4D mask follows."""
    segments = stored.segments() or _sidecar_segments(stored.files[0])
    if stored.volumes == 1 or (volume and not any(segment.volume for segment in segments)):
        layer = volume - 1 if volume and stored.volumes > 1 else 0
        if layer >= stored.volumes:
            raise InputError(f"{source} has {stored.volumes} volumes, but the image's volume is {volume}.")
        names = {float(segment.value): segment.name for segment in segments}
        return select(stored.slabs(layer), stored.geometry, label, source, names)
    if not segments:
        chosen = choose([Choice(n + 1, f"volume {n + 1}") for n in range(stored.volumes)], label, source)
        return union([select(stored.slabs(layer), stored.geometry, None, source) for layer in chosen])
    # Values repeat from layer to layer, so layered segments are numbered by their place in the list.
    chosen = choose([Choice(n + 1, segment.name) for n, segment in enumerate(segments)], label, source)
    return union([_segment_region(stored, segments[index], source) for index in chosen])


def select(
    slabs: Iterable[NDArray], grid: Geometry, label: Label, source: str, names: dict[float, str] | None = None
) -> Region:
    """The labelled region of one volume."""
    values, start = _foreground(slabs, source)
    if values.dtype.kind == "f" and values.max() > 0.5 and np.abs(values - np.rint(values)).max() < _ROUNDING:
        values = np.rint(values)
    present = _labels_in(values, source)
    chosen = choose([Choice(value, (names or {}).get(value, "")) for value in present.tolist()], label, source)
    region = cut_out(np.logical_or.reduce([values == present[index] for index in chosen]), start, grid)
    assert region
    return region


def _segment_region(stored: Stored, segment: Segment, source: str) -> Region:
    source = f"'{segment.name}' in {source}"
    if not 0 <= segment.volume < stored.volumes:
        raise empty_error(source)
    return select((slab == segment.value for slab in stored.slabs(segment.volume)), stored.geometry, None, source)


def union(regions: Sequence[Region]) -> Region:
    inside, start = _assembled([(region.start, region.inside) for region in regions])
    return Region(inside, start, regions[0].grid)


def _foreground(slabs: Iterable[NDArray], source: str) -> tuple[NDArray, tuple[int, ...]]:
    """The box around everything but the background, and its first voxel. Only that much is ever held."""
    pieces, z = [], 0
    for slab in slabs:
        values = _colour_codes(slab) if slab.ndim == 4 else slab
        if values.dtype.kind == "f":
            values = np.where(np.isnan(values), 0, values)  # SPM writes NaN for background
        if (values.max() or values.min()) and (box := bounding_box(values)):
            pieces.append(((z + box[0].start, box[1].start, box[2].start), values[box].copy()))
        z += len(slab)
    if not pieces:
        raise empty_error(source)
    return _assembled(pieces)


def _assembled(pieces: Sequence[tuple[tuple[int, ...], NDArray]]) -> tuple[NDArray, tuple[int, ...]]:
    if len(pieces) == 1:
        return pieces[0][1], pieces[0][0]
    first = np.min([start for start, _ in pieces], axis=0)
    last = np.max([np.add(start, values.shape) for start, values in pieces], axis=0)
    whole = np.zeros(last - first, pieces[0][1].dtype)
    for start, values in pieces:
        (z, y, x), (depth, height, width) = start - first, values.shape
        whole[z : z + depth, y : y + height, x : x + width] += values
    return whole, tuple(first.tolist())


def _colour_codes(slab: NDArray) -> NDArray:
    """One number for each colour: the level of a grey, and otherwise 0xRRGGBB. Transparent pixels are background."""
    red, green, blue, *alpha = np.moveaxis(slab, -1, 0).astype(np.int32)
    codes = np.where((red == green) & (red == blue), red, red << 16 | green << 8 | blue)
    return codes * (alpha[0] > 0) if alpha else codes


def _labels_in(values: NDArray, source: str) -> NDArray:
    """The values other than 0, unless they look like grey levels."""
    highest = values.max()
    if highest and np.count_nonzero(values == highest) == np.count_nonzero(values):
        return np.array([highest], dtype=values.dtype if values.dtype != bool else int)
    changes = values[..., 1:] != values[..., :-1]
    present = np.union1d(values[..., 0], values[..., 1:][changes])  # a run's first voxel stands for the run
    present = present[present != 0]
    speckled = np.count_nonzero(changes) > np.count_nonzero(values) / 2
    measured = bool((present % 1).any() or present[0] < 0)
    if len(present) > _MOST_LABELS or (len(present) > _FEW_LABELS and (speckled or measured)):
        raise InputError(
            f"{source} has {len(present):,} different values, from {present[0]:g} to {present[-1]:g}. This looks like "
            "an image, not a mask. Check that the two are not swapped. A probability map or an interpolated "
            "mask needs a threshold first."
        )
    return present


def sidecar_of(path: Path) -> Path:
    """Where ITK-SNAP's label descriptions for this mask are looked for."""
    return path.with_name(Path(path.name.removesuffix(".gz")).stem + ".label")


def _sidecar_segments(path: Path) -> list[Segment]:
    sidecar = sidecar_of(path)
    if not sidecar.is_file():
        return []
    with sidecar.open(encoding="utf-8", errors="replace") as file:
        rows = re.findall(r'^[ \t]*(\d{1,9})[ \t][^"\n]*"(.*)"', file.read(MOST_HEADER_BYTES), re.MULTILINE)
    return [Segment(name, int(value)) for value, name in rows]
