"""Feature settings as sentences for a paper's methods."""

from collections.abc import Iterable, Iterator

from radstudy.imaging.settings import FeatureSettings

_STANDARDS = {
    "default": "PyRadiomics' definitions, with radstudy's corrections",
    "pyradiomics": "the definitions of PyRadiomics 3.0.1",
    "ibsi": "the IBSI-1 definitions",
}
_INTERPOLATIONS = {"bspline": "cubic B-spline", "nearest": "nearest-neighbour", "linear": "linear"}
_FAMILIES = {"shape": "shape", "shape2D": "2D shape", "firstorder": "first-order"}


def describe(settings: FeatureSettings) -> str:
    parts = (_region, _image, _resegmentation, _features)
    return " ".join(sentence for part in parts for sentence in part(settings))


def _region(settings: FeatureSettings) -> Iterator[str]:
    if settings.largest_piece:
        yield "Only the largest connected piece of each region was kept."
    if settings.shrink_mm:
        yield f"Regions were shrunk by {settings.shrink_mm:g} mm."
    if settings.grow_mm:
        yield f"Regions were grown by {settings.grow_mm:g} mm."
    if settings.ring_mm:
        yield f"A ring of {settings.ring_mm:g} mm around each region was measured."
    if settings.largest_slice:
        yield "The slice with the largest area was measured."


def _image(settings: FeatureSettings) -> Iterator[str]:
    if settings.reorient:
        yield "Images were turned to a common orientation."
    if settings.window_width:
        yield f"Intensities were windowed (level {settings.window_level:g}, width {settings.window_width:g})."
    if settings.normalise:
        clipped = f", and clipped at {settings.normalise_clip:g} SD" if settings.normalise_clip else ""
        yield f"Each image was normalised to a mean of 0 and an SD of {settings.normalise_scale:g}{clipped}."
    if settings.denoise_mm:
        yield f"Images were smoothed with a Gaussian (sigma {settings.denoise_mm:g} mm)."
    if any(settings.spacing):
        size = " × ".join(f"{length:g}" if length else "native" for length in settings.spacing)
        method = _INTERPOLATIONS.get(settings.interpolation, settings.interpolation.title())
        yield f"Images were resampled to {size} mm with {method} interpolation."
    else:
        yield "Images were not resampled."
    if settings.round_intensities:
        yield "Intensities were rounded to whole numbers."


def _resegmentation(settings: FeatureSettings) -> Iterator[str]:
    for bounds, unit in (
        (settings.keep_range, ""),
        (settings.keep_relative, " times the region's maximum"),
        (settings.keep_sd, " SD from the region's mean"),
    ):
        if bounds:
            excluded = f"outside {bounds[0]:g} to {bounds[1]:g}" if len(bounds) == 2 else f"below {bounds[0]:g}"
            yield f"Voxels {excluded}{unit} were excluded."


def _features(settings: FeatureSettings) -> Iterator[str]:
    bins = f"{settings.bin_count} bins" if settings.bin_count else f"a bin width of {settings.bin_width:g}"
    others = _joined(f"{width:g} for {name} images" for name, width in settings.filter_bin_widths.items())
    yield f"Intensities were discretised with {bins}{f' ({others})' if others else ''}."
    families = dict.fromkeys(entry.partition("_")[0] for entry in settings.families)
    images = {
        "wavelet": f"wavelet ({settings.wavelet}, {settings.wavelet_levels}-level)",
        "log": f"Laplacian of Gaussian (sigma {_joined(f'{sigma:g}' for sigma in settings.log_sigmas)} mm)",
        "squareroot": "square root",
    }
    yield (
        f"The {_joined(_FAMILIES.get(family, family.upper()) for family in families)} features were computed on the "
        f"{_joined(images.get(name, name) for name in settings.filters)} images by {_STANDARDS[settings.standard]}."
    )
    if settings.force_2d:
        yield "Texture was computed within slices."
    if settings.distances != (1,):
        yield f"Neighbours lay at a distance of {_joined(map(str, settings.distances))} voxels."
    if settings.weighting != "none":
        yield f"Directions were merged, with {settings.weighting} weighting."
    if settings.glcm_by_direction:
        yield (
            "GLCM features were also computed for each direction, with their mean and SD, at a distance of "
            f"{_joined(map(str, settings.glcm_by_direction))} voxels."
        )
    if settings.glrlm_by_direction:
        yield "GLRLM features were also computed for each direction, with their mean and SD."


def _joined(items: Iterable[str]) -> str:
    words = list(items)
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
