"""With a broker, each process is a Celery worker with the `solo` pool.

A message only wakes the process. Its task then works from the database until nothing is left to
claim. A process also asks the database now and then without being woken: often while the broker is
away, and seldom otherwise, in case its connection has fallen silent.
"""

import logging
import math
import os
import socket
import time
from typing import Any, NoReturn

from celery import Celery
from celery.worker.consumer import Consumer

from vuelta.service.broker import TRANSPORT_OPTIONS, WAKE, Broker
from vuelta.service.processes.start_and_exit import exit_now

from .process.loop import WorkerProcess
from .supervisor_connection import exit_on_error

TICK_SECONDS = 0.25
ASK_WITHOUT_BROKER_SECONDS = 1.0
ASK_WITH_BROKER_SECONDS = 10.0
CELERY_SETTINGS = {
    "accept_content": ["json"],
    "task_ignore_result": True,
    # With late acknowledgement a busy worker often exits when Redis restarts. Leases recover.
    "task_acks_late": False,
    "worker_prefetch_multiplier": 1,
    "worker_enable_prefetch_count_reduction": False,
    "worker_enable_remote_control": False,
    "worker_cancel_long_running_tasks_on_connection_loss": True,  # None is running at that time.
    "broker_connection_retry_on_startup": True,
    "broker_channel_error_retry": True,
    "broker_transport_options": TRANSPORT_OPTIONS,
}

log = logging.getLogger("vuelta")


class _Driver:
    def __init__(self, process: WorkerProcess, broker: Broker, queue: str) -> None:
        self._process, self._broker, self._queue = process, broker, queue
        self._asked_at = -math.inf
        self._ask_seconds = min(ASK_WITH_BROKER_SECONDS, process.settings.lease_seconds)

    def work(self) -> bool:
        """Work until nothing is left to claim, and tell whether there was anything."""
        with exit_on_error(self._process.link):  # Celery would log a crash and carry on.
            worked = self._process.drain()
        self._asked_at = time.monotonic()
        return worked

    def connect(self, connection: Any) -> Any:
        """Stand in for Celery's own loop of retries, which would do no work meanwhile.

        A Redis that is full or read-only still takes connections, so each is tried with a wake-up.
        """
        while True:
            self._work_if_not_asked_for(ASK_WITHOUT_BROKER_SECONDS)
            try:
                connection.switch(self._broker.wake(self._queue, 1))
                connection.connect()
            except Exception as error:
                self._process.link.report(broker_fault=str(error))
                time.sleep(ASK_WITHOUT_BROKER_SECONDS)
            else:
                self._process.link.report(broker_fault=None)
                return connection

    def consume(self, worker: Any, connection: Any, consumer: Any) -> NoReturn:
        """Stand in for Celery's own loop, which would wait for ever on a silent connection.

        After a connection error, Celery connects again.
        """
        consumer.on_message = worker.create_task_handler()
        consumer.consume()
        worker.on_ready()
        while True:
            try:
                connection.drain_events(timeout=TICK_SECONDS)
            except TimeoutError:
                pass
            except (*connection.connection_errors, *connection.channel_errors):
                raise
            except Exception as error:
                log.warning("dropping a message that is not a wake-up: %.200r", error)
            worker.perform_pending_operations()
            if self._work_if_not_asked_for(self._ask_seconds):
                raise ConnectionError("there was work, and no wake-up came for it")

    def _work_if_not_asked_for(self, seconds: float) -> bool:
        """Look for work if the last look was so long ago, and tell whether there was any."""
        if self._process.link.stopping():
            exit_now(0)  # Nothing is unacknowledged, so Celery has nothing to wind down.
        return time.monotonic() - self._asked_at >= seconds and self.work()


def serve(process: WorkerProcess, queue: str) -> NoReturn:
    broker = Broker(str(process.settings.broker))
    driver = _Driver(process, broker, queue)

    class DrivenConsumer(Consumer):  # type: ignore[misc]
        def ensure_connected(self, connection: Any) -> Any:
            return driver.connect(connection)

        def loop(self, worker: Any, connection: Any, consumer: Any, *rest: Any) -> None:
            driver.consume(worker, connection, consumer)

    def wake() -> None:
        driver.work()

    # It would warn of each lost connection. The supervisor says once that the broker is away.
    logging.getLogger("celery.worker.consumer.consumer").setLevel(logging.ERROR)
    app = Celery("vuelta", broker=broker.urls[0], fixups=[])  # DJANGO_SETTINGS_MODULE is not ours.
    app.conf.update(CELERY_SETTINGS, task_default_queue=queue)
    app.task(name=WAKE)(wake)
    app.WorkController(
        hostname=f"vuelta-{os.getpid()}@{socket.gethostname()}",
        pool_cls="solo",
        concurrency=1,
        consumer_cls=DrivenConsumer,
        use_eventloop=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
    raise RuntimeError("the Celery worker has ended by itself")
