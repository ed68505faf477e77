"""The pages for the study team alone, which name patients and show their images."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from radstudy.report.outlines import outline_png
from radstudy.report.pages import write_page
from radstudy.report.wording import constant, percent
from radstudy.study.checked import Checked

if TYPE_CHECKING:  # checking a study needs none of evaluation's libraries
    from radstudy.report.material import Material

_EXAMPLES = 6  # of each class
_MOST_MISTAKES_SHOWN = 60


class Tile(NamedTuple):
    png: bytes
    patient: str
    caption: str


def write_check_page(checked: Checked, path: Path) -> None:
    """Every problem, how each column was understood, and every mask on its image."""
    sheets = {block: _tiles(checked, block, dict.fromkeys(scans, "")) for block, scans in checked.scans.items()}
    write_page("check.html", path, title="Check of the study's data", checked=checked, sheets=sheets)


def write_review(material: "Material", path: Path) -> None:
    """The misclassified patients, example outlines, and the exclusions by id."""
    checked, measured = material.checked, material.checked.require()
    mistakes = _mistakes(material)
    worst = {row["id"]: row["caption"] for row in mistakes[:_MOST_MISTAKES_SHOWN]}
    examples = {
        measured.ids[row]: f"{'Case' if outcome else 'Control'}: {name}"
        for outcome, name in enumerate(measured.classes)
        for row in _spread(np.flatnonzero(measured.outcome == outcome))
    }
    write_page(
        "review.html",
        path,
        title="Review of the patients",
        checked=checked,
        model=material.final,
        mistakes=mistakes,
        mistake_sheets={block: _tiles(checked, block, worst) for block in checked.scans},
        example_sheets={block: _tiles(checked, block, examples) for block in checked.scans},
    )


def _mistakes(material: "Material") -> list[dict[str, Any]]:
    """The most confident first. A training patient is judged by fits that did not see them, where there are any."""
    frame, model = material.evaluation.predictions, material.final
    own = frame[frame["model"] == model.name]
    own = own.sort_values("cohort", key=lambda cohorts: cohorts == "training", kind="stable").drop_duplicates("id")
    wrong = own[(own["probability"] >= model.cutoff) != own["outcome"].astype(bool)]
    wrong = wrong.sort_values("probability", key=lambda chance: -(chance - model.cutoff).abs(), kind="stable")
    return [
        {
            "id": row.id,
            "cohort": material.cohort_name(row.cohort),
            "truth": material.classes[row.outcome],
            "probability": percent(row.probability),
            "caption": f"{'Missed case' if row.outcome else 'False alarm'}, {percent(row.probability)}",
        }
        for row in wrong.itertuples()
    ]


def _spread(rows: np.ndarray) -> Iterable[int]:
    return rows[:: max(len(rows) // _EXAMPLES, 1)][:_EXAMPLES]


def _tiles(checked: Checked, block: str, captions: dict[str, str]) -> list[Tile]:
    """A patient with no caption gets the facts of their scan."""
    tiles = []
    for patient, caption in captions.items():
        scan = checked.scans[block][patient]
        spacing = "" if scan.flat else f"{' × '.join(constant(round(side, 2)) for side in scan.spacing)} mm\n"
        facts = f"{spacing}{scan.voxels:,} {'pixels' if scan.flat else 'voxels'}\n{scan.grey_levels} grey levels"
        tiles.append(Tile(outline_png(scan.thumbnail), patient, caption or facts))
    return tiles
