"""Page 2: the problems by patient, each patient's outlines, and exclusions."""

from typing import Any

import tomlkit
from fastapi import APIRouter, Response

from radstudy.base.errors import InputError
from radstudy.web import editing
from radstudy.web.downloads import send_file
from radstudy.web.jobs import CHECK_PAGE, Order
from radstudy.web.studies import read_document
from radstudy.web.visit import Answers, Posted, Visit, Visiting

router = APIRouter()


@router.get("/check")
def page(visit: Visiting, patient: str = "", block: str = "") -> Response:
    return _page(visit, Answers(patient=[patient], block=[block]))


@router.post("/check")
def start(visit: Visiting) -> Response:
    try:
        visit.jobs.start(Order("check", visit.study_name, fingerprint=visit.opened.fingerprint))
    except InputError as error:
        return _page(visit, Answers(), start=str(error))
    return visit.go_to("check")


@router.get("/check/outlines")
def every_outline(visit: Visiting) -> Response:
    for job in visit.jobs.of("check", visit.study_name):
        return send_file(job.file(CHECK_PAGE))
    raise InputError("This study has not been checked yet.")


@router.post("/check/exclude")
def exclude(visit: Visiting, answers: Posted) -> Response:
    patient, reason = answers.one("patient"), answers.one("reason")
    try:
        if patient not in visit.opened.everyone.ids:
            raise InputError(f"No patient has the id '{patient}'.")
        if not reason:
            raise InputError("Say why this patient is excluded.")
        _set_exclusion(visit, patient, reason)
    except InputError as error:
        return _page(visit, answers, reason=visit.folder.plain(str(error)))
    return visit.go_to("check", "outlines", patient=patient, block=answers.one("block"))


@router.post("/check/include")
def include(visit: Visiting, answers: Posted) -> Response:
    _set_exclusion(visit, answers.one("patient"), "")
    return visit.go_to("check", "excluded", patient=answers.one("patient"))


def _set_exclusion(visit: Visit, patient: str, reason: str) -> None:
    """In the file as it is now, so that nothing typed into it meanwhile is lost."""
    with editing.LOCK:
        document = read_document(visit.study_path)
        before, patients = tomlkit.dumps(document), editing.child(document, "patients")
        excluded = editing.child(patients, "exclude", inline=True)
        key = next((name for name in excluded if name.strip().casefold() == patient.casefold()), patient)
        if reason:
            excluded[key] = reason
        else:
            excluded.pop(key, None)
        if not excluded:
            del patients["exclude"]
        editing.save(visit.folder, visit.study_path, document, before)


def _page(visit: Visit, answers: Answers, **errors: str) -> Response:
    opened = visit.opened
    job = next(iter(visit.jobs.of("check", visit.study_name)), None)
    findings = job.read("findings") if job and job.state == "finished" else None
    excluded = {name.strip().casefold() for name in opened.study.patients.exclude}
    general: list[dict[str, Any]] = []
    by_patient: dict[str, list[dict[str, Any]]] = {}
    for problem in sorted(findings["problems"] if findings else (), key=_gravity):
        if problem["patient"] is None:
            general.append(problem)
        elif problem["patient"].casefold() not in excluded:
            by_patient.setdefault(problem["patient"], []).append(problem)
    try:
        patients = opened.everyone.ids
    except InputError as error:
        patients, errors["patients"] = (), visit.folder.plain(str(error))
    return visit.show(
        "check.html",
        422 if errors.keys() - {"patients"} else 200,
        study=opened.study,
        job=job,
        findings=findings,
        stale=job and job.order.fingerprint != opened.fingerprint,
        has_sheet=findings and job and job.file(CHECK_PAGE).exists(),
        general=general,
        by_patient=by_patient,
        patients=patients,
        excluded=excluded,
        answers=answers,
        errors=errors,
    )


def _gravity(problem: dict[str, Any]) -> int:
    return ("error", "warning", "note").index(problem["level"])
