"""PyRadiomics' parameter files and settings, in our terms."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType
from typing import Any

from radstudy.base.errors import InputError, suggestion
from radstudy.imaging.idle import idle_settings
from radstudy.imaging.itk import INTERPOLATOR_NUMBERS, INTERPOLATORS
from radstudy.imaging.parameter_text import load_parameters
from radstudy.imaging.settings import FAMILIES, FeatureSettings, settings_for

_FILE_DEFAULTS: dict[str, Any] = {"standard": "pyradiomics", "families": FAMILIES}
_RENAMED = {
    "binWidth": "bin_width",
    "binCount": "bin_count",
    "normalize": "normalise",
    "normalizeScale": "normalise_scale",
    "removeOutliers": "normalise_clip",
    "resampledPixelSpacing": "spacing",
    "padDistance": "pad",
    "preCrop": "pre_crop",
    "resegmentShape": "resegment_shape",
    "minimumROIDimensions": "min_dimensions",
    "force2D": "force_2d",
    "distances": "distances",
    "symmetricalGLCM": "symmetric_glcm",
    "gldm_a": "gldm_tolerance",
    "voxelArrayShift": "intensity_shift",
    "sigma": "log_sigmas",
    "wavelet": "wavelet",
    "level": "wavelet_levels",
    "start_level": "wavelet_start_level",
}
_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "interpolator": ("interpolation", {itk: ours for ours, itk in INTERPOLATORS.items()} | INTERPOLATOR_NUMBERS),
    "force2Ddimension": ("slice_axis", dict(enumerate("zyx"))),
    "weightingNorm": (
        "weighting",
        {"no_weighting": "equal"} | {norm: norm for norm in ("manhattan", "euclidean", "infinity")},
    ),
}
_RESEGMENTATIONS = {"absolute": "keep_range", "relative": "keep_relative", "sigma": "keep_sd"}
_ONLY_AS = {"gradientUseSpacing": True, "label_channel": 0}
_ALWAYS_MET = ("correctMask", "geometryTolerance")  # masks are always aligned by their position in the patient
_SETTINGS = (
    *_RENAMED,
    *_CHOICES,
    *_ONLY_AS,
    *_ALWAYS_MET,
    *("label", "additionalInfo", "minimumROISize", "resegmentRange", "resegmentMode"),
)
_IMAGE_TYPES = {
    "Original": (),
    "Wavelet": ("wavelet", "level", "start_level"),
    "LoG": ("sigma",),
    "Square": (),
    "SquareRoot": (),
    "Logarithm": (),
    "Exponential": (),
    "Gradient": ("gradientUseSpacing",),
}


@dataclass(frozen=True)
class Parameters:
    settings: FeatureSettings
    label: int | None
    diagnostics: bool
    notes: tuple[str, ...]


def read_parameter_file(path: Path) -> FeatureSettings:
    """The settings of a file that leaves the choice of the region to its caller."""
    parameters = read_parameters(path, {})
    if parameters.label not in (None, 1):
        raise InputError(f"{path} sets label to {parameters.label}. Remove it there, and set label beside the mask.")
    return parameters.settings


def read_parameters(
    file: Path | Mapping[str, Any] | None, overrides: Mapping[str, Any], modality: str | None = None
) -> Parameters:
    """A parameter file or its contents, which selects the pyradiomics standard, with settings laid over it.

    `overrides` may use PyRadiomics' names or ours. A modality's defaults lie under both.
    """
    source = str(file) if isinstance(file, Path) else "The settings"
    document = _table(load_parameters(file) if isinstance(file, Path) else file, "the file", source)
    _refuse_unknown(document, ("setting", "imageType", "featureClass"), "section", source)
    given = _table(document.get("setting"), "setting", source)
    _refuse_unknown(given, _SETTINGS, "setting", source)
    overrides = _table(overrides, "settings", "The settings")
    _refuse_unknown(overrides, (*_SETTINGS, *FeatureSettings.model_fields), "setting", "The settings")
    theirs = {key: value for key, value in overrides.items() if key in _SETTINGS}
    ours = {key: value for key, value in overrides.items() if key not in _SETTINGS}

    features = {} if file is None else dict(_FILE_DEFAULTS)
    if types := _table(document.get("imageType"), "imageType", source):
        widths, options = _filter_options(types, source)
        features |= {"filters": [name.lower() for name in types], "filter_bin_widths": widths}
        given |= options
    if classes := _table(document.get("featureClass"), "featureClass", source):
        features["families"] = _families(classes, source)
    if "binWidth" in theirs:
        given.pop("binCount", None)
    given |= theirs
    if "LoG" in types and not (given.get("sigma") or ours.get("log_sigmas")):
        raise InputError(f"{source}: LoG needs its widths in mm. Write LoG: {{sigma: [2.0, 3.0]}}.")

    try:
        settings = settings_for(modality, features | _translated(given, source), ours, source=source)
    except InputError as error:
        raise InputError(_in_their_words(str(error), given)) from None
    idle = (f"{source}: {name} has no effect without {need}." for name, need in idle_settings(settings).items())
    notes = tuple(_in_their_words(note, given) for note in idle)
    return Parameters(settings, _whole(given, "label", source), given.get("additionalInfo") is True, notes)


def _table(value: Any, name: str, source: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{source}: {name} must hold names with their values; found {value!r:.80}.")
    return {key: _plain(item) for key, item in (value or {}).items()}


def _plain(value: Any) -> Any:
    """Python's own values, in place of NumPy's and of the word None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if value == "None" else value


def _refuse_unknown(given: Mapping[str, Any], known: Sequence[str], kind: str, source: str) -> None:
    faults = [
        f"{source}: the {kind} '{key}' is not supported. {suggestion(str(key), known)}"
        for key in given
        if key not in known
    ]
    if faults:
        raise InputError("\n".join(faults))


def _filter_options(types: dict[str, Any], source: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The bin width of each image type that has its own, and the other settings under the image types."""
    _refuse_unknown(types, tuple(_IMAGE_TYPES), "image type", source)
    widths: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for name, written in types.items():
        own = _table(written, name, source)
        _refuse_unknown(own, (*_IMAGE_TYPES[name], "binWidth"), f"{name} setting", source)
        if "binWidth" in own:
            widths[name.lower()] = own.pop("binWidth")
        options |= own
    return widths, options


def _families(classes: dict[str, Any], source: str) -> list[str]:
    entries = []
    for family, names in classes.items():
        if names is not None and not isinstance(names, list):
            raise InputError(f"{source}: {family} must be empty or a list of features; found {names!r:.80}.")
        entries += [f"{family}_{name}" for name in names] if names else [family]
    return entries


def _translated(given: dict[str, Any], source: str) -> dict[str, Any]:
    if any(given.get(key, "") is None for key in ("interpolator", "resampledPixelSpacing")):
        given = given | {"resampledPixelSpacing": 0}  # PyRadiomics then does not resample, whatever the modality
    given = {key: value for key, value in given.items() if value is not None}
    features = {ours: given[theirs] for theirs, ours in _RENAMED.items() if theirs in given}
    if given.get("binCount"):
        features.pop("bin_width", None)
    if given.get("normalize"):
        features.setdefault("normalise_scale", 1)
    for theirs, (ours, choices) in _CHOICES.items():
        if theirs in given:
            features[ours] = _chosen(theirs, given[theirs], choices, source)
    for key, only in _ONLY_AS.items():
        if given.get(key, only) != only:
            raise InputError(f"{source}: the setting '{key}' is only supported as {only}; found {given[key]!r:.80}.")
    if "resegmentRange" in given:
        mode = _chosen("resegmentMode", given.get("resegmentMode", "absolute"), _RESEGMENTATIONS, source)
        features[mode] = given["resegmentRange"]
    if size := _whole(given, "minimumROISize", source):
        features["min_voxels"] = size + 1  # PyRadiomics wants more voxels than this
    return features


def _in_their_words(message: str, given: Mapping[str, Any]) -> str:
    """Names each setting that follows a colon as the user wrote it."""
    pairs = [
        *_RENAMED.items(),
        *((theirs, ours) for theirs, (ours, _) in _CHOICES.items()),
        *(("resegmentRange", ours) for ours in _RESEGMENTATIONS.values()),
    ]
    for theirs, ours in pairs:
        if theirs in given:
            message = re.sub(rf": {ours}\b", f": {theirs}", message)
    return message


def _chosen(key: str, value: Any, choices: Mapping[Any, str], source: str) -> str:
    if not isinstance(value, str | int) or value not in choices:
        raise InputError(f"{source}: {key} '{value}' is not supported. {suggestion(str(value), map(str, choices))}")
    return choices[value]


def _whole(given: Mapping[str, Any], key: str, source: str) -> int | None:
    if type(value := given.get(key)) not in (int, NoneType):
        raise InputError(f"{source}: {key} must be a whole number; found {value!r:.80}.")
    return value
