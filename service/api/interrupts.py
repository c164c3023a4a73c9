"""Taking Ctrl-C only where it is safe.

Python raises KeyboardInterrupt at whatever line is running. Inside the database driver, that can
leave an SQLite statement open with its read lock, and the write that pauses the job then waits a
whole minute for that lock. Inside a finalizer, the exception is printed and lost.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], None]]:
    """Gives a function that raises KeyboardInterrupt if Ctrl-C has been pressed within the block.

    A second Ctrl-C raises it at once, so a call that hangs can still be broken off.
    """
    pressed = False

    def note(*signal_arguments: object) -> None:
        nonlocal pressed
        pressed = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def raise_if_pressed() -> None:
        if pressed:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield raise_if_pressed  # The program handles Ctrl-C in its own way, or never gets it here.
        return
    signal.signal(signal.SIGINT, note)
    try:
        yield raise_if_pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    raise_if_pressed()
