"""The CPU time of a search, without the time that Numba takes to compile or load it."""

import time
from collections.abc import Callable

on_compile: Callable[[], None] = lambda: None  # noqa: E731
"""Called whenever a kernel is not in the cache, so that a program can say why it is slow."""

_depth = 0
_suspended_at = 0.0
_left_out = 0.0


def cpu_seconds() -> float:
    return time.thread_time() - _left_out


def suspend() -> None:
    global _depth, _suspended_at
    if not _depth:
        _suspended_at = time.thread_time()
    _depth += 1


def resume() -> None:
    global _depth, _left_out
    _depth -= 1
    if not _depth:
        _left_out += time.thread_time() - _suspended_at
