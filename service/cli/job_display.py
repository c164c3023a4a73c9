"""Showing jobs: a progress bar while a command waits, and then their state, result and cost."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from ..jobs.records import Record
from ..jobs.spec import State
from ..render import tables, text
from .options import client
from .output import print_json, print_records, say, warn

if TYPE_CHECKING:
    from ..api.job import Job


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show a bar on a terminal, from the first time that the block waits for a job."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.fields[text]}", markup=False)
    columns = BarColumn(24), TextColumn("{task.percentage:5.1f}%"), TimeElapsedColumn(), label
    # Soft wrapping keeps a command that is printed above the bar in one piece.
    bar = Progress(*columns, console=Console(stderr=True, soft_wrap=True), transient=True)
    with ExitStack() as cleanup:

        def show(job: Record) -> None:
            if not bar.tasks:
                cleanup.enter_context(bar).add_task("", total=1, text="")
            shown = text.printable(text.progress(job))
            bar.update(bar.task_ids[0], completed=job["progress"], text=shown)

        with client().on_progress(show):
            yield


def watch(jobs: list["Job"], timeout: float | None = None) -> None:
    """Wait for jobs that workers are solving. Ctrl-C leaves them running."""
    began = time.monotonic()
    try:
        with progress_bar():
            for number, job in enumerate(jobs):
                waited = time.monotonic() - began if number else 0
                job.wait(None if timeout is None else max(0, timeout - waited))
    except KeyboardInterrupt:
        ids = text.job_list([job.id for job in jobs])
        going_on = f"Jobs {ids} go on" if len(jobs) > 1 else f"Job {ids} goes on"
        warn(f"{going_on}. To watch again: vuelta wait {ids}")
        raise


def print_statuses(jobs: list["Job"], *, several: bool) -> None:
    """Print one job's JSON, or a list if the command was for several, however many it found."""
    print_json([job.status() for job in jobs] if several else jobs[0].status())


def print_ended(jobs: list["Job"], as_json: bool, *, several: bool) -> int:
    """Print ended jobs: several as a table, or one with its answer. Return the exit code."""
    statuses = [job.status() for job in jobs]
    are_done = all(each["state"] == State.DONE for each in statuses)
    if as_json:
        print_json(statuses if several else statuses[0])
    elif several:
        print_records(tables.sequence(client().table(*jobs)), "table")
        if failed := [each["id"] for each in statuses if each["error"]]:
            say(f"For the cause of the failure: vuelta status {failed[0]}")
        elif statuses and all(map(text.has_counts, statuses)):
            ids = text.job_list([job.id for job in jobs])
            say(f"For the counts by {statuses[0]['counted_by']}: vuelta counts {ids}")
    else:
        print_summary(statuses[0])
        if are_done:
            _print_answer(jobs[0], statuses[0])
    return 0 if are_done else 1


def print_summary(job: Record) -> None:
    for line in (text.heading(job), *text.remarks(job)):
        say(line)
    click.secho(text.printable(text.sentence(text.outcome(job))), bold=True)
    if cost := text.cost(job):
        say(cost)
    if job["error"]:
        for line in job["error"].splitlines():
            say(line)
    if job["state"] == State.FAILED:
        say(text.how_to_try_again(job))


def _print_answer(job: "Job", status: Record) -> None:
    """Print the one solution that was asked for, or else the command that shows the results."""
    result = status["result"]
    if text.is_experiment(status):
        say(f"For statistics: vuelta stats {job.id}")
        if result["failed"]:
            say(f"For the errors: vuelta results {job.id}")
            say(f"To try those again: vuelta resume {job.id} --failed --here")
    elif result.get("instances", 1) > 1:
        say(f"For each instance: vuelta results {job.id}")
    elif text.has_counts(status):
        say(f"For the counts by {status['counted_by']}: vuelta counts {job.id}")
    elif status["find"] in ("first", "best") and result["stored"]:
        from .pictures import is_long_list, print_pictures

        pictures = list(job.iter_pictures())
        if any(is_long_list(picture) for _, picture in pictures):
            say(f"For its contents: vuelta solutions {job.id}")
        else:
            say()
            print_pictures(pictures)
