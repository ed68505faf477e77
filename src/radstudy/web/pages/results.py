"""Page 4: a run's report, and its files."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

from radstudy.web.downloads import send_file, send_zip
from radstudy.web.folder import Folder
from radstudy.web.pages.run import results_in
from radstudy.web.visit import Visiting

router = APIRouter()

SHAREABLE = {
    "report.docx": "Methods, results and tables, to edit",
    "report.html": "The report below, as one file",
    "figures": "Each figure as SVG and 300 dpi PNG",
    "tables": "Each table as CSV",
    "calculator.html": "The nomogram as an offline form",
    "models": "For scoring new patients elsewhere",
}
TEAM_ONLY = {
    "review.html": "Outlines and misclassified cases",
    "predictions.csv": "Each patient's probabilities",
    "features.csv": "Each patient's features",
    "study.toml": "Every setting, to repeat this run",
}


@router.get("/results")
def page(visit: Visiting, run: str = "") -> Response:
    runs = results_in(visit)
    chosen = next((each for each in runs if run in ("", each.results)), None)
    if run and not chosen:
        raise HTTPException(404, f"There are no results in {run}.")
    groups = {"For the paper": SHAREABLE, "For the study team only: these name patients": TEAM_ONLY}
    place = visit.folder.root / chosen.results if chosen else None
    present = {path.name for path in place.iterdir()} if place else set()
    return visit.show("results.html", runs=runs, chosen=chosen, groups=groups, present=present)


@router.get("/results/file")
def file(visit: Visiting, run: str, name: str, download: bool = False) -> Response:
    place = visit.folder.inside(run)
    if name not in SHAREABLE | TEAM_ONLY or not visit.folder.inside(place / "report.html").is_file():
        raise HTTPException(404, f"{run} has no result called {name}.")
    path = visit.folder.inside(place / name)
    return send_zip(files_in(visit.folder, path), name) if path.is_dir() else send_file(path, download)


def files_in(folder: Folder, place: Path) -> list[Path]:
    found = folder.inside(place).glob("[!.]*")
    return sorted(path for path in found if folder.holds(path) and path.is_file())
