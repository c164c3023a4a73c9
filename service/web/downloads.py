"""The files that pages offer. Rows are sent as they are read, and the rest from a file."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from ..api.client import Client
from ..api.job import Job
from ..compact_json import json_indented, json_line
from ..jobs.spec import State
from ..render import text
from ..render.csv_lines import csv_lines
from .parameters import Distinct, GroupBy, JobId, Where, expressions, one_or_all
from .study_pages import DRAWING, Chosen
from .threads import Slow, Threads, collected_warnings

LINES_PER_CHUNK = 2_000
BYTES_PER_CHUNK = 2**20
MEDIA_TYPES = {
    ".csv": "text/csv",
    ".jsonl": "application/jsonl",
    ".json": "application/json",
    ".html": "text/html",
    ".txt": "text/plain",
    ".parquet": "application/vnd.apache.parquet",
    ".pdf": "application/pdf",
    ".vuelta": "application/octet-stream",
}
OF_SOLUTIONS = "solutions", "cells", "groups"
SIGN_WORDS = {
    "<=": "le", ">=": "ge", "!=": "ne", "<>": "ne", "==": "eq", "=": "eq", "<": "lt", ">": "gt",
    "+": "plus", "-": "minus", "*": "times", "//": "div", "%": "mod", "!": "not",
}  # fmt: skip
SIGN = re.compile("|".join(map(re.escape, SIGN_WORDS)))
LONGEST_IN_NAME = 80

JobFile = Literal[
    "status.json",
    "results.csv",
    "counts.csv",
    "solutions.csv",
    "solutions.jsonl",
    "cells.csv",
    "cells.parquet",
    "groups.csv",
    "log.txt",
    "report.html",
    "export.vuelta",
]
StudyFile = Literal["stats.csv", "compare.csv", "rank.csv", "plot.pdf", "report.html"]
Chunks = Iterator[bytes]

router = APIRouter()


class Shown(NamedTuple):
    """What a page of solutions shows, which its downloads follow."""

    where: list[str]
    distinct: bool
    group_by: list[str]

    def in_words(self) -> list[str]:
        """Describe it for a file's name, in letters and digits."""
        words = ["distinct"] * self.distinct
        words += ["by", _for_name(" and ".join(self.group_by))] * bool(self.group_by)
        return words + ["where", _for_name(" and ".join(self.where))] * bool(self.where)


def _for_name(expression: str) -> str:
    spelt = SIGN.sub(lambda sign: f" {SIGN_WORDS[sign[0]]} ", expression)
    name = "-".join(re.findall("[A-Za-z0-9_.]+", spelt))
    return name if len(name) <= LONGEST_IN_NAME else f"{name[:LONGEST_IN_NAME]}-etc"


@router.get("/jobs/{id}/download/{file}")
async def download_job(
    id: JobId,
    file: JobFile,
    threads: Slow,
    where: Where = None,
    distinct: Distinct = False,
    group_by: GroupBy = None,
) -> Response:
    job = await threads.run(lambda client: client.job(id))
    status, (stem, suffix) = await threads.run(lambda _: job.status()), file.split(".")
    shown = Shown(expressions(where), distinct, expressions(group_by) if stem == "groups" else [])
    if stem in OF_SOLUTIONS:
        words = ["partial"] * bool(text.missing_solutions(status)) + [stem, *shown.in_words()]
    else:
        words = ["partial"] * (stem in ("results", "counts") and status["state"] != State.DONE) + [
            stem
        ]
    name = f"job-{job.id}-{'-'.join(filter(None, words))}.{suffix}"
    return await _send(threads, name, partial(_job_file, job, file, shown))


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


def _job_file(job: Job, file: JobFile, shown: Shown, client: Client) -> Chunks:
    chosen: dict[str, Any] = {"where": shown.where, "distinct": shown.distinct, "partial": True}
    match file:
        case "status.json":
            return _joined(iter([json_indented(job.status()), "\n"]))
        case "results.csv":
            return _joined(csv_lines(job.iter_results(), ["branch"]))
        case "counts.csv":
            return _joined(csv_lines(job.counts(), ["job", "by", "count", "exact"]))
        case "solutions.csv" | "cells.csv":
            return _joined(job.iter_solutions_csv(**chosen, cells=file == "cells.csv"))
        case "cells.parquet":
            return _written(file, lambda path: job.to_parquet(path, **chosen), draws=False)
        case "groups.csv":
            groups = job.group_solutions(one_or_all(shown.group_by), **chosen)
            return _joined(csv_lines(groups, ["by", "count"]))
        case "solutions.jsonl":
            found = job.iter_solutions(**chosen)
            return _joined(json_line(each) + "\n" for each in found)
        case "log.txt":
            line = partial(text.log_line, has_configs=len(job.configurations()) > 1)
            return _joined(line(each) + "\n" for each in job.iter_logs())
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
