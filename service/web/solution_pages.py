"""The gallery of a job's solutions. Its address holds all its filters, so it can be shared."""

from collections.abc import Iterator
from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from ..api.client import Client
from ..api.job import Job
from ..contract.pictures import Board, Picture, Sack
from ..errors import InputError
from ..jobs.records import Record
from . import boards
from .parameters import Distinct, JobId, Offset, Where, conditions
from .templating import render
from .threads import Slow, collected_warnings

PICTURES_PER_PAGE = 24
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
    offset: Offset = 0,
) -> Response:
    def page(client: Client) -> Response:
        job, wanted = client.job(id), conditions(where)
        values = {"job": job.status(), "where": wanted, "distinct": distinct, "offset": offset}
        try:
            with collected_warnings() as warnings:
                values |= _gallery(job, wanted, distinct, offset) | {"warnings": warnings}
        except InputError as error:  # The form stays, with what was typed.
            html = render("solutions.html", request, **values, error=str(error))
            return HTMLResponse(html, HTTPStatus.BAD_REQUEST)
        return HTMLResponse(render("solutions.html", request, **values, error=None))

    return await threads.run(page)


def _gallery(job: Job, where: list[str], distinct: bool, offset: int) -> Record:
    found = job.iter_pictures(
        where, distinct=distinct, limit=PICTURES_PER_PAGE + 1, offset=offset, partial=True
    )
    pictures = list(_one_page(found))
    has_more = next(found, None) is not None
    total = None
    if not has_more and (pictures or not offset):
        total = offset + len(pictures)
    elif not distinct:  # Counting the classes would take a sort of them all.
        total = job.count_solutions(where, partial=True) if where else job.result["stored"]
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
