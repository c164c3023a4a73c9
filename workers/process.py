"""One process of a worker: claim a piece, advance it for a slice, commit."""

import logging
import os
import random
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

from vuelta.service.jobs import probes
from vuelta.service.jobs.kinds import kind_of
from vuelta.service.jobs.records import Lease, ProcessId, SliceResult
from vuelta.service.problems import registry
from vuelta.service.retry import GaveUp, Retrier
from vuelta.service.settings import Settings, redact
from vuelta.service.store import commits, jobs, leases, lifecycle, progress, tallies
from vuelta.service.store.database import Database
from vuelta.service.store.demand import Demand, demand_for

from .search_slice import SearchRunner
from .seed_slice import SeedRunner
from .slice_monitor import POLLS_PER_SECOND, SliceMonitor
from .slice_runner import SliceRunner

JOBS_REMEMBERED = 2
"""Each may hold tables, so few are kept."""
# A job's cost profile gets more probes whenever its CPU time has grown by a factor. Probing takes a
# share of that time; the first time, a share of what the whole job seems to need.
FIRST_PROFILE_CPU_SECONDS = 2.0
PROFILE_GROWTH = 8
PROFILE_SHARE = 0.01
SHORTEST_PROFILE_SECONDS = 0.25
MANY_PROCESSES = 100
"""The queries for claimable jobs and for demand each read all of a job's open pieces. With more
processes than this, each keeps to its current job for a random time instead of querying at every
commit, so that the total rate of those queries stays fixed."""

log = logging.getLogger("vuelta")


def can_run(claimable: leases.ClaimableJob) -> bool:
    problem = registry.find(claimable.problem)
    return problem is not None and claimable.tree in problem.trees


class WorkerProcess:
    def __init__(
        self, settings: Settings, worker: int, stopping: Callable[[], bool], job: int | None = None
    ) -> None:
        self.settings, self.stopping, self.only_job = settings, stopping, job
        self.process_id = ProcessId(worker, os.getpid())
        self.database = Database(settings)
        self.with_retries = Retrier(stopping)
        self.monitor = SliceMonitor(self.database, settings, stopping)
        self.runner = lru_cache(JOBS_REMEMBERED)(self._runner)
        self._indivisible: int | None = None
        self._last_claimed: leases.ClaimableJob | None = None
        self._keep_job_until = 0.0

    def drain(self) -> bool:
        """Work until there is nothing to claim, and tell whether there was anything."""
        worked = False
        with suppress(GaveUp):
            while not self.stopping() and (lease := self.with_retries(self.claim)):
                self.work(lease)
                worked = True
        return worked

    def claim(self) -> Lease | None:
        seconds = self.settings.lease_seconds
        for claimable in self._claimable_jobs():
            if lease := leases.claim(self.database, claimable, self.process_id, seconds):
                self._last_claimed = claimable
                return lease
        return None

    def _claimable_jobs(self) -> Iterator[leases.ClaimableJob]:
        if self._last_claimed and time.monotonic() < self._keep_job_until:
            yield self._last_claimed
        self._keep_job_until = 0.0
        yield from filter(can_run, leases.claimable_jobs(self.database, self.only_job))

    def work(self, lease: Lease) -> None:
        self.monitor.start(lease, divisible=lease.piece != self._indivisible)
        try:
            result, demand = self.run_slice(lease)
            self.commit(lease, result)
        except GaveUp:
            raise
        except (Exception, SystemExit) as error:
            self._fail(lease, error)
            return
        finally:
            self.monitor.stop()
        self._profile_if_due(lease.job, demand)

    def run_slice(self, lease: Lease) -> tuple[SliceResult, Demand]:
        runner = self.runner(lease.job)
        job = self.database, lease.job, runner.spec
        totals = self.with_retries(tallies.of_instance, *job, lease.remainder.start[0])
        room = self.with_retries(tallies.room, *job)
        began = time.monotonic()
        result = runner.run(lease, totals, room, self.monitor.allowance)
        result.effort.slices, result.effort.busy_seconds = 1, time.monotonic() - began
        if time.monotonic() < self._keep_job_until:
            return result, Demand()
        demand = self.with_retries(demand_for, self.database, lease)
        self.monitor.processes = demand.processes
        if demand.processes > MANY_PROCESSES and demand.divide_into == 1:
            seconds = random.uniform(0, 2 * demand.processes / POLLS_PER_SECOND)
            self._keep_job_until = time.monotonic() + seconds
        if result.remainders and demand.wanted and demand.divide_into > 1:
            result.remainders = runner.divide(result.remainders[0], demand.divide_into)
            self._indivisible = lease.piece if len(result.remainders) == 1 else None
        return result, demand

    def commit(self, lease: Lease, result: SliceResult) -> None:
        spec, branch = self.runner(lease.job).spec, lease.remainder.start[0]
        self.with_retries(commits.commit_if_held, self.database, lease, self.process_id, result)
        nearer_goal = spec.goal and any(tally.count for tally in result.tallies.values())
        if nearer_goal:
            self.with_retries(lifecycle.close_needless, self.database, lease.job, spec, branch)
        if nearer_goal or not result.remainders:
            self.with_retries(lifecycle.finish_if_complete, self.database, lease.job)

    def _profile_if_due(self, job: int, demand: Demand) -> None:
        runner = self.runner(job)
        due = max(FIRST_PROFILE_CPU_SECONDS, PROFILE_GROWTH * demand.profiled_at_cpu)
        spec = runner.spec
        one_tree = kind_of(spec).is_one_tree()
        whole = spec.find in ("count", "all") and not spec.limit
        if not (demand.wanted and demand.cpu_seconds >= due and one_tree and whole):
            return
        assert isinstance(runner, SearchRunner)
        marks = demand.profiled_at_cpu, demand.cpu_seconds
        if self.with_retries(progress.claim_probing, self.database, job, *marks):
            seconds = PROFILE_SHARE * demand.cpu_seconds
            if not demand.profiled_at_cpu:
                done = self.with_retries(progress.share_done_unweighted, self.database, job)
                seconds = max(SHORTEST_PROFILE_SECONDS, seconds / max(done, PROFILE_SHARE**2))
            try:
                profile = probes.cost_profile(
                    runner.job_tree, min(seconds, self.settings.slice_seconds)
                )
            except Exception:  # The search will meet the same error, and report it.
                return
            self.with_retries(progress.extend_profile, self.database, job, profile)

    def _fail(self, lease: Lease, error: BaseException) -> None:
        self.runner.cache_clear()
        out_of_memory = isinstance(error, MemoryError)
        trace = "".join(traceback.format_exception(error)).strip()
        cause = "it ran out of memory" if out_of_memory else str(jobs.storable(redact(trace)))
        log.info("job %d: %s", lease.job, cause)
        self.with_retries(leases.fail_if_held, self.database, lease, cause, retry=out_of_memory)

    def _runner(self, job: int) -> SliceRunner:
        spec = self.with_retries(jobs.spec, self.database, job)
        log.info("working on job %d (%s)", job, spec.problem)
        pages = partial(self.with_retries, partial(jobs.instance_page, self.database, job))
        return SeedRunner(spec, pages) if kind_of(spec).seeded else SearchRunner(spec, pages)
