"""What each of a worker's processes sets up for itself: signals, logging and its exit."""

import logging
import os
import signal
import sys
import time
from contextlib import suppress
from typing import NoReturn

from vuelta.service.passwords import redact

STARTED_AT = time.monotonic()
STOP_SIGNALS = signal.SIGTERM, signal.SIGINT, signal.SIGHUP


class StopSignal:
    """Notes SIGTERM, SIGINT and SIGHUP.

    systemd and Slurm send them to every process of a worker, so each needs a handler: none may die
    of one, or raise an exception in the middle of a problem's code.
    """

    def __init__(self) -> None:
        self.received = False
        for number in STOP_SIGNALS:
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                signal.signal(number, self._note)

    def _note(self, *signal_arguments: object) -> None:
        self.received = True


def restore_stop_signals() -> None:
    """For a plug-in's own forks, as by `multiprocessing`, which it must be able to terminate."""
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def log_to_standard_error(*, quiet: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(message)s" if quiet else "%(asctime)s %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("vuelta").setLevel(logging.WARNING if quiet else logging.INFO)


def exit_now(code: int) -> NoReturn:
    """A normal exit would wait for threads, which may be stuck in the database or in a plug-in."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    os._exit(code)
