"""The ways in which a new patient is unlike those that a model was trained on."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from radstudy.base.errors import listing
from radstudy.modelling.model import Input
from radstudy.modelling.table import CLINICAL, Table
from radstudy.study.checked import Scan
from radstudy.study.problems import Problems
from radstudy.study.saved.sources import ImageSource

VALUE_MARGIN = 0.25  # of the training range, beyond either end
SPACING_MARGIN = 1.25  # times the shortest or the longest training side

ScansByBlock = Mapping[str, Mapping[str, Scan]]


def value_flags(inputs: Sequence[Input], table: Table) -> Iterator[list[str]]:
    """For each row: a sentence on each odd clinical value, and one on all the odd features together."""
    low, high = np.array([[entry.low, entry.high] for entry in inputs], dtype=np.float64).reshape(-1, 2).T
    margin = VALUE_MARGIN * (high - low)
    for values in table.values:
        outside = (values < low - margin) | (values > high + margin)
        far = [(inputs[at], values[at]) for at in np.flatnonzero(outside).tolist()]
        flags = [
            f"'{entry.name}' is {value:.4g}, far outside the training range of {entry.low:.4g} to {entry.high:.4g}."
            for entry, value in far
            if entry.source == CLINICAL
        ]
        if features := [entry.name for entry, _ in far if entry.source != CLINICAL]:
            flags.append(f"Features far outside their training range: {listing(features, 3)}.")
        if gaps := [inputs[at].name for at in np.flatnonzero(np.isnan(values)).tolist()]:
            flags.append(f"Missing, and filled in from training: {listing(gaps, 5)}.")
        yield flags


def scan_flags(sources: Mapping[str, ImageSource], scans: ScansByBlock, patient: str) -> Iterator[str]:
    for block, by_patient in scans.items():
        source, scan = sources[block], by_patient[patient]
        sides = zip(sorted(scan.spacing), source.spacing, strict=False)
        if any(not low / SPACING_MARGIN <= side <= high * SPACING_MARGIN for side, (low, high) in sides):
            found = " × ".join(f"{side:.3g}" for side in sorted(scan.spacing))
            known = " × ".join(f"{low:.3g}" if low == high else f"{low:.3g}-{high:.3g}" for low, high in source.spacing)
            yield f"The '{block}' voxels measure {found} mm, unlike those of training ({known} mm)."
        if scan.scanner and source.scanners and scan.scanner not in source.scanners:
            yield f"The '{block}' image is from a {scan.scanner}, which scanned no training patient."


def refuse_other_images(sources: Mapping[str, ImageSource], scans: ScansByBlock, problems: Problems) -> None:
    """Where a prediction would be meaningless, and not merely less sure."""
    for block, by_patient in scans.items():
        source = sources[block]
        for patient, scan in by_patient.items():
            if source.flat not in (None, scan.flat):
                kind = "2D pictures" if source.flat else "3D images"
                problems.error(
                    f"the model was trained on {kind}, and the '{block}' image is not one. Give one.", patient
                )
            if source.units and scan.units not in (None, source.units):
                problems.error(
                    f"the '{block}' image is in {scan.units}, and the model's were in {source.units}. Convert it.",
                    patient,
                )
