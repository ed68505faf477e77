"""[holdout.NAME] and [validation] blocks."""

from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from radstudy.base.settings import Record
from radstudy.io.tables.options import Texts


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
