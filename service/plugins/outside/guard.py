"""A small program that runs users' programs one at a time, and sees that they leave no process.

Its standard input is a socket to the worker's process, which keeps it for all its runs, since
starting Python takes longer than many a program. For each run:

    worker ──▶ guard    RUN, with the two pipes for the output; then the words and the rest
    worker ◀── guard    the program's process id, or why it cannot be started
    worker ◀── guard    its exit status, once it has ended or been stopped
    worker ◀── guard    the CPU time, once all that it started is gone

The worker sends STOP when it has read all the output, or gives up. Its death has the same effect.
"""

import ctypes
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from tempfile import TemporaryDirectory

PR_SET_CHILD_SUBREAPER = 36
RUN, STOP = b"r", b"s"


def main() -> None:
    if sys.platform == "linux":  # Orphans, daemons too, then become this process's children.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    # Each signal puts its number in this pipe, which ends a wait.
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *arguments: None)
    channel, worker = socket.socket(fileno=os.dup(0)), Connection(0)
    with suppress(EOFError, OSError):  # The worker is gone.
        while (request := socket.recv_fds(channel, 1, 2))[0]:
            if request[0] == RUN:  # A STOP may come after its program has ended.
                _run(worker, request[1], signals)


def _run(worker: Connection, pipes: list[int], signals: int) -> None:
    words, folder, copied, environment, waits_for_output = worker.recv()
    _has_stop_signal(signals)  # One from an earlier time is not meant for this run.
    began = _cpu_seconds()
    with ExitStack() as cleanup:
        try:
            if copied:
                folder = cleanup.enter_context(_folder_of_links(copied))
            program = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=pipes[0],
                stderr=pipes[1],
                cwd=folder,
                env=environment,
                process_group=0,
            )
        except (OSError, ValueError) as error:
            worker.send(getattr(error, "strerror", None) or str(error))
            return
        finally:
            for pipe in pipes:
                os.close(pipe)
        cleanup.callback(_kill_orphans)
        cleanup.callback(_kill, program)
        worker.send(program.pid)
        is_stopped = False
        while program.poll() is None and not is_stopped:
            is_stopped = worker in wait([worker, signals]) or _has_stop_signal(signals)
        # A program that such a signal has reached may report what it has so far, and end with 0.
        if is_stopped := is_stopped or _has_stop_signal(signals):
            _kill(program)
        worker.send(-signal.SIGKILL if is_stopped else program.returncode)
        if waits_for_output and not (is_stopped or program.returncode):
            wait([worker])
    worker.send(_cpu_seconds() - began)


def _has_stop_signal(signals: int) -> bool:
    """Take the signals that have come, and tell whether any is more than a child's end."""
    return bool(wait([signals], 0) and set(os.read(signals, 1 << 16)) - {signal.SIGCHLD})


@contextmanager
def _folder_of_links(copied: str) -> Iterator[str]:
    """Make a folder like another for one run, so that no run meets a file that another wrote."""
    with TemporaryDirectory(prefix="vuelta-", ignore_cleanup_errors=True) as folder:
        left_out = shutil.ignore_patterns(".*", "__pycache__")
        shutil.copytree(copied, folder, False, left_out, os.symlink, dirs_exist_ok=True)
        os.chmod(folder, 0o700)
        yield folder


def _kill(program: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(program.pid, signal.SIGKILL)
    program.kill()  # It may have left its group.
    program.wait()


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


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


if __name__ == "__main__":
    main()
