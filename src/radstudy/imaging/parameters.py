"""PyRadiomics' parameter files and settings, in our terms."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radstudy.base.errors import InputError, suggestion
from radstudy.imaging.itk import INTERPOLATORS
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
    "interpolator": (
        "interpolation",
        {itk: ours for ours, itk in INTERPOLATORS.items()} | {1: "nearest", 2: "linear", 3: "bspline"},
    ),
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
    document = _table(_load(file) if isinstance(file, Path) else file, "the file", source)
    _refuse_unknown(document, ("setting", "imageType", "featureClass"), "section", source)
    given = _table(document.get("setting"), "setting", source)
    _refuse_unknown(given, _SETTINGS, "setting", source)
    _refuse_unknown(overrides, (*_SETTINGS, *FeatureSettings.model_fields), "setting", "The settings")
    if "binWidth" in overrides:
        given.pop("binCount", None)
    given |= {key: value for key, value in overrides.items() if key in _SETTINGS}

    features = {} if file is None else dict(_FILE_DEFAULTS)
    if "imageType" in document:
        features |= _image_types(_table(document["imageType"], "imageType", source), given, source)
    if "featureClass" in document:
        features["families"] = _families(_table(document["featureClass"], "featureClass", source), source)
    features |= _translated(given, source)
    ours = {key: value for key, value in overrides.items() if key not in _SETTINGS}
    try:
        settings = settings_for(modality, features, ours, source=source)
    except InputError as error:
        raise InputError(_in_their_words(str(error), given)) from None
    return Parameters(settings, _whole(given, "label", source), given.get("additionalInfo") is True)


def parse_settings(texts: Sequence[str]) -> dict[str, Any]:
    """Settings typed as NAME:VALUE, with commas between the items of a list."""
    settings = {}
    for text in texts:
        name, colon, value = (part.strip() for part in text.partition(":"))
        if not colon:
            raise InputError(f"The setting '{text}' has no value. Write it as NAME:VALUE, such as binWidth:10.")
        listed = "," in value or name in ("resegmentRange", "keep_range", "keep_relative")
        settings[name] = _yaml(f"[{value}]" if listed and not value.startswith(("[", "{")) else value, f"'{text}'")
    return settings


def _load(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"The parameter file {path} does not exist. Check its name.")
    if path.suffix.lower() != ".json":
        return _yaml(path.read_bytes(), str(path))
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def _yaml(text: str | bytes, source: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML in UTF-8: {error}") from None


def _table(value: Any, name: str, source: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{source}: {name} must hold names with their values; found {value!r:.80}.")
    return dict(value or {})


def _refuse_unknown(given: Mapping[str, Any], known: Sequence[str], kind: str, source: str) -> None:
    faults = [
        f"{source}: the {kind} '{key}' is not supported. {suggestion(str(key), known)}"
        for key in given
        if key not in known
    ]
    if faults:
        raise InputError("\n".join(faults))


def _image_types(types: dict[str, Any], given: dict[str, Any], source: str) -> dict[str, Any]:
    """Moves each filter's own settings into `given`."""
    _refuse_unknown(types, tuple(_IMAGE_TYPES), "image type", source)
    widths = {}
    for name, options in types.items():
        own = _table(options, name, source)
        _refuse_unknown(own, (*_IMAGE_TYPES[name], "binWidth"), f"{name} setting", source)
        if "binWidth" in own:
            widths[name.lower()] = own.pop("binWidth")
        given |= own
    if "LoG" in types and not given.get("sigma"):
        raise InputError(f"{source}: LoG needs its widths in mm. Write LoG: {{sigma: [2.0, 3.0]}}.")
    return {"filters": [name.lower() for name in types], "filter_bin_widths": widths}


def _families(classes: dict[str, Any], source: str) -> list[str]:
    entries = []
    for family, names in classes.items():
        if names is not None and not isinstance(names, list):
            raise InputError(f"{source}: {family} must be empty or a list of features; found {names!r:.80}.")
        entries += [f"{family}_{name}" for name in names] if names else [family]
    return entries


def _translated(given: dict[str, Any], source: str) -> dict[str, Any]:
    if "interpolator" in given and given["interpolator"] is None:  # PyRadiomics then does not resample
        given = given | {"resampledPixelSpacing": None}
    given = {key: value for key, value in given.items() if value not in (None, "None")}
    features = {ours: given[theirs] for theirs, ours in _RENAMED.items() if theirs in given}
    if given.get("binCount"):
        features.pop("bin_width", None)
    if "normalize" in given:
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
    for theirs in given.keys() & _RENAMED:
        message = re.sub(rf": {_RENAMED[theirs]}\b", f": {theirs}", message)
    return message


def _chosen(key: str, value: Any, choices: Mapping[Any, str], source: str) -> str:
    if not isinstance(value, str | int) or value not in choices:
        raise InputError(f"{source}: {key} '{value}' is not supported. {suggestion(str(value), map(str, choices))}")
    return choices[value]


def _whole(given: Mapping[str, Any], key: str, source: str) -> int | None:
    if not isinstance(value := given.get(key), int | None):
        raise InputError(f"{source}: {key} must be a whole number; found {value!r:.80}.")
    return value
