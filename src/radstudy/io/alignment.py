"""Puts a region on an image's grid, by where both lie in the patient."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.volume import Geometry, Image, Mask

# Below half a voxel the nearest voxel is the same one, so this only decides whether resampling is reported.
_SAME_VOXEL = 0.05
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Region:
    """A region on the grid that it was drawn on, cut to its bounding box."""

    inside: NDArray[np.bool_]
    start: tuple[int, ...]  # [z, y, x]
    grid: Geometry


def bounding_box(values: NDArray) -> tuple[slice, ...] | None:
    """The smallest box around what is not zero, if anything is."""
    box: list[slice] = []
    for axis in range(values.ndim):
        others = tuple(other for other in range(values.ndim) if other != axis)
        occupied = np.flatnonzero(values[tuple(box)].any(axis=others))
        if not occupied.size:
            return None
        box.append(slice(int(occupied[0]), int(occupied[-1]) + 1))
    return tuple(box)


def cut_out(inside: NDArray[np.bool_], start: tuple[int, ...], grid: Geometry) -> Region | None:
    if not (box := bounding_box(inside)):
        return None
    return Region(inside[box], tuple(int(first) + side.start for first, side in zip(start, box, strict=True)), grid)


def align(region: Region, image: Image, source: str) -> Mask:
    """The region on the image's grid: turned and shifted where the voxels coincide, and otherwise resampled."""
    notes: tuple[str, ...] = ()
    aligned: Region | None = region
    if region.grid != image.geometry:
        box = region.grid.part(region.start, region.inside.shape)
        to_image = np.linalg.solve(image.geometry.affine, box.affine)
        matrix, shift = to_image[2::-1, 2::-1], to_image[2::-1, 3]  # as [z, y, x]
        _refuse_outside(region, matrix, shift, image, source)
        aligned = _reordered(region.inside, matrix, shift, image.geometry)
        if not aligned:
            aligned = _resampled(region.inside, matrix, shift, image.geometry)
            grids = f"({describe(region.grid)}) than its image ({describe(image.geometry)})"
            notes = (f"{source} lies on another grid {grids}, and was resampled onto it by nearest neighbour.",)
    if not aligned:
        raise InputError(
            f"{source} has {np.count_nonzero(region.inside)} voxels on its own grid, but 0 voxels on the grid of "
            f"{image.source}. Draw the region on this image."
        )
    z, y, x = aligned.start
    mask = Mask(np.ascontiguousarray(aligned.inside), (z, y, x), source, notes)
    refuse_gaps(mask, image)
    return mask


def refuse_gaps(mask: Mask, image: Image) -> None:
    """Refuse a region on, or next to, a slice that the series lacks or has wrong."""
    slices = mask.box[0]
    for z, fault in image.gaps.items():
        if slices.start - 1 <= z <= slices.stop:
            raise InputError(
                f"{image.source} has {fault}, and the region in {mask.source} touches it. "
                "Export the whole series again, once, into an empty folder."
            )


def describe(grid: Geometry) -> str:
    return f"{' × '.join(map(str, grid.size))} voxels of {' × '.join(f'{step:.4g}' for step in grid.spacing)} mm"


def outside_error(source: str, points: NDArray, image: Image, share: str = "") -> InputError:
    """`points` are the region's, in millimetres."""
    return InputError(
        f"{source} lies {share}outside {image.source}. The region spans {extent(points)}; the image spans "
        f"{extent(corners(image.geometry))}. Check that the mask was drawn on this image and saved with its position."
    )


def corners(grid: Geometry) -> NDArray:
    return (_CORNERS * grid.size - 0.5) @ grid.affine[:3, :3].T + grid.origin


def extent(points: NDArray) -> str:
    sides = zip("xyz", points.min(axis=0), points.max(axis=0), strict=True)
    return ", ".join(f"{axis} {low:.1f} to {high:.1f}" for axis, low, high in sides) + " mm"


def _refuse_outside(region: Region, matrix: NDArray, shift: NDArray, image: Image, source: str) -> None:
    """A region that the image cuts short would have a wrong size and shape. A voxel that overlaps it is inside."""
    centre = (np.array(image.geometry.shape) - 1) / 2
    reach = centre + 0.5 + np.abs(matrix).sum(axis=1) * (0.5 - _SAME_VOXEL)

    def count_outside(voxels: NDArray) -> int:
        return int(np.count_nonzero((np.abs(voxels @ matrix.T + shift - centre) > reach).any(axis=1)))

    if not count_outside(_CORNERS * (np.array(region.inside.shape) - 1)):
        return
    planes = (np.argwhere(plane[np.newaxis]) + np.array([z, 0, 0]) for z, plane in enumerate(region.inside))
    if outside := sum(map(count_outside, planes)):
        total = np.count_nonzero(region.inside)
        share = "" if outside == total else f"partly ({outside:,} of {total:,} voxels) "
        raise outside_error(source, corners(region.grid.part(region.start, region.inside.shape)), image, share)


def _reordered(inside: NDArray[np.bool_], matrix: NDArray, shift: NDArray, grid: Geometry) -> Region | None:
    """The same voxels, if each one's centre is the centre of one of the image's."""
    image_axes = np.abs(matrix).argmax(axis=0)
    if len(set(image_axes.tolist())) < 3:
        return None
    turn = np.zeros((3, 3))
    turn[image_axes, range(3)] = np.sign(matrix[image_axes, range(3)])
    box = _CORNERS * (np.array(inside.shape) - 1)
    landed = box @ turn.T + np.rint(shift)
    if np.abs(box @ matrix.T + shift - landed).max() > _SAME_VOXEL:
        return None
    if landed.min() < 0 or (landed >= grid.shape).any():
        return None
    flipped = np.flip(inside, tuple(np.flatnonzero(turn.sum(axis=0) < 0)))
    return Region(flipped.transpose(np.argsort(image_axes)), tuple(landed.min(axis=0).astype(int).tolist()), grid)


def _resampled(inside: NDArray[np.bool_], matrix: NDArray, shift: NDArray, grid: Geometry) -> Region | None:
    from scipy import ndimage

    box = (_CORNERS * inside.shape - 0.5) @ matrix.T + shift
    first = np.clip(np.floor(box.min(axis=0)), 0, np.array(grid.shape) - 1).astype(int)
    last = np.clip(np.ceil(box.max(axis=0)), first, np.array(grid.shape) - 1).astype(int)
    back = np.linalg.inv(matrix)
    # The nudge settles a centre that lies exactly between two voxels as ITK does, whatever the rounding.
    offset = back @ (first - shift) + 1e-9
    values = ndimage.affine_transform(inside, back, offset, tuple(last - first + 1), order=0, mode="grid-constant")
    return cut_out(values, tuple(first), grid)
