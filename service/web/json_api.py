"""The routes below /api."""

from collections.abc import Callable
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from ..api.client import Client
from ..api.job import Job
from ..errors import InputError
from ..jobs.records import Record
from ..render import text
from . import schemas
from .parameters import (
    DEFAULT_PAGE,
    Distinct,
    GroupBy,
    JobFilters,
    JobId,
    Limit,
    Offset,
    Partial,
    Sample,
    Seed,
    Where,
    expressions,
    one_or_all,
)
from .responses import Json
from .threads import Quick, Slow, Threads, collected_warnings

BEARER = Depends(HTTPBearer(auto_error=False))
"""This only puts the token into the OpenAPI description. `Guard` checks it."""
ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Error, "description": meaning}
    for status, meaning in {
        400: "Bad input, or a job whose state forbids that.",
        401: "No token, or a wrong one.",
        403: "The server is read-only.",
        404: "No such job.",
        422: "A parameter of the wrong form, or past its limit.",
        503: "The database is away.",
    }.items()
}

router = APIRouter(prefix="/api", dependencies=[BEARER], responses=ERRORS)


@router.get("/jobs", response_model=list[schemas.Job])
async def jobs(
    request: Request,
    threads: Quick,
    filters: Annotated[JobFilters, Depends()],
    limit: Limit = DEFAULT_PAGE,
    offset: Offset = 0,
) -> Response:
    """The latest jobs that match, oldest first. The next page has the jobs before those."""
    found = await threads.run(
        lambda client: list(client.iter_statuses(limit=limit + 1, offset=offset, **filters.given()))
    )
    return _page(request, found[max(0, len(found) - limit) :], offset, len(found) > limit)


@router.get("/jobs/{id}", response_model=schemas.Job)
async def job(id: JobId, threads: Quick) -> Response:
    """A job's state, progress and result."""
    return Json(await threads.run(lambda client: client.job(id).status()))


@router.get("/jobs/{id}/results", response_model=list[schemas.ResultRow])
async def results(
    request: Request, id: JobId, threads: Slow, limit: Limit = DEFAULT_PAGE, offset: Offset = 0
) -> Response:
    """A row for each first move, instance or run."""

    def rows(client: Client) -> list[Record]:
        return client.job(id).results(limit=limit + 1, offset=offset)

    return await _paged(request, threads, rows, limit, offset)


@router.get("/jobs/{id}/counts", response_model=list[schemas.CountRow])
async def counts(
    request: Request, id: JobId, threads: Slow, limit: Limit = DEFAULT_PAGE, offset: Offset = 0
) -> Response:
    """A row for each value of the job's statistic, ascending."""
    return await _paged(
        request, threads, lambda client: client.job(id).counts()[offset:], limit, offset
    )


@router.get("/jobs/{id}/solutions", response_model=list[schemas.Solution] | list[schemas.Group])
async def solutions(
    request: Request,
    id: JobId,
    threads: Slow,
    where: Where = None,
    distinct: Distinct = False,
    partial: Partial = False,
    group_by: GroupBy = None,
    sample: Sample = None,
    seed: Seed = None,
    limit: Limit = DEFAULT_PAGE,
    offset: Offset = 0,
) -> Response:
    """The stored solutions that match, always in the same order; or their groups."""
    known = {"where", "distinct", "partial", "group_by", "sample", "seed", "limit", "offset"}
    if unknown := request.query_params.keys() - known - {"token"}:  # A typo would drop a filter.
        raise InputError(
            f"there is no parameter {min(unknown):.40}, only {', '.join(sorted(known))}"
        )
    job = await threads.run(lambda client: client.job(id))
    is_part = bool(await threads.run(lambda _: text.missing_solutions(job.status())))
    if sample is not None and seed is None and (offset or sample > limit):
        raise InputError(
            "a sample of several pages needs a `seed`, or each would be of another sample"
        )

    def rows(client: Client) -> list[Record]:
        # A page's `limit` is not the visitor's choice of a part, so it is not passed on.
        chosen: dict[str, Any] = {"distinct": distinct, "offset": offset, "partial": partial}
        chosen |= {"where": expressions(where), "sample": sample, "seed": seed}
        by = expressions(group_by)
        found = (
            job.group_solutions(one_or_all(by), **chosen) if by else job.iter_solutions(**chosen)
        )
        page = islice(found, limit + 1)
        return [row | {"partial": True} for row in page] if is_part else list(page)

    response = await _paged(request, threads, rows, limit, offset)
    if is_part:
        response.headers["Vuelta-Partial"] = "true"
    return response


@router.get("/jobs/{id}/stats", response_model=list[schemas.Statistics])
async def stats(
    request: Request, id: JobId, threads: Slow, limit: Limit = DEFAULT_PAGE, offset: Offset = 0
) -> Response:
    """An experiment's statistics across seeds, for each configuration."""
    return await _paged(
        request, threads, lambda client: client.stats(client.job(id))[offset:], limit, offset
    )


@router.get("/workers", response_model=list[schemas.Worker])
async def workers(
    request: Request, threads: Quick, limit: Limit = DEFAULT_PAGE, offset: Offset = 0
) -> Response:
    """The workers that are alive."""
    return await _paged(request, threads, lambda client: client.workers()[offset:], limit, offset)


@router.post("/jobs/{id}/pause", response_model=schemas.Job)
async def pause(request: Request, id: JobId, threads: Quick) -> Response:
    """Stop a job at its next checkpoint, until it is resumed."""
    return await _steer(request, id, threads, Job.pause)


@router.post("/jobs/{id}/resume", response_model=schemas.Job)
async def resume(request: Request, id: JobId, threads: Quick) -> Response:
    """Let the workers go on with a paused or failed job."""
    return await _steer(request, id, threads, Job.resume)


@router.post("/jobs/{id}/cancel", response_model=schemas.Job)
async def cancel(request: Request, id: JobId, threads: Quick) -> Response:
    """End a job for good, keeping what it has found."""
    return await _steer(request, id, threads, Job.cancel)


async def _steer(
    request: Request, id: str, threads: Threads, change: Callable[[Job], object]
) -> Response:
    if request.app.state.read_only:
        raise HTTPException(HTTPStatus.FORBIDDEN, "this server was started with --read-only")
    if id.strip().lower() == "last":
        raise InputError("the server cannot tell whose `last` is meant: give the job's id")

    def steer(client: Client) -> Record:
        change(job := client.job(id))
        return job.status()

    with collected_warnings():  # The status has them, as `waiting_for`.
        status = await threads.run(steer)
    return Json(status)


async def _paged(
    request: Request,
    threads: Threads,
    rows: Callable[[Client], list[Record]],
    limit: int,
    offset: int,
) -> Response:
    """Answer with one page of `rows`, which start at the offset and may go past the limit."""
    with collected_warnings():
        found = await threads.run(rows)
    return _page(request, found[:limit], offset, len(found) > limit)


def _page(request: Request, rows: list[Record], offset: int, has_more: bool) -> Response:
    kept = [pair for pair in request.query_params.multi_items() if pair[0] != "offset"]
    following = f"{quote(request.url.path)}?{urlencode([*kept, ('offset', offset + len(rows))])}"
    return Json(rows, headers={"Link": f'<{following}>; rel="next"'} if has_more and rows else None)
