"""Page 5: score one new patient with a saved model."""

import base64
from functools import cache, lru_cache
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from radstudy.api.predict import SavedModel, load_model
from radstudy.base.errors import InputError
from radstudy.web import uploads
from radstudy.web.folder import modified
from radstudy.web.pages.results import files_in
from radstudy.web.pages.run import results_in
from radstudy.web.pages.viewer import view_of
from radstudy.web.patient import FieldErrors, Questions, value_field
from radstudy.web.visit import Visit, Visiting

router = APIRouter()


@router.get("/predict")
def page(visit: Visiting, model: str = "") -> Response:
    folder = visit.folder
    offered = {}
    for run in results_in(visit):
        paths = [path for path in files_in(folder, folder.root / run.results / "models") if path.suffix == ".json"]
        offered[run] = {folder.name(path): path.stem for path in sorted(paths, key=lambda p: p.stem != "combined")}
    model = model or next((name for names in offered.values() for name in names), "")
    questions, errors = None, {}
    try:
        questions = Questions(_model(visit, model)) if model else None
    except InputError as error:
        errors["model"] = folder.plain(str(error))
    limit = {"bytes": uploads.MOST_BYTES, "message": uploads.too_large()}
    shown = {"offered": offered, "model": model, "questions": questions, "limit": limit, "errors": errors}
    return visit.show("predict.html", value_field=value_field, **shown)


@router.post("/predict/prepare")
def prepare() -> Response:
    """Load what the first prediction needs while the user is choosing files."""
    _prepare()
    return Response(status_code=204)


@router.post("/predict")
async def predict(visit: Visiting, model: str) -> Response:
    """A part of a page or, as JSON, the errors by field: a new page would have lost the chosen files."""
    try:
        questions = Questions(await run_in_threadpool(_model, visit, model))
        async with uploads.receiving(visit.request, visit.folder) as upload:
            return await run_in_threadpool(_result, visit, questions, upload)
    except FieldErrors as fault:
        return JSONResponse(fault.errors, 422)
    except InputError as error:
        return JSONResponse(
            {"form": visit.folder.plain(str(error))}, 413 if isinstance(error, uploads.TooLarge) else 422
        )
    except ClientDisconnect:
        return Response(status_code=400)


def _result(visit: Visit, questions: Questions, upload: uploads.Upload) -> Response:
    from radstudy.report.figures.nomogram import nomogram_svg

    prediction, stacks = questions.with_parts_named_in(upload).answer(upload)
    file, picture = questions.model.file, ""
    case = file.classes[1]
    event = case if file.sources.outcome in case else f"{file.sources.outcome}: {case}"
    if file.model.inputs:
        picture = base64.b64encode(nomogram_svg(file.model, prediction.inputs, event).encode()).decode()
    views = [view_of(visit, stack, file.sources.images[block].modality, block) for block, stack in stacks.items()]
    flags = [upload.plain(flag) for flag in prediction.flags]
    return visit.show(
        "parts/prediction.html", prediction=prediction, event=event, flags=flags, nomogram=picture, views=views
    )


def _model(visit: Visit, name: str) -> SavedModel:
    path = visit.folder.inside(name)
    return _load(path, modified(path))


@lru_cache(maxsize=4)
def _load(path: Path, stamp: float) -> SavedModel:
    return load_model(path)


@cache
def _prepare() -> None:
    import radstudy.report.figures.nomogram  # noqa: F401
    from radstudy.imaging.extraction import compile_kernels

    compile_kernels()
