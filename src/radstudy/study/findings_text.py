"""What checking found, as plain text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from radstudy.study.checked import Checked, Scan

_MOST_NOTES = 10


def findings_text(checked: "Checked") -> str:
    """Errors come last, where the eye rests."""
    notes = [str(note) for note in sorted(checked.notes, key=lambda note: note.patient is not None)]
    more = [f"... and {len(notes) - _MOST_NOTES} more."] if len(notes) > _MOST_NOTES else []
    reasons = Counter(exclusion.reason for exclusion in checked.exclusions)
    sections: dict[str, Sequence[str]] = {
        "Columns": [
            f"{each.name} ({each.role}, {each.kind}): {each.values}" + f"; {each.missing} missing" * bool(each.missing)
            for each in checked.columns
        ],
        "Images": [line for block, scans in checked.scans.items() for line in _image_lines(block, scans)],
        "Excluded": [f"{reason}: {count}" for reason, count in reasons.items()],
        "Notes": notes[:_MOST_NOTES] + more,
        "Warnings": checked.warnings,
        "Errors": [str(error) for error in sorted(checked.errors, key=lambda error: error.patient or "")],
    }
    parts = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*parts, _verdict(checked)])


def _image_lines(block: str, scans: Mapping[str, "Scan"]) -> Iterator[str]:
    sides = np.sort([scan.spacing for scan in scans.values()], axis=1)
    yield f"{block}: {len(scans)} regions"
    yield f"  finest spacing (mm): {_spread(sides[:, 0])}"
    yield f"  coarsest spacing (mm): {_spread(sides[:, 2])}"
    yield f"  voxels: {_spread(np.array([scan.voxels for scan in scans.values()]))}"
    if levels := [scan.grey_levels for scan in scans.values() if scan.grey_levels]:
        yield f"  grey levels: {_spread(np.array(levels))}"


def _spread(values: np.ndarray) -> str:
    low, median, high = (f"{x:.3g}" if x < 100 else f"{x:.0f}" for x in np.percentile(values, (0, 50, 100)))
    return low if low == high else f"{low} to {high}, median {median}"


def _verdict(checked: "Checked") -> str:
    if checked.measured is None:
        count = len(checked.errors)
        return f"{count} {'error stops' if count == 1 else 'errors stop'} a run. {checked.advice}".strip()
    data = checked.measured
    return f"Ready to run: {len(data.ids)} patients, {data.outcome.sum()} cases, {len(data.table.columns)} predictors."
