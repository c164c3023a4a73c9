"""A job's solutions, as pictures or in groups. The address holds the question, to be shared."""

from collections.abc import Iterator
from dataclasses import asdict
from http import HTTPStatus
from importlib.util import find_spec
from itertools import islice

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from ..api.client import Client
from ..api.job import Job
from ..contract.pictures import Board, Picture, Sack
from ..errors import ExpressionError, InputError
from ..jobs.records import Record
from . import boards
from .parameters import Distinct, GroupBy, JobId, Paged, Where, Window, expressions, one_or_all
from .templating import render
from .threads import Slow, collected_warnings

PICTURES_PER_PAGE = 24
GROUPS_PER_PAGE = 100
CELLS_PER_PAGE = 20_000
"""Large pictures come fewer to a page."""
WIDTHS = {"small": 165, "medium": 335}
"""The pixels that a picture has on a phone, in each class of the style sheet but "large"."""

router = APIRouter()


@router.get("/jobs/{id}/solutions")
async def gallery(
    request: Request,
    id: JobId,
    threads: Slow,
    window: Paged,
    where: Where = None,
    distinct: Distinct = False,
    group_by: GroupBy = None,
    full: bool = False,
) -> Response:
    def page(client: Client) -> Response:
        job, wanted, by = client.job(id), expressions(where), expressions(group_by)
        values = {"job": job.status(), "where": wanted, "distinct": distinct, "group_by": by}
        values |= {"window": asdict(window) | {"full": full}, "full": full}
        values |= {"has_parquet": bool(find_spec("pyarrow")), "names": None}
        try:
            with collected_warnings() as warnings:
                values["names"] = job.solution_names()
                shown = (
                    _groups(job, by, wanted, distinct, window)
                    if by
                    else _gallery(job, wanted, distinct, window)
                )
                values |= shown | {"warnings": warnings}
        except InputError as error:  # The form stays, with what was typed.
            values["picture"] = error.picture if isinstance(error, ExpressionError) else None
            cause = error.cause if isinstance(error, ExpressionError) else str(error)
            html = render("solutions.html", request, **values, error=cause)
            return HTMLResponse(html, HTTPStatus.BAD_REQUEST)
        return HTMLResponse(render("solutions.html", request, **values, error=None))

    return await threads.run(page)


def _groups(job: Job, by: list[str], where: list[str], distinct: bool, window: Window) -> Record:
    groups = job.group_solutions(one_or_all(by), where, distinct=distinct, partial=True)
    offset, size = window.span(GROUPS_PER_PAGE)
    return {
        "groups": groups[offset : offset + size],
        "group_count": len(groups),
        "most": max((each["count"] for each in groups), default=0),
        "total": sum(each["count"] for each in groups),
        "has_more": len(groups) > offset + size,
        "offset": offset,
        "page_size": GROUPS_PER_PAGE,
    }


def _gallery(job: Job, where: list[str], distinct: bool, window: Window) -> Record:
    offset, size = window.span(PICTURES_PER_PAGE)
    found = job.iter_pictures(where, distinct=distinct, limit=size + 1, offset=offset, partial=True)
    if window.before > window.offset:  # The page must end there, so it is filled backwards.
        candidates = list(islice(found, size))
        pictures = list(_one_page(reversed(candidates)))[::-1]
        offset += len(candidates) - len(pictures)
    else:
        pictures = list(_one_page(found))
    has_more = next(found, None) is not None
    total = None
    if not has_more and (pictures or not offset):
        total = offset + len(pictures)
    elif not (where or distinct):
        total = job.result["stored"]
    elif not (distinct and offset):  # Counting classes is slow, so only the first page does it.
        total = job.count_solutions(where, distinct=distinct, partial=True)
    return {"pictures": pictures, "has_more": has_more, "total": total, "offset": offset}


def _one_page(found: Iterator[tuple[str, Picture]]) -> Iterator[Record]:
    most = 1
    for number, (caption, picture) in enumerate(found, 1):
        board = boards.shapes(picture) if isinstance(picture, Board) else None
        fitting = (name for name in WIDTHS if board and board.legible_width <= WIDTHS[name])
        yield {
            "caption": caption,
            "size": next(fitting, "large"),
            "board": board,
            "sack": picture if isinstance(picture, Sack) else None,
            "picture": picture,
        }
        most = max(most, board.rows * board.columns if board else 0)
        if number >= min(PICTURES_PER_PAGE, CELLS_PER_PAGE // most):
            return
