"""How `vuelta run` controls the worker of its one job. `api/local_worker.py` is the other end.

It sends the job's id on a line, and `over` once there is nothing left to commit. When it closes the
socket, or dies, the worker stops.
"""

import os
import socket
from contextlib import suppress

from vuelta.service.errors import RefusedError, VueltaError


class Control:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=os.dup(0))

    def fileno(self) -> int:
        return self._socket.fileno()

    def wait_for_job(self) -> int | None:
        """None if no job came to be stored."""
        with self._socket.makefile("rb", buffering=0) as lines:
            line = lines.readline().strip()
        return int(line) if line.isdigit() else None

    def job_is_over(self) -> bool:
        """Once the socket is readable: True for `over`, and False if it was just closed."""
        return bool(self._socket.recv(16))

    def pass_on_if_refusal(self, error: VueltaError) -> bool:
        """A refusal by the database is the command's own error, so the command reports it."""
        if isinstance(error, RefusedError):
            with suppress(OSError):
                self._socket.sendall(f"{error}\n".encode())
        return isinstance(error, RefusedError)
