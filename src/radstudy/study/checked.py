"""What checking a study yields: its problems and, when none is an error, the data that a run needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.table import Floats, Rows, Table
from radstudy.study.findings_text import findings_text
from radstudy.study.images.thumbnail import Thumbnail
from radstudy.study.problems import Problem, raise_errors
from radstudy.study.saved.sources import Sources
from radstudy.study.settings import Study

Labels = NDArray[np.str_]


@dataclass(frozen=True)
class Exclusion:
    patient: str
    reason: str


@dataclass(frozen=True)
class ColumnSummary:
    """A column of the patients' table, as it was understood."""

    name: str
    role: str  # "outcome", "clinical", "batch" ...
    kind: str  # "number", "category" or "date"
    missing: int
    values: str  # the range and median, or each level with its count


@dataclass(frozen=True, eq=False)
class Scan:
    """One patient's image and region in one [images] block."""

    spacing: tuple[float, float, float]  # as stored, before resampling
    flat: bool  # a 2D picture
    scanner: str | None
    units: str | None
    voxels: int
    grey_levels: int
    fingerprint: str  # equal for copies of one scan
    thumbnail: Thumbnail


@dataclass(frozen=True, eq=False)
class ReaderPair:
    """One clinical column as two readers gave it. With `levels`, the values are positions in that list."""

    first: Floats
    second: Floats
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Measured:
    """The included patients. Every array has one row for each, in the order of `ids`."""

    ids: tuple[str, ...]
    outcome: NDArray[np.int64]
    classes: tuple[str, str]  # what to call outcome 0 and outcome 1
    groups: NDArray[np.int64]
    holdout: Labels  # the hold-out that a patient's date or value puts them in, else ""
    table: Table
    repeats: Mapping[str, Table]
    centre: Labels | None  # "" for a gap
    subgroups: Mapping[str, Labels]
    readers: Mapping[str, Floats]  # each reader's diagnosis: 1, 0 or NaN
    agreement: Mapping[str, ReaderPair]
    scans: Mapping[str, Mapping[str, Scan]]  # by block, then by id
    sources: Sources  # of every column; `sources_for` adds what training looked like

    def sources_for(self, training: Rows) -> Sources:
        """`sources` with the spacings and scanners of these patients. Narrow it to a model before saving it."""
        images = dict(self.sources.images)
        for name, by_patient in self.scans.items():
            scans = [by_patient[self.ids[row]] for row in training]
            spacings = np.sort([scan.spacing for scan in scans], axis=1)
            images[name] = images[name].model_copy(
                update={
                    "spacing": tuple(zip(spacings.min(axis=0).tolist(), spacings.max(axis=0).tolist(), strict=True)),
                    "scanners": tuple(sorted({scan.scanner for scan in scans if scan.scanner})),
                    "units": next((scan.units for scan in scans if scan.units), None),
                    "flat": scans[0].flat,
                }
            )
        batches = () if self.table.batch is None else tuple(np.unique(self.table.batch[training]).tolist())
        return self.sources.model_copy(update={"images": images, "batches": batches})


@dataclass(frozen=True, eq=False)
class Checked:
    study: Study
    problems: tuple[Problem, ...]
    patients: int = 0  # rows in the table, the excluded ones too
    exclusions: tuple[Exclusion, ...] = ()
    columns: tuple[ColumnSummary, ...] = ()
    scans: Mapping[str, Mapping[str, Scan]] = field(default_factory=dict)  # by block, then by id, where readable
    measured: Measured | None = None  # None when there is an error

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.level == "error")

    @property
    def warnings(self) -> tuple[str, ...]:
        """Sentences that name no patient and no path."""
        return tuple(problem.text for problem in self.problems if problem.level == "warning")

    @property
    def notes(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.level == "note")

    @property
    def advice(self) -> str:
        by_patient = any(problem.patient for problem in self.errors)
        return 'To leave a patient out, add exclude = { "ID" = "the reason" } to [patients].' if by_patient else ""

    def require(self) -> Measured:
        """The data, or an `InputError` that lists what stops the run."""
        raise_errors(self.problems, self.advice and f"{self.advice} `radstudy check` lists every problem.")
        assert self.measured is not None
        return self.measured

    def __repr__(self) -> str:
        return findings_text(self)
