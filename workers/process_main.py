"""The program of the worker's fork server: where each of the worker's processes begins."""

import logging
import os
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from vuelta.service.catalogue import registry
from vuelta.service.contract import clock
from vuelta.service.credentials import secrets_withheld
from vuelta.service.errors import RefusedError
from vuelta.service.jobs.code import runnable
from vuelta.service.processes import memory
from vuelta.service.processes.start_and_exit import exit_now, restore_stop_signals
from vuelta.service.settings import Settings

from . import local_driver
from .messages import Assignment
from .process.loop import WorkerProcess
from .supervisor_connection import SupervisorLink
from .worker_log import log_to_standard_error

log = logging.getLogger("vuelta")


def warm_up() -> None:
    from vuelta.service.kernels import decorators

    decorators.warm_up()
    if os.environ.get("VUELTA_DB", "").lower().startswith("postgres"):
        with suppress(ImportError):  # The supervisor says what to install.
            import vuelta.service.store.database.postgresql  # noqa: F401


def main(connection: Connection, output: int) -> NoReturn:
    try:
        assignment: Assignment = connection.recv()
    except (EOFError, OSError):  # The worker has stopped already.
        exit_now(0)
    link = SupervisorLink(connection, assignment, output)
    memory.processes = assignment.processes
    os.register_at_fork(after_in_child=restore_stop_signals)
    log_to_standard_error(quiet=assignment.only_job is not None)
    clock.on_compile = lambda: link.report(has_compiled=True)
    try:
        with secrets_withheld():
            _serve(link, assignment)
    except RefusedError as error:
        link.report(refusal=str(error))
    except BaseException:
        log.exception("a process has crashed")
        exit_now(1)
    exit_now(0)


def _serve(link: SupervisorLink, assignment: Assignment) -> None:
    process = WorkerProcess(Settings.load(), assignment.worker, link)
    if assignment.only_job is None:
        link.report(built_in=built_in_trees())
    if not assignment.queue:
        local_driver.serve(process)
        return
    process.drain()  # Celery takes a while to start, and this process may soon have to retire.
    if not link.stopping():
        from . import celery_driver

        celery_driver.serve(process, assignment.queue)


def built_in_trees() -> runnable.Runnable:
    return {name: list(registry.built_in(name).trees) for name in registry.BUILT_IN}
