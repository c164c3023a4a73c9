"""The progress bar that is shown while a command waits for a job."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from ..jobs.records import Record
from ..render import text
from .options import client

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
        click.echo(f"{going_on}. To watch again: vuelta wait {ids}", err=True)
        raise
