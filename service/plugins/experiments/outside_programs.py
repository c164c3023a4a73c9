"""Running an outside program under a time limit, and reading the last line that it prints."""

import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

from ...credentials import without_secrets
from ...errors import InputError

GUARD = Path(__file__).with_name("program_guard.py")
TICK_SECONDS = 0.05
MOST_OUTPUT = 20_000_000
"""How many bytes are kept of the end of a program's output."""
MOST_ERRORS = 1_000

on_output: Callable[[bytes], None] = lambda chunk: None  # noqa: E731
"""The callback for all that a program prints. A worker's process puts that in the job's log."""


def run_program(
    words: list[str], timeout: float | None, gives_up: Callable[[], bool]
) -> str | None:
    """Run a program, and return its last line that is not blank, or None if it was given up."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        guard = subprocess.Popen(
            [sys.executable, "-P", str(GUARD), *words],
            stdin=theirs.fileno(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=without_secrets(),
            start_new_session=True,
        )
        theirs.close()
        with guard:
            try:
                output, errors, has_ended = _read(guard, timeout, gives_up)
                ending = json.loads(ours.recv(4096) or "null") if has_ended else None
            finally:
                ours.close()  # At this, the guard kills whatever is left.
    if gives_up() and ending != 0:
        return None
    if ending != 0:
        said = errors.decode(errors="backslashreplace").strip()
        how = _failure(ending) if has_ended else f"timed out after {timeout:g} s"
        raise InputError(f"{words[0]} {how}" + (f": {said}" if said else ""))
    return output.rstrip().rpartition(b"\n")[2].decode(errors="backslashreplace").strip()


def _read(
    guard: "subprocess.Popen[bytes]", timeout: float | None, gives_up: Callable[[], bool]
) -> tuple[bytearray, bytearray, bool]:
    """Return the ends of a program's output and of its errors, and whether it has ended."""
    output, errors, began = bytearray(), bytearray(), time.monotonic()
    with selectors.DefaultSelector() as pipes:
        pipes.register(cast(IO[bytes], guard.stdout), selectors.EVENT_READ, (output, MOST_OUTPUT))
        pipes.register(cast(IO[bytes], guard.stderr), selectors.EVENT_READ, (errors, MOST_ERRORS))
        while pipes.get_map():
            if gives_up() or (timeout and time.monotonic() - began > timeout):
                return output, errors, False
            for pipe, _ in pipes.select(TICK_SECONDS):
                kept, most = pipe.data
                if not (chunk := os.read(pipe.fd, 1 << 16)):
                    pipes.unregister(pipe.fileobj)
                on_output(chunk)
                kept += chunk
                del kept[:-most]
    return output, errors, True


def _failure(ending: int | str | None) -> str:
    if ending is None:
        return "was killed"
    if isinstance(ending, str):
        return f"cannot be started: {ending}"
    return f"ended with status {ending}" if ending > 0 else f"died ({signal.strsignal(-ending)})"
