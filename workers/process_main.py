"""Where each of a worker's processes begins, once the fork server has made it."""

import io
import logging
import multiprocessing
import os
import sys
from multiprocessing.connection import Connection
from typing import NoReturn

from vuelta.service import memory
from vuelta.service.environment import secrets_withheld
from vuelta.service.errors import RefusedError
from vuelta.service.problems import registry
from vuelta.service.problems.contract import clock
from vuelta.service.settings import Settings

from . import local_driver, plugins
from .link import SupervisorLink
from .messages import Assignment
from .process import WorkerProcess
from .program import exit_now, log_to_standard_error, restore_stop_signals

log = logging.getLogger("vuelta")


def main(connection: Connection) -> NoReturn:
    try:
        assignment: Assignment = connection.recv()
    except (EOFError, OSError):  # The worker has stopped already.
        exit_now(0)
    link = SupervisorLink(connection, assignment)
    memory.processes = assignment.processes
    if sys.platform == "linux":  # Python 3.14's default would import a plug-in by name, and fail.
        multiprocessing.set_start_method("fork", force=True)
    os.register_at_fork(after_in_child=restore_stop_signals)
    log_to_standard_error(quiet=assignment.only_job is not None)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A plug-in's prints should survive a kill.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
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
    if assignment.only_job is None:
        for package in assignment.packages:
            registry.library().add(package)
        plugins.load(link, assignment.skipped_plugins)
    process = WorkerProcess(Settings.load(), assignment.worker, link)
    if assignment.queue:
        from . import celery_driver

        celery_driver.serve(process, assignment.queue)
    else:
        local_driver.serve(process)
