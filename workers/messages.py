"""What the supervisor and a process tell each other.

The supervisor sends an `Assignment` first, and another whenever that changes. Otherwise it sends
only GO_ON, LOG_IS_STORED, `EndSlice` and STOP. The process sends its whole `Report` whenever that
changes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vuelta.service.jobs.code.runnable import Runnable
from vuelta.service.jobs.records import LeaseId, WorkerId
from vuelta.service.plugins.code.origin import Inventory
from vuelta.service.plugins.code.sources import Stamps

GO_ON = "go on"
"""The answer to each new lease. A process waits for it, so when the supervisor is suspended, as by
Ctrl-Z, its processes soon are too."""
LOG_IS_STORED = "log is stored"
STOP = "stop"
NO_WORKER = WorkerId(0, 0)


class Assignment(NamedTuple):
    worker: WorkerId = NO_WORKER
    only_job: int | None = None
    queue: str | None = None
    """The Celery queue, if a broker wakes the process."""
    processes: int = 1
    """How many processes the worker has, which share its memory."""
    key_id: str | None = None
    own_plugins: Sequence[Inventory] = ()
    declined: Mapping[str, str] = {}
    """See `Abilities.declined`."""
    search_path: Sequence[str] = ()
    files_read: Stamps | None = None
    """These two are as in `LocalJob`."""
    first_job: int | None = None
    """The job whose turn had come when the process before this one retired for it."""
    is_resting: bool = False
    """A local worker is between two runs of its program, and must leave the database alone."""


class EndSlice(NamedTuple):
    lease: LeaseId
    abandon: bool
    """True if its work is unwanted, and False if its piece should be divided."""


class Report(NamedTuple):
    built_in: Runnable | None = None
    busy: bool = False
    """It is working on a job. That goes on for a moment after a commit has ended its lease."""
    found_nothing: bool = False
    """It has asked for work, and there was none."""
    job: int | None = None
    lease: LeaseId | None = None
    cut_off: bool = False
    """It is waiting for the database."""
    refusal: str | None = None
    """The database has refused it with this cause, and waiting is no use."""
    broker_fault: str | None = None
    """Why it cannot use the broker at present."""
    declined: tuple[str, str] | None = None
    """The `code_needed` that it has failed to import, and the cause."""
    retires_for: int | None = None
    """The job whose code needs another process."""
    awaits_log: bool = False
    has_compiled: bool = False
    is_resting: bool = False

    @property
    def is_idle(self) -> bool:
        """In an outage, nobody knows whether there is work."""
        return self.found_nothing and not self.cut_off
