"""[images.NAME] blocks."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from radstudy.base.settings import Record
from radstudy.imaging.settings import FeatureSettings, Modality
from radstudy.io.tables.options import Text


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
    pixel_mm: Annotated[float, Field(gt=0, allow_inf_nan=False)] | str | None = None
    """The side of a pixel in 2D pictures: a number, or a formula of the patient's columns."""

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
