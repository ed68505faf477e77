"""Each picture of a DICOM file with its place in the patient, the same for classic and enhanced files."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radstudy.io.dicom.fields import Fields
from radstudy.io.dicom.instance import Instance
from radstudy.io.faults import Damaged, reading

_MOST_FRAMES = 100_000
_AXIAL = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0]
_CENTIMETRES = 3


@dataclass(frozen=True, eq=False)
class Frame:
    instance: Instance
    index: int
    size: tuple[int, int]  # x, y
    spacing: list[float]  # x, y; empty where the file gives none
    orientation: list[float]  # the directions of x, then of y
    position: list[float]  # empty where the file gives none
    step: float  # the stated distance between slices, or 0
    thickness: float
    slope: float
    intercept: float
    order: tuple[float, ...]  # sorts the frames at one position into volumes

    @property
    def axes(self) -> NDArray:
        """Unit columns at exact right angles, which the header's rounded numbers are not."""
        across, down = np.reshape(self.orientation, (2, 3))
        normal = np.cross(across, down)
        axes = np.column_stack([np.cross(down, normal), down, normal])
        return axes / np.linalg.norm(axes, axis=0)

    def stacks_with(self, other: "Frame") -> bool:
        return (
            (self.size, len(self.spacing), len(self.position)) == (other.size, len(other.spacing), len(other.position))
            and all(abs(a - b) <= 1e-3 * b for a, b in zip(self.spacing, other.spacing, strict=True))
            and all(abs(a - b) <= 1e-3 for a, b in zip(self.orientation, other.orientation, strict=True))
        )


def frames_of(instance: Instance) -> list[Frame]:
    with reading(instance.name):
        count = instance.fields.integer("NumberOfFrames") or 1
        described = len(instance.fields.items("PerFrameFunctionalGroupsSequence"))
        if not 0 < count <= _MOST_FRAMES or described not in (0, count):
            raise Damaged(f"it claims {count} frames and describes {described}")
        return [_frame(instance, index, count) for index in range(count)]


def group_of(instance: Instance, index: int, sequence: str) -> Fields:
    """Where a frame's fields of one kind are: with the frame, shared by all frames, or at the top of a classic file."""
    fields = instance.fields
    own = fields.items("PerFrameFunctionalGroupsSequence")[index : index + 1]
    for groups in own + fields.items("SharedFunctionalGroupsSequence"):
        if items := groups.items(sequence):
            return items[0]
    return fields


def _frame(instance: Instance, index: int, count: int) -> Frame:
    fields = instance.fields
    measures = group_of(instance, index, "PixelMeasuresSequence")
    rescale = group_of(instance, index, "PixelValueTransformationSequence")
    step = measures.number("SpacingBetweenSlices")
    orientation, position = _place(instance, index, step if count > 1 else 0)
    order = (
        group_of(instance, index, "FrameContentSequence").number("TemporalPositionIndex"),
        *map(fields.number, ("TemporalPositionIdentifier", "EchoTime", "AcquisitionNumber", "InstanceNumber")),
        index,
    )
    return Frame(
        instance,
        index,
        (fields.integer("Columns"), fields.integer("Rows")),
        measures.numbers("PixelSpacing", 2)[::-1] or _projection_spacing(fields),
        orientation,
        position,
        abs(step),
        measures.number("SliceThickness"),
        rescale.number("RescaleSlope") or 1.0,
        rescale.number("RescaleIntercept"),
        order,
    )


def _place(instance: Instance, index: int, step: float) -> tuple[list[float], list[float]]:
    """Orientation and position. Older multi-frame files give only the first position, if any, and a step."""
    own = group_of(instance, index, "PlanePositionSequence")
    turned = group_of(instance, index, "PlaneOrientationSequence")
    if instance.modality == "NM" and (detectors := instance.fields.items("DetectorInformationSequence")):
        own = turned = detectors[0]
    orientation = turned.numbers("ImageOrientationPatient", 6)
    position = own.numbers("ImagePositionPatient", 3)
    if orientation:
        ax, ay, az, dx, dy, dz = orientation
        errors = (ax * ax + ay * ay + az * az - 1, dx * dx + dy * dy + dz * dz - 1, ax * dx + ay * dy + az * dz)
        if max(map(abs, errors)) > 0.01:
            raise Damaged("its ImageOrientationPatient is not two directions at right angles")
    elif position and instance.modality in ("CT", "MR", "PT", "SEG"):
        raise Damaged("it has a position but no ImageOrientationPatient")
    orientation = orientation or _AXIAL
    if step and not instance.fields.items("PerFrameFunctionalGroupsSequence"):
        position = (np.cross(orientation[:3], orientation[3:]) * step * index + (position or 0)).tolist()
    return orientation, position


def _projection_spacing(fields: Fields) -> list[float]:
    """The pixel size of ultrasound and radiographs."""
    for region in fields.items("SequenceOfUltrasoundRegions"):
        if region.integer("PhysicalUnitsXDirection") == region.integer("PhysicalUnitsYDirection") == _CENTIMETRES:
            return [abs(region.number("PhysicalDeltaX")) * 10, abs(region.number("PhysicalDeltaY")) * 10]
    return fields.numbers("ImagerPixelSpacing", 2)[::-1]
