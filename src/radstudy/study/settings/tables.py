"""The keys that say where a table is, and how it is matched to the patients."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from radstudy.io.tables.options import TableOptions, Texts, as_list

FILE = "file"  # the column that says which of several files a row came from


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
