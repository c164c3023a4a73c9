"""Waiting out an outage of the database or the broker. An outage is never a job's failure."""

import logging
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from .errors import UnreachableError

FIRST_WAIT_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 2.0

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

log = logging.getLogger("vuelta")


class Outage:
    """Goes around each attempt of a loop. It swallows `UnreachableError`, and warns of it once,
    however many attempts in a row fail."""

    def __init__(self) -> None:
        self.ongoing = False

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        unreachable = isinstance(error, UnreachableError)
        if unreachable and not self.ongoing:
            log.warning("%s; waiting for it", error)
        self.ongoing = unreachable
        return unreachable


class GaveUp(Exception):
    """The caller was told to stop while the outage lasted."""


class Retrier:
    """Calls a function until it gets through, with waits that double, or until `stopping()`."""

    def __init__(self, stopping: Callable[[], bool]) -> None:
        self._stopping = stopping

    def __call__(
        self, call: Callable[Arguments, Answer], *args: Arguments.args, **named: Arguments.kwargs
    ) -> Answer:
        outage, wait = Outage(), FIRST_WAIT_SECONDS
        while True:
            with outage:
                return call(*args, **named)
            # Always try twice: the first failure may only mean that a connection had gone stale.
            if wait > FIRST_WAIT_SECONDS and self._stopping():
                raise GaveUp
            time.sleep(wait)
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)
