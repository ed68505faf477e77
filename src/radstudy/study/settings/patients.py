"""The [patients] block."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from radstudy.base.settings import Record
from radstudy.io.tables.options import Texts, as_list
from radstudy.study.settings.tables import JoinedTable, TableBlock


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
            shared = {key: data[key] for key in ("table", "missing") if key in data}
            joins = [shared | each if isinstance(each, dict) else each for each in as_list(data["join"])]
            return data | {"join": joins}
        return data

    @field_validator("exclude", mode="before")
    @classmethod
    def _gives_reasons(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError('give a reason for each id, as in exclude = { "P007" = "motion artefact" }.')
        return value
