"""Sorts a folder's files into series, and chooses one."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from radstudy.base.errors import InputError
from radstudy.io.dicom.frames import Frame, frames_of
from radstudy.io.dicom.instance import Instance
from radstudy.io.faults import reading

_NOT_SCANS = ("RTSTRUCT", "SEG", "RTDOSE")
_MOST_LISTED = 40
_MOST_SHAPES = 8


@dataclass(frozen=True)
class Series:
    uid: str
    number: str
    description: str
    instances: list[Instance]

    def __str__(self) -> str:
        files = f"{len(self.instances)} files" if len(self.instances) > 1 else "1 file"
        return f"{self.number or self.uid} '{self.description}' ({self.instances[0].modality}, {files})"

    @property
    def is_aside(self) -> bool:
        """A scout, a dose report or a screen capture."""
        return all(map(_is_aside, self.instances))


@dataclass(frozen=True)
class Chosen:
    uid: str
    frames: list[Frame]
    notes: tuple[str, ...]


def choose_series(
    instances: list[Instance], wanted: str | int | None, named_by_mask: Callable[[], set[str]], source: str
) -> Chosen:
    """The series that the user names; failing that the one that the mask names; failing that the only scan."""
    found = _grouped(instances)
    if not found:
        kinds = ", ".join(sorted({instance.modality or "unknown" for instance in instances}))
        raise InputError(f"{source} holds DICOM of kind {kinds}, but no image. Are the image and the mask swapped?")
    listed = "; ".join(map(str, found[:_MOST_LISTED])) + ("; and more" if len(found) > _MOST_LISTED else "")
    left = found if wanted is None else _matching(found, str(wanted))
    if not left:
        raise InputError(f"{source} has no series '{wanted}'. It holds: {listed}. Set series to one of these.")
    if len(left) > 1:
        named = named_by_mask()
        left = [s for s in left if s.uid in named] or [s for s in left if not s.is_aside] or left
    if len(left) > 1:
        which = "" if wanted is None else f", of which {len(left)} match '{wanted}'"
        raise InputError(
            f"{source} holds {len(found)} series{which}: {listed}. "
            "Choose one by setting series to its description or number."
        )
    (series,) = left
    had_rival = any(other is not series and not other.is_aside for other in found)
    notes = [f"{source} holds {len(found)} series; series {series} was read."] if had_rival else []
    frames, others = _main_stack(series, source)
    if others:
        notes.append(f"{source}: {others} scout or other pictures that do not stack with the slices were left out.")
    return Chosen(series.uid, frames, tuple(notes))


def scan_modalities(instances: list[Instance]) -> set[str]:
    return {series.instances[0].modality for series in _grouped(instances) if not series.is_aside}


def _grouped(instances: list[Instance]) -> list[Series]:
    groups: dict[tuple[str, str], list[Instance]] = defaultdict(list)
    for instance in instances:
        with reading(instance.name):
            if instance.modality not in _NOT_SCANS and instance.fields.integer("Rows"):
                uid = instance.fields.text("SeriesInstanceUID")
                groups[uid, "" if uid else _number(instance)].append(instance)  # some anonymisers blank the UID
    found = []
    for (uid, _), members in groups.items():
        with reading(members[0].name):
            found.append(Series(uid, _number(members[0]), members[0].fields.text("SeriesDescription"), members))
    return sorted(found, key=lambda series: series.number.zfill(12))


def _number(instance: Instance) -> str:
    return "".join(f"{number:.0f}" for number in instance.fields.numbers("SeriesNumber", 1))


def _matching(found: list[Series], wanted: str) -> list[Series]:
    """By a whole name if any fits, and otherwise by part of the description."""
    text = wanted.strip().casefold()
    whole = [s for s in found if text in (s.uid, s.number, s.description.casefold())]
    if whole or text.isdigit():
        return whole
    return [s for s in found if fnmatchcase(s.description.casefold(), f"*{text.replace('[', '[[]')}*")]


def _is_aside(instance: Instance) -> bool:
    kinds = instance.fields.text("ImageType").split("\\")
    capture = instance.fields.text("SOPClassUID") == "1.2.840.10008.5.1.4.1.1.7"
    return "LOCALIZER" in kinds or (capture and "ImagePositionPatient" not in instance.fields.dataset)


def _main_stack(series: Series, source: str) -> tuple[list[Frame], int]:
    """The frames of one size and orientation, and how many others the series holds."""
    scans = [instance for instance in series.instances if not _is_aside(instance)] or series.instances
    stacks: list[list[Frame]] = []
    for frame in (frame for instance in scans for frame in frames_of(instance)):
        if stack := next((stack for stack in stacks if frame.stacks_with(stack[0])), None):
            stack.append(frame)
        elif len(stacks) < _MOST_SHAPES:
            stacks.append([frame])
    main = max(stacks, key=len)
    others = [stack for stack in stacks if stack is not main]
    if len(stacks) == _MOST_SHAPES or any(len(stack) > 1 or len(main) == 1 for stack in others):
        raise InputError(
            f"Series {series} in {source} holds pictures of several sizes or orientations, which do not form one "
            "volume. Put the slices that you want in a folder of their own."
        )
    return main, len(series.instances) - len(scans) + len(others)
