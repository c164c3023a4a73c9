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
from vuelta.service.jobs.records import Kind, Lease, ProcessId, SliceResult
from vuelta.service.problems import registry
from vuelta.service.retry import Interrupted, Patience
from vuelta.service.settings import Settings, redact
from vuelta.service.store import commits, jobs, leases, lifecycle, progress, tallies, workers
from vuelta.service.store.database import Database

from .search_slice import SearchRunner
from .seed_slice import SeedRunner
from .slice_monitor import POLLS_PER_SECOND, SliceMonitor
from .slice_runner import SliceRunner

JOBS_REMEMBERED = 2
"""Each may hold tables, so few are kept."""
# A survey falls due whenever a job's CPU time has grown by a factor, and takes a share of it. The
# first takes a share of what the whole job seems to need.
FIRST_SURVEY_CPU_SECONDS = 2.0
SURVEY_GROWTH = 8
SURVEY_SHARE = 0.01
SHORTEST_SURVEY_SECONDS = 0.25
CROWD = 100
"""Offers and demand each read all of a job's open pieces. Past so many processes, one that finds
its job well divided stays with it unasking for a while, so that the crew asks at a fixed rate."""

log = logging.getLogger("vuelta")


def can_run(offer: leases.ClaimableJob) -> bool:
    problem = registry.find(offer.problem)
    return problem is not None and offer.tree in problem.trees


class WorkerProcess:
    def __init__(
        self, settings: Settings, worker: int, stopping: Callable[[], bool], job: int | None = None
    ) -> None:
        self.settings, self.stopping, self.only_job = settings, stopping, job
        self.process_id = ProcessId(worker, os.getpid())
        self.database = Database(settings)
        self.patiently = Patience(stopping)
        self.monitor = SliceMonitor(self.database, settings, stopping)
        self.runner = lru_cache(JOBS_REMEMBERED)(self._runner)
        self._indivisible: int | None = None
        self._offer: leases.ClaimableJob | None = None
        self._settled_until = 0.0

    def drain(self) -> bool:
        """Work until there is nothing to claim, and tell whether there was anything."""
        worked = False
        with suppress(Interrupted):
            while not self.stopping() and (lease := self.patiently(self.claim)):
                self.work(lease)
                worked = True
        return worked

    def claim(self) -> Lease | None:
        seconds = self.settings.lease_seconds
        for offer in self._offers():
            if lease := leases.claim(self.database, offer, self.process_id, seconds):
                self._offer = offer
                return lease
        return None

    def _offers(self) -> Iterator[leases.ClaimableJob]:
        if self._offer and time.monotonic() < self._settled_until:
            yield self._offer
        self._settled_until = 0.0
        yield from filter(can_run, leases.offers(self.database, self.only_job))

    def work(self, lease: Lease) -> None:
        self.monitor.start(lease, divisible=lease.piece != self._indivisible)
        try:
            result, demand = self.advance(lease)
            self.commit(lease, result)
        except Interrupted:
            raise
        except (Exception, SystemExit) as error:
            self._fail(lease, error)
            return
        finally:
            self.monitor.stop()
        self._survey_if_due(lease.job, demand)

    def advance(self, lease: Lease) -> tuple[SliceResult, workers.Demand]:
        runner = self.runner(lease.job)
        job = self.database, lease.job, runner.spec
        standing = self.patiently(tallies.standing, *job, lease.part.start[0])
        room = self.patiently(tallies.room, *job)
        began = time.monotonic()
        result = runner.advance(lease, standing, room, self.monitor.allowance)
        result.effort.slices, result.effort.busy_seconds = 1, time.monotonic() - began
        if time.monotonic() < self._settled_until:
            return result, workers.Demand()
        demand = self.patiently(workers.demand, self.database, lease)
        self.monitor.slots = demand.slots
        if demand.slots > CROWD and demand.parts == 1:
            seconds = random.uniform(0, 2 * demand.slots / POLLS_PER_SECOND)
            self._settled_until = time.monotonic() + seconds
        if result.remaining and demand.wanted and demand.parts > 1:
            result.remaining = runner.divide(result.remaining[0], demand.parts)
            self._indivisible = lease.piece if len(result.remaining) == 1 else None
        return result, demand

    def commit(self, lease: Lease, result: SliceResult) -> None:
        spec, branch = self.runner(lease.job).spec, lease.part.start[0]
        self.patiently(commits.commit_if_held, self.database, lease, self.process_id, result)
        nearer_goal = spec.goal and any(tally.count for tally in result.tallies.values())
        if nearer_goal:
            self.patiently(lifecycle.close_needless, self.database, lease.job, spec, branch)
        if nearer_goal or not result.remaining:
            self.patiently(lifecycle.finish_if_complete, self.database, lease.job)

    def _survey_if_due(self, job: int, demand: workers.Demand) -> None:
        runner = self.runner(job)
        due = max(FIRST_SURVEY_CPU_SECONDS, SURVEY_GROWTH * demand.surveyed_at_cpu)
        spec = runner.spec
        one_tree = spec.kind == Kind.MOVES or spec.branches == 1
        whole = spec.find in ("count", "all") and not spec.limit
        if not (demand.wanted and demand.cpu_seconds >= due and one_tree and whole):
            return
        assert isinstance(runner, SearchRunner)
        marks = demand.surveyed_at_cpu, demand.cpu_seconds
        if self.patiently(progress.reserve_if_unchanged, self.database, job, *marks):
            seconds = SURVEY_SHARE * demand.cpu_seconds
            if not demand.surveyed_at_cpu:
                done = self.patiently(progress.rough_share_done, self.database, job)
                seconds = max(SHORTEST_SURVEY_SECONDS, seconds / max(done, SURVEY_SHARE**2))
            try:
                survey = probes.survey(runner.job_tree, min(seconds, self.settings.slice_seconds))
            except Exception:  # The search will meet the same error, and report it.
                return
            self.patiently(progress.extend, self.database, job, survey)

    def _fail(self, lease: Lease, error: BaseException) -> None:
        self.runner.cache_clear()
        out_of_memory = isinstance(error, MemoryError)
        trace = "".join(traceback.format_exception(error)).strip()
        cause = "it ran out of memory" if out_of_memory else str(jobs.storable(redact(trace)))
        log.info("job %d: %s", lease.job, cause)
        self.patiently(leases.fail_if_held, self.database, lease, cause, retry=out_of_memory)

    def _runner(self, job: int) -> SliceRunner:
        spec = self.patiently(jobs.spec, self.database, job)
        log.info("working on job %d (%s)", job, spec.problem)
        pages = partial(self.patiently, partial(jobs.instance_page, self.database, job))
        return SeedRunner(spec, pages) if spec.kind == Kind.SEEDS else SearchRunner(spec, pages)
