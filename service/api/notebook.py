"""Showing progress and tables in Jupyter. Elsewhere, nothing here has any effect."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..jobs.records import Record
from ..render import html
from ..render.tables import job_row

REDRAW_SECONDS = 0.25

Item = TypeVar("Item")


class _Table(list[Any]):
    """A list of rows or of jobs, which Jupyter shows as a table."""

    def _repr_html_(self) -> str:
        if self and not isinstance(self[0], dict):
            return html.table([job_row(job.status()) for job in self[: html.MOST_ROWS]], len(self))
        return html.table(self)


def _is_in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def as_table(rows: list[Item]) -> list[Item]:
    """Make a list show as a table in a notebook.

    Elsewhere it stays a plain list, which is all that libraries such as YAML's accept.
    """
    return _Table(rows) if _is_in_notebook() else rows


@contextmanager
def progress_bar() -> Iterator[Callable[[Record], None] | None]:
    """Yield a function that shows a job's status as a bar below the cell, or None elsewhere."""
    if not _is_in_notebook():
        yield None
        return
    handle, drawn_at = sys.modules["IPython"].display.DisplayHandle(), 0.0

    def show(job: Record) -> None:
        nonlocal drawn_at
        if time.monotonic() - drawn_at >= REDRAW_SECONDS:
            draw = handle.update if drawn_at else handle.display
            draw({"text/html": html.progress(job)}, raw=True)
            drawn_at = time.monotonic()

    try:
        yield show
    finally:
        if drawn_at:
            handle.update({"text/html": ""}, raw=True)
