"""An outage of the database is no failure: wait, and try again."""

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


class Interrupted(Exception):
    """The worker was told to stop while the database was away."""


class Patience:
    def __init__(self, stopping: Callable[[], bool]) -> None:
        self._stopping = stopping

    def __call__(
        self, call: Callable[Arguments, Answer], *args: Arguments.args, **named: Arguments.kwargs
    ) -> Answer:
        wait = FIRST_WAIT_SECONDS
        while True:
            try:
                return call(*args, **named)
            except UnreachableError as error:
                if wait == FIRST_WAIT_SECONDS:
                    log.warning("%s; waiting for it", error)
                elif self._stopping():
                    raise Interrupted from None
            time.sleep(wait)
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)
