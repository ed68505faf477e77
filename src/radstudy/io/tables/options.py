"""What a user may say about how a table is to be read."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PositiveInt, field_validator

from radstudy.base.settings import Record


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
"""Text that may be typed without quotes, as in `positive = 1`."""
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
DateOrder = Literal["dmy", "mdy", "ymd"]


class TableOptions(Record):
    """Each is worked out from the file unless it is given."""

    sheet: Text | None = None
    header: Annotated[tuple[PositiveInt, ...], BeforeValidator(as_list)] = ()
    """The rows that hold the headers, numbered as a spreadsheet shows them."""
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: DateOrder | None = None
    missing: Texts = ()
    """More ways of writing "no value", such as "-9"."""

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            codecs.lookup(encoding or "utf-8")
            "".encode(encoding or "utf-8")  # refuses codecs that are not for text
        except LookupError:
            raise ValueError(f'\'{encoding}\' is not known. Try "utf-8", "windows-1252" or "gbk".') from None
        return encoding
