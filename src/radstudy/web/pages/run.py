"""Page 3: start a run, watch it, and see the earlier ones."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, Response

from radstudy.base.errors import InputError
from radstudy.web.folder import RUNS, modified
from radstudy.web.jobs import Job, Order
from radstudy.web.visit import Visit, Visiting

router = APIRouter()


@dataclass(frozen=True)
class Run:
    began: float
    results: str  # its folder, or "" where it left none
    job: Job | None  # None for a run from the command line


@router.get("/run")
def page(visit: Visiting) -> Response:
    return _page(visit)


@router.post("/run")
def start(visit: Visiting) -> Response:
    try:
        place = visit.opened.study.folder / RUNS / f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
        out = visit.folder.name(visit.folder.unused(place))
        visit.jobs.start(Order("run", visit.study_name, out, visit.opened.fingerprint))
    except InputError as error:
        return _page(visit, start=visit.folder.plain(str(error)))
    return visit.go_to("run")


def runs_in(visit: Visit) -> list[Run]:
    """Every run in the folder, whichever front started it, newest first."""
    folder, jobs = visit.folder, visit.jobs.of("run")

    def finished(name: str) -> float:
        return modified(folder.root / name / "report.html") if folder.holds(folder.root / name) else 0

    runs = [Run(job.began, job.order.out if finished(job.order.out) else "", job) for job in jobs]
    ours = {run.results for run in runs}
    runs += (Run(finished(name), name, None) for name in visit.contents.results if name not in ours)
    return sorted(runs, key=lambda run: -run.began)


def results_in(visit: Visit) -> list[Run]:
    """The runs that have results, those of this study first."""
    runs = [run for run in runs_in(visit) if run.results]
    return sorted(runs, key=lambda run: bool(run.job and run.job.order.study != visit.study_name))


def _page(visit: Visit, **errors: str) -> Response:
    runs, study = runs_in(visit), None
    try:
        study = visit.opened.study
    except InputError as error:
        errors = {"start": visit.folder.plain(str(error))}
    latest = next((run for run in runs if run.job and run.job.order.study == visit.study_name), None)
    stale = study and latest and latest.job and latest.job.order.fingerprint != visit.opened.fingerprint
    status = 422 if errors and visit.request.method == "POST" else 200
    return visit.show("run.html", status, study=study, runs=runs, latest=latest, stale=stale, errors=errors)
