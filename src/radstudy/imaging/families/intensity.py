"""The first-order and texture features of one image in one region: bin once, then count only what was asked for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.imaging.families.bins import Binned, Bins, bin_values
from radstudy.imaging.families.directions import directional_features
from radstudy.imaging.families.firstorder import first_order_features
from radstudy.imaging.families.neighbours import compare_neighbours
from radstudy.imaging.families.ngtdm import ngtdm_features
from radstudy.imaging.families.region import Region
from radstudy.imaging.families.sizes import size_features
from radstudy.imaging.families.zones import count_zones

_LARGEST_VALUE = 1e50  # its fourth power is summed


@dataclass(frozen=True)
class Measured:
    features: dict[str, float]  # NaN where the region is too thin to define one, such as GLCM without any pair
    grey_levels: int  # how many occur


def intensity_features(
    values: NDArray,
    region: Region,
    wanted: Mapping[str, Sequence[str]],
    bins: Bins,
    *,
    shift: float = 0.0,
    excess_kurtosis: bool = False,
) -> Measured:
    """Measure `values`, which cover the region's box. `wanted` gives the names in each family, in the order to keep."""
    wanted = {family: names for family, names in wanted.items() if names and not family.startswith("shape")}
    stored = values[region.inside]
    extremes = float(stored.min()), float(stored.max())
    voxels = stored.astype(np.float64, copy=False)
    if not (extremes[0] > -_LARGEST_VALUE and extremes[1] < _LARGEST_VALUE):
        raise InputError(
            f"{np.count_nonzero(~(np.abs(voxels) < _LARGEST_VALUE)):,} of the region's {len(voxels):,} voxels are not "
            "numbers (NaN) or are infinite or nearly so. Mend the image, or leave those voxels out of the mask."
        )
    binned = bin_values(voxels, bins.edges(*extremes, stored.dtype), region)

    found = directional_features(binned, region, wanted) | _undirected_features(binned, region, wanted)
    if "firstorder" in wanted:
        volume = math.prod(region.spacing)
        found["firstorder"] = first_order_features(voxels, extremes, binned.histogram, volume, shift, excess_kurtosis)

    features: dict[str, float] = {}
    for family, names in wanted.items():
        features |= {f"{family}_{name}": found[family][name] for name in names}
        features |= found.get(f"{family} by direction", {})
    return Measured(features, len(binned.levels))


def _undirected_features(
    binned: Binned, region: Region, wanted: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, float]]:
    found = {}
    if "glszm" in wanted:
        sizes, zones = count_zones(binned, region)
        found["glszm"] = size_features("glszm", zones, sizes)
    if "gldm" in wanted or "ngtdm" in wanted:
        dependences, differences, isolated = compare_neighbours(binned, region)
        found["gldm"] = size_features("gldm", dependences)
        counted = binned.histogram if region.texture.count_isolated else binned.histogram - isolated
        found["ngtdm"] = ngtdm_features(counted, differences)
    return found
