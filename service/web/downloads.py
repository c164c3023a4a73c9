"""The files that pages offer. Rows are sent as they are read, and the rest from a file."""

import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from ..api.client import Client
from ..api.job import Job
from ..jobs.records import Record
from ..jobs.spec import State
from ..render import text
from ..render.csv_lines import csv_lines
from .parameters import Distinct, JobId, Where, conditions
from .study_pages import DRAWING, Chosen
from .threads import Slow, Threads, collected_warnings

LINES_PER_CHUNK = 2_000
BYTES_PER_CHUNK = 2**20
MEDIA_TYPES = {
    ".csv": "text/csv",
    ".jsonl": "application/jsonl",
    ".json": "application/json",
    ".html": "text/html",
    ".pdf": "application/pdf",
    ".vuelta": "application/octet-stream",
}

JobFile = Literal[
    "status.json",
    "results.csv",
    "counts.csv",
    "solutions.csv",
    "solutions.jsonl",
    "report.html",
    "export.vuelta",
]
StudyFile = Literal["stats.csv", "compare.csv", "rank.csv", "plot.pdf", "report.html"]
Chunks = Iterator[bytes]

router = APIRouter()


@router.get("/jobs/{id}/download/{file}")
async def download_job(
    id: JobId, file: JobFile, threads: Slow, where: Where = None, distinct: Distinct = False
) -> Response:
    job = await threads.run(lambda client: client.job(id))
    is_part = _is_part(file, await threads.run(lambda _: job.status()))
    name = f"job-{job.id}-partial-{file}" if is_part else f"job-{job.id}-{file}"
    return await _send(threads, name, partial(_job_file, job, file, conditions(where), distinct))


def _is_part(file: JobFile, status: Record) -> bool:
    """Tell whether a download would hold only a part of the job's answer."""
    if file.startswith("solutions"):
        return bool(text.missing_solutions(status))
    return file in ("results.csv", "counts.csv") and status["state"] != State.DONE


@router.get("/study/download/{file}")
async def download_study(file: StudyFile, threads: Slow, study: Chosen) -> Response:
    def chunks(client: Client) -> Chunks:
        jobs, options = study.select(client), study.options
        if file.endswith(".csv"):
            table = getattr(client, file.removesuffix(".csv"))
            return _joined(csv_lines(table(jobs, **options), ["config"]))
        draw = client.plot if file == "plot.pdf" else client.report
        return _written(file, lambda path: draw(jobs, path=path, **options), draws=True)

    return await _send(threads, f"study-{file}", chunks)


def _job_file(job: Job, file: JobFile, where: list[str], distinct: bool, client: Client) -> Chunks:
    match file:
        case "status.json":
            return _joined(iter([json.dumps(job.status(), indent=2), "\n"]))
        case "results.csv":
            return _joined(csv_lines(job.iter_results(), ["branch"]))
        case "counts.csv":
            return _joined(csv_lines(job.counts(), ["job", "by", "count", "exact"]))
        case "solutions.csv":
            return _joined(job.iter_solutions_csv(where, distinct=distinct, partial=True))
        case "solutions.jsonl":
            found = job.iter_solutions(where, distinct=distinct, partial=True)
            return _joined(json.dumps(each) + "\n" for each in found)
        case "report.html":
            return _written(file, lambda path: client.report(job, path=path), draws=True)
        case "export.vuelta":
            return _written(file, lambda path: client.export(job, path=path), draws=False)


def _joined(lines: Iterator[str]) -> Chunks:
    while chunk := "".join(islice(lines, LINES_PER_CHUNK)):
        yield chunk.encode()


def _written(name: str, write: Callable[[Path], object], *, draws: bool) -> Chunks:
    """Have a temporary file written, and yield its bytes.

    The folder is removed before anything is sent, so a broken download leaves nothing behind.
    """
    with TemporaryDirectory() as folder, DRAWING if draws else nullcontext():
        write(path := Path(folder, name))
        file = path.open("rb")
    with file:
        yield from iter(partial(file.read, BYTES_PER_CHUNK), b"")


async def _send(threads: Threads, name: str, start: Callable[[Client], Chunks]) -> Response:
    """Stream a download. Its first chunk is made before the headers, so an error can be a page."""
    with collected_warnings():
        chunks = await threads.run(start)
        first = await threads.run(lambda _: next(chunks, b""))

    async def body() -> AsyncIterator[bytes]:
        chunk = first
        while chunk:
            yield chunk
            chunk = await threads.run(lambda _: next(chunks, b""))

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body(), headers=headers, media_type=MEDIA_TYPES[Path(name).suffix])
