"""What to measure and how: the study file's [features] table, and the defaults for each modality.

TOML has no empty value, so each option is switched off by 0, false or an empty list.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from radstudy.base.errors import InputError, suggestion
from radstudy.base.settings import Record, parse
from radstudy.imaging.conventions import STANDARDS

Modality = Literal["ct", "mr", "pet", "other"]
Standard = Literal["default", "pyradiomics", "ibsi"]
FilterName = Literal["original", "wavelet", "log", "square", "squareroot", "logarithm", "exponential", "gradient"]
Interpolation = Literal["bspline", "linear", "nearest", "gaussian", "lanczos", "hamming", "cosine", "welch", "blackman"]
Weighting = Literal["none", "equal", "manhattan", "euclidean", "infinity"]

TEXTURES = ("glcm", "gldm", "glrlm", "glszm", "ngtdm")
FAMILIES = ("shape", "shape2D", "firstorder", *TEXTURES)

Amount = Annotated[float, Field(ge=0)]
Millimetres = Annotated[float, Field(ge=0, le=100)]
Bounds = Annotated[tuple[float, ...], Field(max_length=2)]  # none, [lowest] or [lowest, highest]
Distances = tuple[Annotated[int, Field(ge=1, le=10)], ...]


class FeatureSettings(Record):
    """With nothing set, these are PyRadiomics' default settings."""

    standard: Standard = "default"
    reorient: bool = False  # first turn the image to one order of rows and slices

    # The region, in this order
    largest_piece: bool = False
    shrink_mm: Millimetres = 0
    grow_mm: Millimetres = 0
    ring_mm: Millimetres = 0  # measure a shell of this thickness around the region instead
    largest_slice: bool = False  # filters stay 3D
    force_2d: bool = False  # texture has no neighbours across slices
    slice_axis: Literal["z", "y", "x"] = "z"  # of the stored array
    min_voxels: int = Field(2, ge=2)
    min_dimensions: int = Field(2, ge=1, le=3)

    # The image, in this order
    window_level: float = 0
    window_width: Amount = 0
    normalise: bool = False
    normalise_clip: Amount = 0  # in standard deviations
    normalise_scale: float = Field(100, gt=0)
    denoise_mm: Millimetres = 0  # the Gaussian's sigma
    spacing: tuple[Millimetres, Millimetres, Millimetres] = (0, 0, 0)  # x, y, z, or one number; 0 keeps an axis
    interpolation: Interpolation = "bspline"
    round_intensities: bool = False
    pad: int = Field(5, ge=0, le=100)  # what filters see under the pyradiomics standard
    pre_crop: bool = False  # likewise

    # Voxels to keep in the region
    keep_range: Bounds = ()
    keep_relative: Bounds = ()  # as fractions of the region's maximum
    keep_sd: Bounds = ()  # around the region's mean; one number n means [-n, n]
    resegment_shape: bool = False

    filters: tuple[FilterName, ...] = Field(("original",), min_length=1)
    log_sigmas: tuple[Annotated[int | float, Field(gt=0, le=50)], ...] = (2.0, 3.0)
    wavelet: str = "coif1"
    wavelet_levels: int = Field(1, ge=1, le=4)
    wavelet_start_level: int = Field(0, ge=0, le=3)

    # Giving one of the first two clears the other
    bin_width: Amount = 25
    bin_count: int = Field(0, ge=0)
    filter_bin_widths: dict[FilterName, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)

    families: tuple[str, ...] = Field(("shape", "firstorder", *TEXTURES), min_length=1)  # or "glcm_Contrast"
    distances: Distances = Field((1,), min_length=1)  # neighbours in GLCM, GLDM and NGTDM, pooled
    glcm_by_direction: Distances = ()  # adds, at each distance, every direction with their mean and SD
    glrlm_by_direction: bool = False  # likewise
    weighting: Weighting = "none"  # otherwise GLCM's and GLRLM's directions are merged
    symmetric_glcm: bool = True
    gldm_tolerance: int = Field(0, ge=0)
    intensity_shift: float = 0  # added for Energy, TotalEnergy and RootMeanSquared

    @model_validator(mode="before")
    @classmethod
    def _one_kind_of_bin(cls, data: Any) -> Any:
        return _with_one_kind_of_bin(data) if isinstance(data, Mapping) else data

    @field_validator("spacing", mode="before")
    @classmethod
    def _spacing_for_each_axis(cls, value: Any) -> Any:
        if isinstance(value, int | float) and value is not True:
            return (value,) * 3
        return (*value, 0) if isinstance(value, list | tuple) and len(value) == 2 else value

    @field_validator("keep_sd", mode="before")
    @classmethod
    def _both_sides_of_the_mean(cls, value: Any) -> Any:
        if isinstance(value, int | float):
            return (-value, value) if value else ()
        return value

    @field_validator("keep_range", "keep_relative", "keep_sd")
    @classmethod
    def _ascending(cls, bounds: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(bounds))

    @field_validator("filters", "log_sigmas", "families", "distances", "glcm_by_direction", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str | int | float) else value

    @field_validator("filters", "log_sigmas", "families", "distances", "glcm_by_direction")
    @classmethod
    def _without_repeats(cls, values: tuple) -> tuple:
        return tuple(dict.fromkeys(values))

    @field_validator("families")
    @classmethod
    def _known_families(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        for entry in entries:
            family, _, name = entry.partition("_")
            if family not in FAMILIES:
                raise ValueError(f"'{family}' is not a feature family. {suggestion(family, FAMILIES)}")
            if name:
                from radstudy.imaging.families import NAMES, OPTIONAL_NAMES

                if name not in (known := NAMES[family] + OPTIONAL_NAMES[family]):
                    raise ValueError(f"'{name}' is not a {family} feature. {suggestion(name, known)}")
        return entries

    @field_validator("wavelet")
    @classmethod
    def _known_wavelet(cls, name: str) -> str:
        import pywt

        if name not in (known := pywt.wavelist(kind="discrete")):
            raise ValueError(f"'{name}' is not a wavelet. {suggestion(name, known)}")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.bin_width) == bool(self.bin_count):
            raise ValueError("give either bin_width or bin_count.")
        if self.bin_count and self.filter_bin_widths:
            raise ValueError("filter_bin_widths needs bin_width, not bin_count.")
        if self.window_level and not self.window_width:
            raise ValueError("window_level needs window_width.")
        if self.shrink_mm and self.grow_mm:
            raise ValueError("give either shrink_mm or grow_mm.")
        if "log" in self.filters and not self.log_sigmas:
            raise ValueError("the log filter needs log_sigmas, such as [2.0, 3.0].")
        for family, by_direction in (("glcm", self.glcm_by_direction), ("glrlm", self.glrlm_by_direction)):
            if by_direction and not any(entry.startswith(family) for entry in self.families):
                raise ValueError(f"{family}_by_direction needs {family} among the families.")
        return self

    @property
    def resegments(self) -> bool:
        return bool(self.keep_range or self.keep_relative or self.keep_sd)

    def flat_axis(self, axes: tuple[int, ...]) -> int:
        """The array axis that force_2d leaves out, among those that the image has. A 2D picture is flat already."""
        chosen = "zyx".index(self.slice_axis)
        if len(axes) == 3:
            return chosen
        if STANDARDS[self.standard].dimensions_as_stored and self.force_2d and chosen < 2:
            return axes[chosen]
        return 3 - sum(axes)

    def describe(self) -> str:
        """The settings as sentences for a paper's methods."""
        from radstudy.imaging.description import describe

        return describe(self)


# MR and PET have no fixed scale (PET may be in SUV or Bq/ml), so a count of bins suits them where a width cannot.
MODALITY_DEFAULTS: dict[str, dict[str, Any]] = {
    "ct": {"spacing": 1, "bin_width": 25},
    "mr": {"spacing": 1, "normalise": True, "bin_count": 32},
    "pet": {"spacing": 2, "bin_count": 32},
    "other": {"bin_count": 32},  # the unit of length may not be millimetres, so the grid is kept
}


def settings_for(modality: str | None, *overrides: Mapping[str, Any], source: object = "[features]") -> FeatureSettings:
    """The modality's defaults (with None, PyRadiomics'), with each override laid over them in turn.

    An override may hold a table for a modality, such as {"ct": {"bin_width": 10}}, which other modalities skip.
    """
    if modality is not None and modality not in MODALITY_DEFAULTS:
        raise InputError(f"'{modality}' is not a modality. {suggestion(modality, MODALITY_DEFAULTS)}")
    merged = dict(MODALITY_DEFAULTS[modality]) if modality else {}
    for override in overrides:
        general = {key: value for key, value in override.items() if key not in MODALITY_DEFAULTS}
        specific = override.get(modality, {}) if modality else {}
        if not isinstance(specific, Mapping):
            raise InputError(f"{source}: '{modality}' must be a table of settings; found {specific!r:.80}.")
        merged |= _with_one_kind_of_bin(general) | _with_one_kind_of_bin(specific)
    merged.setdefault("reorient", modality is not None and merged.get("standard", "default") == "default")
    if modality == "ct" and merged.get("standard") == "ibsi":
        merged.setdefault("round_intensities", not merged.get("normalise"))
    return parse(FeatureSettings, merged, source)


def _with_one_kind_of_bin(given: Mapping[str, Any]) -> dict[str, Any]:
    cleared = {"bin_width": 0} if given.get("bin_count") else {"bin_count": 0} if given.get("bin_width") else {}
    return {**cleared, **given}
