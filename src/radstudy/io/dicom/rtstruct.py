"""RTSTRUCT. A voxel is in a structure if its centre is inside the outline on its slice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.alignment import Region, outside_error
from radstudy.io.dicom.fields import Fields
from radstudy.io.dicom.instance import Instance
from radstudy.io.dicom.planes import plane_grid, plane_step, stacked
from radstudy.io.dicom.polygons import fill_outlines
from radstudy.io.faults import Damaged
from radstudy.io.labels import Choice, empty_error
from radstudy.io.volume import Image

_MOST_WARP = 0.25  # mm by which an outline may leave its plane


@dataclass(frozen=True, eq=False)
class _Outline:
    structure: int
    points: NDArray  # in mm
    exclusive: bool  # the file says that overlaps cancel


def series_named(rtstruct: Instance) -> set[str]:
    path = ("ReferencedFrameOfReferenceSequence", "RTReferencedStudySequence", "RTReferencedSeriesSequence")
    return {item.text("SeriesInstanceUID") for item in rtstruct.fields.items(*path)} - {""}


def frames_of_reference(rtstruct: Instance) -> set[str]:
    structures = rtstruct.fields.items("StructureSetROISequence")
    return {item.text("ReferencedFrameOfReferenceUID") for item in structures} - {""}


def choices(rtstruct: Instance) -> list[Choice]:
    """The structures that enclose something: markers and empty structures cannot be meant."""
    outlined = {
        item.integer("ReferencedROINumber")
        for item in rtstruct.fields.items("ROIContourSequence")
        if any(map(_is_closed, item.items("ContourSequence")))
    }
    structures = rtstruct.fields.items("StructureSetROISequence")
    return [Choice(s.integer("ROINumber"), s.text("ROIName")) for s in structures if s.integer("ROINumber") in outlined]


def read_region(
    rtstruct: Instance, chosen: list[int], image: Image, drawn_on_image: bool
) -> tuple[Region, tuple[str, ...]]:
    source = rtstruct.name
    outlines = list(_outlines(rtstruct, {choices(rtstruct)[index].number for index in chosen}))
    if not outlines:
        raise empty_error(source)
    lattice = _lattice(outlines, image, source)  # takes pixels across, pixels down and mm along the normal to mm
    local = [np.linalg.solve(lattice, (outline.points - image.geometry.origin).T).T for outline in outlines]
    if max(np.ptp(points[:, 2]) for points in local) > 2 * _MOST_WARP:
        raise InputError(f"The outlines in {source} do not lie on parallel planes. Save them as NIfTI or NRRD instead.")
    heights = np.array([points[:, 2].mean() for points in local])
    everything = np.concatenate(local)[:, :2]
    first, last = np.floor(everything.min(axis=0)), np.ceil(everything.max(axis=0))
    if (last - first).max() > 4 * sum(image.geometry.size):
        raise outside_error(source, np.concatenate([outline.points for outline in outlines]), image, "partly ")
    width, height = (int(length) for length in last - first + 1)
    step = plane_step(heights, lattice[:, 2], 0, image, drawn_on_image, source)
    corner = lattice @ (*first, heights.min()) + image.geometry.origin
    pixel = np.linalg.norm(lattice[:, :2], axis=0)
    grid, slices = plane_grid((width, height), pixel, step, corner, lattice, heights, source)
    groups: dict[tuple[int, int, bool], list[NDArray]] = defaultdict(list)
    for outline, points, z in zip(outlines, local, slices, strict=True):
        groups[z, outline.structure, outline.exclusive].append(points[:, :2] - first)
    planes = ((z, fill_outlines(group, (height, width), exclusive)) for (z, _, exclusive), group in groups.items())
    skipped = grid.size[2] - len(set(slices))
    notes = (f"{source} has no outline on {skipped} slices between its first and last; they stay empty.",)
    return stacked(planes, grid, source), notes if skipped else ()


def _is_closed(contour: Fields) -> bool:
    return contour.text("ContourGeometricType") in ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")


def _outlines(rtstruct: Instance, numbers: set[float]) -> Iterator[_Outline]:
    for item in rtstruct.fields.items("ROIContourSequence"):
        if (number := item.integer("ReferencedROINumber")) in numbers:
            for contour in filter(_is_closed, item.items("ContourSequence")):
                coordinates = contour.numbers("ContourData")
                if len(coordinates) % 3:
                    raise Damaged("an outline is not a list of points")
                if len(coordinates) >= 9:
                    exclusive = contour.text("ContourGeometricType").endswith("XOR")
                    yield _Outline(number, np.reshape(coordinates, (-1, 3)), exclusive)


def _lattice(outlines: list[_Outline], image: Image, source: str) -> NDArray:
    """The image's own pixels if the outlines lie along its slices, and otherwise finer ones in the outlines' plane."""
    centred = np.concatenate([outline.points - outline.points.mean(axis=0) for outline in outlines])
    spreads, axes = np.linalg.eigh(centred.T @ centred)
    if spreads[1] < 1e-9:
        raise empty_error(source)
    voxel = image.geometry.affine[:3, :3]
    direction = voxel / image.geometry.spacing
    along = int(np.abs(axes[:, 0] @ direction).argmax())
    if np.abs(centred @ direction[:, along]).max() <= _MOST_WARP / 5:
        return np.column_stack([np.delete(voxel, along, axis=1), direction[:, along]])
    return np.column_stack([axes[:, 1:] * min(image.geometry.spacing) / 2, axes[:, 0]])
