"""The study file's language."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from radstudy.base.settings import Record
from radstudy.imaging.settings import FeatureSettings, Modality
from radstudy.io.tables.options import TableOptions, Text, Texts, as_list
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import CLINICAL
from radstudy.study.settings.images import Files, ImageBlock, Outline
from radstudy.study.settings.models import ALIASES, ModelBlock, expand
from radstudy.study.settings.patients import Patients, Positive, Threshold
from radstudy.study.settings.splits import Holdout, Validation
from radstudy.study.settings.tables import FILE, FeatureTable, JoinedTable, TableBlock, TableFile

__all__ = [
    "FILE",
    "FORMAT",
    "FeatureSettings",
    "FeatureTable",
    "Files",
    "Holdout",
    "ImageBlock",
    "JoinedTable",
    "Modality",
    "Name",
    "Outline",
    "Patients",
    "Positive",
    "Study",
    "TableBlock",
    "TableFile",
    "TableOptions",
    "Text",
    "Texts",
    "Threshold",
    "Validation",
    "as_list",
]

FORMAT = 1
RESERVED_COHORTS = ("training", "resampled")

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def _safe_as_file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,39}", name) or _WINDOWS_DEVICE.fullmatch(name):
        raise ValueError(f"'{name}' cannot be part of a file's name. Use up to 40 letters, digits, '_' and '-'.")
    return name


Name = Annotated[str, AfterValidator(_safe_as_file_name)]


class Study(Record):
    """A study file with its recipe merged in. `study.file.load_study` makes one."""

    format: int = FORMAT
    title: str | None = None
    synthetic: bool = False
    recipe: str = "default"
    seed: int = 1
    patients: Patients
    images: dict[Name, ImageBlock] = Field(default_factory=dict)
    tables: dict[Name, FeatureTable] = Field(default_factory=dict)
    derived: dict[str, str] = Field(default_factory=dict)
    holdout: dict[Name, Holdout] = Field(default_factory=dict)
    validation: Validation = Validation()
    features: dict[str, Any] = Field(default_factory=dict)
    models: dict[Name, ModelBlock] = Field(default_factory=dict)

    _folder: Path = PrivateAttr(default_factory=Path)

    @property
    def folder(self) -> Path:
        """What the study's paths are relative to."""
        return self._folder

    def located(self, folder: Path) -> Self:
        study = self.model_copy()
        study._folder = folder
        return study

    @property
    def blocks(self) -> tuple[str, ...]:
        """The [images] and [tables] blocks whose features are predictors."""
        return (*(name for name, block in self.images.items() if not block.measure_only), *self.tables)

    @property
    def plans(self) -> dict[str, Plan]:
        """Each model after those that it uses, with aliases and `for_each` expanded."""
        return expand(self.models, self.blocks)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.blocks or self.patients.clinical):
            raise ValueError("there are no predictors. Add [images.NAME], [tables.NAME], or clinical in [patients].")
        _refuse_clashes("block", [*self.images, *self.tables], [CLINICAL, *ALIASES, *self.models])
        _refuse_clashes("model", list(self.models), list(ALIASES))
        _refuse_clashes("model", list(self.plans), [*self.images, *self.tables])
        _refuse_clashes("hold-out", list(self.holdout), list(RESERVED_COHORTS))
        for name, block in self.images.items():
            source = self.images.get(block.mask_from or name)
            if block.mask_from and (source is None or source.mask_from):
                raise ValueError(f"images.{name}.mask_from must name another [images] block with a mask of its own.")
        return self


def _refuse_clashes(kind: str, names: list[str], taken: list[str]) -> None:
    """Letter case does not tell names apart, because it does not tell files apart on Windows and macOS."""
    for position, name in enumerate(names):
        if name.casefold() in (other.casefold() for other in taken + names[:position]):
            raise ValueError(f"a {kind} cannot be called '{name}', because that name is in use. Choose another.")
