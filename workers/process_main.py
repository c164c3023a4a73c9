"""Where each of a worker's processes begins. The fork server calls `warm_up` and `main`."""

import os
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from vuelta.service.catalogue import registry
from vuelta.service.contract import clock
from vuelta.service.credentials import secrets_withheld
from vuelta.service.processes import memory
from vuelta.service.processes.start_and_exit import exit_now, restore_stop_signals
from vuelta.service.settings import Settings

from .messages import Assignment
from .process.loop import WorkerProcess
from .supervisor_connection import SupervisorLink, exit_on_error
from .worker_log import log_to_standard_error

FIRST_IDLE_SECONDS = 0.02
LONGEST_IDLE_SECONDS = 0.25


def warm_up() -> None:
    """Load the slow libraries, once for all the processes that will be forked."""
    from vuelta.service.kernels import decorators

    decorators.warm_up()
    if os.environ.get("VUELTA_DB", "").lower().startswith("postgres"):
        with suppress(ImportError):  # The supervisor says what to install.
            import vuelta.service.store.database.postgresql  # noqa: F401


def main(connection: Connection, output: int) -> NoReturn:
    """Work until told to stop. `connection` and the pipe `output` both lead to the supervisor."""
    try:
        assignment: Assignment = connection.recv()
    except (EOFError, OSError):  # The worker has stopped already.
        exit_now(0)
    link = SupervisorLink(connection, assignment, output)
    memory.processes = assignment.processes
    os.register_at_fork(after_in_child=restore_stop_signals)
    log_to_standard_error(quiet=assignment.is_local)
    clock.on_compile = lambda: link.report(has_compiled=True)
    with exit_on_error(link), secrets_withheld():
        _serve(link, assignment)
    exit_now(0)


def _serve(link: SupervisorLink, assignment: Assignment) -> None:
    process = WorkerProcess(Settings.load(), assignment.worker, link)
    if not assignment.is_local:
        link.report(built_in={name: [*registry.built_in(name).trees] for name in registry.BUILT_IN})
    if not assignment.queue:
        _serve_without_broker(process)
        return
    process.drain()  # Celery takes a while to start, and this process may soon have to retire.
    if not link.stopping():
        from . import celery_driver

        celery_driver.serve(process, assignment.queue)


def _serve_without_broker(process: WorkerProcess) -> None:
    """Ask the database for work, with waits that double while it has none."""
    idle = FIRST_IDLE_SECONDS
    while not process.link.stopping():
        if process.link.assignment.is_resting:
            process.rest()
        idle = FIRST_IDLE_SECONDS if process.drain() else min(2 * idle, LONGEST_IDLE_SECONDS)
        if process.link.sleep(idle):
            idle = FIRST_IDLE_SECONDS
