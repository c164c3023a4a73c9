"""Clocks that stand still while Numba compiles or loads a kernel, so only the search is timed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

COMPILING = "compiling for this processor; a built-in problem needs that only once"

on_compile: Callable[[], None] = lambda: None  # noqa: E731
"""The callback for a kernel that is not in the cache, by which a program says why it is slow."""


class _Clock:
    def __init__(self, source: Callable[[], float]) -> None:
        self._source = source
        self._left_out = 0.0
        self._stopped_at: float | None = None

    def __call__(self) -> float:
        return self._stopped_at or self._source() - self._left_out

    def stop(self) -> None:
        self._stopped_at = self()

    def start(self) -> None:
        self._left_out, self._stopped_at = self._source() - self(), None

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()

    def add(self, seconds: float) -> None:
        """Count time that was spent elsewhere, as by an outside program."""
        self._left_out -= seconds
        if self._stopped_at:
            self._stopped_at += seconds


cpu_seconds = _Clock(time.thread_time)
wall_seconds = _Clock(time.monotonic)
_depth = 0


def suspend() -> None:
    global _depth
    _depth += 1
    cpu_seconds.stop()
    wall_seconds.stop()


def resume() -> None:
    global _depth
    _depth -= 1
    if not _depth:
        cpu_seconds.start()
        wall_seconds.start()
