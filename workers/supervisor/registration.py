"""A worker's row in the database, which its heartbeat keeps alive."""

import logging
import os
import socket

from vuelta.service.processes.machine import pid_space
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.queue import workers

HEARTBEAT_SECONDS = 15.0
"""How long a silent worker is still listed as alive, unless a lease is shorter."""

log = logging.getLogger("vuelta")


class Registration:
    def __init__(
        self,
        database: Database,
        lease_seconds: float,
        driver: str,
        processes: int,
        only_job: int | None = None,
    ) -> None:
        self._database, self._alive_seconds = database, min(HEARTBEAT_SECONDS, lease_seconds)
        self._columns = {"host": socket.gethostname(), "pid_space": pid_space(), "pid": os.getpid()}
        self._columns |= {"driver": driver, "slots": processes}
        self.worker = workers.register(
            database, self._alive_seconds, **self._columns, job_id=only_job
        )

    def heartbeat(self, only_job: int | None) -> None:
        """Keep the row alive. If a failover has lost it, take a new id: the old may be
        another's."""
        database, seconds, lost = self._database, self._alive_seconds, self.worker
        if not workers.heartbeat(database, lost, seconds, job_id=only_job, has_left=False):
            self.worker = workers.register(database, seconds, **self._columns, job_id=only_job)
            message = "the database has lost worker %d, as in a failover; this is now worker %d"
            log.info(message, lost.id, self.worker.id)

    def leave(self) -> None:
        workers.heartbeat(self._database, self.worker, 0, has_left=True)
