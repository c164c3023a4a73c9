"""How Vuelta's processes start and end: the garbage collector, stop signals and a prompt exit."""

import gc
import os
import signal
import sys
from typing import NoReturn

STOP_SIGNALS = signal.SIGTERM, signal.SIGINT, signal.SIGHUP
OBJECTS_PER_COLLECTION = 100_000


def collect_rarely() -> None:
    """Run the garbage collector less often: imports and slices make objects but little garbage."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)


class StopSignal:
    """A flag that SIGTERM, SIGINT or SIGHUP sets. Making one installs the handlers.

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
    """Undo `StopSignal` in a plug-in's own fork, so that `multiprocessing` can terminate it."""
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def flush_streams() -> None:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except Exception:  # A plug-in may have closed or replaced them.
        pass


def exit_now(code: int) -> NoReturn:
    """Exit without waiting for threads, which may be stuck in the database or in a plug-in."""
    flush_streams()
    os._exit(code)
