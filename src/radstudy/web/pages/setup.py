"""Page 1: choose a spreadsheet, say what its columns and the scans are, and save that as a study file."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from pathlib import Path
from typing import get_args

import tomlkit
from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from radstudy.base.errors import InputError
from radstudy.imaging.settings import Modality
from radstudy.io.tables.cells import folded, level_key
from radstudy.study import patterns
from radstudy.study.file import recipe_names
from radstudy.study.survey.template import study_template
from radstudy.web import editing
from radstudy.web.form.answers import answers_of
from radstudy.web.form.changes import Changes
from radstudy.web.form.spreadsheet import Column, Spreadsheet, forget_surveys, read_spreadsheet, survey_inside
from radstudy.web.jobs import Order
from radstudy.web.studies import read_document, version_of
from radstudy.web.visit import Answers, Posted, Visit, Visiting

router = APIRouter()

DEMO = "synthetic-demo"


@dataclass(frozen=True)
class Draft:
    """A study file as it stands, or as `radstudy init` would write it."""

    path: Path
    document: tomlkit.TOMLDocument
    sheet: Spreadsheet
    text: str  # empty for a study that is not saved yet


@router.get("/")
def home(visit: Visiting) -> Response:
    busy = visit.jobs.running()
    if busy and busy.order.kind != "demo":
        return visit.go_to(busy.order.kind, study=busy.order.study)
    return visit.go_to("setup")


@router.get("/setup")
def form(visit: Visiting, table: str = "", saved: bool = False) -> Response:
    if not (table or visit.study_name) or "start" in visit.request.query_params:
        return _start(visit)
    if table:
        forget_surveys()
    try:
        draft = _draft(visit)
    except InputError as error:
        return _start(visit, {"table" if table else "study": visit.folder.plain(str(error))})
    found = draft.sheet.found
    way = patterns.way(draft.path.parent, found.table.parent) if found else "."
    answers = answers_of(draft.document.unwrap(), found, way)
    answers["version"] = [version_of(draft.text)]
    return _form(visit, draft, answers, saved=saved)


@router.post("/setup")
def save(visit: Visiting, answers: Posted) -> Response:
    with editing.LOCK:
        draft = _draft(visit, answers)
        if answers.one("version") != version_of(draft.text):
            answers["version"] = [version_of(draft.text)]
            return _form(visit, draft, answers, 409, conflict=True)
        changes = Changes(draft.document, answers, draft.sheet, visit.folder, draft.path.parent)
        changes.make()
        try:
            if not changes.errors:
                editing.save(visit.folder, draft.path, draft.document, draft.text)
        except InputError as error:
            changes.errors["file"] = visit.folder.plain(str(error))
    if changes.errors:
        return _form(visit, draft, answers, 422, errors=changes.errors)
    name = visit.folder.name(draft.path)
    if answers.one("then") != "check":
        return visit.go_to("setup", study=name, saved="yes")
    return RedirectResponse(visit.link("check", study=name), 307)  # which posts again, and so starts the check


@router.post("/setup/demo")
def load_demo(visit: Visiting) -> Response:
    if (name := f"{DEMO}/study.toml") in visit.contents.studies:
        return visit.go_to("setup", study=name)
    out = visit.folder.name(visit.folder.unused(visit.folder.root / DEMO))
    try:
        visit.jobs.start(Order("demo", "", out))
    except InputError as error:
        return _start(visit, {"demo": str(error)})
    return visit.go_to("setup", start="yes")


def _start(visit: Visit, errors: dict[str, str] | None = None) -> Response:
    demo = next(iter(visit.jobs.of("demo")), None)
    return visit.show("start.html", 422 if errors else 200, demo=demo, errors=errors or {})


def _draft(visit: Visit, answers: Answers | None = None) -> Draft:
    folder, query = visit.folder, visit.request.query_params
    if table := query.get("table"):
        path = folder.unused(folder.inside(table).resolve().with_name("study.toml"))
        document, text = _proposal(visit, folder.inside(table), answers or Answers()), ""
    else:
        path = visit.study_path.resolve()
        document = read_document(path)
        text = tomlkit.dumps(document)
    if not isinstance(document.get("patients"), dict):
        raise InputError(f"{path.name} has no [patients] block, so it is no study file.")
    return Draft(path, document, read_spreadsheet(folder, path.parent, document.unwrap()["patients"]), text)


def _proposal(visit: Visit, table: Path, answers: Answers) -> tomlkit.TOMLDocument:
    sheet, joined = (visit.request.query_params.get(key) or None for key in ("sheet", "join"))
    found = survey_inside(visit.folder, table, sheet)
    if (outcome := answers.one("outcome")) and outcome != found.outcome:
        with suppress(InputError):  # it is on the joined sheet
            found = survey_inside(visit.folder, table, sheet, outcome)
    stated = "?" if answers else ""  # so that the file is not left asking for a value which is about to be written
    document = tomlkit.parse(study_template(found, found.table.parent, positive=stated))
    if joined and joined != sheet:
        join = tomlkit.inline_table()
        join.update(table=found.table.name, sheet=joined)
        editing.put(editing.child(document, "patients"), "join", [join])
    return document


def _form(visit: Visit, draft: Draft, answers: Answers, status: int = 200, **shown: object) -> Response:
    known, place = draft.sheet.columns, draft.path.parent
    formulas = block if isinstance(block := draft.document.get("derived"), dict) else {}
    derived = {name: Column(name, "derived", str(formula)) for name, formula in formulas.items()}
    named = [*answers["clinical"], *answers["categories"]]
    by_key = {folded(name): column for name, column in {**known, **derived}.items()}
    columns = [
        replace(by_key.get(folded(name), Column(name)), name=name) for name in _spelt([*known, *derived], named, folded)
    ]

    def levels(column: str, chosen: list[str]) -> list[tuple[str, int | None]]:
        found = by_key.get(folded(column), Column("")).levels
        counts = {level_key(level): count for level, count in found}
        return [(each, counts.get(level_key(each))) for each in _spelt(dict(found), chosen, level_key)]

    return visit.show(
        "setup.html",
        status,
        draft=draft,
        beside=[] if draft.text else [n for n in visit.contents.studies if (visit.folder.root / n).parent == place],
        answers=answers,
        columns=columns,
        levels=levels,
        every_level=[(column.name, column.levels) for column in columns if column.levels],
        measurements=[column.name for column in columns if column.is_measurement],
        modalities={name: name.capitalize() if name == "other" else name.upper() for name in get_args(Modality)},
        recipes={name: _summary(name) for name in sorted(recipe_names(), key=lambda name: name != "default")},
        **{"saved": False, "conflict": False} | shown,
    )


@cache
def _summary(recipe: str) -> str:
    """The comment that begins its file."""
    text = (resources.files("radstudy.study") / "recipes" / f"{recipe}.toml").read_text(encoding="utf-8")
    return text.partition("\n")[0].removeprefix("# ")


def _spelt(options: Iterable[str], chosen: list[str], key: Callable[[str], str]) -> list[str]:
    """The options as the study file spells them, and after them whatever else it names, so that a save keeps that."""
    options = list(options)
    spellings = {key(each): each for each in chosen if each not in options}
    return list(
        dict.fromkeys([*(each if each in chosen else spellings.get(key(each), each) for each in options), *chosen])
    )
