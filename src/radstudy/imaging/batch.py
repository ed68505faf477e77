"""Many regions, as listed in a PyRadiomics batch file. A case that fails costs only its own row."""

import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from radstudy import __version__
from radstudy.base import progress
from radstudy.base.errors import InputError, listing
from radstudy.imaging.extraction import Extractor, compile_kernels
from radstudy.imaging.parameters import Parameters
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.masks import read_pair
from radstudy.io.volume import Image, Mask

_STAGE = "Extracting features"
_TRIAL_SECONDS = 0.2  # of work in this process, to judge how long the rest will take
_WORKER_START_SECONDS = 1.0


@dataclass(frozen=True)
class Choice:
    """Which region, DICOM series and volume, where the files hold several."""

    label: int | str | None = None
    series: int | str | None = None
    volume: int | None = None


@dataclass(frozen=True)
class Case:
    name: str  # how messages name it
    columns: dict[str, str]  # kept in its row
    image: Path | None
    mask: Path | None
    choice: Choice


@dataclass(frozen=True)
class Result:
    values: dict[str, float | str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problem: str = ""  # why there are no values


def read_cases(path: Path, usual: Choice) -> list[Case]:
    """Paths are relative to the file. `usual` serves the rows that make no choice of their own."""
    from radstudy.io.tables import read_table

    sheet = read_table(path)
    headers = [header or f"Column {number}" for number, header in enumerate(sheet.headers, 1)]
    folded = [header.casefold() for header in headers]
    if repeated := [header for header in dict.fromkeys(headers) if folded.count(header.casefold()) > 1]:
        raise InputError(f"{path} has more than one column named {listing(repeated)}. Rename them.")
    if "image" not in folded or "mask" not in folded:
        raise InputError(f"{path} needs the columns 'Image' and 'Mask', but has {listing(headers)}.")
    cases = []
    for number, cells in enumerate(zip(*map(sheet.texts, range(len(headers))), strict=True), 1):
        row = dict(zip(folded, cells, strict=True))
        image, mask = (_located(row[key], path) for key in ("image", "mask"))
        columns = dict(zip(headers, cells, strict=True))
        name, volume = f"Case {number} ({cells[0]})", row.get("image_volume")
        if row.get("label_channel", "") not in ("", "0"):
            raise InputError(f"{path}, {name}: Label_channel is not supported. Give the segment's name as its Label.")
        if volume and not volume.isdecimal():
            raise InputError(f"{path}, {name}: Image_volume is '{volume}'. Give a whole number, or leave it empty.")
        label, series = row.get("label") or usual.label, row.get("image_series") or usual.series
        cases.append(Case(name, columns, image, mask, Choice(label, series, int(volume) if volume else usual.volume)))
    return cases


def measure(read: Callable[[], tuple[Image, Mask]], parameters: Parameters) -> Result:
    """Reads the pair itself, so that it can let go of the whole image before the filters take their memory."""
    image, mask = read()
    notes = (*image.notes, *mask.notes)
    described = _diagnostics(image, mask, parameters.settings) if parameters.diagnostics else {}
    extractor = Extractor(image, mask, parameters.settings)
    del image
    extraction = extractor.extract()
    notes += extraction.notes
    if extraction.grey_levels == 1:
        notes += ("The region has one grey level, so its texture says nothing. Set a smaller binWidth, or a binCount.",)
    return Result({**described, **extraction.features}, notes)


def measure_cases(cases: Sequence[Case], parameters: Parameters, jobs: int | None) -> list[Result]:
    """Workers start only if the first cases show that they will save time."""
    from radstudy.base.workers import Workers

    task = partial(_measure_case, parameters=parameters)
    most_jobs = Workers(jobs).jobs
    compile_kernels()
    results: list[Result] = []
    start = time.perf_counter()
    while len(results) < len(cases) and (not results or time.perf_counter() - start < _TRIAL_SECONDS):
        results.append(task(cases[len(results)]))
        progress.report(_STAGE, len(results), len(cases))
    rest = cases[len(results) :]
    if not rest:
        return results
    useful_jobs = min(most_jobs, len(rest))
    saving = (time.perf_counter() - start) / len(results) * len(rest) * (1 - 1 / useful_jobs)
    outer = copy_context()

    def count_on(stage: str, done: int, total: int) -> None:
        outer.run(progress.report, stage, len(results) + done, total and len(cases))

    with Workers(useful_jobs if saving > _WORKER_START_SECONDS else 1) as workers, progress.listening(count_on):
        return results + workers.map(task, rest, _STAGE, name=lambda case: case.name)


def _located(cell: str, batch_file: Path) -> Path | None:
    """Windows writes backslashes, and its "Copy as path" adds quotes."""
    return batch_file.absolute().parent / cell.strip('"').replace("\\", "/") if cell else None


def _measure_case(case: Case, parameters: Parameters) -> Result:
    if not (case.image and case.mask):
        return Result(problem=f"Its {'Mask' if case.image else 'Image'} cell is empty. Fill it in, or remove the row.")
    try:
        return measure(partial(read_pair, case.image, case.mask, **asdict(case.choice)), parameters)
    except InputError as error:
        return Result(problem=str(error))


def _diagnostics(image: Image, mask: Mask, settings: FeatureSettings) -> dict[str, float | str]:
    return {
        "diagnostics_Versions_radstudy": __version__,
        "diagnostics_Configuration_Settings": settings.model_dump_json(exclude_defaults=True),
        "diagnostics_Image-original_Spacing": str(image.geometry.spacing),
        "diagnostics_Image-original_Size": str(image.geometry.size),
        "diagnostics_Mask-original_BoundingBox": str((*mask.start[::-1], *mask.inside.shape[::-1])),
        "diagnostics_Mask-original_VoxelNum": int(np.count_nonzero(mask.inside)),
    }
