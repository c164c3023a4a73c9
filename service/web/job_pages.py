"""The pages of jobs and workers, and the live fragments that keep them up to date."""

from collections import Counter
from dataclasses import asdict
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
from .parameters import JobFilters, JobId, Paged, Window
from .responses import live_part, page
from .templating import LONGEST_SETTING
from .threads import Quick, Slow

JOBS_PER_PAGE = 25
WORKERS_PER_PAGE = 100
ROWS_ON_JOB_PAGE = 32
ROWS_PER_PAGE = 100
LOG_LINES = 30
CODE_BYTES = 200_000
MENUS = "owner", "problem"

Filters = Annotated[JobFilters, Depends()]

router = APIRouter()


@router.get("/")
async def jobs_page(request: Request, threads: Quick, filters: Filters, window: Paged) -> Response:
    return await page(request, threads, "jobs.html", partial(_jobs, filters, window))


@router.get("/jobs")
async def redirect_to_jobs() -> Response:
    return RedirectResponse("/")


@router.get("/live/jobs")
async def live_jobs(request: Request, threads: Quick, filters: Filters, window: Paged) -> Response:
    return await live_part(request, threads, "live/jobs.html", partial(_jobs, filters, window))


@router.get("/jobs/{id}")
async def job_page(request: Request, id: JobId, threads: Quick) -> Response:
    def values(client: Client) -> Record:
        shown = _job(id, client)
        return shown | {"files": _files(client.job(shown["job"]["id"]))}

    return await page(request, threads, "job.html", values)


@router.get("/live/jobs/{id}")
async def live_job(request: Request, id: JobId, threads: Quick) -> Response:
    return await live_part(request, threads, "live/job.html", partial(_job, id))


@router.get("/jobs/{id}/results")
async def results_page(request: Request, id: JobId, threads: Slow, window: Paged) -> Response:
    def values(client: Client) -> Record:
        job, (offset, size) = client.job(id), window.span(ROWS_PER_PAGE)
        place = {"job": job.status(), "offset": offset, "page_size": ROWS_PER_PAGE}
        return place | _results(job, size, offset)

    return await page(request, threads, "results.html", values)


@router.get("/workers")
async def workers_page(request: Request, threads: Quick, window: Paged) -> Response:
    return await page(request, threads, "workers.html", partial(_workers, window))


@router.get("/live/workers")
async def live_workers(request: Request, threads: Quick, window: Paged) -> Response:
    return await live_part(request, threads, "live/workers.html", partial(_workers, window))


def _jobs(filters: JobFilters, window: Window, client: Client) -> Record:
    typed, (offset, size) = filters.given(), window.span(JOBS_PER_PAGE)
    # A job without a name is listed by its problem and its parameters, so the field finds those.
    given = {"search" if key == "name" else key: value for key, value in typed.items()}
    everything = client.count_jobs()
    by_state = Counter(dict.fromkeys(map(str, State), 0))
    is_filtered = bool(given.keys() - {"state"})
    for row in client.count_jobs(**given | {"state": None}) if is_filtered else everything:
        by_state[row["state"]] += row["jobs"]
    return {
        "filters": typed,
        "choices": {key: sorted({row[key] for row in everything} - {None}) for key in MENUS},
        "by_state": by_state,
        "total": by_state[given["state"]] if "state" in given else by_state.total(),
        "jobs": list(client.iter_statuses(limit=size, offset=offset, **given))[::-1],
        "window": asdict(window),
        "offset": offset,
        "page_size": JOBS_PER_PAGE,
    }


def _job(id: str, client: Client) -> Record:
    job = client.job(id)
    status = job.status()
    counts = job.counts() if text.has_counts(status) else []
    log = job.logs(last=LOG_LINES) if status["code"] else []
    has_configs = any((line["config"] or 0) > 1 for line in log)
    return _results(job, ROWS_ON_JOB_PAGE, 0) | {
        "counts": counts,
        "counts_chart": charts.counts(counts),
        "job": status,
        "command": job.command(),
        "chart": charts.throughput(job.throughput()),
        "log": [text.log_line(line, has_configs=has_configs) for line in log],
        "page_size": ROWS_ON_JOB_PAGE,
        "is_final": status["state"] in FINAL,
    }


def _files(job: Job) -> list[Record]:
    """List a job's stored files, with the text of as many as a page has room for."""
    files, room = [], CODE_BYTES
    for path, content in sorted(job.files().items(), key=lambda each: len(each[1])):
        source = None
        if len(content) <= room and b"\0" not in content:
            source, room = content.decode(errors="backslashreplace"), room - len(content)
        lines = source and "\n".join(source.expandtabs().splitlines())
        files.append({"path": path, "bytes": len(content), "text": lines})
    return sorted(files, key=lambda each: each["path"])


def _results(job: Job, size: int, offset: int) -> Record:
    rows = job.results(limit=size + 1, offset=offset)
    configs = job.configurations() if rows and "config" in rows[0] else []
    conditions = job.conditions_of(rows[:size])
    has_links = any(each is not None for each in conditions)
    return {
        "rows": list(tables.with_settings(rows[:size], configs, LONGEST_SETTING)),
        "conditions": conditions if has_links else [],
        "has_more": len(rows) > size,
    }


def _workers(window: Window, client: Client) -> Record:
    alive, (offset, size) = client.workers(), window.span(WORKERS_PER_PAGE)
    return {
        "workers": alive,
        "shown": alive[offset : offset + size],
        "lost": client.lost_workers(),
        "demand": client.demand(),
        "window": asdict(window),
        "offset": offset,
        "page_size": WORKERS_PER_PAGE,
    }
