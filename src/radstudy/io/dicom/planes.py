"""Stacks outlined planes into a region. RTSTRUCT and SEG hold only the planes with something on them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.alignment import Region, cut_out
from radstudy.io.dicom.stack import SAME_PLANE, tolerance
from radstudy.io.faults import check_size
from radstudy.io.formats.stored import checked_geometry
from radstudy.io.labels import empty_error, union
from radstudy.io.volume import Geometry, Image


def plane_step(
    heights: NDArray, normal: NDArray, stated: float, image: Image, drawn_on_image: bool, source: str
) -> float:
    """The distance between the slices that the outlines were drawn on."""
    ordered = np.unique(heights)
    ordered = ordered[np.diff(ordered, prepend=-np.inf) > 10 * SAME_PLANE]
    gaps = np.diff(ordered)
    of_image = float(np.abs(normal @ image.geometry.affine[:3, :3]).max())
    smallest = float(gaps.sum() / np.rint(gaps / gaps.min()).sum()) if gaps.size else of_image
    for step in (of_image if drawn_on_image else 0, stated, smallest):
        if step > SAME_PLANE and np.abs(gaps - np.rint(gaps / step) * step).max(initial=0) <= tolerance(step):
            return float(gaps.sum() / max(1, np.rint(gaps / step).sum())) or step
    raise InputError(f"The outlines in {source} lie on unevenly spaced planes. Save them as NIfTI or NRRD instead.")


def plane_grid(
    size: tuple[int, int],
    pixel: Iterable[float],
    step: float,
    corner: NDArray,
    axes: NDArray,
    heights: NDArray,
    source: str,
) -> tuple[Geometry, list[int]]:
    """A grid through the planes, of which `corner` is the lowest's first pixel, and each plane's slice on it."""
    slices = [int(z) for z in np.rint((heights - heights.min()) / step)]
    check_size(source, (*size, max(slices) + 1), 1)
    return checked_geometry((*size, max(slices) + 1), (*pixel, step), corner, axes), slices


def stacked(planes: Iterable[tuple[int, NDArray[np.bool_]]], grid: Geometry, source: str) -> Region:
    pieces = [piece for z, plane in planes if (piece := cut_out(plane[np.newaxis], (z, 0, 0), grid))]
    if not pieces:
        raise empty_error(source)
    return union(pieces)
