"""The slice viewer, which the check and predict pages share."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response

from radstudy.base.errors import InputError
from radstudy.web.stacks import COLOURS, Stack, read_stack
from radstudy.web.visit import Visit, Visiting

router = APIRouter()


@router.get("/viewer")
def viewer(visit: Visiting, patient: str, block: str) -> Response:
    try:
        case, faults = visit.opened.case(patient)
        if not (regions := [region for region in case.regions if region.block == block]):
            raise InputError("\n".join(faults) or f"The study has no image called '{block}'.")
        view = view_of(visit, read_stack(regions), visit.opened.study.images[block].modality, f"{patient}, {block}")
    except InputError as error:
        return visit.show("parts/viewer.html", view=None, message=visit.folder.plain(str(error)))
    return visit.show("parts/viewer.html", view=view, message=visit.folder.plain("\n".join(view["stack"].faults)))


@router.get("/slice")
def one_slice(
    visit: Visiting,
    key: str,
    index: int,
    level: Annotated[float, Query(allow_inf_nan=False)],
    width: Annotated[float, Query(gt=0, allow_inf_nan=False)],
    outline: Annotated[list[int] | None, Query()] = None,
    zoom: bool = False,
) -> Response:
    stack = visit.stacks.get(key)
    if stack is None or not 0 <= index < len(stack.values):
        raise HTTPException(404, "This slice is no longer at hand.")
    return Response(stack.svg(index, level, width, outline or (), zoom), media_type="image/svg+xml")


def view_of(visit: Visit, stack: Stack, modality: str, name: str) -> dict[str, Any]:
    """What the viewer's template needs."""
    key = visit.stacks.keep(stack)
    return {"key": key, "stack": stack, "windows": stack.windows(modality), "name": name, "colours": COLOURS}
