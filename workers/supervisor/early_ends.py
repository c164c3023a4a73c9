"""The supervisor's look at each running slice, to end it early.

It does that if the job no longer wants the slice, or if other processes have nothing to do until
its piece is divided. `process/slice_monitor.py` carries the request out.
"""

import time

from vuelta.service.jobs.records import LeaseId
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.queue.demand import POLLS_PER_SECOND, demand_for

from ..messages import EndSlice
from .pool import Pool

POLL_SECONDS = 0.25
LONGEST_POLL_SECONDS = 5.0
"""This must stay below `renewal.UNWANTED_SECONDS`, after which a process is killed."""


class EarlyEnds:
    def __init__(self, database: Database, pool: Pool) -> None:
        self._database, self._pool = database, pool
        self._polled_at: dict[LeaseId, float] = {}
        self._processes_on_job = 1
        """The more processes a job was last seen to have, the less often each slice is polled."""

    def round(self) -> None:
        reports = [(child, child.report, child.claimed_at) for child in self._pool.children]
        polled_at, self._polled_at = self._polled_at, {}
        for child, report, claimed_at in reports:
            if not report.lease or not report.job:
                continue
            self._polled_at[report.lease] = polled_at.get(report.lease, claimed_at)
            if time.monotonic() - self._polled_at[report.lease] < self._seconds_between_polls():
                continue
            demand = demand_for(self._database, report.job, report.lease)
            self._polled_at[report.lease] = time.monotonic()
            self._processes_on_job = demand.processes
            if not demand.wanted or demand.starved:
                child.end_slice(EndSlice(report.lease, abandon=not demand.wanted))

    def _seconds_between_polls(self) -> float:
        shared = self._processes_on_job / POLLS_PER_SECOND
        return min(max(POLL_SECONDS, shared), LONGEST_POLL_SECONDS)
