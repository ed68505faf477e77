"""Radiomic features without a study: one region, or a PyRadiomics batch file."""

import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from radstudy.base.errors import InputError
from radstudy.base.files import atomically
from radstudy.base.terminal import progress_bars
from radstudy.imaging.batch import Case, Choice, Result, measure, measure_cases, read_cases
from radstudy.imaging.parameters import Parameters, read_parameters
from radstudy.io.images import PathLike, read_image
from radstudy.io.masks import from_memory, read_mask
from radstudy.io.volume import Image, Mask

if TYPE_CHECKING:
    import pandas as pd

Label = int | str

_TABLES = (".csv", ".csv.gz", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Extracted:
    """One row for each case: its own columns, then its features, or why it has none."""

    cases: Sequence[Case]
    results: Sequence[Result]

    @property
    def problems(self) -> list[str]:
        return [f"{case.name}: {result.problem}" for case, result in self._outcomes() if result.problem]

    @property
    def notes(self) -> list[str]:
        return [f"{case.name}: {note}" for case, result in self._outcomes() for note in result.notes]

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """The header and the rows, with None where a case lacks a value."""
        fullest_first = sorted((result.values for result in self.results), key=len, reverse=True)
        features = dict.fromkeys(name for values in fullest_first for name in values)
        kept = [name for name in self.cases[0].columns if name not in features]  # the input may be an earlier output
        rows = [[*map(case.columns.get, kept), *map(result.values.get, features)] for case, result in self._outcomes()]
        return [*kept, *features], rows

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        header, rows = self.table()
        return pd.DataFrame(rows, columns=header)

    def write(self, path: Path, format: str) -> None:
        if format == "csv":
            from radstudy.io.tables import write_rows

            write_rows(*self.table(), path)
            return
        with atomically(path) as draft:
            draft.write_text("".join(f"{line}\n" for line in self._lines(format)), encoding="utf-8")

    def _lines(self, format: str) -> Iterator[str]:
        header, rows = self.table()
        for number, cells in enumerate(rows, 1):
            row = {name: None if cell != cell else cell for name, cell in zip(header, cells, strict=True)}  # NaN
            if format == "json":
                yield json.dumps(row)
            else:
                yield from (f"Case-{number}_{name}: {cell}" for name, cell in row.items() if cell is not None)

    def _outcomes(self) -> Iterator[tuple[Case, Result]]:
        return zip(self.cases, self.results, strict=True)


def extract(
    image: Any,
    mask: Any = None,
    *,
    label: Label | Sequence[Label] | None = None,
    series: int | str | None = None,
    volume: int | None = None,
    spacing: Sequence[float] | None = None,
    param: PathLike | Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    standard: str | None = None,
    modality: str | None = None,
    jobs: int | None = None,
) -> "dict[str, Any] | pd.DataFrame":
    """The features of one region as a dict, or of a batch file or a list of labels as a DataFrame.

    `image` and `mask` are paths, SimpleITK images, or arrays indexed [z, y, x] whose voxel size in mm is `spacing`,
    as (x, y, z). With no mask, `image` is a batch file with the columns Image and Mask. `label`, `series` and
    `volume` choose among the regions of a mask, the series of a DICOM folder and the volumes of a 4D file.

    `param` is a PyRadiomics parameter file or its contents. `settings` lie over it, under PyRadiomics' names or
    those of a study file. `modality` starts from a study's defaults instead of PyRadiomics'.

    Notes come as warnings. So does a case that fails in a batch, whose row is left empty.
    """
    with progress_bars():
        parameters = parameters_from(param, settings or {}, standard, modality)
        listed = np.array(label, dtype=object)
        labels = [each if isinstance(each, int | None) else str(each) for each in listed.ravel()]
        choices = [Choice(each, series, volume) for each in labels] or [Choice(None, series, volume)]
        extracted = extract_cases(image, mask, choices, parameters, jobs, spacing)
    for message in (*parameters.notes, *extracted.notes, *extracted.problems):
        warnings.warn(message, stacklevel=2)
    return extracted.frame() if mask is None or listed.ndim else extracted.results[0].values


def parameters_from(
    param: PathLike | Mapping[str, Any] | None, settings: Mapping[str, Any], standard: str | None, modality: str | None
) -> Parameters:
    file = param if param is None or isinstance(param, Mapping) else Path(param)
    return read_parameters(file, {**settings, "standard": standard} if standard else settings, modality)


def extract_cases(
    image: Any,
    mask: Any,
    choices: Sequence[Choice],
    parameters: Parameters,
    jobs: int | None,
    spacing: Sequence[float] | None = None,
) -> Extracted:
    """The choices differ only in their labels."""
    choices = [replace(choice, label=parameters.label) if choice.label is None else choice for choice in choices]
    if spacing is not None and (_is_path(image) or hasattr(image, "GetSpacing")):
        raise InputError("`spacing` gives the voxel size of an array. To resample, use settings={'spacing': 1}.")
    if mask is None:
        cases = _batch(image, choices)
        return Extracted(cases, measure_cases(cases, parameters, jobs))
    read = _pair_reader(image, mask, choices, None if spacing is None else tuple(spacing))
    name, files = (str(mask), {"Image": str(image), "Mask": str(mask)}) if _is_path(image) else ("The region", {})
    cases = [Case(name, files, None, None, choice) for choice in choices]
    if len(cases) > 1:
        cases = [
            replace(case, name=f"{name}, label {case.choice.label}", columns=files | {"Label": str(case.choice.label)})
            for case in cases
        ]
    return Extracted(cases, [measure(partial(read, choice.label), parameters) for choice in choices])


def _pair_reader(
    image: Any, mask: Any, choices: Sequence[Choice], spacing: tuple[float, ...] | None
) -> Callable[[Label | None], tuple[Image, Mask]]:
    if _is_path(image) != _is_path(mask):
        raise InputError("Give the image and the mask both as paths, or both in memory.")
    if not _is_path(image):
        return partial(from_memory, image, mask, spacing=spacing)
    read = partial(read_image, image, series=choices[0].series, volume=choices[0].volume, for_mask=mask)
    scan = cache(read) if len(choices) > 1 else read  # kept in memory only if it is needed again
    return lambda label: (whole := scan(), read_mask(mask, whole, label))


def _batch(file: Any, choices: Sequence[Choice]) -> list[Case]:
    if not _is_path(file) or not str(file).lower().endswith(_TABLES):
        raise InputError("Give a mask with the image, or a batch file (.csv) with the columns Image and Mask.")
    if len(choices) > 1:
        raise InputError("For several regions in a batch, give each its own row, with a Label column.")
    return read_cases(Path(file), choices[0])


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)
