"""A small program that runs a user's program, and sees that it leaves no process behind.

Its standard input is a socket to the worker. When the worker closes that, or dies, the guard kills
the program and all that it has started. It does the same when the program ends, and then sends back
the exit status as JSON, or else why the program could not be started.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    if sys.platform == "linux":  # Orphans, daemons too, then become this process's children.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    try:
        program = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, process_group=0)
    except OSError as error:
        _report(error.strerror)
        return

    def kill_group(*signal_and_frame: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(program.pid, signal.SIGKILL)

    def wait_for_the_worker_to_leave() -> None:
        with suppress(OSError):
            os.read(0, 1)
        kill_group()

    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, kill_group)
    threading.Thread(target=wait_for_the_worker_to_leave, daemon=True).start()
    status = program.wait()
    kill_group()
    _kill_orphans()
    _report(status)


def _kill_orphans() -> None:
    """Kill this process's children until none is left, since each may leave orphans too."""
    with suppress(ChildProcessError):  # None is left.
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                import psutil

                for child in psutil.Process().children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                os.wait()


def _report(ending: int | str | None) -> None:
    with suppress(OSError):
        os.write(0, json.dumps(ending).encode())


if __name__ == "__main__":
    main()
