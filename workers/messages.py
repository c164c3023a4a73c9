"""What the supervisor and a process tell each other.

The supervisor sends an `Assignment` first, and another whenever that changes. Otherwise it sends
only GO_ON, LOG_IS_STORED, `EndSlice` and STOP. The process sends its whole `Report` whenever that
changes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vuelta.service.inputs.stamps import Stamps
from vuelta.service.jobs.code.runnable import Runnable
from vuelta.service.jobs.records import LeaseId, WorkerId
from vuelta.service.plugins.code.location import Inventory

GO_ON = "go on"
"""The answer to each new lease. A process waits for it, so when the supervisor is suspended, as by
Ctrl-Z, its processes soon are too."""
LOG_IS_STORED = "log is stored"
"""The answer to a process that waits for what it has printed to be stored."""
STOP = "stop"
NO_WORKER = WorkerId(0, 0)


class Assignment(NamedTuple):
    """All that a process needs to know of its worker."""

    worker: WorkerId = NO_WORKER
    only_job: int | None = None
    """The one job that a local worker serves at present."""
    queue: str | None = None
    """The Celery queue, if a broker wakes the process."""
    processes: int = 1
    """How many processes the worker has, which share its memory."""
    key_id: str | None = None
    """The id of the worker's key. It runs the stored code of jobs that are signed with that."""
    own_plugins: Sequence[Inventory] = ()
    declined: Mapping[str, str] = {}
    """Why a process has lately failed to import some code, by its `code_needed`."""
    search_path: Sequence[str] = ()
    """The `sys.path` of a local worker's program, on which that may have libraries."""
    files_read: Stamps | None = None
    """The files that the program's plug-ins read on import. If one changes, processes retire."""
    first_job: int | None = None
    """The job whose turn had come when the process before this one retired for it."""
    is_resting: bool = False
    """A local worker is between two runs of its program, and must leave the database alone."""

    @property
    def is_local(self) -> bool:
        return self.only_job is not None


class EndSlice(NamedTuple):
    """The supervisor's request to end a slice early."""

    lease: LeaseId
    abandon: bool
    """True if its work is unwanted, and False if its piece should be divided."""


class Report(NamedTuple):
    """What a process is doing. The supervisor knows it by nothing else."""

    built_in: Runnable | None = None
    """The trees and algorithms of its built-in problems, which the supervisor does not import."""
    busy: bool = False
    """The process is working on a job. That goes on for a moment after a commit."""
    found_nothing: bool = False
    """The process has asked for work, and there was none."""
    job: int | None = None
    """The job of its latest claim. It stays set after the commit."""
    lease: LeaseId | None = None
    cut_off: bool = False
    """The process is waiting for the database."""
    refusal: str | None = None
    """The database has refused it with this cause, and waiting is no use."""
    broker_fault: str | None = None
    """The cause, while the process cannot use the broker."""
    declined: tuple[str, str] | None = None
    """The `code_needed` that it has failed to import, and the cause."""
    retires_for: int | None = None
    """The job whose code needs another process."""
    awaits_log: bool = False
    has_compiled: bool = False
    is_resting: bool = False

    @property
    def is_idle(self) -> bool:
        """Tell whether there is surely no work for it. In an outage, nobody knows."""
        return self.found_nothing and not self.cut_off
