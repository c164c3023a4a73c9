"""A worker's timer. Every worker does these chores, so there is no coordinator to lose."""

import logging
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from vuelta.service.errors import UnreachableError
from vuelta.service.settings import Settings
from vuelta.service.store import leases, lifecycle, workers
from vuelta.service.store.database import Database

from .process import can_run

ROUND_SECONDS = 2.0
ROUNDS_PER_LEASE = 4
HEARTBEAT_SECONDS = 15.0
"""How long a silent worker is still listed as alive, unless a lease is shorter."""

log = logging.getLogger("vuelta")


class Maintenance:
    def __init__(self, settings: Settings, driver: str, slots: int, job: int | None = None) -> None:
        self.database = Database(settings)
        self.only_job = job
        self._lease = settings.lease_seconds
        self._life = min(HEARTBEAT_SECONDS, self._lease)
        self._pid_space = _pid_space()
        self._next_round = self._expire_from = 0.0
        self._declined: set[int] = set()
        identity = {"host": socket.gethostname(), "pid_space": self._pid_space, "pid": os.getpid()}
        self.worker = workers.register(
            self.database, self._life, **identity, driver=driver, slots=slots, job_id=job
        )

    def tick(self, *, now: bool = False) -> None:
        if not now and time.monotonic() < self._next_round:
            return
        self._next_round = time.monotonic() + min(ROUND_SECONDS, self._lease / ROUNDS_PER_LEASE)
        try:
            self._round()
        except UnreachableError:
            # No one could renew meanwhile, so give the holders of leases time to come back.
            self._expire_from = time.monotonic() + self._lease

    def claimable(self) -> int:
        """How many pieces this worker could claim."""
        try:
            offers = leases.claimable_jobs(self.database, self.only_job)
        except UnreachableError:
            return 0
        for offer in offers:
            if not can_run(offer) and offer.job not in self._declined:
                self._declined.add(offer.job)
                lacking = f"{offer.problem} ({offer.tree})"
                log.warning(
                    "leaving job %d to other workers: this one lacks %s", offer.job, lacking
                )
        return sum(offer.ready for offer in offers if can_run(offer))

    def leave(self) -> None:
        with suppress(UnreachableError):
            workers.heartbeat(self.database, self.worker, 0)

    def _round(self) -> None:
        workers.heartbeat(self.database, self.worker, self._life)
        leases.take_back_from_dead(self.database, self._pid_space, _is_alive)
        for worker, pid in workers.on_same_machine(self.database, self._pid_space):
            if not _is_alive(pid):
                workers.heartbeat(self.database, worker, 0)
        if time.monotonic() >= self._expire_from:
            leases.expire(self.database)
        lifecycle.finish_if_complete(self.database, self.only_job)


def _pid_space() -> str:
    """Names the processes that this one can see: containers may share a host's name."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except ProcessLookupError:
        return False
    except OSError:  # It is another user's, or this system has no /proc.
        return True
