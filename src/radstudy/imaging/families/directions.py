"""GLCM and GLRLM have a matrix for each direction. Their features are averaged, merged, or reported one by one."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.families.bins import Binned
from radstudy.imaging.families.glcm import COLUMNS, glcm_features
from radstudy.imaging.families.pairs import Cooccurrences, count_pairs, merge
from radstudy.imaging.families.region import Offsets, Region, offsets_at
from radstudy.imaging.families.sizes import size_features

_BATCH = 13  # longer distances have thousands of directions, too many to hold at once


def directional_features(
    binned: Binned, region: Region, wanted: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, float]]:
    latest: dict[bytes, tuple[Cooccurrences, NDArray]] = {}

    def counted(offsets: Offsets) -> tuple[Cooccurrences, NDArray]:
        """Usually GLCM and GLRLM have the same directions, and one count serves both."""
        if (key := offsets.tobytes()) not in latest:
            latest.clear()
            latest[key] = count_pairs(binned, region, offsets)
        return latest[key]

    found = {}
    if "glrlm" in wanted:
        found["glrlm"] = _pooled_glrlm(counted(region.run_offsets)[1], region)
    if names := wanted.get("glcm"):
        offsets = region.neighbour_offsets
        batches = [offsets[first : first + _BATCH] for first in range(0, len(offsets) or 1, _BATCH)]
        found["glcm"] = _pooled_glcm(((counted(batch)[0], batch) for batch in batches), binned, region, "MCC" in names)
        found["glcm by direction"] = {}
        for distance in region.texture.by_direction:
            cells, _ = counted(offsets_at((1,), region.texture.flat_axis) * distance)
            found["glcm by direction"] |= _glcm_by_direction(cells, binned, region, distance, names)
    return found


def _pooled_glcm(
    batches: Iterable[tuple[Cooccurrences, Offsets]], binned: Binned, region: Region, with_mcc: bool
) -> dict[str, float]:
    matrices: Iterable[Cooccurrences]
    if region.texture.weighting:
        matrices = [merge((cells, np.exp(-(_lengths(offsets, region) ** 2))) for cells, offsets in batches)]
    else:
        matrices = (cells for cells, _ in batches)
    rows = [glcm_features(cells, binned.levels, with_mcc)[cells.paired] for cells in matrices]
    return dict(zip(COLUMNS, _mean(np.concatenate(rows)).tolist(), strict=True))


def _pooled_glrlm(runs: NDArray, region: Region) -> dict[str, float]:
    if region.texture.weighting and len(region.run_offsets):
        runs = (_lengths(region.run_offsets, region) @ runs)[:, None]
    return size_features("glrlm", runs)


def _lengths(offsets: Offsets, region: Region) -> NDArray[np.float64]:
    """In millimetres, by the norm that the weighting names. With "no_weighting" they are all alike."""
    order = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}.get(str(region.texture.weighting))
    return np.linalg.norm(offsets * region.spacing[::-1], ord=order, axis=1) if order else np.ones(len(offsets))


def _glcm_by_direction(
    cells: Cooccurrences, binned: Binned, region: Region, distance: int, names: Sequence[str]
) -> dict[str, float]:
    """Along the 13 straight directions (4 in a plane), with their mean and their SD, which divides by N."""
    table = glcm_features(cells, binned.levels, "MCC" in names)
    table[~cells.paired] = mean = _mean(table[cells.paired])  # a thin lesion still gets every column
    sd = np.sqrt(_mean((table[cells.paired] - mean) ** 2))
    columns = dict(zip(COLUMNS, np.vstack((table, mean, sd)).T.tolist(), strict=True))
    flat_axis = region.texture.flat_axis
    labels = [*(_label(direction, flat_axis) for direction in offsets_at((1,), flat_axis).tolist()), "mean", "SD"]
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
