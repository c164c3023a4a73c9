"""The time limit of a user's function, which runs in this process's main thread."""

import faulthandler
import signal
import time
from collections.abc import Callable
from typing import TypeVar

from ...errors import InputError

REPEAT_SECONDS = 0.5
"""The function is interrupted again and again, since a bare `except` may swallow the first."""
GRACE_SECONDS = 5
"""Compiled code notices no signal. So long after the limit, the whole process is ended."""
LONGEST_SECONDS = 10**8
"""The timers hold no more than a few times this."""

Result = TypeVar("Result")

_is_lifted = False


class _TimeIsUp(BaseException):
    """The interruption, which a user's `except Exception` lets through."""


def call_within(seconds: float, function: Callable[[], Result]) -> Result:
    """Call a function, and raise `InputError` if it does not return in time."""
    began, is_running = time.monotonic(), True

    def interrupt(*signal_arguments: object) -> None:
        if is_running:
            raise _TimeIsUp

    seconds = min(seconds, LONGEST_SECONDS)
    handler = signal.signal(signal.SIGALRM, interrupt)
    faulthandler.dump_traceback_later(seconds + GRACE_SECONDS, file=2, exit=True)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, REPEAT_SECONDS)
            result = function()
        finally:
            is_running = False
        if _is_lifted or time.monotonic() - began <= seconds:
            return result
    except _TimeIsUp:
        pass
    finally:
        _stop_timers()
        signal.signal(signal.SIGALRM, handler)
    raise InputError(f"the trial timed out after {seconds:g} s")


def lift() -> None:
    """Let the present call take as long as it likes, as it must under a debugger."""
    global _is_lifted
    _is_lifted = True
    _stop_timers()


def _stop_timers() -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)
    faulthandler.cancel_dump_traceback_later()
