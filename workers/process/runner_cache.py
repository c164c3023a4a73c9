"""The slice runners that a process keeps, because they may hold tables that are slow to build.

Jobs of equal priority take turns, slice by slice. If their tables did not all fit, each turn would
push out the next one's. So a full cache gives up a runner only once it has worked for several
times as long as its first slice, in which its tables were built. Until then the process keeps
to the jobs that it has.

A user's memo is built in all the slices, and a job that lost it after each might never end. So it
is kept until it has had as much time as its job had before: the job's turns double until one is
long enough. Once a memo is full, it has the same stay as any other table.
"""

import gc
from collections.abc import Callable, Collection
from dataclasses import dataclass

from vuelta.service.contract.input_file import FileContent
from vuelta.service.jobs.records import Lease
from vuelta.service.processes import memory

from ..slices.runner import SliceRunner

FEWEST_KEPT = 3
"""So many runners are kept, unless they have taken half of the process's memory for tables."""
MOST_KEPT = 64
SPARE_BYTES = 200 * 10**6
"""More than the fewest are kept only while the process has grown by less than this."""
SHORTEST_STAY = 8
"""A runner stays until it has worked so many times as long as its first slice took.

So at most an eighth of the time goes on building tables again.
"""


@dataclass
class CachedRunner:
    runner: SliceRunner
    job_token: int
    files: list[FileContent]
    """The job's input files, held here so that the references in its parameters find them."""
    first_slice_seconds: float = 0.0
    seconds: float = 0.0
    memo_seconds: float = 0.0
    """The time that has gone into filling a user's memo."""
    earlier_seconds: float = 0.0
    """The CPU time that a job with such a memo had used when this runner was made."""
    profile_check_at: float = 0.0
    """The time at which to ask again whether the job's cost profile needs more probes."""
    has_statistic: bool | None = None
    """Whether a job's parts count by a statistic, once this process has settled that."""

    def add_slice(self, seconds: float) -> None:
        self.first_slice_seconds = self.first_slice_seconds or seconds
        self.seconds += seconds
        if self.runner.is_filling_memo or not self.memo_seconds:
            self.memo_seconds = self.seconds

    @property
    def needs_its_memo(self) -> bool:
        return self.seconds < min(self.earlier_seconds, SHORTEST_STAY * self.memo_seconds)

    @property
    def may_be_dropped(self) -> bool:
        return self.seconds >= SHORTEST_STAY * self.first_slice_seconds and not self.needs_its_memo


class RunnerCache:
    def __init__(self, make_runner: Callable[[Lease], CachedRunner]) -> None:
        self._make_runner = make_runner
        self._by_job: dict[int, CachedRunner] = {}  # The least recently used first.
        self._resident_at_start, _ = memory.used_bytes()
        self._left_at_start = memory.left_bytes()

    def __contains__(self, job: int) -> bool:
        return job in self._by_job

    def __getitem__(self, lease: Lease) -> CachedRunner:
        """Return the runner of a lease's job. Make a new one if the job is new or has changed."""
        cached = self._by_job.pop(lease.job, None)
        if not cached or cached.job_token != lease.job_token:
            cached = self._make_runner(lease)
        self._by_job[lease.job] = cached
        return cached

    def jobs(self) -> list[int]:
        return list(self._by_job)

    def may_drop(self, job: int) -> bool:
        return job not in self._by_job or self._by_job[job].may_be_dropped

    def needs_its_memo(self, job: int) -> bool:
        return job in self._by_job and self._by_job[job].needs_its_memo

    def is_full(self) -> bool:
        kept = len(self._by_job)
        if kept and self._is_short_of_memory():
            return True
        if kept < FEWEST_KEPT:
            return False
        resident, _ = memory.used_bytes()
        return kept >= MOST_KEPT or resident - self._resident_at_start > SPARE_BYTES

    def make_room(self, needed_jobs: Collection[int]) -> bool:
        """Drop runners until another fits, and tell whether it does.

        Those of the needed jobs go last, and not before their shortest stay is over.
        """
        unneeded = [job for job in self._by_job if job not in needed_jobs]
        stayed = [
            job for job in self._by_job if job in needed_jobs and self._by_job[job].may_be_dropped
        ]
        for job in unneeded + stayed:
            if self.is_full():
                del self._by_job[job]
                if self._is_short_of_memory():
                    gc.collect()  # Its tables may be held by a cycle.
        return not self.is_full()

    def drop(self, job: int) -> None:
        self._by_job.pop(job, None)

    def _is_short_of_memory(self) -> bool:
        return memory.left_bytes() < self._left_at_start / 2
