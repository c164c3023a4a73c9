"""The worker's heartbeat, and the renewal of its processes' leases.

The supervisor renews them, because a plug-in that holds the GIL would keep a thread of its own
process from doing so. A lease is renewed only while its process could still commit.
"""

import logging
import time

from vuelta.service.errors import UnreachableError
from vuelta.service.jobs.records import LeaseId, ProcessId
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.queue import leases

from .pool import Child, Pool
from .registration import Registration

RENEW_AT_SHARE = 0.75
"""A lease is renewed when less than this share of it is left, so most slices need no renewal."""
CUT_OFF_SHARE = 0.5
"""If a process cannot use the database for this share of a lease, though the supervisor can, its
piece goes to another."""
UNWANTED_SECONDS = 7.0
"""How long a process may go on with a slice that has lost its lease, as by a cancel, before it is
killed. If a lease is shorter, it has only that long."""

log = logging.getLogger("vuelta")


class Renewal:
    def __init__(
        self, database: Database, registration: Registration, lease_seconds: float, pool: Pool
    ) -> None:
        self._database, self._registration, self._pool = database, registration, pool
        self._lease_seconds = lease_seconds
        self._lost_since: dict[LeaseId, float] = {}
        self._cut_off_since: dict[LeaseId, float] = {}

    def round(self) -> None:
        try:
            self._registration.heartbeat(self._pool.assignment.only_job)
            self._renew_or_end(
                {lease: child for child in self._pool.children if (lease := child.report.lease)}
            )
        except UnreachableError:
            self._cut_off_since.clear()  # Everyone is cut off, so no process is singled out.
            raise

    def _renew_or_end(self, children: dict[LeaseId, Child]) -> None:
        """Renew the leases that are due, and deal with processes that are cut off or unwanted."""
        left = leases.seconds_left(self._database, children) if children else {}
        now = time.monotonic()
        lost = [lease for lease in children if lease not in left]
        cut_off = [lease for lease in left if children[lease].report.cut_off]
        self._lost_since = {lease: self._lost_since.get(lease, now) for lease in lost}
        self._cut_off_since = {lease: self._cut_off_since.get(lease, now) for lease in cut_off}
        for lease, child in children.items():
            if child.report.lease != lease or not child.pid:
                continue  # It has committed meanwhile.
            if lease in self._lost_since:
                if now - self._lost_since[lease] >= min(UNWANTED_SECONDS, self._lease_seconds):
                    log.info(
                        "killing process %d: it has lost its lease, and does not stop", child.pid
                    )
                    child.kill()
            elif now - self._cut_off_since.get(lease, now) >= CUT_OFF_SHARE * self._lease_seconds:
                leases.release(self._database, ProcessId(self._registration.worker.id, child.pid))
            elif left[lease] < RENEW_AT_SHARE * self._lease_seconds and not child.is_suspended():
                leases.renew_if_held(self._database, lease, self._lease_seconds)
