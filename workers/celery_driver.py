"""A Celery worker. A message only wakes a process, which then works from the database."""

import logging
import os
import socket
import threading
import time
from functools import cache
from typing import Any

from celery import Celery, bootsteps, signals
from celery.worker import state

from vuelta.service.broker import WAKE, Broker
from vuelta.service.retry import Outage
from vuelta.service.settings import Settings
from vuelta.service.store import jobs

from .maintenance import Maintenance
from .process import WorkerProcess
from .shared_flags import SharedFlags

TICK_SECONDS = 0.5

WORKER_SETTINGS = {
    "accept_content": ["json"],
    "task_ignore_result": True,
    # With late acknowledgement a busy worker often exits when Redis restarts. Leases recover.
    "task_acks_late": False,
    "worker_prefetch_multiplier": 1,
    "worker_disable_prefetch": True,
    "worker_enable_remote_control": False,
    "worker_hijack_root_logger": False,
    "worker_redirect_stdouts": False,
    "worker_cancel_long_running_tasks_on_connection_loss": False,
    "worker_proc_alive_timeout": 60,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "broker_channel_error_retry": True,
}

log = logging.getLogger("vuelta")


def serve(settings: Settings, processes: int) -> None:
    assert settings.broker
    flags = SharedFlags()
    maintenance = Maintenance(settings, "celery", processes)
    queue = jobs.queue_name(maintenance.database)
    broker = Broker(settings.broker, queue)
    for variable in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[variable]  # Celery would prefer these to the settings that it is given.
    app = Celery("vuelta", broker=settings.broker)
    app.conf.update(WORKER_SETTINGS, task_default_queue=queue)

    @cache
    def process() -> WorkerProcess:
        return WorkerProcess(settings, maintenance.worker, flags.stopping)

    def wake() -> None:
        process().drain()

    class Keeping(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.components:Pool",)

        def start(self, worker: Any) -> None:
            log.info(
                "worker %d is ready: %d Celery processes on %s",
                maintenance.worker,
                processes,
                maintenance.database.name,
            )
            threading.Thread(
                target=_keep, args=(maintenance, broker, processes, flags), daemon=True
            ).start()

    app.task(name=WAKE)(wake)
    app.steps["worker"].add(Keeping)
    signals.worker_shutting_down.connect(flags.stop, weak=False)
    signals.setup_logging.connect(lambda **signal: None, weak=False)  # Keep this program's own.
    maintenance.database.close()  # A connection must not cross a fork.
    try:
        app.Worker(
            hostname=f"vuelta-{os.getpid()}@{socket.gethostname()}",
            concurrency=processes,
            pool="prefork",
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
    finally:
        flags.stop()
        maintenance.leave()


def _keep(maintenance: Maintenance, broker: Broker, processes: int, flags: SharedFlags) -> None:
    """Do the chores, and wake as many processes as this worker has idle."""
    outage = Outage()
    while not flags.stopping():
        maintenance.tick()
        idle = processes - len(state.active_requests)
        if idle > 0 and (wanted := min(idle, maintenance.claimable())):
            with outage:
                broker.wake(wanted)
        time.sleep(TICK_SECONDS)
