"""Lays a series' frames on one regular grid, from their positions alone. Nothing is ever averaged over a fault."""

from collections import Counter
from dataclasses import dataclass
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.channels import volume_index
from radstudy.io.dicom.frames import Frame
from radstudy.io.faults import check_size
from radstudy.io.formats.stored import checked_geometry
from radstudy.io.volume import Geometry

SAME_PLANE = 0.01  # mm
_MOST_DRIFT = 0.3  # pixels by which a slice may lie to one side


@dataclass(frozen=True)
class Stack:
    geometry: Geometry
    frames: list[Frame]  # one for each slice; the nearest frame stands in at a gap
    gaps: dict[int, str]
    volumes: int


def stack_frames(frames: list[Frame], volume: int | None, source: str) -> Stack:
    first = frames[0]
    axes = first.axes
    pixel = first.spacing or [1.0, 1.0]
    planes = _planes(frames, axes[:, 2])
    volumes = _volume_count(planes)
    index = volume_index(volumes, volume, source)
    kept = [plane[min(index, len(plane) - 1)] for plane in planes]
    positions = np.array([frame.position or [0.0, 0.0, 0.0] for frame in kept])
    local = np.linalg.solve(axes, positions.T).T
    heights = local[:, 2]
    shifted = _shifted(local, pixel, source)
    step, slots, on_grid = (
        _regular_grid(heights) if len(kept) > 1 else (first.step or first.thickness or 1.0, [0], [True])
    )
    size = (*first.size, slots[-1] + 1)
    check_size(source, size, 1)
    anchor = next((n for n in range(len(kept)) if on_grid[n] and not shifted[n]), 0)
    origin = positions[anchor] - axes[:, 2] * step * slots[anchor]
    slice_heights = heights[anchor] + (np.arange(size[2]) - slots[anchor]) * step
    faults = dict.fromkeys(set(range(size[2])) - set(slots), "a missing slice")
    for n, slot in enumerate(slots):
        if len(planes[n]) != volumes:
            faults[slot] = "a doubled slice" if len(planes[n]) > volumes else "a missing slice"
        elif not on_grid[n] or shifted[n]:
            faults[slot] = "a slice out of line" if shifted[n] else "unevenly spaced slices"
    nearest = np.searchsorted((heights[1:] + heights[:-1]) / 2, slice_heights)
    gaps = {slot: f"{faults[slot]} at {slice_heights[slot]:.1f} mm" for slot in sorted(faults)}
    return Stack(checked_geometry(size, (*pixel, step), origin, axes), [kept[n] for n in nearest], gaps, volumes)


def tolerance(step: float) -> float:
    """How far a slice may lie from its place. Some scanners round positions to 0.1 mm."""
    return max(0.02 * step, min(0.11, 0.2 * step))


def _planes(frames: list[Frame], normal: NDArray) -> list[list[Frame]]:
    """The frames at each position, from the lowest."""
    heights = np.array([frame.position or [0.0, 0.0, 0.0] for frame in frames]) @ normal
    order = np.argsort(heights, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > SAME_PLANE) + 1)
    return [sorted((frames[n] for n in group), key=lambda frame: frame.order) for group in groups]


def _volume_count(planes: list[list[Frame]]) -> int:
    """How many different pictures most positions have. A copy of a file is not another volume."""

    def identity(frame: Frame) -> tuple:
        return frame.instance.fields.text("SOPInstanceUID"), frame.order

    counts = Counter(len(set(map(identity, plane))) if len(plane) > 1 else 1 for plane in planes)
    return min(counts, key=lambda count: (-counts[count], count))


def _shifted(local: NDArray, pixel: list[float], source: str) -> NDArray[np.bool_]:
    """Which slices lie to one side of the rest. If most do, the stack leans."""
    offsets = np.abs(local - np.median(local, axis=0))
    allowed = _MOST_DRIFT * np.abs(pixel) + 1e-3 * offsets[:, 2:]  # orientations are rounded too
    shifted = (offsets[:, :2] > allowed).any(axis=1)
    if shifted.mean() > 0.5:
        across, down, along = local[-1] - local[0]
        raise InputError(
            f"The slices of {source} lean by {np.degrees(np.arctan2(np.hypot(across, down), along)):.1f} degrees "
            "(gantry tilt), so distances in the region would be wrong. Export a series without tilt, or correct "
            "it first, for example with dcm2niix or 3D Slicer."
        )
    return shifted


def _regular_grid(heights: NDArray) -> tuple[float, list[int], list[bool]]:
    """The step of the longest even run of slices, each slice's place on that grid, and whether it truly lies there."""
    steps = np.diff(heights)
    usual = median_low(steps.tolist())
    edges = np.flatnonzero(np.diff(np.abs(steps - usual) <= tolerance(usual), prepend=False, append=False))
    first, last = max(edges.reshape(-1, 2), key=lambda run: run[1] - run[0])
    step = float((heights[last] - heights[first]) / (last - first))
    places = (heights - heights[first]) / step
    slots = np.rint(places)
    on_grid = np.abs(places - slots) * step <= tolerance(step)
    return step, [int(slot - slots[0]) for slot in slots], on_grid.tolist()
