"""Sending wake-up messages through Redis. They carry no work, so losing, repeating or reordering
them changes no result."""

from .errors import UnreachableError
from .settings import redact

WAKE = "vuelta.wake"
SOCKET_SECONDS = 2


class Broker:
    def __init__(self, url: str, queue: str) -> None:
        self._url, self._queue = url, queue

    def wake(self, processes: int) -> None:
        from celery import Celery
        from kombu import Connection
        from kombu.exceptions import KombuError
        from redis import RedisError

        # Publishing to a frozen Redis would otherwise hang for a minute.
        limits = {"socket_timeout": SOCKET_SECONDS, "socket_connect_timeout": SOCKET_SECONDS}
        try:
            with Connection(self._url, transport_options=limits | {"max_retries": 0}) as connection:
                app = Celery("vuelta", set_as_current=False)
                for _ in range(processes):
                    app.send_task(
                        WAKE,
                        queue=self._queue,
                        connection=connection,
                        retry=False,
                        ignore_result=True,
                    )
        except (KombuError, RedisError, OSError, ValueError) as error:
            raise UnreachableError(
                redact(f"cannot reach the broker {self._url}: {error}")
            ) from None
