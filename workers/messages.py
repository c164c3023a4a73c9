"""What the supervisor and a process tell each other.

The supervisor sends an `Assignment` first, and in a local worker another for each job. Otherwise it
sends only GO_ON, `EndSlice` and STOP. The process sends its whole `Report` whenever that changes,
and the list of its `CodePackage`s whenever it has loaded plug-ins.
"""

from collections.abc import Sequence
from typing import NamedTuple

from vuelta.service.jobs.records import LeaseId, WorkerId
from vuelta.service.jobs.runnable import Runnable
from vuelta.service.problems.user_code.package import CodePackage
from vuelta.service.problems.user_code.snapshot import Import

GO_ON = "go on"
"""The answer to each new lease. A process waits for it, so when the supervisor is suspended, as by
Ctrl-Z, its processes soon are too."""
STOP = "stop"
NO_WORKER = WorkerId(0, 0)


class Assignment(NamedTuple):
    worker: WorkerId = NO_WORKER
    only_job: int | None = None
    queue: str | None = None
    """The Celery queue, if a broker wakes the process."""
    skipped_plugins: frozenset[Import] = frozenset()
    packages: Sequence[CodePackage] = ()
    """The code of a local worker's job, or the versions that the process before this one had."""
    processes: int = 1
    """How many processes the worker has, which share its memory."""
    is_resting: bool = False
    """A local worker is between two runs of its program, and must leave the database alone."""


class EndSlice(NamedTuple):
    lease: LeaseId
    abandon: bool
    """True if its work is unwanted, and False if its piece should be divided."""


class Report(NamedTuple):
    importing: Import | None = None
    """The plug-in that it is importing."""
    problems: Runnable | None = None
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
    has_compiled: bool = False
    is_resting: bool = False

    @property
    def is_idle(self) -> bool:
        """In an outage, nobody knows whether there is work."""
        return self.found_nothing and not self.cut_off
