"""Waiting out an outage of the database or the broker. An outage is never a job's failure.

kombu's `retry_over_time` could stand in for the loop of `Retrier`, but not for `Outage`, which
commands put in loops of their own. Importing it also adds 14% to the CPU time of loading the API.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from .errors import NewerSchemaError, RefusedError, UnreachableError

FIRST_WAIT_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 2.0

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

log = logging.getLogger("vuelta")


class Outage:
    """A context manager for each attempt of a loop that must outlast an outage.

    It swallows `UnreachableError`, and warns of it once, however many attempts in a row fail. A
    refusal is raised, unless `wait_out_refusals`. A newer schema is always raised, since it lasts.
    """

    def __init__(self, *, wait_out_refusals: bool = False) -> None:
        self._wait_out_refusals = wait_out_refusals
        self._latest: type[BaseException] | None = None

    @property
    def ongoing(self) -> bool:
        return self._latest is not None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> bool:
        lasting = NewerSchemaError if self._wait_out_refusals else RefusedError
        waited_out = isinstance(error, UnreachableError) and not isinstance(error, lasting)
        if waited_out and kind is not self._latest:  # A refusal after an outage is news too.
            log.warning("%s; waiting for it", error)
        self._latest = kind if waited_out else None
        return waited_out


class GaveUp(BaseException):
    """The caller was told to stop while the outage lasted."""


@dataclass
class Retrier:
    """A way to call a function until it gets through, with waits that double.

    It raises `GaveUp` once `stopping()` holds. `on_waiting` hears when the waiting begins and ends.
    """

    stopping: Callable[[], bool]
    on_waiting: Callable[[bool], None] = lambda waiting: None
    wait_out_refusals: bool = False

    def __call__(
        self, call: Callable[Arguments, Answer], *args: Arguments.args, **named: Arguments.kwargs
    ) -> Answer:
        outage, wait = Outage(wait_out_refusals=self.wait_out_refusals), FIRST_WAIT_SECONDS
        try:
            while True:
                with outage:
                    return call(*args, **named)
                self.on_waiting(True)
                # Always try twice: the first failure may only mean that a connection was stale.
                if wait > FIRST_WAIT_SECONDS and self.stopping():
                    raise GaveUp
                time.sleep(wait)
                wait = min(2 * wait, LONGEST_WAIT_SECONDS)
        finally:
            if wait > FIRST_WAIT_SECONDS:
                self.on_waiting(False)
