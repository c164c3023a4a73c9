"""The page of a study. Its tables and plots take a while, so the page asks for them once shown."""

import re
import threading
from base64 import b64encode
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from ..api.client import Client
from ..api.job import Job
from ..errors import InputError
from ..jobs.records import Record
from ..jobs.spec import FINAL, State
from ..render import study_tables, text
from .parameters import Words
from .responses import live_part, page
from .templating import LONGEST_SETTING
from .threads import Quick, Slow, collected_warnings

MOST_JOBS = 100
RECENT_JOBS = 250
MOST_ROWS = 200

DRAWING = threading.Lock()
"""Matplotlib's settings are global, so one thread draws at a time."""

router = APIRouter()


@dataclass
class Study:
    """The query parameters that choose a study."""

    jobs: Annotated[list[Words] | None, Query(max_length=MOST_JOBS)] = None
    """The jobs' ids and ranges, with spaces or commas between them."""
    instance: Words = ""
    same_scale: bool = False
    metric: Words = ""
    better: Literal["", "lower", "higher"] = ""
    """The direction of the metric."""

    @property
    def words(self) -> list[str]:
        closed_up = re.sub(r" *([-–]|\.\.) *", r"\1", " ".join(self.jobs or ()))  # As in "3 - 9".
        return closed_up.replace(",", " ").split()

    @property
    def query(self) -> Record:
        """The parameters again, for a form or a link."""
        return asdict(self) | {"jobs": " ".join(self.jobs or ()).strip()}

    @property
    def options(self) -> Record:
        """The keywords that every call about a study takes."""
        chosen = {
            "instance": self.instance.replace(",", " ").split(),
            "same_scale": self.same_scale,
        }
        if not (metric := self.metric.strip()):
            if self.better:
                raise InputError("a fitness has its own direction: choose one only for a metric")
            return chosen
        if not self.better:
            raise InputError(f"choose whether a lower or a higher {metric} is better")
        return chosen | {"metric": metric, "minimize": self.better == "lower"}

    def select(self, client: Client) -> list[Job]:
        if not 0 < len(jobs := client.select(*self.words)) <= MOST_JOBS:
            raise InputError(f"a study here has from 1 to {MOST_JOBS} jobs")
        return jobs


Chosen = Annotated[Study, Depends()]


@router.get("/study")
async def study_page(request: Request, threads: Quick, study: Chosen) -> Response:
    error, status = None, HTTPStatus.OK
    if study.words:
        try:
            return await page(request, threads, "study.html", partial(_members, study))
        except InputError as refusal:  # The form stays, with what was typed.
            error, status = str(refusal), HTTPStatus.BAD_REQUEST
    response = await page(request, threads, "studies.html", partial(_form, study, error))
    response.status_code = status
    return response


@router.get("/study/plots")
async def plots_page(request: Request, threads: Slow, study: Chosen) -> Response:
    return await page(request, threads, "study_plots.html", partial(_of_runs, study, _plots))


@router.get("/live/study/tables")
async def live_tables(request: Request, threads: Slow, study: Chosen) -> Response:
    values = partial(_of_runs, study, _tables)
    return await live_part(request, threads, "live/study_tables.html", values)


@router.get("/live/study/plots")
async def live_plots(request: Request, threads: Slow, study: Chosen) -> Response:
    values = partial(_of_runs, study, _plots)
    return await live_part(request, threads, "live/study_plots.html", values)


def _form(study: Study, error: str | None, client: Client) -> Record:
    recent = filter(text.is_experiment, client.iter_statuses(limit=RECENT_JOBS))
    return {
        "experiments": list(recent)[::-1],
        "recent": RECENT_JOBS,
        "query": study.query,
        "error": error,
    }


def _members(study: Study, client: Client) -> Record:
    members = [job.status() for job in study.select(client)]
    if searches := [job["id"] for job in members if not text.is_experiment(job)]:
        raise InputError(f"job {searches[0]} is a search, and a study is of jobs that have seeds")
    ids = text.job_list([job["id"] for job in members])
    return {"members": members, "query": study.query | {"jobs": ids}}


def _of_runs(study: Study, read: Callable[..., Record], client: Client) -> Record:
    """Return what `read` makes of a study's runs, with the warnings that it has given."""
    jobs = study.select(client)
    states = {job.state for job in jobs}  # Before the runs are read.
    with collected_warnings() as warnings:
        made = read(client, jobs, study.options)
    return _marks(states) | {"warnings": warnings, "query": study.query} | made


def _marks(states: set[str]) -> Record:
    return {"is_final": states <= set(FINAL), "is_provisional": states != {State.DONE}}


def _tables(client: Client, jobs: list[Job], options: Record) -> Record:
    study = client.study(jobs, **options)
    rows, comparisons, ranking = study.stats(), None, None
    if len(rows) > 1:
        comparisons = _or_why_not(lambda: study_tables.comparisons(study.compare()))
        ranking = _or_why_not(lambda: [study_tables.ranking(study.rank())])
    return _marks({job["state"] for job in study.statuses}) | {
        "members": study.statuses,
        "measure": study.metric or "fitness",
        "shared": study_tables.shared_settings(rows),
        "statistics": study_tables.statistics(rows, LONGEST_SETTING),
        "comparisons": comparisons,
        "ranking": ranking,
        "most_rows": MOST_ROWS,
    }


def _plots(client: Client, jobs: list[Job], options: Record) -> Record:
    return {
        "runs": _or_why_not(lambda: _image(lambda path: client.plot(jobs, path=path, **options))),
        "ranks": _or_why_not(lambda: _image(lambda path: client.rank(jobs, plot=path, **options))),
    }


def _or_why_not(make: Callable[[], Any]) -> Record:
    """Return a part of the page, or why it cannot be made: not every study has tests or a plot."""
    try:
        return {"value": make(), "obstacle": None}
    except InputError as error:
        return {"value": None, "obstacle": str(error)}


def _image(draw: Callable[[Path], object]) -> str:
    with TemporaryDirectory() as folder, DRAWING:
        draw(path := Path(folder, "plot.svg"))
        return "data:image/svg+xml;base64," + b64encode(path.read_bytes()).decode()
