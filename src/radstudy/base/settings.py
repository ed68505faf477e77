"""Immutable, validated records, and errors about them in the user's terms."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from radstudy.base.errors import InputError, suggestion


class Record(BaseModel):
    """A frozen value that is read from, or saved to, a file. An unknown key is refused with the nearest valid one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            unknown = [f"unknown key '{key}'. {suggestion(str(key), known)}" for key in data if key not in known]
            if unknown:
                raise ValueError(" ".join(unknown))
        return data


R = TypeVar("R", bound=Record)


def parse(kind: type[R], data: object, source: object) -> R:
    """Validate `data`, which came from `source`, or raise an error that lists every fault."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise InputError("\n".join(f"{source}: {_explain(fault)}" for fault in error.errors())) from None


def _explain(fault: ErrorDetails) -> str:
    place = ".".join(str(part) for part in fault["loc"])
    context = fault.get("ctx", {})
    match fault["type"]:
        case "missing":
            return f"the key '{place}' is missing. Add it."
        case "value_error":
            what = str(context["error"])
        case "union_tag_invalid":
            options = [tag.strip("' ") for tag in context["expected_tags"].split(",")]
            what = f"'{context['tag']}' is not known. {suggestion(context['tag'], options)}"
        case _:
            what = f"{fault['msg']}; found {fault['input']!r:.80}."
    return f"{place}: {what}" if place else what
