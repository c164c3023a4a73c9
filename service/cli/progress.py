"""The progress bar that is shown while a command waits for a job."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from ..jobs.records import Record
from ..jobs.spec import State
from ..render import text
from .options import client
from .output import printable

if TYPE_CHECKING:
    from ..api.job import Job


@contextmanager
def progress_bar() -> Iterator[None]:
    """On a terminal, show a bar from the first time that the block waits for a job."""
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
            words = text.outcome(job) if job["state"] == State.RUNNING else job["state"]
            words = f"waiting for {job['waiting_for']}" if job["waiting_for"] else words
            shown = printable(" · ".join(filter(None, [text.time_left(job), words])))
            bar.update(bar.task_ids[0], completed=job["progress"], text=shown)

        with client().on_progress(show):
            yield


def watch(job: "Job", timeout: float | None = None) -> "Job":
    """Wait for a job that workers are solving. Ctrl-C leaves it running."""
    try:
        with progress_bar():
            return job.wait(timeout)
    except KeyboardInterrupt:
        click.echo(f"Job {job.id} goes on. To watch again: vuelta wait {job.id}", err=True)
        raise
