"""GLCM and GLRLM have a matrix for each direction. Their features are averaged, merged, or reported one by one."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.families.bins import Binned
from radstudy.imaging.families.glcm import COLUMNS, glcm_features
from radstudy.imaging.families.pairs import Cooccurrences, count_pairs, merge
from radstudy.imaging.families.region import Region, offsets_at
from radstudy.imaging.families.sizes import size_features


def directional_features(
    binned: Binned, region: Region, wanted: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, float]]:
    found, runs = {}, None
    if names := wanted.get("glcm"):
        cells, runs = count_pairs(binned, region, region.neighbour_offsets)
        found["glcm"] = _pooled_glcm(cells, binned, region, "MCC" in names)
        found["glcm by direction"] = {}
        for distance in region.texture.by_direction:
            found["glcm by direction"] |= _glcm_by_direction(binned, region, distance, names)
    if "glrlm" in wanted:
        if runs is None or not np.array_equal(region.run_offsets, region.neighbour_offsets):
            _, runs = count_pairs(binned, region, region.run_offsets)
        found["glrlm"] = _pooled_glrlm(runs, region)
    return found


def _pooled_glcm(cells: Cooccurrences, binned: Binned, region: Region, with_mcc: bool) -> dict[str, float]:
    offsets, weighting = region.neighbour_offsets, region.texture.weighting
    if weighting == "no_weighting":
        cells = merge(cells, np.ones(len(offsets)))
    elif weighting:
        cells = merge(cells, np.exp(-(region.offset_lengths(offsets) ** 2)))
    table = glcm_features(cells, binned.levels, with_mcc)
    return dict(zip(COLUMNS, _mean(table[cells.bounds[1:] > cells.bounds[:-1]]).tolist(), strict=True))


def _pooled_glrlm(runs: NDArray, region: Region) -> dict[str, float]:
    offsets, weighting = region.run_offsets, region.texture.weighting
    if weighting and len(offsets):
        weights = np.ones(len(offsets)) if weighting == "no_weighting" else region.offset_lengths(offsets)
        runs = (weights @ runs)[:, None]
    return size_features("glrlm", runs)


def _glcm_by_direction(binned: Binned, region: Region, distance: int, names: Sequence[str]) -> dict[str, float]:
    """Along the 13 straight directions (4 in a plane), with their mean and their SD, which divides by N."""
    flat_axis = region.texture.flat_axis
    directions = offsets_at((1,), flat_axis)
    cells, _ = count_pairs(binned, region, directions * distance)
    table = glcm_features(cells, binned.levels, "MCC" in names)
    defined = table[cells.bounds[1:] > cells.bounds[:-1]]
    mean = _mean(defined)
    columns = dict(
        zip(COLUMNS, np.vstack((table, mean, np.sqrt(_mean((defined - mean) ** 2)))).T.tolist(), strict=True)
    )
    labels = [*(_label(direction, flat_axis) for direction in directions.tolist()), "mean", "SD"]
    return {
        f"glcm_{name}_offset{distance}_{label}": value
        for name in names
        for label, value in zip(labels, columns[name], strict=True)
    }


def _mean(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return rows.sum(axis=0) / (len(rows) or math.nan)


def _label(direction: list[int], flat_axis: int | None) -> str:
    """In a plane, the angle from its rows, anticlockwise as a slice is shown. In 3D, the step along each axis."""
    if flat_axis is None:
        return "x{2}y{1}z{0}".format(*direction)
    down, right = (step for axis, step in enumerate(direction) if axis != flat_axis)
    return f"angle{round(math.degrees(math.atan2(-down, right))) % 180}"
