"""A job's solutions, as pictures or in groups. The address holds the question, to be shared."""

from collections.abc import Iterator
from http import HTTPStatus
from importlib.util import find_spec

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from ..api.client import Client
from ..api.job import Job
from ..contract.pictures import Board, Picture, Sack
from ..errors import ExpressionError, InputError
from ..jobs.records import Record
from . import boards
from .parameters import Distinct, GroupBy, JobId, Offset, Where, expressions, one_or_all
from .templating import render
from .threads import Slow, collected_warnings

PICTURES_PER_PAGE = 24
GROUPS_PER_PAGE = 100
CELLS_PER_PAGE = 20_000
"""Large pictures come fewer to a page."""
LARGE_PICTURE = 400

router = APIRouter()


@router.get("/jobs/{id}/solutions")
async def gallery(
    request: Request,
    id: JobId,
    threads: Slow,
    where: Where = None,
    distinct: Distinct = False,
    group_by: GroupBy = None,
    offset: Offset = 0,
) -> Response:
    def page(client: Client) -> Response:
        job, wanted, by = client.job(id), expressions(where), expressions(group_by)
        values = {"job": job.status(), "where": wanted, "distinct": distinct, "group_by": by}
        values |= {"offset": offset, "has_parquet": bool(find_spec("pyarrow")), "names": None}
        try:
            with collected_warnings() as warnings:
                values["names"] = job.solution_names()
                shown = (
                    _groups(job, by, wanted, distinct, offset)
                    if by
                    else _gallery(job, wanted, distinct, offset)
                )
                values |= shown | {"warnings": warnings}
        except InputError as error:  # The form stays, with what was typed.
            values["picture"] = error.picture if isinstance(error, ExpressionError) else None
            cause = error.cause if isinstance(error, ExpressionError) else str(error)
            html = render("solutions.html", request, **values, error=cause)
            return HTMLResponse(html, HTTPStatus.BAD_REQUEST)
        return HTMLResponse(render("solutions.html", request, **values, error=None))

    return await threads.run(page)


def _groups(job: Job, by: list[str], where: list[str], distinct: bool, offset: int) -> Record:
    groups = job.group_solutions(one_or_all(by), where, distinct=distinct, partial=True)
    return {
        "groups": groups[offset : offset + GROUPS_PER_PAGE],
        "group_count": len(groups),
        "most": max((each["count"] for each in groups), default=0),
        "total": sum(each["count"] for each in groups),
        "has_more": len(groups) > offset + GROUPS_PER_PAGE,
        "page_size": GROUPS_PER_PAGE,
    }


def _gallery(job: Job, where: list[str], distinct: bool, offset: int) -> Record:
    found = job.iter_pictures(
        where, distinct=distinct, limit=PICTURES_PER_PAGE + 1, offset=offset, partial=True
    )
    pictures = list(_one_page(found))
    has_more = next(found, None) is not None
    total = None
    if not has_more and (pictures or not offset):
        total = offset + len(pictures)
    elif not (where or distinct):
        total = job.result["stored"]
    elif not (distinct and offset):  # Counting classes is slow, so only the first page does it.
        total = job.count_solutions(where, distinct=distinct, partial=True)
    page_size = _page_size(pictures[0]["cells"]) if pictures else PICTURES_PER_PAGE
    return {"pictures": pictures, "has_more": has_more, "total": total, "page_size": page_size}


def _one_page(found: Iterator[tuple[str, Picture]]) -> Iterator[Record]:
    most = 0
    for number, (caption, picture) in enumerate(found, 1):
        cells = sum(map(len, picture.cells)) if isinstance(picture, Board) else 0
        yield {
            "caption": caption,
            "cells": cells,
            "is_large": cells > LARGE_PICTURE or not cells,
            "board": boards.shapes(picture) if isinstance(picture, Board) else None,
            "sack": picture if isinstance(picture, Sack) else None,
            "picture": picture,
        }
        most = max(most, cells)
        if number >= _page_size(most):
            return


def _page_size(cells: int) -> int:
    return min(PICTURES_PER_PAGE, max(1, CELLS_PER_PAGE // max(cells, 1)))
