"""The threads beside a slice. They end it on time, or early if the job or the worker needs that."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from vuelta.service.errors import UnreachableError
from vuelta.service.jobs.records import Lease
from vuelta.service.problems.contract.tree import ABANDON, SLICE_OVER, Allowance, allow
from vuelta.service.settings import Settings
from vuelta.service.store.database import Database
from vuelta.service.store.demand import demand_for

TICK_SECONDS = 0.05
POLL_SECONDS = 0.25
LONGEST_POLL_SECONDS = 5.0
"""Shorter than the time after which the supervisor kills a process that ignores a cancel."""
POLLS_PER_SECOND = 50
"""For all processes together: the more there are, the less often each one polls."""

Lower = Callable[[int], None]


class SliceMonitor:
    def __init__(self, database: Database, settings: Settings, stopping: Callable[[], bool]):
        self.database, self.settings, self.stopping = database, settings, stopping
        self.processes = 1
        """How many work on the same job, as last seen."""
        self.allowance = allow()
        self._lock = threading.Lock()

    @contextmanager
    def watching(self, lease: Lease, *, divisible: bool) -> Iterator[None]:
        # Each slice has its own, so that a thread that lingers in the database harms no later one.
        self.allowance, over = allow(), threading.Event()
        lower = partial(self._lower, self.allowance)
        threading.Thread(target=self._time, args=(over, lower), daemon=True).start()
        threading.Thread(
            target=self._poll, args=(over, lower, lease, divisible), daemon=True
        ).start()
        try:
            yield
        finally:
            over.set()

    def _time(self, over: threading.Event, lower: Lower) -> None:
        """This is apart from `_poll`, which a busy database can hold up."""
        deadline = time.monotonic() + self.settings.slice_seconds
        while not over.wait(min(TICK_SECONDS, self.settings.slice_seconds)):
            if self.stopping():
                lower(ABANDON)
            elif time.monotonic() >= deadline:
                lower(SLICE_OVER)

    def _poll(self, over: threading.Event, lower: Lower, lease: Lease, divisible: bool) -> None:
        seconds = min(max(POLL_SECONDS, self.processes / POLLS_PER_SECOND), LONGEST_POLL_SECONDS)
        while not over.wait(seconds):
            with suppress(UnreachableError):  # The commit waits for the database, and says so.
                demand = demand_for(self.database, lease)
                if not demand.wanted:
                    lower(ABANDON)
                elif demand.starved and divisible:
                    lower(SLICE_OVER)

    def _lower(self, allowance: Allowance, nodes: int) -> None:
        with self._lock:
            allowance[0] = min(allowance[0], nodes)
