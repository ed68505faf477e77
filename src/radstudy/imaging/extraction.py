"""The features of one region of one image."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from radstudy.base.errors import InputError, listing
from radstudy.imaging import families
from radstudy.imaging.columns import SHAPES, Columns, Wanted, axes_of
from radstudy.imaging.conventions import STANDARDS
from radstudy.imaging.filters import Filter, Scene, filters_for, wavelet
from radstudy.imaging.orientation import reoriented
from radstudy.imaging.pieces import Pieces
from radstudy.imaging.preparation import Prepared, prepare
from radstudy.imaging.settings import FeatureSettings, FilterName
from radstudy.io.volume import Image, Mask

ENGINE_VERSION = 1  # raise it when a feature's value changes, so that cached ones are not reused

_WEIGHTINGS: dict[str, Any] = {"none": None, "equal": "no_weighting"}


@dataclass(frozen=True)
class Extraction:
    features: dict[str, float]
    grey_levels: int  # in the original image or, without it, the first derived one; 0 if nothing was binned
    voxels: int  # after resampling and resegmentation
    notes: tuple[str, ...]


def extract_region(
    image: Image, mask: Mask, settings: FeatureSettings, only: Collection[str] | None = None
) -> Extraction:
    """`only` names the features that are needed; their values are the same as without it."""
    return Extractor(image, mask, settings).extract(only)


class Extractor:
    """A region, ready to be measured. It keeps only what it needs of the image, whose memory can then be freed."""

    def __init__(self, image: Image, mask: Mask, settings: FeatureSettings) -> None:
        self._place = f"{mask.source} on {image.source}"
        self._settings = settings
        if settings.reorient:
            image, mask = reoriented(image, mask, settings)
        self._axes = axes_of(image, settings)
        self._filters = filters_for(settings, self._axes)
        with _naming(self._place):
            self._prepared = prepare(image, mask, settings, self._filters.values())

    def extract(self, only: Collection[str] | None = None) -> Extraction:
        settings, axes, prepared = self._settings, self._axes, self._prepared
        with _naming(self._place):
            columns = Columns.of(settings, axes)
            notes = prepared.notes + _shape_left_out(columns, settings, axes)
            columns = columns if only is None else columns.narrowed(only)
            features = _shape(prepared, columns.shapes, settings, axes)
            measured = _intensity_features(prepared.scene, self._filters, columns.images, settings, axes)
            for name, found in measured.items():
                features |= {f"{name}_{key}": value for key, value in found.features.items()}
            if skipped := [name for name in columns.images if name not in measured]:
                notes += (f"The image is too thin for {listing(skipped)}, so PyRadiomics' standard leaves them out.",)
            if only is not None:
                features = _just(only, features, notes)
            elif not features:
                raise InputError(" ".join(("These settings give no feature.", *notes)))
        first = measured.get("original") or next(iter(measured.values()), None)
        voxels = int(np.count_nonzero(prepared.scene.mask.inside))
        return Extraction(features, first.grey_levels if first else 0, voxels, notes)


def compile_kernels() -> None:
    """Call this before starting workers, so that they find the compiled code on disk."""
    families.compile_kernels()
    wavelet.compile_kernels()
    Pieces(np.ones((1, 1, 1), np.bool_))


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _shape_left_out(columns: Columns, settings: FeatureSettings, axes: tuple[int, ...]) -> tuple[str, ...]:
    if columns.shapes or not any(entry.partition("_")[0] in SHAPES for entry in settings.families):
        return ()
    if len(axes) == 3 and not settings.largest_slice:
        return ("Shape was left out: in a 3D image, shape2D needs force_2d (force2D) or largest_slice.",)
    return ("Shape was left out: a single slice has no 3D shape. Ask for shape2D.",)


def _just(only: Collection[str], features: dict[str, float], notes: tuple[str, ...]) -> dict[str, float]:
    needed = set(only)
    if missing := sorted(needed - features.keys()):
        advice = "Check their spelling, the settings, and whether the image should be 2D or 3D."
        raise InputError(" ".join((f"This image and these settings do not give {listing(missing)}.", *notes, advice)))
    return {name: value for name, value in features.items() if name in needed}


def _shape(prepared: Prepared, wanted: Wanted, settings: FeatureSettings, axes: tuple[int, ...]) -> dict[str, float]:
    conventions = STANDARDS[settings.standard]
    inside, spacing = prepared.outline.inside, prepared.scene.spacing[::-1]
    features: dict[str, float] = {}
    if "shape" in wanted:
        features |= families.shape_features(
            inside,
            spacing,
            wanted["shape"],
            watertight=conventions.watertight_mesh,
            sample_covariance=conventions.sample_covariance,
        )
    if "shape2D" in wanted:
        axis = settings.flat_axis(axes) if len(axes) == 3 else 3 - sum(axes)
        features |= families.shape2d_features(
            inside, spacing, axis, wanted["shape2D"], sample_covariance=conventions.sample_covariance
        )
    return {f"original_{key}": value for key, value in features.items()}


def _intensity_features(
    scene: Scene,
    filters: dict[FilterName, Filter],
    images: dict[str, Wanted],
    settings: FeatureSettings,
    axes: tuple[int, ...],
) -> dict[str, families.Measured]:
    """By image, in the columns' order. One derived image is alive at a time."""
    region = families.Region(scene.mask.inside, scene.spacing[::-1], _texture(settings, axes))
    excess = STANDARDS[settings.standard].excess_kurtosis
    measure = partial(families.intensity_features, shift=settings.intensity_shift, excess_kurtosis=excess)
    measured = {}
    for kind, derive in filters.items():
        if wanted := [name for name in derive.names if name in images]:
            bins = _bins(settings, kind)
            for name, values in derive.images(scene, wanted):
                with _naming(f"{name} image"):
                    measured[name] = measure(values, region, images[name], bins)
    return {name: measured[name] for name in images if name in measured}


def _texture(settings: FeatureSettings, axes: tuple[int, ...]) -> families.TextureOptions:
    flat = settings.force_2d or settings.largest_slice or len(axes) == 2
    return families.TextureOptions(
        flat_axis=settings.flat_axis(axes) if flat else None,
        distances=settings.distances,
        symmetric=settings.symmetric_glcm,
        dependence_tolerance=settings.gldm_tolerance,
        weighting=_WEIGHTINGS.get(settings.weighting, settings.weighting),
        by_direction=settings.glcm_by_direction,
        runs_by_direction=settings.glrlm_by_direction,
        count_isolated=STANDARDS[settings.standard].count_isolated,
    )


def _bins(settings: FeatureSettings, kind: FilterName) -> families.Bins:
    from_bound = STANDARDS[settings.standard].bins_from_bound and settings.keep_range and kind == "original"
    return families.Bins(
        width=settings.filter_bin_widths.get(kind, settings.bin_width) or None,
        count=settings.bin_count or None,
        start=settings.keep_range[0] if from_bound else None,
        rule=settings.standard,
    )
