"""Showing progress and tables in Jupyter. Elsewhere, nothing here has any effect."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from ..jobs.records import Record
from ..render import html

REDRAW_SECONDS = 0.25

Item = TypeVar("Item")


class Watched(Protocol):
    on_progress: Callable[[Record], None] | None


class _Table(list[Any]):
    """A list of rows, or of jobs."""

    def _repr_html_(self) -> str:
        if self and not isinstance(self[0], dict):
            return html.jobs([job.status() for job in self[: html.MOST_ROWS]], len(self))
        return html.table(self)


def is_running() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def as_table(rows: list[Item]) -> list[Item]:
    """A program gets a plain list, which is all that libraries such as YAML's accept."""
    return _Table(rows) if is_running() else rows


@contextmanager
def progress(watched: Watched) -> Iterator[None]:
    """A bar below the cell while it waits, unless the user has an `on_progress` of their own."""
    if watched.on_progress or not is_running():
        yield
        return
    handle, drawn_at = sys.modules["IPython"].display.DisplayHandle(), 0.0

    def show(job: Record) -> None:
        nonlocal drawn_at
        if time.monotonic() - drawn_at >= REDRAW_SECONDS:
            (handle.update if drawn_at else handle.display)(
                {"text/html": html.progress(job)}, raw=True
            )
            drawn_at = time.monotonic()

    watched.on_progress = show
    try:
        yield
    finally:
        watched.on_progress = None
        if drawn_at:
            handle.update({"text/html": ""}, raw=True)
