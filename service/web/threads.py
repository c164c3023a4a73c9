"""The threads on which requests use the Python API, which blocks.

There are two sets, each with a client and so with connections of its own. Work whose time grows
with a job's size goes to the slow set. However much of that is waiting, a status or a pause still
gets through on the quick one.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from ..api.client import Client

QUICK_THREADS = SLOW_THREADS = 8
"""Each set has fewer threads than the connections that a client may open."""

Answer = TypeVar("Answer")

_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


class Threads:
    """A client, and a limited number of threads on which functions are called with it."""

    def __init__(self, client: Client, size: int) -> None:
        self._client, self._limiter = client, CapacityLimiter(size)

    async def run(self, work: Callable[[Client], Answer]) -> Answer:
        return await to_thread.run_sync(
            work, self._client, limiter=self._limiter, abandon_on_cancel=True
        )


async def _quick(request: Request) -> Threads:
    threads: Threads = request.app.state.quick
    return threads


async def _slow(request: Request) -> Threads:
    threads: Threads = request.app.state.slow
    return threads


Quick = Annotated[Threads, Depends(_quick)]
Slow = Annotated[Threads, Depends(_slow)]


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Collect what the API warns of within the block, and keep it out of the server's log.

    Such a warning, as that figures are provisional, is meant for the visitor.
    """
    collected: list[str] = []
    before = _warnings.set(collected)
    try:
        yield collected
    finally:
        _warnings.reset(before)


def _divert(record: logging.LogRecord) -> bool:
    if (collected := _warnings.get()) is not None and record.getMessage() not in collected:
        collected.append(record.getMessage())
    return collected is None


logging.getLogger("vuelta").addFilter(_divert)
