"""`python -m vuelta.workers OPTIONS`: how the service starts a worker.

OPTIONS is `WorkerOptions` as JSON, and the settings come from the environment. The exit status is 0
after a stop or a time limit, and is not after any crash, so that a service manager restarts it.
"""

import json
import logging
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

from vuelta.service.errors import InputError, VueltaError
from vuelta.service.jobs.code.local_job import LocalJob
from vuelta.service.processes.fork_server import ForkServer
from vuelta.service.processes.machine import usable_cores
from vuelta.service.processes.start_and_exit import StopSignal, collect_rarely, exit_now
from vuelta.service.settings import Settings, WorkerOptions

from .supervisor.local_commands import Control
from .worker_log import log_to_standard_error

log = logging.getLogger("vuelta")


def main(options: WorkerOptions) -> None:
    signal, started_at = StopSignal(), time.monotonic()
    collect_rarely()
    sys.set_int_max_str_digits(0)
    log_to_standard_error(quiet=options.one_job)
    settings = Settings.load()
    for variable in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[variable]  # They are another program's, and Celery would prefer them.
    control = Control() if options.one_job else None
    # The fork server's imports are the longest part of the start, so they begin first.
    with ForkServer("vuelta.workers.process_main", stdin=subprocess.DEVNULL) as fork_server:
        processes = options.processes or usable_cores()
        from vuelta.service.store.database.transactions import Database

        from .supervisor.loop import TICK_SECONDS, Supervisor
        from .supervisor.pool import Pool

        try:
            pool, database = Pool(fork_server), Database(settings, for_worker=True, connections=2)
        except InputError:
            if control:  # The program that started this worker reports the same fault.
                return
            raise

        def supervise(job: LocalJob | None) -> bool:
            """True if the processes are left resting."""
            # Opening the database can wait a minute for a lock, and a stop should not.
            arguments = settings, options, processes, job, pool, database, started_at
            starting = ThreadPoolExecutor().submit(Supervisor, *arguments)
            while wait([starting], TICK_SECONDS).not_done:
                if signal.received:
                    return False
            try:
                return starting.result().run(signal, control)
            except VueltaError as error:
                if not (control and control.pass_on_if_refusal(error)):
                    raise
                return False

        if not control:
            supervise(None)
        while control and not signal.received:
            if not pool.listen(TICK_SECONDS, [control.connection]):
                pool.fill(processes)
                continue
            message = control.receive()
            if not message or (isinstance(message, LocalJob) and not supervise(message)):
                break
            control.confirm_over()
        pool.stop(0)


if __name__ == "__main__":
    try:
        main(WorkerOptions(**json.loads(sys.argv[1])))
    except VueltaError as error:
        log.error("Error: %s", error)
        exit_now(2 if isinstance(error, InputError) else 1)
    except Exception:
        log.exception("the worker has crashed")
        exit_now(1)
    exit_now(0)
