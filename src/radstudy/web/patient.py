"""One new patient: what a model asks for, and its prediction from what was uploaded."""

import os
import threading
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path

from radstudy.api.predict import Prediction, SavedModel
from radstudy.base import progress
from radstudy.base.errors import InputError, listing
from radstudy.io.tables import read_table
from radstudy.io.tables.cells import folded
from radstudy.modelling.model import Input
from radstudy.study import patterns
from radstudy.study.saved.sources import ImageSource
from radstudy.web.stacks import Stack, read_stack
from radstudy.web.studies import version_of
from radstudy.web.uploads import Upload

ROW = "row"  # the field for a spreadsheet with the patient's values

_one_at_a_time = threading.Lock()


class FieldErrors(Exception):
    def __init__(self, errors: Mapping[str, str]) -> None:
        self.errors = errors


@dataclass(frozen=True)
class Slot:
    """A file to ask for."""

    kind: str  # "image" or "mask"
    blocks: tuple[str, ...]  # that shared one file in the study
    optional: bool

    @property
    def block(self) -> str:
        return self.blocks[0]

    @property
    def field(self) -> str:
        return f"{self.kind}:{self.block}"

    @property
    def part(self) -> str:
        """The setting that picks from a file which holds several."""
        return "series" if self.kind == "image" else "label"


@dataclass(frozen=True)
class Questions:
    model: SavedModel

    @property
    def slots(self) -> list[Slot]:
        return list(dict.fromkeys(self._slot(k, block) for block in self._images for k in ("image", "mask")))

    @property
    def values(self) -> list[Input]:
        known = {entry.name: entry for entry in self.model.file.model.columns}
        return [known.get(name) or Input(name=name, source="") for name in self.model.typed_columns]

    def has_one_part(self, slot: Slot) -> bool:
        """Whether all that read this file take the same series or region from it."""
        return len({getattr(self._images[block], slot.part) for block in slot.blocks}) == 1

    def with_parts_named_in(self, upload: Upload) -> "Questions":
        """A new patient's series and region seldom have the study's names, so the user may give others."""
        images, file = dict(self._images), self.model.file
        for slot in filter(self.has_one_part, self.slots):
            if name := upload.texts.get(f"{slot.field}:part", "").strip():
                images |= {b: images[b].model_copy(update={slot.part: patterns.literal(name)}) for b in slot.blocks}
        sources = file.sources.model_copy(update={"images": images})
        return Questions(SavedModel(file.model_copy(update={"sources": sources})))

    def answer(self, upload: Upload) -> tuple[Prediction, dict[str, Stack]]:
        """The prediction, by the call that the command line makes, and each image with its outline."""
        files, values, prevalence = self._read(upload)
        images, masks = ({s.block: path for s, path in files.items() if s.kind == k} for k in ("image", "mask"))
        try:
            with _one_at_a_time, _caching_in(upload.place), progress.listening(lambda *_: None):
                prediction = self.model.predict_one(images, masks, values, prevalence=prevalence)
            return prediction, {region.block: read_stack([region]) for region in prediction.regions}
        except InputError as error:
            raise FieldErrors(self._by_field(str(error), files, upload)) from None

    @property
    def _images(self) -> Mapping[str, ImageSource]:
        return self.model.file.sources.images

    def _slot(self, kind: str, block: str) -> Slot:
        pattern = getattr(self._images[block], kind)
        users = [name for name, each in self._images.items() if pattern and getattr(each, kind) == pattern] or [block]
        return Slot(kind, tuple(users), kind == "mask" and bool(self._images[users[0]].mask_from))

    def _read(self, upload: Upload) -> tuple[dict[Slot, Path], dict[str, str], float | None]:
        files, errors, prevalence = {}, {}, None
        values = {each.name: upload.texts.get(value_field(each.name), "").strip() for each in self.values}

        @contextmanager
        def field(name: str) -> Iterator[None]:
            try:
                yield
            except InputError as error:
                errors[name] = upload.plain(str(error))

        for slot in self.slots:
            with field(slot.field):
                if f"{slot.field}:folder" in upload.files:
                    files[slot] = upload.folder_of(f"{slot.field}:folder")
                elif slot.field in upload.files:
                    files[slot] = upload.scan(slot.field)
                elif not slot.optional:
                    raise InputError(f"Choose the {slot.kind}.")
        with field(ROW):
            for table in upload.files.get(ROW, [])[:1]:
                values |= self._from_row(table, [name for name, value in values.items() if not value])
        with field("prevalence"):
            prevalence = _share(upload.texts.get("prevalence", ""))
        if errors:
            raise FieldErrors(errors)
        return files, values, prevalence

    def _from_row(self, table: Path, wanted: list[str]) -> dict[str, str]:
        sheet = read_table(table)
        if len(sheet) != 1:
            raise InputError(f"{table.name} has {len(sheet)} rows of patients. Keep the headers and one patient's row.")
        row = {folded(header): sheet.texts(at)[0] for at, header in enumerate(sheet.headers)}
        headers = ChainMap(*(each.columns for each in self.model.file.sources.tables.values()))
        found = {name: row.get(folded(name), row.get(folded(headers.get(name, name)))) for name in wanted}
        if absent := [name for name, text in found.items() if text is None]:
            raise InputError(f"{table.name} has no column {listing(absent, 5)}. Add it, or type the value.")
        return {name: text or "" for name, text in found.items()}

    def _by_field(self, message: str, files: Mapping[Slot, Path], upload: Upload) -> dict[str, str]:
        """Each line goes beside the file or the value that it names. If it names a mask and an image, the mask."""
        clues = {str(path): slot.field for slot, path in sorted(files.items(), key=lambda each: each[0].kind != "mask")}
        clues |= {f"The values given, column '{each.name}': ": value_field(each.name) for each in self.values}
        clues |= {f"the '{slot.block}' image": slot.field for slot in files if slot.kind == "image"}
        errors: dict[str, str] = {}
        for line in message.splitlines():
            clue = next((each for each in clues if each in line), "")
            name = clues.get(clue, "form")
            text = upload.plain(line.replace(clue, "") if name.startswith("value:") else line)
            errors[name] = f"{errors.get(name, '')}\n{text}".strip()
        return errors


def value_field(column: str) -> str:
    """A header may hold any character, and a field's name may not."""
    return f"value:{version_of(column)[:12]}"


def _share(percent: str) -> float | None:
    if not percent.strip():
        return None
    with suppress(InvalidOperation):
        if 0 < (share := Decimal(percent.strip("% ").replace(",", ".")) / 100) < 1:  # 14.3% is exactly what 0.143 is
            return float(share)
    raise InputError("Give a percentage between 0 and 100, such as 15, or leave it empty.")


@contextmanager
def _caching_in(place: Path) -> Iterator[None]:
    """The feature cache holds a picture of each region, so a new patient's entries must go with their upload."""
    before = os.environ.get("RADSTUDY_CACHE", "")
    os.environ["RADSTUDY_CACHE"] = str(place / "cache")
    try:
        yield
    finally:
        os.environ["RADSTUDY_CACHE"] = before
