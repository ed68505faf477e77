"""The study file's language."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from radstudy.base.settings import Record
from radstudy.imaging.settings import FeatureSettings, Modality
from radstudy.io.tables.options import TableOptions, Text, Texts, as_list
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import CLINICAL
from radstudy.study.settings.models import ALIASES, ModelBlock, expand

FORMAT = 1
FILE = "file"  # the column that says which of several files a row came from
RESERVED_COHORTS = ("training", "resampled")

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def _safe_as_file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,39}", name) or _WINDOWS_DEVICE.fullmatch(name):
        raise ValueError(f"'{name}' cannot be part of a file's name. Use up to 40 letters, digits, '_' and '-'.")
    return name


Name = Annotated[str, AfterValidator(_safe_as_file_name)]


class TableFile(TableOptions):
    """One of several files. What it leaves unsaid comes from its block."""

    path: str = Field(pattern=r"^[^\x00]+$")
    name: str | None = None
    """Its value in the column "file"; by default the file's stem."""
    rename: dict[str, str] = Field(default_factory=dict)
    """New names for this file's headers."""


def _as_files(value: Any) -> Any:
    return [{"path": item} if isinstance(item, str) else item for item in as_list(value)]


class TableBlock(TableOptions):
    """Rows from one file, or from several stacked."""

    table: Annotated[tuple[TableFile, ...], BeforeValidator(_as_files), Field(min_length=1)]
    id: str | None = None
    aliases: dict[str, Texts] = Field(default_factory=dict)
    """Other headers under which a column appears."""


class JoinedTable(TableBlock):
    """More columns for the same patients, matched by id."""

    id_pattern: str | None = None
    """Where the id lies in a longer text, such as "{id}_*"."""
    unmatched: Literal["stop", "allow"] = "stop"
    duplicates: Literal["stop", "first"] = "stop"

    @field_validator("id_pattern")
    @classmethod
    def _names_the_id(cls, pattern: str | None) -> str | None:
        if pattern is not None and pattern.lower().count("{id}") != 1:
            raise ValueError('write {id} once where the id stands, and * for any other text, as in "{id}_*".')
        return pattern


class FeatureTable(JoinedTable):
    """A [tables.NAME] block: features that were extracted elsewhere."""

    columns: Texts = ()
    exclude: Texts = ()


class Threshold(Record):
    """Makes a case of each patient whose measurement lies on one side of a value."""

    below: float | None = None
    at_most: float | None = None
    at_least: float | None = None
    above: float | None = None

    @model_validator(mode="after")
    def _has_one_side(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give exactly one of below, at_most, at_least and above.")
        return self


def _as_positive(value: Any) -> Any:
    # Told apart here, so that a mistake gets one message and not one for each member of the union.
    return Threshold.model_validate(value) if isinstance(value, dict) else value


Positive = Annotated[Threshold | Texts, BeforeValidator(_as_positive)]


class Patients(TableBlock):
    outcome: str
    positive: Positive = ()
    """Required, but asked for only once the outcome's values can be listed."""
    negative: Texts = ()
    """Needed only where several values mean "not a case"."""
    clinical: Texts = ()
    categories: Texts = ()
    """Columns that are categories although they hold numbers."""
    confirmed: Texts = ()
    """Predictors that are allowed to look like the outcome."""
    group: str | None = None
    batch: str | None = None
    centre: str | None = None
    subgroups: Texts = ()
    readers: Texts = ()
    """Columns with a reader's own diagnosis, in the outcome's words."""
    agreement: dict[str, tuple[str, str]] = Field(default_factory=dict)
    """For each thing that two readers measured, their two columns."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    exclude: dict[str, str] = Field(default_factory=dict)
    """The reason for each excluded id."""
    join: tuple[JoinedTable, ...] = ()

    @property
    def roles(self) -> dict[str, str]:
        """The columns that are named for something other than prediction, each with that use."""
        named: dict[str, Sequence[str | None]] = {
            "id": [self.id],
            "outcome": [self.outcome],
            "group": [self.group],
            "batch": [self.batch],
            "centre": [self.centre],
            "subgroup": self.subgroups,
            "reader": self.readers,
            "agreement": [column for pair in self.agreement.values() for column in pair],
        }
        roles: dict[str, str] = {}
        for role, columns in named.items():
            roles |= {column: role for column in columns if column and column not in roles}
        return roles

    @model_validator(mode="before")
    @classmethod
    def _joins_default_to_this_table(cls, data: Any) -> Any:
        if isinstance(data, dict) and "join" in data and "table" in data:
            joins = [
                {"table": data["table"]} | each if isinstance(each, dict) else each for each in as_list(data["join"])
            ]
            return data | {"join": joins}
        return data

    @field_validator("exclude", mode="before")
    @classmethod
    def _gives_reasons(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError('give a reason for each id, as in exclude = { "P007" = "motion artefact" }.')
        return value


class Outline(Record):
    """A repeated outline. Its label is the main outline's unless it has one of its own."""

    mask: str
    label: int | str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _from_a_path(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        return validate({"mask": data} if isinstance(data, str) else data)


class Files(Record):
    """Where each patient's image and outline are."""

    image: str
    mask: str | None = None
    mask_from: str | None = None
    """The block whose mask is carried over by registration, for patients with no `mask`."""
    label: int | str | None = None
    series: Text | None = None
    volume: int | None = None

    @model_validator(mode="after")
    def _has_a_mask(self) -> Self:
        if self.mask is None and self.mask_from is None:
            raise ValueError("give 'mask', or name another block in 'mask_from'.")
        return self


class ImageBlock(Files):
    """An [images.NAME] block: one region on one phase or sequence."""

    modality: Annotated[Modality, BeforeValidator(lambda value: str(value).lower())]
    repeats: dict[str, Outline] = Field(default_factory=dict)
    measure_only: bool = False
    """Its features serve [derived] columns and are no predictors themselves."""
    parameters: str | None = None
    """A PyRadiomics parameter file, in place of the modality's and the recipe's settings."""
    features: dict[str, Any] = Field(default_factory=dict)
    """In a loaded study, every setting."""

    @property
    def settings(self) -> FeatureSettings:
        return FeatureSettings.model_validate(self.features)


class Holdout(Record):
    """The patients `after` a date or number, those with one of `values`, or a random `fraction` of the rest."""

    column: str | None = None
    after: date | float | None = None
    values: Texts = ()
    fraction: float | None = Field(None, gt=0, lt=1)

    @field_validator("after", mode="before")
    @classmethod
    def _is_date_or_number(cls, value: Any) -> Any:
        if isinstance(value, str):
            try:
                return date.fromisoformat(value)
            except ValueError:
                raise ValueError(f"'{value}' is no date. Write year-month-day, as in after = 2022-12-31.") from None
        if isinstance(value, int | float):
            return float(value)
        return value.date() if isinstance(value, datetime) else value

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        rules = (self.after is not None) + bool(self.values)
        if (rules, self.column is not None) != ((0, False) if self.fraction else (1, True)):
            raise ValueError("give 'column' with 'after', or 'column' with 'values', or 'fraction' alone.")
        return self


class Validation(Record):
    method: Literal["cv", "splits", "bootstrap", "none"] = "cv"
    folds: int = Field(5, ge=2, le=100)
    repeats: int = Field(3, ge=1, le=10_000)
    """Of the cross-validation, or the number of splits or of bootstrap samples."""
    fraction: float = Field(0.3, gt=0, lt=1)
    """The test part of each split."""

    @model_validator(mode="before")
    @classmethod
    def _repeats_suit_the_method(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("method") in ("splits", "bootstrap"):
            return {"repeats": 20 if data["method"] == "splits" else 200} | data
        return data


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
