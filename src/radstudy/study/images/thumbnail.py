"""A small picture of a region on its image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radstudy.io.volume import Geometry, Image, Mask

SIDE = 80


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """The region's largest slice with some surroundings. Pixels are square, and row 0 is the top."""

    grey: NDArray[np.uint8]
    inside: NDArray[np.bool_]


def hanging(geometry: Geometry, region_shape: tuple[int, ...]) -> tuple[int, list[int], dict[int, int]]:
    """The array axis to look along, the axes that run down and across, and the sign of each of those two.

    As radiologists hang images: the patient's left to the right, and the back or the feet at the bottom.
    """
    directions = np.reshape(geometry.direction, (3, 3)).T[::-1]  # one row for each array axis
    through = _through_axis(region_shape, np.array(geometry.spacing[::-1]), directions)
    down = directions[:, 1] - directions[:, 2]
    plane = sorted((axis for axis in range(3) if axis != through), key=lambda axis: -abs(down[axis]))
    across = directions[plane[1], 0] + directions[plane[1], 1]
    return through, plane, {plane[0]: 1 if down[plane[0]] >= 0 else -1, plane[1]: 1 if across >= 0 else -1}


def thumbnail(image: Image, mask: Mask) -> Thumbnail:
    spacing = image.geometry.spacing[::-1]
    through, plane, signs = hanging(image.geometry, mask.inside.shape)
    field_of_view = 1.6 * max(max(mask.inside.shape[axis], 8) * spacing[axis] for axis in plane)
    offsets = (np.arange(SIDE) - (SIDE - 1) / 2) * field_of_view / SIDE
    index = {through: np.array([mask.start[through] + mask.inside.sum(axis=tuple(plane)).argmax()])}
    for axis in plane:
        centre = mask.start[axis] + (mask.inside.shape[axis] - 1) / 2
        at = np.rint(centre + signs[axis] * offsets / spacing[axis]).astype(np.intp)
        index[axis] = at[(at >= 0) & (at < image.values.shape[axis])]

    def picture(volume: NDArray, indices: list[NDArray]) -> NDArray:
        return volume[np.ix_(*indices)].transpose(through, *plane)[0]

    values = picture(image.values, [index[axis] for axis in range(3)])
    in_box = [np.clip(index[axis] - mask.start[axis], -1, mask.inside.shape[axis]) + 1 for axis in range(3)]
    return Thumbnail(_windowed(values), picture(np.pad(mask.inside, 1), in_box))


def _through_axis(shape: tuple[int, ...], spacing: NDArray, directions: NDArray) -> int:
    """The axis across a one-slice region, else across thick slices, else from head to foot."""
    if shape.count(1) == 1:
        return shape.index(1)
    return int(spacing.argmax() if spacing.max() > 1.5 * np.median(spacing) else np.abs(directions[:, 2]).argmax())


def _windowed(values: NDArray) -> NDArray[np.uint8]:
    values = np.nan_to_num(values.astype(np.float64), posinf=0.0, neginf=0.0)
    low, high = np.percentile(values, (1, 99))
    return np.rint(255 * np.clip((values - low) / (high - low or 1), 0, 1)).astype(np.uint8)
