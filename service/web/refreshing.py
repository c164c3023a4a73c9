"""Keeping open pages up to date, at a bounded cost to the workers on the same machine.

A page asks again for each of its live fragments, when the header `Refresh-After` says. The more
fragments are watched, and the more one costs, the longer that is. All who watch one fragment are
told to come back at the same moment, and then share a copy.
"""

import asyncio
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
SHARED_SECONDS = 1.0
"""How long a copy is shared after its reading began. A page waits longer than this between two
questions, or else asks with `no-cache`. So it never gets an older state than the one it shows."""
CORES = 0.007 * (os.cpu_count() or 1)
"""The cores that all the fragments together may take."""
REQUEST_CPU_SECONDS = 0.003
"""The rough cost of a request, apart from making its fragment."""


class Fragment(NamedTuple):
    html: str
    is_final: bool = False
    """True if it shows only jobs that have ended, and so need not be asked for again."""


@dataclass
class _Watched:
    """What is known of one fragment that pages are watching."""

    copy: "asyncio.Future[Fragment] | None" = None
    read_at: float = 0.0
    due: float = 0.0
    """The moment at which its viewers come back."""
    requests: int = 0
    cpu_seconds: float = SHORTEST_SECONDS * CORES
    """The cost of its last copy. Until there is one, it is taken to be cheap."""


class Fragments:
    """The fragments that are being watched. Only the event loop uses it, so it needs no lock."""

    def __init__(self) -> None:
        self._watched: dict[str, _Watched] = {}

    async def get(
        self, key: str, threads: Threads, make: Callable[[Client], Fragment], *, afresh: bool
    ) -> Response:
        now = time.monotonic()
        self._watched = {name: each for name, each in self._watched.items() if _is_live(each, now)}
        watched = self._watched.setdefault(key, _Watched())
        watched.requests += 1
        if afresh or not watched.copy or now - watched.read_at >= SHARED_SECONDS:
            watched.copy = asyncio.ensure_future(self._renew(watched, threads, make))
            watched.read_at = now
        fragment = await asyncio.shield(watched.copy)  # One viewer's leaving cancels it for none.
        wait = max(SHORTEST_SECONDS, watched.due - time.monotonic())
        headers = {} if fragment.is_final else {"Refresh-After": f"{wait:.1f}"}
        return HTMLResponse(fragment.html, headers=headers)

    async def _renew(
        self, watched: _Watched, threads: Threads, make: Callable[[Client], Fragment]
    ) -> Fragment:
        def timed(client: Client) -> tuple[Fragment, float]:
            began = time.thread_time()
            return make(client), time.thread_time() - began

        fragment, cpu_seconds = await threads.run(timed)
        now = time.monotonic()
        if fragment.is_final:
            watched.due = 0.0
        elif watched.due < now + SHARED_SECONDS:  # Otherwise it is a newcomer, who joins the rest.
            cost = min(cpu_seconds, watched.cpu_seconds)  # One may have included loading a library.
            cost += watched.requests * REQUEST_CPU_SECONDS
            seconds = cost * len(self._watched) / CORES
            watched.due = now + min(max(seconds, SHORTEST_SECONDS), LONGEST_SECONDS)
            watched.requests = 0
        watched.cpu_seconds = cpu_seconds
        return fragment


def _is_live(watched: _Watched, now: float) -> bool:
    is_being_made = watched.copy is not None and not watched.copy.done()
    return is_being_made or now < max(watched.due, watched.read_at) + SHORTEST_SECONDS


async def live(request: Request, threads: Threads, make: Callable[[Client], Fragment]) -> Response:
    fragments: Fragments = request.app.state.fragments
    key, cache = f"{request.url.path}?{request.url.query}", request.headers.get("Cache-Control")
    return await fragments.get(key, threads, make, afresh=cache == "no-cache")
