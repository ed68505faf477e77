"""The derived images that features are computed on."""

from radstudy.imaging.conventions import STANDARDS
from radstudy.imaging.filters.gradient import Gradient
from radstudy.imaging.filters.laplacian import LaplacianOfGaussian
from radstudy.imaging.filters.pointwise import Exponential, Logarithm, Square, SquareRoot
from radstudy.imaging.filters.scene import Filter, Original, Scene
from radstudy.imaging.filters.wavelet import Wavelet
from radstudy.imaging.settings import FeatureSettings, FilterName

__all__ = ["Filter", "Scene", "filters_for"]

_FILTERS: dict[FilterName, type[Filter]] = {
    "original": Original,
    "wavelet": Wavelet,
    "log": LaplacianOfGaussian,
    "square": Square,
    "squareroot": SquareRoot,
    "logarithm": Logarithm,
    "exponential": Exponential,
    "gradient": Gradient,
}


def filters_for(settings: FeatureSettings, axes: tuple[int, ...]) -> dict[FilterName, Filter]:
    return {name: _FILTERS[name](settings, STANDARDS[settings.standard], axes) for name in settings.filters}
