"""A process's end of its connection to the supervisor."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from vuelta.service.errors import RefusedError
from vuelta.service.jobs.records import Lease, LeaseId
from vuelta.service.plugins.outside import running
from vuelta.service.processes.start_and_exit import StopSignal, exit_now

from .messages import GO_ON, LOG_IS_STORED, STOP, Assignment, EndSlice, Report
from .output import NO_RUN, Tag, Writer

LOG_SECONDS = 2.0
"""The longest that a commit waits for the log before it."""

log = logging.getLogger("vuelta")


class Link:
    """What a process may ask of its supervisor.

    This base class does without one, for tests and benchmarks that call a process directly.
    """

    assignment = Assignment()
    end_slice: EndSlice | None = None
    """The supervisor's latest request to end a slice."""
    first_job: int | None = None
    """The job to try first. Only the first assignment names it."""

    def report(self, **changes: Any) -> None:
        """Change some fields of this process's `Report`."""

    def report_claim(self, lease: Lease) -> None:
        """Report a new lease, and wait until the supervisor knows of it."""

    def capture_output(self, lease: Lease) -> None:
        """Send all that this process prints from now on to the log of the job that it has."""

    def tag_output(self, lease: Lease, config: int = NO_RUN, seed: int = 0) -> None:
        """Say whose the output is that follows."""

    def log(self, text: str) -> None:
        """Add a line to the job's log, and not to the worker's own output."""

    def store_output(self) -> None:
        """Wait until the output is stored, so that a job's log is whole when the job has ended."""

    def sleep(self, seconds: float) -> bool:
        """Wait so long, and tell whether a new assignment has cut the wait short."""
        time.sleep(seconds)
        return False

    def stopping(self) -> bool:
        """Tell whether the process is to commit and leave."""
        return False

    def retire(self) -> None:
        """Leave after this slice, for a fresh process to take over."""


class SupervisorLink(Link):
    def __init__(self, connection: Connection, assignment: Assignment, output: int) -> None:
        self.assignment, self.first_job = assignment, assignment.first_job
        self._connection, self._report = connection, Report()
        self._output_pipe = output
        self._output: Writer | None = None
        self._signal, self._told_to_stop = StopSignal(), False
        self._answered = threading.Event()
        self._log_is_stored = threading.Event()
        self._reassigned = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def report(self, **changes: Any) -> None:
        if (report := self._report._replace(**changes)) != self._report:
            self._report = report
            with suppress(OSError):  # The supervisor is gone, which `_listen` finds out.
                self._connection.send(report)

    def report_claim(self, lease: Lease) -> None:
        self._answered.clear()
        held = LeaseId(lease.piece, lease.token)
        self.report(busy=True, found_nothing=False, job=lease.job, lease=held)
        if not self._told_to_stop:
            self._answered.wait()

    def capture_output(self, lease: Lease) -> None:
        self._output = Writer(self._output_pipe)
        running.on_output = self._output.add_quietly
        self.tag_output(lease)

    def tag_output(self, lease: Lease, config: int = NO_RUN, seed: int = 0) -> None:
        if self._output:
            self._output.begin(Tag(lease.job, lease.job_token, lease.piece, config, seed))

    def log(self, text: str) -> None:
        if self._output:
            self._output.add_quietly(f"{text}\n".encode(errors="backslashreplace"))

    def store_output(self) -> None:
        if self._output:
            self._log_is_stored.clear()
            self._output.ask_to_store()
            self.report(awaits_log=True)
            if not self.stopping():
                self._log_is_stored.wait(LOG_SECONDS)
            self.report(awaits_log=False)

    def sleep(self, seconds: float) -> bool:
        if was_reassigned := self._reassigned.wait(seconds):
            self._reassigned.clear()
        return was_reassigned

    def stopping(self) -> bool:
        return self._told_to_stop or self._signal.received

    def retire(self) -> None:
        self._told_to_stop = True

    def _listen(self) -> None:
        """Take in the supervisor's messages. Unlike a signal's handler, it runs during a kernel."""
        with suppress(EOFError, OSError):
            while (message := self._connection.recv()) != STOP:
                if message == GO_ON:
                    self._answered.set()
                elif message == LOG_IS_STORED:
                    self._log_is_stored.set()
                elif isinstance(message, Assignment):
                    self.assignment = message
                    self._reassigned.set()
                else:
                    self.end_slice = message
        self._told_to_stop = True
        self._answered.set()
        self._log_is_stored.set()
        self._reassigned.set()


@contextmanager
def exit_on_error(link: Link) -> Iterator[None]:
    """End this process if the block raises. A refusal is for the supervisor to report."""
    try:
        yield
    except RefusedError as error:
        link.report(refusal=str(error))
        exit_now(0)
    except BaseException:
        log.exception("a process has crashed")
        exit_now(1)
