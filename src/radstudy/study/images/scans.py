"""Measures a cohort's images on several cores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from radstudy.base.workers import Workers
from radstudy.io.tables.cells import Floats
from radstudy.study.checked import Scan
from radstudy.study.images.cache import Cache
from radstudy.study.images.cases import Case
from radstudy.study.problems import Problems

Features = Mapping[str, Floats]  # each one's value for every patient, NaN where it was not measured


@dataclass(frozen=True, eq=False)
class Scans:
    """By block."""

    facts: Mapping[str, Mapping[str, Scan]] = field(default_factory=dict)  # then by id
    features: Mapping[tuple[str, str | None], Features] = field(default_factory=dict)  # and by repeat, or None

    def named(self, block: str, repeat: str | None = None) -> dict[str, Floats]:
        return {f"{block}_{name}": values for name, values in self.features.get((block, repeat), {}).items()}


def check_masks(cases: Sequence[Case], workers: Workers, problems: Problems) -> None:
    from radstudy.study.images.measurement import mask_faults

    for case, faults in zip(cases, workers.map(mask_faults, cases, "Checking masks", _name), strict=True):
        for fault in faults:
            problems.error(fault, case.patient)


def measure(cases: Sequence[Case], workers: Workers, problems: Problems) -> Scans:
    if not any(case.regions for case in cases):
        return Scans()
    from radstudy.imaging.extraction import compile_kernels
    from radstudy.study.images.measurement import measure_case

    if workers.jobs > 1 and len(cases) > 1:
        compile_kernels()
    store = Cache.default()
    results = workers.map(partial(measure_case, store=store), cases, "Measuring images", _name)
    facts: dict[str, dict[str, Scan]] = {}
    found: dict[tuple[str, str | None], dict[str, dict[int, Floats]]] = {}
    for row, (case, measurements) in enumerate(zip(cases, results, strict=True)):
        for region, result in zip(case.regions, measurements, strict=True):
            if isinstance(result, str):
                problems.error(result, case.patient)
                continue
            found.setdefault((region.block, region.repeat), {}).setdefault(result.names, {})[row] = result.values
            if result.scan:
                facts.setdefault(region.block, {})[case.patient] = result.scan
            for note in result.notes:
                problems.note(f"({' '.join(filter(None, [region.block, region.repeat]))}) {note}", case.patient)
    store.prune()
    return Scans(facts, {key: _by_feature(rows, len(cases)) for key, rows in found.items()})


def _name(case: Case) -> str:
    return f"patient {case.patient}"


def _by_feature(by_names: Mapping[str, Mapping[int, Floats]], patients: int) -> Features:
    """Patients share one list of names, unless 2D and 3D images are mixed."""
    features: dict[str, Floats] = {}
    for names, rows in by_names.items():
        at = np.array(list(rows))
        for name, values in zip(names.splitlines(), np.transpose(list(rows.values())), strict=True):
            features.setdefault(name, np.full(patients, np.nan))[at] = values
    return features
