"""Turns an image to one order of rows and slices.

Wavelets are lopsided and the resampling grid starts at the first voxel, so features would otherwise depend on which
program converted the scan.
"""

from dataclasses import replace
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging import regions
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.alignment import refuse_gaps
from radstudy.io.volume import Geometry, Image, Mask


def reoriented(image: Image, mask: Mask, settings: FeatureSettings) -> tuple[Image, Mask]:
    """Views whose x, y and z run toward the patient's left, back and head, as in axial DICOM. No value changes.

    Where a setting names a stored axis, the axes keep their places and are only reversed.
    """
    if image.gaps:  # they are known by their stored slice
        refuse_gaps(regions.outline(mask, image.geometry, settings), image)
    stored = image.geometry
    direction = np.reshape(stored.direction, (3, 3))
    # For each axis of the patient, the stored axis that runs most nearly along it.
    along = max(permutations(range(3)), key=lambda axes: np.abs(direction[(0, 1, 2), axes]).sum().round(4))
    backwards = direction[np.argsort(along), (0, 1, 2)] < 0
    names_an_axis = settings.force_2d or settings.largest_slice or len(set(settings.spacing)) > 1
    order = [0, 1, 2] if names_an_axis else list(along)

    def turned(values: NDArray) -> NDArray:
        return np.flip(values.T, tuple(np.flatnonzero(backwards))).transpose(order).T

    size, first = np.array(stored.size), np.array(mask.start[::-1])
    first = np.where(backwards, size - first - mask.inside.shape[::-1], first)
    geometry = Geometry(
        tuple(size[order].tolist()),
        tuple(np.array(stored.spacing)[order].tolist()),
        tuple((stored.affine @ (*(backwards * (size - 1)), 1))[:3].tolist()),
        tuple((direction * np.where(backwards, -1, 1))[:, order].ravel().tolist()),
    )
    return (
        replace(image, values=turned(image.values), geometry=geometry, gaps={}),
        replace(mask, inside=np.ascontiguousarray(turned(mask.inside)), start=tuple(first[order][::-1].tolist())),
    )
