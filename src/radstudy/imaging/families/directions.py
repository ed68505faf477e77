"""GLCM and GLRLM have a matrix for each direction. Their features are averaged, merged, or reported one by one."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from radstudy.imaging.families.bins import Binned
from radstudy.imaging.families.glcm import COLUMNS, glcm_features
from radstudy.imaging.families.pairs import Cooccurrences, count_pairs, merge
from radstudy.imaging.families.region import Offsets, Region, offsets_at
from radstudy.imaging.families.sizes import SIZE_COLUMNS, size_table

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
    if names := wanted.get("glrlm"):
        runs = counted(region.run_offsets)[1]
        found["glrlm"] = _pooled_glrlm(runs, region)
        if region.texture.runs_by_direction:
            found["glrlm by direction"] = _glrlm_by_direction(runs, region, names)
    if names := wanted.get("glcm"):
        offsets = region.neighbour_offsets
        batches = [offsets[first : first + _BATCH] for first in range(0, len(offsets) or 1, _BATCH)]
        found["glcm"] = _pooled_glcm(((counted(batch)[0], batch) for batch in batches), binned, region, "MCC" in names)
        found["glcm by direction"] = {}
        for distance in region.texture.by_direction:
            cells, _ = counted(_straight(region) * distance)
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
    return dict(zip(SIZE_COLUMNS["glrlm"], _mean(size_table(runs)).tolist(), strict=True))


def _lengths(offsets: Offsets, region: Region) -> NDArray[np.float64]:
    """In millimetres, by the norm that the weighting names. With "no_weighting" they are all alike."""
    order = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}.get(str(region.texture.weighting))
    return np.linalg.norm(offsets * region.spacing[::-1], ord=order, axis=1) if order else np.ones(len(offsets))


def _glcm_by_direction(
    cells: Cooccurrences, binned: Binned, region: Region, distance: int, names: Sequence[str]
) -> dict[str, float]:
    table = glcm_features(cells, binned.levels, "MCC" in names)[cells.paired]
    columns = {f"glcm_{name}_offset{distance}": COLUMNS.index(name) for name in names}
    return _each_direction(table, cells.paired, columns, region)


def _glrlm_by_direction(runs: NDArray, region: Region, names: Sequence[str]) -> dict[str, float]:
    present = (_straight(region)[:, None] == region.run_offsets).all(axis=2).any(axis=1)
    columns = {f"glrlm_{name}": SIZE_COLUMNS["glrlm"].index(name) for name in names}
    return _each_direction(size_table(runs), present, columns, region)


def _each_direction(
    table: NDArray[np.float64], present: NDArray[np.bool_], columns: Mapping[str, int], region: Region
) -> dict[str, float]:
    """Every straight direction, their mean, and their SD over N. The table has a row for each that is present."""
    mean = _mean(table)
    filled = np.tile(mean, (len(present), 1))  # a thin lesion still gets every column
    filled[present] = table
    values = np.vstack((filled, mean, np.sqrt(_mean((table - mean) ** 2)))).T.tolist()
    labels = [*(_label(direction, region.texture.flat_axis) for direction in _straight(region).tolist()), "mean", "SD"]
    return {
        f"{stem}_{label}": value
        for stem, column in columns.items()
        for label, value in zip(labels, values[column], strict=True)
    }


def _straight(region: Region) -> Offsets:
    """The 13 directions to touching voxels, or the 4 in a plane."""
    return offsets_at((1,), region.texture.flat_axis)


def _mean(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return rows.sum(axis=0) / (len(rows) or math.nan)


def _label(direction: list[int], flat_axis: int | None) -> str:
    """In a plane, the angle from its rows, anticlockwise as a slice is shown. In 3D, the step along each axis."""
    if flat_axis is None:
        return "x{2}y{1}z{0}".format(*direction)
    down, right = (step for axis, step in enumerate(direction) if axis != flat_axis)
    return f"angle{round(math.degrees(math.atan2(-down, right))) % 180}"
