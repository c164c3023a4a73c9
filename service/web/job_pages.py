"""The pages of jobs and workers. Each has a live fragment, which it also has when first sent."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from ..api.client import Client
from ..api.job import Job
from ..jobs.records import Record
from ..jobs.spec import FINAL, State
from ..render import tables
from . import charts
from .lanes import QuickLane, SlowLane
from .parameters import JobFilters, JobId, Offset
from .refreshing import Fragment, live
from .templating import render

JOBS_PER_PAGE = 25
WORKERS_PER_PAGE = 100
ROWS_ON_JOB_PAGE = 32
ROWS_PER_PAGE = 100

Filters = Annotated[JobFilters, Depends()]

router = APIRouter()


@router.get("/")
async def jobs_page(
    request: Request, lane: QuickLane, filters: Filters, offset: Offset = 0
) -> Response:
    def values(client: Client) -> Record:
        everything = client.count_jobs()
        choices = {
            key: sorted({row[key] for row in everything} - {None}) for key in ("owner", "problem")
        }
        return _jobs(client, filters, offset) | {"choices": choices}

    return HTMLResponse(
        await lane.run(lambda client: render("jobs.html", request, **values(client)))
    )


@router.get("/jobs")
async def jobs_by_their_name() -> Response:
    return RedirectResponse("/")


@router.get("/live/jobs")
async def live_jobs(
    request: Request, lane: QuickLane, filters: Filters, offset: Offset = 0
) -> Response:
    return await live(request, lane, _fragment("live/jobs.html", request, _jobs, filters, offset))


@router.get("/jobs/{id}")
async def job_page(request: Request, id: JobId, lane: QuickLane) -> Response:
    return HTMLResponse((await lane.run(_fragment("job.html", request, _job, id))).html)


@router.get("/live/jobs/{id}")
async def live_job(request: Request, id: JobId, lane: QuickLane) -> Response:
    return await live(request, lane, _fragment("live/job.html", request, _job, id))


@router.get("/jobs/{id}/results")
async def results_page(request: Request, id: JobId, lane: SlowLane, offset: Offset = 0) -> Response:
    def values(client: Client) -> Record:
        job = client.job(id)
        return {"job": job.status(), "offset": offset} | _results(job, ROWS_PER_PAGE, offset)

    return HTMLResponse((await lane.run(_fragment("results.html", request, values))).html)


@router.get("/workers")
async def workers_page(request: Request, lane: QuickLane, offset: Offset = 0) -> Response:
    return HTMLResponse((await lane.run(_fragment("workers.html", request, _workers, offset))).html)


@router.get("/live/workers")
async def live_workers(request: Request, lane: QuickLane, offset: Offset = 0) -> Response:
    return await live(request, lane, _fragment("live/workers.html", request, _workers, offset))


def _fragment(
    template: str, request: Request, read: Callable[..., Record], *arguments: Any
) -> Callable[[Client], Fragment]:
    def make(client: Client) -> Fragment:
        values = read(client, *arguments)
        return Fragment(render(template, request, **values), values.get("is_final", False))

    return make


def _jobs(client: Client, filters: JobFilters, offset: int) -> Record:
    given = filters.given()
    by_state = Counter(dict.fromkeys(map(str, State), 0))
    for row in client.count_jobs(**given | {"state": None}):
        by_state[row["state"]] += row["jobs"]
    return {
        "filters": given,
        "by_state": by_state,
        "total": by_state[given["state"]] if "state" in given else by_state.total(),
        "jobs": list(client.iter_statuses(limit=JOBS_PER_PAGE, offset=offset, **given))[::-1],
        "offset": offset,
        "page_size": JOBS_PER_PAGE,
    }


def _job(client: Client, id: str) -> Record:
    job = client.job(id)
    status = job.status()
    return _results(job, ROWS_ON_JOB_PAGE, 0) | {
        "job": status,
        "command": job.command(),
        "chart": charts.throughput(job.throughput()),
        "is_final": status["state"] in FINAL,
    }


def _results(job: Job, size: int, offset: int) -> Record:
    rows = job.results(limit=size + 1, offset=offset)
    configs = job.configurations() if rows and "config" in rows[0] else []
    shown = list(tables.with_settings(rows[:size], configs))
    return {"rows": shown, "has_more": len(rows) > size, "page_size": size}


def _workers(client: Client, offset: int) -> Record:
    return {
        "workers": client.workers(),
        "demand": client.demand(),
        "offset": offset,
        "page_size": WORKERS_PER_PAGE,
    }
