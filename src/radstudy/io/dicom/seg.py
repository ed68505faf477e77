"""DICOM-SEG. Each frame is placed by its own position, so order, omitted frames and overlaps do not matter."""

import numpy as np

from radstudy.io.alignment import Region
from radstudy.io.dicom.frames import frames_of, group_of
from radstudy.io.dicom.instance import Instance
from radstudy.io.dicom.planes import plane_grid, plane_step, stacked
from radstudy.io.faults import Damaged
from radstudy.io.labels import Choice, empty_error
from radstudy.io.volume import Image


def series_named(seg: Instance) -> set[str]:
    return {item.text("SeriesInstanceUID") for item in seg.fields.items("ReferencedSeriesSequence")} - {""}


def frames_of_reference(seg: Instance) -> set[str]:
    return {seg.fields.text("FrameOfReferenceUID")} - {""}


def choices(seg: Instance) -> list[Choice]:
    segments = (
        Choice(item.integer("SegmentNumber"), item.text("SegmentLabel")) for item in seg.fields.items("SegmentSequence")
    )
    return [segment for segment in segments if segment.number]  # 0 is a label map's background


def read_region(seg: Instance, chosen: list[int], image: Image, drawn_on_image: bool) -> tuple[Region, tuple[str, ...]]:
    numbers = [choices(seg)[index].number for index in chosen]
    kind = seg.fields.text("SegmentationType")
    frames = frames_of(seg)
    wanted = [frame for frame in frames if kind == "LABELMAP" or _segment_of(seg, frame.index) in numbers]
    if not wanted:
        raise empty_error(seg.name)
    first = frames[0]
    if not all(frame.stacks_with(first) for frame in frames):
        raise Damaged("its frames differ in size or orientation")
    if first.position and first.spacing:
        positions = np.array([frame.position for frame in frames])
        local = np.linalg.solve(first.axes, positions.T).T
        if (np.ptp(local[:, :2], axis=0) > 0.5 * np.abs(first.spacing) + 1e-3 * np.ptp(local[:, 2])).any():
            raise Damaged("its frames do not lie straight above one another")
        heights = local[:, 2]
        step = plane_step(heights, first.axes[:, 2], first.step, image, drawn_on_image, seg.name)
        grid, slices = plane_grid(
            first.size, first.spacing, step, positions[heights.argmin()], first.axes, heights, seg.name
        )
    elif image.geometry.size == (*first.size, 1):  # drawn on a picture that has no position
        grid, slices = image.geometry, [0] * len(frames)
    else:
        raise Damaged("its frames have no position")
    half = seg.fields.number("MaximumFractionalValue", 255) / 2 if kind == "FRACTIONAL" else 0.5
    pixels = seg.pixels(frame.index for frame in wanted)
    planes = (np.isin(plane, numbers) if kind == "LABELMAP" else plane >= half for plane in pixels)
    region = stacked(zip((slices[frame.index] for frame in wanted), planes, strict=True), grid, seg.name)
    notes = (f"{seg.name} holds fractions; voxels from one half up were kept.",) if kind == "FRACTIONAL" else ()
    return region, notes


def _segment_of(seg: Instance, index: int) -> int:
    return group_of(seg, index, "SegmentIdentificationSequence").integer("ReferencedSegmentNumber")
