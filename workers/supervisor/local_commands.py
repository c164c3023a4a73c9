"""How `vuelta run` controls its local worker. `api/local_worker.py` is the other end.

For each job it sends a `LocalJob`, and OVER once there is nothing left to commit. The worker
then rests until the next. When the program closes the connection, or dies, the worker stops.
"""

import os
from contextlib import suppress
from multiprocessing.connection import Connection

from vuelta.service.errors import RefusedError, VueltaError
from vuelta.service.jobs.code.local_job import IDLE, OVER, LocalJob


class Control:
    def __init__(self) -> None:
        self.connection = Connection(os.dup(0))

    def receive(self) -> LocalJob | str | None:
        """None once it is closed."""
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            return None
        return OVER if message == OVER else LocalJob(*message)

    def confirm_over(self) -> None:
        with suppress(OSError):
            self.connection.send(OVER)

    def say_idle(self) -> None:
        with suppress(OSError):
            self.connection.send(IDLE)

    def pass_on_if_refusal(self, error: VueltaError) -> bool:
        """A refusal by the database is the command's own error, so the command reports it."""
        if isinstance(error, RefusedError):
            with suppress(OSError):
                self.connection.send(str(error))
        return isinstance(error, RefusedError)
