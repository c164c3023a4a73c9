"""The thread that ends a slice: on time, or early if the job or the worker needs that.

It does so by lowering the allowance, which the kernel reads. It never uses the database, since a
plug-in that holds the GIL could stop it in the middle of a query, with SQLite's lock taken. The
supervisor asks the database for it, in `early_ends.py`.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from vuelta.service.contract.tree import ABANDON, SLICE_OVER, Allowance, allow
from vuelta.service.jobs.records import Lease, LeaseId

from ..messages import EndSlice
from ..supervisor_connection import Link

TICK_SECONDS = 0.05


class SliceMonitor:
    def __init__(self, link: Link) -> None:
        self._link = link
        self.allowance = allow()

    @contextmanager
    def watching(self, lease: Lease, seconds: float, *, divisible: bool) -> Iterator[None]:
        # Each slice has its own, so that a thread that is late to end harms no later one.
        self.allowance, over = allow(), threading.Event()
        arguments = self.allowance, over, LeaseId(lease.piece, lease.token), seconds, divisible
        threading.Thread(target=self._watch, args=arguments, daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _watch(
        self,
        allowance: Allowance,
        over: threading.Event,
        lease: LeaseId,
        seconds: float,
        divisible: bool,
    ) -> None:
        deadline = time.monotonic() + seconds
        while not over.wait(min(TICK_SECONDS, seconds)):
            asked = self._link.end_slice
            to_divide = divisible and asked == EndSlice(lease, abandon=False)
            if self._link.stopping() or asked == EndSlice(lease, abandon=True):
                allowance[0] = ABANDON
            elif to_divide or time.monotonic() >= deadline:
                allowance[0] = min(allowance[0], SLICE_OVER)
