"""An image with its outlines, as slices hung the way radiologists expect."""

import base64
import io
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.masks import read_mask
from radstudy.io.volume import Image, Mask
from radstudy.study.images.cases import Region
from radstudy.study.images.thumbnail import hanging

CT_WINDOWS = {
    "Soft tissue": (40, 400),
    "Lung": (-600, 1500),
    "Liver": (60, 160),
    "Bone": (400, 1800),
    "Brain": (40, 80),
}
COLOURS = ("#ffb000", "#56b4e9", "#3ddc97", "#f781bf", "#ffffff")

_SIDES = ("RL", "AP", "IS")  # where each of the patient's axes comes from and goes to
_MOST_BYTES_KEPT, _MOST_KEPT = 1 << 30, 12


@dataclass(frozen=True, eq=False)
class Outline:
    name: str
    inside: NDArray[np.bool_]  # [slice, row, column], cut to its box
    start: tuple[int, ...]

    @property
    def slices(self) -> range:
        return range(self.start[0], self.start[0] + len(self.inside))

    def path(self, index: int) -> str:
        """The edges between this slice's voxels inside and outside, as an SVG path."""
        if index not in self.slices:
            return ""
        (_, top, left), padded = self.start, np.pad(self.inside[index - self.start[0]], 1)
        across = (f"M{left + x} {top + y}h1" for y, x in np.argwhere(padded[1:, 1:-1] != padded[:-1, 1:-1]).tolist())
        down = (f"M{left + x} {top + y}v1" for y, x in np.argwhere(padded[1:-1, 1:] != padded[1:-1, :-1]).tolist())
        return "".join((*across, *down))


@dataclass(frozen=True, eq=False)
class Stack:
    values: NDArray  # [slice, row, column]; row 0 is the top
    pixel: tuple[float, float]  # its height and width in millimetres
    sides: str  # the patient's side at the left, right, top and bottom; empty for a 2D picture
    outlines: tuple[Outline, ...]
    faults: tuple[str, ...]  # why an outline is absent

    @property
    def key_slice(self) -> int:
        """Where the main outline is largest."""
        if not self.outlines:
            return len(self.values) // 2
        return self.outlines[0].start[0] + int(self.outlines[0].inside.sum(axis=(1, 2)).argmax())

    def windows(self, modality: str) -> dict[str, tuple[float, float]]:
        """Level and width, by name. The first suits the surroundings of the outline."""
        left, top, width, height = self._frame(zoom=True)
        near = self.values[
            self.key_slice, max(int(top), 0) : int(top + height) + 1, max(int(left), 0) : int(left + width) + 1
        ]
        low, high = np.percentile(np.nan_to_num(near.astype(float), posinf=0, neginf=0), (1, 99))
        automatic = float(f"{(low + high) / 2:.4g}"), float(f"{high - low or 1:.4g}")
        return {"Automatic": automatic, **(CT_WINDOWS if modality == "ct" else {})}

    def svg(self, index: int, level: float, width: float, shown: Sequence[int], zoom: bool) -> str:
        """One document, so that the outlines can never lag behind the slice."""
        scaled = np.nan_to_num((self.values[index].astype(float) - level) / width + 0.5)
        png = io.BytesIO()
        PIL.Image.fromarray(np.rint(255 * scaled.clip(0, 1)).astype(np.uint8)).save(png, "PNG", compress_level=1)
        lines = [
            f'<path d="{outline.path(index)}" stroke="{COLOURS[at % len(COLOURS)]}" stroke-width="1.5" fill="none" '
            'stroke-linecap="square" vector-effect="non-scaling-stroke"/>'
            for at, outline in reversed(list(enumerate(self.outlines)))
            if at in shown
        ]
        (rows, columns), (tall, wide) = scaled.shape, self.pixel
        box = " ".join(f"{each:g}" for each in np.multiply(self._frame(zoom), (wide, tall, wide, tall)))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}"><g transform="scale({wide:g} {tall:g})">'
            f'<image width="{columns}" height="{rows}" href="data:image/png;base64,'
            f'{base64.b64encode(png.getvalue()).decode()}"/>{"".join(lines)}</g></svg>'
        )

    def _frame(self, zoom: bool) -> tuple[float, float, float, float]:
        """Left, top, width and height in pixels: the whole slice, or a square around the main outline."""
        whole = np.array(self.values.shape[1:], dtype=float)
        size, start = whole, np.zeros(2)
        if zoom and self.outlines:
            extent = np.array(self.outlines[0].inside.shape[1:])
            size = np.minimum(max(2 * (extent * self.pixel).max(), 32 * max(self.pixel)) / np.array(self.pixel), whole)
            start = np.clip(self.outlines[0].start[1:] + (extent - size) / 2, 0, whole - size)
        return start[1], start[0], size[1], size[0]


def read_stack(regions: Sequence[Region]) -> Stack:
    """From one block's regions, the main one first. An outline at fault does not hide the image."""
    picture, drawn_on = regions[0].picture, regions[0].drawn_on
    image = picture.read()
    source = image if drawn_on == picture else drawn_on.read()
    masks, faults = {}, []
    for region in regions:
        try:
            masks[region.repeat or "Main outline"] = _on(image, read_mask(region.mask, source, region.label), source)
        except InputError as error:
            faults.append(str(error))
    return hang(image, masks, faults)


def hang(image: Image, masks: dict[str, Mask], faults: Sequence[str] = ()) -> Stack:
    extent = next((mask.inside.shape for mask in masks.values()), image.values.shape)
    # A small region that is one voxel wide by chance must not turn the whole image on its side.
    flat = image.is_2d or min(sorted(extent)[1:]) < 3
    through, plane, signs = hanging(image.geometry, image.values.shape if flat else extent)
    axes = np.reshape(image.geometry.direction, (3, 3)).T[::-1]
    order = (through, *plane)
    signs[through] = 1 if max(axes[through], key=abs) > 0 else -1  # axial slices count from the feet
    turn = tuple(slice(None, None, signs[axis]) for axis in range(3))

    def outline(name: str, mask: Mask) -> Outline:
        start = [mask.box[a].start if signs[a] > 0 else image.values.shape[a] - mask.box[a].stop for a in order]
        return Outline(name, mask.inside[turn].transpose(order), tuple(start))

    def sides(axis: int) -> str:
        towards = axes[axis] * signs[axis]
        nearest = int(np.abs(towards).argmax())
        return _SIDES[nearest][:: 1 if towards[nearest] > 0 else -1]

    spacing = image.geometry.spacing[::-1]
    return Stack(
        values=image.values[turn].transpose(order),
        pixel=(spacing[plane[0]], spacing[plane[1]]),
        sides="" if image.picture or _is_unplaced(image) else sides(plane[1]) + sides(plane[0]),
        outlines=tuple(outline(name, mask) for name, mask in masks.items()),
        faults=tuple(faults),
    )


def _is_unplaced(image: Image) -> bool:
    """A file with no position in the patient gets no letters, which would be a guess."""
    return image.series is None and not any(image.geometry.origin)


def _on(image: Image, mask: Mask, drawn_on: Image) -> Mask:
    if drawn_on is image:
        return mask
    from radstudy.imaging.registration import carry_mask

    return carry_mask(mask, drawn_on, image)


class Stacks:
    """The stacks shown most recently. They are kept in memory only."""

    def __init__(self) -> None:
        self._kept: dict[str, Stack] = {}
        self._lock = threading.Lock()

    def keep(self, stack: Stack) -> str:
        key = secrets.token_hex(8)
        with self._lock:
            room = _MOST_BYTES_KEPT - stack.values.nbytes
            while self._kept and (
                len(self._kept) >= _MOST_KEPT or sum(each.values.nbytes for each in self._kept.values()) > room
            ):
                del self._kept[next(iter(self._kept))]
            self._kept[key] = stack
        return key

    def get(self, key: str) -> Stack | None:
        return self._kept.get(key)
