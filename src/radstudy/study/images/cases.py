"""Finds each patient's images and masks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from radstudy.base.errors import InputError
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.images import read_image
from radstudy.io.volume import Image
from radstudy.study import patterns
from radstudy.study.patients.cohort import Cohort
from radstudy.study.patients.ids import id_texts, loosely
from radstudy.study.patients.register import Register
from radstudy.study.problems import Problems
from radstudy.study.saved.sources import ImageSource
from radstudy.study.settings import Outline
from radstudy.study.variables.arithmetic import Formula


@dataclass(frozen=True)
class Picture:
    """The arguments that read one image."""

    path: Path
    series: str | None
    volume: int | None
    for_mask: Path | None  # which may pick the series of a DICOM export
    pixel_mm: float | None = None

    def read(self) -> Image:
        image = read_image(self.path, series=self.series, volume=self.volume, for_mask=self.for_mask)
        if self.pixel_mm is None:
            return image
        if len(image.values) > 1 or image.geometry.spacing[:2] != (1, 1):
            raise InputError(f"{self.path} states its own voxel size. pixel_mm is for pictures such as PNG: remove it.")
        return replace(image, geometry=replace(image.geometry, spacing=(self.pixel_mm, self.pixel_mm, 1.0)))


@dataclass(frozen=True, eq=False)
class Region:
    """One outline to be measured."""

    block: str
    repeat: str | None
    picture: Picture
    drawn_on: Picture  # another picture when the mask is carried over
    mask: Path
    label: int | str | None
    settings: FeatureSettings
    only: tuple[str, ...] | None


@dataclass(frozen=True, eq=False)
class Case:
    patient: str
    regions: tuple[Region, ...]


class _Absent(InputError):
    """A file that is not there, which is no fault where it is optional."""


def path_values(register: Register, column: str, id_column: str | None) -> Sequence[str]:
    """What stands for "{column}" in each patient's paths."""
    is_id = id_column and register.same_column(column, id_column)
    return id_texts(register, column) if is_id else register.cells(column, verbatim=True).texts


def pixel_columns(source: ImageSource) -> tuple[str, ...]:
    return Formula(source.pixel_mm).names if isinstance(source.pixel_mm, str) else ()


def pixel_sizes(source: ImageSource, register: Register) -> list[float | None]:
    """Each patient's `pixel_mm`."""
    if not isinstance(source.pixel_mm, str):
        return [source.pixel_mm] * len(register)
    columns = {name: register.cells(name) for name in pixel_columns(source)}
    sizes = Formula(source.pixel_mm).evaluate({name: cells.numbers().values for name, cells in columns.items()})
    if unusable := [row for row, size in enumerate(sizes) if not size > 0]:
        raise next(iter(columns.values())).refuse(unusable, "gives no pixel size. Fill it in, or exclude the patient.")
    return sizes.tolist()


class CaseFinder:
    def __init__(
        self, images: Mapping[str, ImageSource], repeats: Mapping[str, Mapping[str, Outline]], folder: Path
    ) -> None:
        self._images, self._repeats, self._folder = images, repeats, folder.resolve()
        self._neighbours = cache(_loose_names)

    def find(self, cohort: Cohort, id_column: str | None, problems: Problems) -> list[Case]:
        columns = {name: path_values(cohort.register, name, id_column) for name in self._columns()}
        sizes = {block: pixel_sizes(source, cohort.register) for block, source in self._images.items()}
        found: list[list[Region]] = [[] for _ in cohort.ids]
        for block in (name for name, source in self._images.items() if source.features != ()):
            faults = {}
            for row, regions in enumerate(found):
                try:
                    values = {name: texts[row] for name, texts in columns.items()}
                    regions += self._regions(block, values, {name: each[row] for name, each in sizes.items()})
                except InputError as error:
                    faults[cohort.ids[row]] = str(error)
            if len(faults) == len(found) > 3:
                problems.error(f"images.{block} fails for every patient. For the first: {next(iter(faults.values()))}")
                continue
            for patient, fault in faults.items():
                problems.error(fault, patient)
            self._require_repeats(block, found, problems)
        return [Case(patient, tuple(regions)) for patient, regions in zip(cohort.ids, found, strict=True)]

    def _columns(self) -> list[str]:
        texts = [each for s in self._images.values() for each in (s.image, s.mask, s.label, s.series)]
        texts += [each for block in self._repeats.values() for o in block.values() for each in (o.mask, o.label)]
        return list(dict.fromkeys(name for text in texts for name in patterns.columns_in(text)))

    def _require_repeats(self, block: str, found: list[list[Region]], problems: Problems) -> None:
        seen = {region.repeat for regions in found for region in regions if region.block == block}
        for name, outline in self._repeats.get(block, {}).items():
            if seen and name not in seen:
                problems.error(f"images.{block}.repeats.{name}: no patient has {outline.mask}. Correct the pattern.")

    def _regions(self, block: str, values: Mapping[str, str], pixel_mm: Mapping[str, float | None]) -> Iterator[Region]:
        source = self._images[block]
        owner = block
        if source.mask_from and not (source.mask and self._optional(source.mask, values)):
            owner = source.mask_from
        drawer = self._images[owner]
        mask = self._existing("mask", drawer.mask or "", values)
        drawn_on = self._picture(drawer, mask, values, pixel_mm[owner])
        picture = drawn_on if owner == block else self._picture(source, None, values, pixel_mm[block])
        outlines: dict[str | None, tuple[Path | None, int | str | None]] = {None: (mask, drawer.label)}
        for name, outline in self._repeats.get(owner, {}).items() if block in self._repeats else ():
            label = drawer.label if outline.label is None else outline.label
            outlines[name] = (self._optional(outline.mask, values), label)
        for repeat, (path, label) in outlines.items():
            if path:
                label = patterns.fill(label, values) or None if isinstance(label, str) else label
                yield Region(block, repeat, picture, drawn_on, path, label, source.settings, source.features)

    def _picture(
        self, source: ImageSource, mask: Path | None, values: Mapping[str, str], pixel_mm: float | None
    ) -> Picture:
        path = self._existing("image", source.image, values)
        series = patterns.fill(source.series or "", values) or None
        # Without the mask, blocks that share a plain image file ask for the same picture, and it is read once.
        plain = path.name.lower().endswith((".nii", ".nii.gz", ".nrrd", ".mha"))
        return Picture(path, series, source.volume, None if plain else mask, pixel_mm)

    def _optional(self, pattern: str, values: Mapping[str, str]) -> Path | None:
        try:
            return self._existing("mask", pattern, values)
        except _Absent:
            return None

    def _existing(self, kind: str, pattern: str, values: Mapping[str, str]) -> Path:
        if blank := [name for name in patterns.columns_in(pattern) if not values[name]]:
            raise _Absent(f"the column '{blank[0]}' is empty, so the {kind} {pattern} cannot be found. Fill it in.")
        path = patterns.locate(pattern, values, self._folder)
        if os.path.exists(path):  # noqa: PTH110  (False, and no exception, for a name that no file could have)
            return path
        first = next(each for each in (path, *path.parents) if os.path.exists(each.parent) or each == each.parent)  # noqa: PTH110
        near = self._neighbours(first.parent).get(_loose_name(first.name))
        hint = f"Is '{near}' meant for '{first.name}'? " if near else ""
        if near and near != first.name and near.replace("0", "") == first.name.replace("0", ""):
            column = next(iter(patterns.columns_in(pattern)), "ID")
            hint += f"A pattern such as {{{column}:03}} pads an id with zeros. "
        raise _Absent(f"the {kind} {path} does not exist. {hint}Add the file, or correct the id or the pattern.")


def _loose_name(name: str) -> str:
    return loosely(name.partition(".")[0])


def _loose_names(folder: Path) -> dict[str, str]:
    return {_loose_name(path.name): path.name for path in sorted(folder.glob("*"))}
