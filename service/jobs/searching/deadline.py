"""A time limit on kernels that run in this process."""

import threading
from collections.abc import Iterator
from typing import Self

from ...contract import clock
from ...contract.tree import ABANDON, UNLIMITED, Allowance, allow

TICK_SECONDS = 0.01


class Deadline:
    """A source of allowances that ends them after so many seconds, not counting compilation."""

    def __init__(self, seconds: float) -> None:
        self.passed = False
        self._seconds = seconds
        self._allowance = allow()
        self._over = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()

    def allow(self, nodes: int = UNLIMITED) -> Allowance:
        self._allowance[0] = nodes
        return self._allowance

    def allowances(self) -> Iterator[Allowance]:
        while not self.passed:
            yield self.allow()

    def _watch(self) -> None:
        end = clock.wall_seconds() + self._seconds
        while not self._over.wait(TICK_SECONDS):
            if clock.wall_seconds() >= end:
                self.passed = True
                self._allowance[0] = ABANDON
