"""Keeping open pages up to date, at a bounded cost to the workers on the same machine.

A page asks again for each of its live fragments, when the header `Refresh-After` says. All who
watch a fragment share one copy. The more fragments are watched, and the more one costs to make
and to send to its viewers, the longer its copy is kept.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from fastapi import Request
from fastapi.responses import HTMLResponse, Response

from ..api.client import Client
from .threads import Threads

SHORTEST_SECONDS = 2.0
LONGEST_SECONDS = 120.0
GROWTH = 1.5
CORES = 0.007 * (os.cpu_count() or 1)
"""The cores that all the fragments may take, once the times between updates have grown."""
REQUEST_CPU_SECONDS = 0.003
"""The rough cost of a request that a copy answers."""
MOST_KEPT = 200


class Fragment(NamedTuple):
    html: str
    is_final: bool = False
    """True if it shows only jobs that have ended, and so need not be asked for again."""


@dataclass
class _Copy:
    fragment: Fragment
    cpu_seconds: float
    seconds: float
    expires: float
    requests: int = 0


def next_interval(last: float, cpu_seconds: float, live: int) -> float:
    """Choose the seconds until one of `live` fragments, which costs `cpu_seconds`, is made again.

    The interval grows by steps, so that a page which is opened alone is lively at first. The more
    fragments there are, the larger the steps.
    """
    affordable = cpu_seconds * live / CORES
    grown = last * max(GROWTH, live / 2)
    return max(SHORTEST_SECONDS, min(affordable, grown, LONGEST_SECONDS))


class Fragments:
    """The shared copies of fragments. Only the event loop uses them, so they need no lock."""

    def __init__(self) -> None:
        self._copies: dict[str, _Copy] = {}

    async def get(self, key: str, threads: Threads, make: Callable[[Client], Fragment]) -> Response:
        copy = self._copies.get(key)
        if not copy or copy.expires <= time.monotonic():
            if copy:  # Others go on with the old one meanwhile.
                copy.expires = time.monotonic() + SHORTEST_SECONDS
            copy = await self._renew(key, threads, make)
        copy.requests += 1
        wait = max(SHORTEST_SECONDS, copy.expires - time.monotonic())
        headers = {} if copy.fragment.is_final else {"Refresh-After": f"{wait:.1f}"}
        return HTMLResponse(copy.fragment.html, headers=headers)

    def expire_all(self) -> None:
        """Have every copy made again, so that whoever has steered a job sees the effect at once."""
        for copy in self._copies.values():
            copy.expires = min(copy.expires, time.monotonic())

    async def _renew(self, key: str, threads: Threads, make: Callable[[Client], Fragment]) -> _Copy:
        def timed(client: Client) -> tuple[Fragment, float]:
            began = time.thread_time()
            return make(client), time.thread_time() - began

        try:
            fragment, cpu_seconds = await threads.run(timed)
        finally:
            old = self._copies.pop(key, None)
        now = time.monotonic()
        watched = [
            (name, copy)
            for name, copy in self._copies.items()
            if now < copy.expires + 2 * SHORTEST_SECONDS
        ]
        self._copies = dict(watched[-MOST_KEPT:])
        seconds = SHORTEST_SECONDS
        if old and not fragment.is_final:
            cost = min(cpu_seconds, old.cpu_seconds)  # One may have included loading a library.
            cost += old.requests * REQUEST_CPU_SECONDS
            live = 1 + sum(not copy.fragment.is_final for _, copy in watched)
            seconds = next_interval(old.seconds, cost, live)
        self._copies[key] = _Copy(fragment, cpu_seconds, seconds, now + seconds)
        return self._copies[key]


async def live(request: Request, threads: Threads, make: Callable[[Client], Fragment]) -> Response:
    fragments: Fragments = request.app.state.fragments
    return await fragments.get(f"{request.url.path}?{request.url.query}", threads, make)
