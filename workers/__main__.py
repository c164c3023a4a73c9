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
from contextlib import closing

from vuelta.service.errors import InputError, VueltaError
from vuelta.service.processes.fork_server import ForkServer
from vuelta.service.processes.start_and_exit import StopSignal, collect_rarely, exit_now
from vuelta.service.settings import Settings, WorkerOptions

from .worker_log import log_to_standard_error

log = logging.getLogger("vuelta")


def main(options: WorkerOptions) -> None:
    signal, started_at = StopSignal(), time.monotonic()
    collect_rarely()
    sys.set_int_max_str_digits(0)
    log_to_standard_error(quiet=options.is_local)
    settings = Settings.load()
    for variable in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[variable]  # They are another program's, and Celery would prefer them.
    fork_server = ForkServer("vuelta.workers.process_main", stdin=subprocess.DEVNULL)
    with closing(fork_server):
        # The fork server's imports are the longest part of the start, so they have begun first.
        from .supervisor.loop import serve

        serve(settings, options, fork_server, signal, started_at)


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
