"""The pages of jobs and workers, and the live fragments that keep them up to date."""

from collections import Counter
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from ..api.client import Client
from ..api.job import Job
from ..jobs.records import Record
from ..jobs.spec import FINAL, State
from ..render import tables, text
from . import charts
from .parameters import JobFilters, JobId, Offset
from .responses import live_part, page
from .threads import Quick, Slow

JOBS_PER_PAGE = 25
WORKERS_PER_PAGE = 100
ROWS_ON_JOB_PAGE = 32
ROWS_PER_PAGE = 100

Filters = Annotated[JobFilters, Depends()]

router = APIRouter()


@router.get("/")
async def jobs_page(
    request: Request, threads: Quick, filters: Filters, offset: Offset = 0
) -> Response:
    def values(client: Client) -> Record:
        everything = client.count_jobs()
        choices = {
            key: sorted({row[key] for row in everything} - {None}) for key in ("owner", "problem")
        }
        return _jobs(filters, offset, client) | {"choices": choices}

    return await page(request, threads, "jobs.html", values)


@router.get("/jobs")
async def redirect_to_jobs() -> Response:
    return RedirectResponse("/")


@router.get("/live/jobs")
async def live_jobs(
    request: Request, threads: Quick, filters: Filters, offset: Offset = 0
) -> Response:
    return await live_part(request, threads, "live/jobs.html", partial(_jobs, filters, offset))


@router.get("/jobs/{id}")
async def job_page(request: Request, id: JobId, threads: Quick) -> Response:
    return await page(request, threads, "job.html", partial(_job, id))


@router.get("/live/jobs/{id}")
async def live_job(request: Request, id: JobId, threads: Quick) -> Response:
    return await live_part(request, threads, "live/job.html", partial(_job, id))


@router.get("/jobs/{id}/results")
async def results_page(request: Request, id: JobId, threads: Slow, offset: Offset = 0) -> Response:
    def values(client: Client) -> Record:
        job = client.job(id)
        return {"job": job.status(), "offset": offset} | _results(job, ROWS_PER_PAGE, offset)

    return await page(request, threads, "results.html", values)


@router.get("/workers")
async def workers_page(request: Request, threads: Quick, offset: Offset = 0) -> Response:
    return await page(request, threads, "workers.html", partial(_workers, offset))


@router.get("/live/workers")
async def live_workers(request: Request, threads: Quick, offset: Offset = 0) -> Response:
    return await live_part(request, threads, "live/workers.html", partial(_workers, offset))


def _jobs(filters: JobFilters, offset: int, client: Client) -> Record:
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


def _job(id: str, client: Client) -> Record:
    job = client.job(id)
    status = job.status()
    counts = job.counts() if text.has_counts(status) else []
    return _results(job, ROWS_ON_JOB_PAGE, 0) | {
        "counts": counts,
        "counts_chart": charts.counts(counts),
        "job": status,
        "command": job.command(),
        "chart": charts.throughput(job.throughput()),
        "is_final": status["state"] in FINAL,
    }


def _results(job: Job, size: int, offset: int) -> Record:
    rows = job.results(limit=size + 1, offset=offset)
    configs = job.configurations() if rows and "config" in rows[0] else []
    shown = list(tables.with_settings(rows[:size], configs))
    conditions = job.conditions_of(rows[:size])
    has_links = any(each is not None for each in conditions)
    return {
        "rows": shown,
        "conditions": conditions if has_links else [],
        "has_more": len(rows) > size,
        "page_size": size,
    }


def _workers(offset: int, client: Client) -> Record:
    return {
        "workers": client.workers(),
        "demand": client.demand(),
        "offset": offset,
        "page_size": WORKERS_PER_PAGE,
    }
