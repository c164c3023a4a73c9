"""What the supervisor and a process tell each other.

The supervisor sends an `Assignment` first, and later only GO_ON, `EndSlice` and STOP. The process
sends its whole `Report` whenever that changes.
"""

from typing import NamedTuple

from vuelta.service.jobs.records import LeaseId

GO_ON = "go on"
"""The answer to each new lease. A process waits for it, so when the supervisor is suspended, as by
Ctrl-Z, its processes soon are too."""
STOP = "stop"


class Assignment(NamedTuple):
    worker: int
    only_job: int | None
    queue: str | None
    """The Celery queue, if a broker wakes the process."""
    skipped_plugins: frozenset[str]


class EndSlice(NamedTuple):
    lease: LeaseId
    abandon: bool
    """True if its work is unwanted, and False if its piece should be divided."""


class Report(NamedTuple):
    importing: str | None = None
    """The plug-in that it is importing at its start."""
    problems: dict[str, list[str]] | None = None
    """The trees of each problem that it can run."""
    busy: bool = False
    """It is working on a job. That goes on for a moment after a commit has ended its lease."""
    found_nothing: bool = False
    """It has asked for work, and there was none."""
    job: int | None = None
    lease: LeaseId | None = None
    cut_off: bool = False
    """It is waiting for the database."""
    refusal: str | None = None
    """In a worker for one job: the database has refused it, with this cause."""
    has_compiled: bool = False

    @property
    def is_idle(self) -> bool:
        """In an outage, nobody knows whether there is work."""
        return self.found_nothing and not self.cut_off
