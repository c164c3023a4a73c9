"""A worker made of local processes, which find work by asking the database."""

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from vuelta.service.settings import Settings

from .maintenance import Maintenance
from .process import WorkerProcess
from .shared_flags import SharedFlags

TICK_SECONDS = 0.25
# An idle process asks again after a wait that doubles.
FIRST_IDLE_SECONDS = 0.02
LONGEST_IDLE_SECONDS = 0.25
GRACE_SECONDS = 10.0
"""Past its slice, how long a stopping process may take. A user's function may never return."""

log = logging.getLogger("vuelta")


def serve(settings: Settings, processes: int, job: int | None = None, control: Any = None) -> None:
    """Work until a signal comes or `control`, a pipe, is closed: then commit and leave.

    Anything written to the control means that the job is over and there is nothing to commit.
    """
    flags = SharedFlags()
    signal.signal(signal.SIGTERM, flags.stop)
    signal.signal(signal.SIGINT, flags.stop)
    maintenance = Maintenance(settings, "local", processes, job)
    log.info(
        "worker %d is ready: %d local processes on %s",
        maintenance.worker,
        processes,
        maintenance.database.name,
    )
    children: list[BaseProcess] = []
    grace = settings.slice_seconds + GRACE_SECONDS

    def work() -> None:
        _work(WorkerProcess(settings, maintenance.worker, flags.stopping, job), flags.stopping)

    try:
        while not flags.stopping():
            children = [child for child in children if child.is_alive()]
            maintenance.tick(now=len(children) < processes)
            if not job:
                maintenance.claimable()
            while len(children) < processes:
                maintenance.database.close()  # A connection must not cross a fork.
                children.append(multiprocessing.get_context("fork").Process(target=work))
                children[-1].start()
            if wait([control] if control else [], TICK_SECONDS):
                grace = 0 if os.read(control.fileno(), 1) else grace
                break
    finally:
        flags.stop()
        _collect(children, grace)
        maintenance.leave()


def _work(process: WorkerProcess, stopping: Callable[[], bool]) -> None:
    idle = FIRST_IDLE_SECONDS
    while not stopping():
        idle = FIRST_IDLE_SECONDS if process.drain() else min(2 * idle, LONGEST_IDLE_SECONDS)
        time.sleep(idle)


def _collect(children: list[BaseProcess], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for child in children:
        child.join(max(0.0, deadline - time.monotonic()))
        child.kill()
        child.join()
