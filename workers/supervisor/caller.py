"""How `vuelta run` controls its local worker. `api/local_worker.py` is the other end.

For each job it sends a `LocalJob`, and OVER once there is nothing left to commit. The worker
then rests until the next. When the program closes the connection, or dies, the worker stops.
"""

import os
from contextlib import suppress
from multiprocessing.connection import Connection

from vuelta.service.jobs.code.local_job import LocalJob


class Caller:
    """The command or program that has started this local worker, on its standard input."""

    def __init__(self) -> None:
        self.connection = Connection(os.dup(0))

    def receive(self) -> LocalJob | str | None:
        """Wait for a job or OVER. Return None once the connection is closed."""
        try:
            message: LocalJob | str = self.connection.recv()
        except (EOFError, OSError):
            return None
        return message

    def send(self, message: str) -> None:
        """Send OVER, IDLE, or the cause of a refusal by the database."""
        with suppress(OSError):
            self.connection.send(message)
