"""The threads beside a slice: they end it on time, renew its lease and listen for news."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from vuelta.service.errors import UnreachableError
from vuelta.service.jobs.records import Lease
from vuelta.service.problems.contract.tree import ABANDON, SLICE_OVER, Allowance, allow
from vuelta.service.settings import Settings
from vuelta.service.store import leases
from vuelta.service.store.database import Database
from vuelta.service.store.demand import demand_for

TICK_SECONDS = 0.05
POLL_SECONDS = 0.25
POLLS_PER_SECOND = 50
"""For all processes together: the more there are, the less often each one polls."""
RENEWALS_PER_LEASE = 4

Lower = Callable[[int], None]


class SliceMonitor:
    """A process has one, and starts it for each slice."""

    def __init__(self, database: Database, settings: Settings, stopping: Callable[[], bool]):
        self.database, self.settings, self.stopping = database, settings, stopping
        self.processes = 1
        self.allowance = allow()
        self._over = threading.Event()
        self._lock = threading.Lock()

    def start(self, lease: Lease, *, divisible: bool) -> None:
        # Each slice has its own, so that a thread that lingers in the database harms no later one.
        self.allowance, self._over = allow(), threading.Event()
        lower = partial(self._lower, self.allowance)
        threading.Thread(target=self._time, args=(self._over, lower), daemon=True).start()
        listening = self._over, lower, lease, divisible
        threading.Thread(target=self._listen, args=listening, daemon=True).start()

    def stop(self) -> None:
        self._over.set()

    def _time(self, over: threading.Event, lower: Lower) -> None:
        """Apart from `_listen`, which a busy database can hold up."""
        deadline = time.monotonic() + self.settings.slice_seconds
        while not over.wait(min(TICK_SECONDS, self.settings.slice_seconds)):
            if self.stopping():
                lower(ABANDON)
            elif time.monotonic() >= deadline:
                lower(SLICE_OVER)

    def _listen(self, over: threading.Event, lower: Lower, lease: Lease, divisible: bool) -> None:
        renewal = self.settings.lease_seconds / RENEWALS_PER_LEASE
        renewed = time.monotonic()
        while not over.wait(min(renewal / 2, max(POLL_SECONDS, self.processes / POLLS_PER_SECOND))):
            with suppress(UnreachableError):  # The commit waits for the database, and says so.
                if time.monotonic() - renewed >= renewal:
                    leases.renew_if_held(self.database, lease, self.settings.lease_seconds)
                    renewed = time.monotonic()
                demand = demand_for(self.database, lease)
                if not demand.wanted:
                    lower(ABANDON)
                elif demand.starved and divisible:
                    lower(SLICE_OVER)

    def _lower(self, allowance: Allowance, nodes: int) -> None:
        with self._lock:
            allowance[0] = min(allowance[0], nodes)
