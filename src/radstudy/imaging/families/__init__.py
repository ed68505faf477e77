"""The mathematics of the feature families: plain arrays in, values under PyRadiomics' names out.

Arrays are indexed [z, y, x] and spacing is (x, y, z). The formulas are in `shape`, `firstorder`, `glcm`, `ngtdm` and
`sizes` (GLRLM, GLSZM and GLDM). The matrices behind them are counted in `pairs`, `zones` and `neighbours`.
"""

import numpy as np

from radstudy.imaging.families.bins import MAX_GREY_LEVELS, Bins
from radstudy.imaging.families.intensity import Measured, intensity_features
from radstudy.imaging.families.names import NAMES, OPTIONAL_NAMES
from radstudy.imaging.families.region import MAX_BOX_VOXELS, MAX_DISTANCE, Region, TextureOptions, check_box
from radstudy.imaging.families.shape import shape2d_features, shape_features

__all__ = [
    "MAX_BOX_VOXELS",
    "MAX_DISTANCE",
    "MAX_GREY_LEVELS",
    "NAMES",
    "OPTIONAL_NAMES",
    "Bins",
    "Measured",
    "Region",
    "TextureOptions",
    "check_box",
    "compile_kernels",
    "intensity_features",
    "shape2d_features",
    "shape_features",
]


def compile_kernels() -> None:
    """Compile every kernel, or load it from the cache, by measuring a small region that needs them all."""
    inside, spacing = np.ones((13, 13, 13), dtype=bool), (1.0, 1.0, 1.0)
    shape_features(inside, spacing)
    intensity_features(np.arange(inside.size).reshape(inside.shape) % 8, Region(inside, spacing), NAMES, Bins(width=2))
