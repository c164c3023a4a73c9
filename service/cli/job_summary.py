"""Showing one job: its progress bar while it runs, and its summary."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from ..jobs.records import State
from ..render import text
from .output import Record, print_json, printable, say

if TYPE_CHECKING:
    from ..api.job import Job
    from ..api.local_worker import LocalWorker

MOST_ITEMS_SHOWN = 30


@contextmanager
def progress_bar() -> Iterator[Callable[[Record], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.fields[text]}", markup=False)
    columns = BarColumn(24), TextColumn("{task.percentage:5.1f}%"), TimeElapsedColumn(), label
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1, text="")

        def show(job: Record) -> None:
            words = text.outcome(job) if job["state"] == State.RUNNING else job["state"]
            bar.update(task, completed=job["progress"], text=printable(_time_left(job) + words))

        yield show


def work(job: "Job", worker: "LocalWorker") -> None:
    try:
        with progress_bar() as onlooker:
            job._work(worker, onlooker)
    except KeyboardInterrupt:
        worker.close()
        db = click.get_current_context().meta.get("vuelta.db")
        command = text.resume_command(job.id, db)
        click.echo(f"Job {job.id} is {job.state}. To go on: {command}", err=True)
        raise


def follow(job: "Job", timeout: float | None = None) -> None:
    try:
        with progress_bar() as onlooker:
            job._wait(timeout, onlooker)
    except KeyboardInterrupt:
        click.echo(f"Job {job.id} goes on. To watch again: vuelta wait {job.id}", err=True)
        raise


def conclude(job: "Job", as_json: bool) -> int:
    """Print a job that has ended, with its solution if it looked for one; give the exit code."""
    shown = job.status()
    if as_json:
        print_json(shown)
    else:
        print_summary(shown)
        _print_answer(job, shown)
    return int(shown["state"] != State.DONE)


def print_summary(job: Record) -> None:
    stats = job["stats"]
    say(f"Job {job['id']}: {text.title(job)}" + (f" ({job['name']})" if job["name"] else ""))
    for note in job["notes"]:
        say(note)
    if job["state"] != State.DONE:
        say(f"{job['state'].capitalize()} at {job['progress']:.1%}. {_time_left(job)}".strip(" ·"))
    click.secho(printable(text.sentence(text.outcome(job))), bold=True)
    figures = [
        text.plural(stats["nodes"], "node" if job["find"] else "evaluation", ","),
        f"{text.duration(stats['cpu_seconds'])} CPU",
        f"{text.duration(stats['wall_seconds'])} wall",
        text.plural(stats["workers"], "worker"),
        text.plural(stats["pieces"], "piece"),
    ]
    if stats["pieces"]:
        say(", ".join(figures + [f"{stats['retries']} retried"] * bool(stats["retries"])))
    if job["error"]:
        for line in job["error"].splitlines():
            say(line)
        say(f"Once that is mended, `vuelta resume {job['id']}` tries again.")


def _print_answer(job: "Job", shown: Record) -> None:
    result = shown["result"]
    if shown["state"] != State.DONE:
        return
    if shown["find"] is None:
        say(f"For statistics: vuelta stats {job.id}")
    elif result.get("instances", 1) > 1:
        say(f"For each instance: vuelta results {job.id}")
    elif shown["find"] in ("first", "best") and result["stored"]:
        from ..render.gallery import pictures
        from .pictures import print_pictures

        if sum(map(bool, result.get("copies") or ())) <= MOST_ITEMS_SHOWN:
            say()
            print_pictures(pictures(job._database, job.id, job.solutions()))
        else:
            say(f"For its contents: vuelta solutions {job.id}")


def _time_left(job: Record) -> str:
    left = job["seconds_left"]
    return "" if left is None else f"{text.duration(max(1, round(left)))} left · "
