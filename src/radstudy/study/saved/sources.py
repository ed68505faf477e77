"""How a model's columns are got for new patients. It goes into model files, so it holds no id or absolute path."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field

from radstudy.base.settings import Record
from radstudy.imaging.settings import FeatureSettings, Modality
from radstudy.io.tables.options import Texts
from radstudy.study.settings import Files, JoinedTable, Positive
from radstudy.study.variables.arithmetic import Formula


class ImageSource(Files):
    """An [images] block, with what the training scans were like."""

    modality: Modality
    settings: FeatureSettings
    features: tuple[str, ...] | None = None
    """The ones to extract, without the block's name; None for all."""
    spacing: tuple[tuple[float, float], ...] = ()
    """The range of the voxels' shortest, middle and longest side."""
    scanners: tuple[str, ...] = ()
    units: str | None = None
    flat: bool | None = None


class TableSource(Record):
    """A [tables] block."""

    columns: dict[str, str]
    """The header for each feature."""
    missing: Texts = ()
    aliases: dict[str, Texts] = Field(default_factory=dict)
    beside: JoinedTable | None = None
    """Where the features are when the new patients' own table lacks them."""


class Sources(Record):
    id: str | None = None
    outcome: str
    positive: Positive
    negative: Texts = ()
    group: str | None = None
    batch: str | None = None
    batches: tuple[str, ...] = ()
    missing: Texts = ()
    aliases: dict[str, Texts] = Field(default_factory=dict)
    joins: tuple[dict[str, Any], ...] = ()
    """The keys of each `join` to another sheet of the patients' own workbook."""
    derived: dict[str, str] = Field(default_factory=dict)
    images: dict[str, ImageSource] = Field(default_factory=dict)
    tables: dict[str, TableSource] = Field(default_factory=dict)

    def narrowed(self, columns: Iterable[str], batch: bool) -> Self:
        """Only what yields these columns. `batch` says whether the model adjusts for batches."""
        needed = set(columns)
        for name, text in reversed(self.derived.items()):  # a formula uses only earlier ones
            if name in needed:
                needed.update(Formula(text).names)
        features = {block: self._features_of(block, needed) for block in self.images}
        lenders = {source.mask_from for block, source in self.images.items() if features[block]}
        tables = {
            block: source.model_copy(update={"columns": {k: v for k, v in source.columns.items() if k in needed}})
            for block, source in self.tables.items()
        }
        return self.model_copy(
            update={
                "batch": self.batch if batch else None,
                "batches": self.batches if batch else (),
                "derived": {name: text for name, text in self.derived.items() if name in needed},
                "images": {
                    block: source.model_copy(update={"features": features[block]})
                    for block, source in self.images.items()
                    if features[block] or block in lenders
                },
                "tables": {block: source for block, source in tables.items() if source.columns},
            }
        )

    def _features_of(self, block: str, columns: Iterable[str]) -> tuple[str, ...]:
        """Those of `columns` that this [images] block yields, without its name."""
        known = set(self.images[block].features or ())
        names = (name.removeprefix(f"{block}_") for name in columns if name.startswith(f"{block}_"))
        return tuple(sorted(name for name in names if name in known))
