"""Lesion size as a score: the simplest rival of a radiomic model."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from radstudy.evaluation.holdout import HeldOut
from radstudy.modelling.table import CLINICAL, Floats, Table
from radstudy.stats import roc
from radstudy.study.checked import Measured

_SIZES = ("shape_MeshVolume", "shape_VoxelVolume", "shape2D_MeshSurface", "shape2D_PixelSurface")

Volume = Callable[[HeldOut], Floats]


def counted_sizes(data: Measured) -> Floats | None:
    """Each patient's region in the first block of predictors, from its voxels: mm³, or mm² for one slice."""
    predictors = {column.source for column in data.table.columns}
    block = next((name for name in data.sources.images if name in predictors), None)
    if block is None:
        return None
    settings, scans = data.sources.images[block].settings, [data.scans[block][patient] for patient in data.ids]
    sides = np.where(np.array(settings.spacing) > 0, settings.spacing, [scan.spacing for scan in scans])
    if settings.largest_slice:
        sides = np.delete(sides, "xyz".index(settings.slice_axis), axis=1)
    return sides.prod(axis=1) * [scan.voxels for scan in scans]


def volume_score(training: HeldOut, counted: Floats | None) -> Volume | None:
    """By a shape feature, or else the `counted` sizes. Training patients decide if large or small means a case."""
    column = _size_column(training.table)
    if column is None and counted is None:
        return None

    def sizes(cohort: HeldOut) -> Floats:
        return cohort.table[column] if column else np.asarray(counted)[cohort.rows]

    sign, median = direction(sizes(training), training.outcome), np.nanmedian(sizes(training))
    return lambda cohort: sign * np.nan_to_num(sizes(cohort), nan=median)


def direction(sizes: Floats, outcome: NDArray) -> float:
    return -1.0 if roc.auc(sizes, outcome) < 0.5 else 1.0


def _size_column(table: Table) -> str | None:
    features = [column.name for column in table.columns if column.source != CLINICAL]
    sizes = (name for size in _SIZES for name in features if name.endswith(size))
    return next((name for name in sizes if not np.isnan(table[name]).all()), None)
