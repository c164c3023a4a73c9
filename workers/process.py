"""One process of a worker: claim a piece, run a slice of it, commit."""

import logging
import os
import random
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from vuelta.service.errors import InputError, NewerSchemaError, RefusedError
from vuelta.service.jobs.kinds import kind_of
from vuelta.service.jobs.records import Lease, ProcessId, SliceResult, WorkerId
from vuelta.service.jobs.spec import ESTIMATE
from vuelta.service.passwords import redact
from vuelta.service.problems import registry
from vuelta.service.retry import GaveUp, Retrier
from vuelta.service.settings import Settings
from vuelta.service.store import (
    budgets,
    commits,
    failed_runs,
    instances,
    jobs,
    leases,
    lifecycle,
    queue,
    tallies,
)
from vuelta.service.store.database import Database
from vuelta.service.store.demand import POLLS_PER_SECOND, demand_for
from vuelta.service.store.queue import ClaimableJob

from . import plugins
from .behaviour_recorder import BehaviourRecorder
from .failed_runs import STOP_NOTICE_SECONDS
from .fair_share import FairShare
from .link import Link
from .plugins import can_run
from .profiling import extend_profile_if_due
from .runner_cache import CachedRunner, RunnerCache
from .sample_slice import SampleRunner
from .search_slice import SearchRunner
from .seed_slice import SeedRunner
from .slice_monitor import SliceMonitor
from .slice_runner import SliceRunner

MANY_PROCESSES = 100
"""The queries for claimable jobs and for demand each read all of a job's open pieces. With more
processes than this, each keeps to its current job for a random time instead of querying at every
commit, so that the total rate of those queries stays fixed."""
SHORTEST_SLICE_SECONDS = 0.1
REST_POLL_SECONDS = 1.0
LONGEST_ERROR = 20_000

log = logging.getLogger("vuelta")


class WorkerProcess:
    def __init__(self, settings: Settings, worker: WorkerId, link: Link) -> None:
        self.settings, self.link = settings, link
        self._is_local = link.assignment.only_job is not None
        self.worker, self.pid = worker, os.getpid()
        self.database = Database(settings, for_worker=True)
        # A refusal ends `vuelta run`, but a worker keeps trying: a failover can look the same.
        self.with_retries = Retrier(
            link.stopping,
            lambda waits: link.report(cut_off=waits),
            wait_out_refusals=not self._is_local,
        )
        self.monitor = SliceMonitor(link)
        self.runners = RunnerCache(self._make_runner)
        self._fair_share = FairShare(settings.slice_seconds)
        self._indivisible_piece: int | None = None
        self._last_claimed: ClaimableJob | None = None
        self._keep_job_until = 0.0
        self._processes_on_job = 1
        self._claim_in_doubt = False
        self._turn_began = time.monotonic()

    @property
    def id(self) -> ProcessId:
        return ProcessId(self.worker.id, self.pid)

    def drain(self) -> bool:
        """Work until there is nothing to claim, and tell whether there was anything."""
        worked = False
        with suppress(GaveUp):
            while not self.link.stopping() and (lease := self.with_retries(self.claim)):
                self.work(lease)
                worked = True
        self.link.report(busy=False, found_nothing=True, lease=None)
        return worked

    def rest(self) -> None:
        """Until a local worker's next job. By then even the database may be a new one."""
        self.database.close()
        self.runners = RunnerCache(self._make_runner)
        self._last_claimed = self._indivisible_piece = None
        self.link.report(is_resting=True, has_compiled=False, job=None)
        while self.link.assignment.is_resting and not self.link.stopping():
            self.link.sleep(REST_POLL_SECONDS)
        self.worker = self.link.assignment.worker
        self.link.report(is_resting=False)

    def claim(self) -> Lease | None:
        self._turn_began = time.monotonic()  # A small job's claim may take as long as its slice.
        if self._claim_in_doubt:  # Its reply was lost. Left to expire, it would count as a failure.
            leases.release(self.database, self.id)
            self._claim_in_doubt = False
        seconds = self.settings.lease_seconds
        for claimable in self._jobs_to_try():
            self._claim_in_doubt = True
            lease = leases.claim(self.database, claimable, self.worker, self.pid, seconds)
            self._claim_in_doubt = False
            if lease:
                self._last_claimed = claimable._replace(queue_is_long=False)
                return lease
        return None

    def work(self, lease: Lease) -> None:
        self.link.report_claim(lease)
        try:
            cached, seconds = self.runners[lease], self._slice_seconds(lease)
            spec = cached.runner.spec
            registry.to_run(spec.problem, spec.tree, spec.code)  # Brings back its own modules.
            extend_profile_if_due(self.database, lease.job, cached, self._processes_on_job, seconds)
            divisible = lease.piece != self._indivisible_piece
            with self.monitor.watching(lease, seconds, divisible=divisible):
                result = self.run_slice(lease)
            self.commit(lease, result)
        except (GaveUp, NewerSchemaError):
            raise
        except BaseException as error:  # A plug-in may raise anything, even KeyboardInterrupt.
            if isinstance(error, RefusedError) and self._is_local:
                raise
            self._fail(lease, error)
        self._fair_share.charge(lease, time.monotonic() - self._turn_began)

    def run_slice(self, lease: Lease) -> SliceResult:
        cached = self.runners[lease]
        job = self.database, lease.job, cached.runner.spec
        totals = self.with_retries(tallies.of_instance, *job, lease.remainder.start[0])
        room = self.with_retries(tallies.room, *job)
        if cached.recorder:
            cached.recorder.before_slice(lease)
        began = time.monotonic()
        result = cached.runner.run(lease, totals, room, self.monitor.allowance)
        result.effort.slices, result.effort.busy_seconds = 1, time.monotonic() - began
        cached.add_slice(result.effort.busy_seconds)
        if time.monotonic() >= self._keep_job_until:
            self._divide_on_demand(lease, cached.runner, result)
        if cached.recorder and cached.runner.spec.find != ESTIMATE:  # Its paths are not the tree's.
            cached.recorder.after_slice(result)
        return result

    def commit(self, lease: Lease, result: SliceResult) -> None:
        spec = self.runners[lease].runner.spec
        self.with_retries(commits.commit_if_held, self.database, lease, self.id, result)
        self.link.report(lease=None)
        nearer_goal = spec.goal and any(tally.count for tally in result.tallies.values())
        if nearer_goal:
            self.with_retries(lifecycle.close_needless, self.database, lease, spec)
        if nearer_goal or not result.remainders:
            self.with_retries(lifecycle.finish_if_complete, self.database, lease.job)
        if lease.has_budget:
            self.with_retries(budgets.pause_if_used_up, self.database, lease.job)

    def _slice_seconds(self, lease: Lease) -> float:
        """Near the end of a budget, slices are cut so that the processes together keep to it."""
        if not lease.has_budget:
            return self.settings.slice_seconds
        left = self.with_retries(budgets.seconds_left, self.database, lease.job) or 0.0
        processes = self.with_retries(demand_for, self.database, lease.job, lease).processes
        return min(self.settings.slice_seconds, max(left / processes, SHORTEST_SLICE_SECONDS))

    def _jobs_to_try(self) -> Iterator[ClaimableJob]:
        if self._last_claimed and time.monotonic() < self._keep_job_until:
            yield self._last_claimed
        self._keep_job_until = 0.0
        assignment = self.link.assignment
        for package in assignment.packages if self._is_local else ():
            registry.library().add(package)
            registry.library().forget_all_but([package.code])
        if not self._is_local:
            plugins.load_changes_if_needed(self.database, self.link)
        if assignment.is_resting:
            return
        among = [assignment.only_job] if assignment.only_job else None
        claimable = self._in_fair_order(among)
        self._fair_share.level(claimable)
        if among and among[0] not in self.runners:
            self.runners.make_room(())
        elif claimable and claimable[0].job not in self.runners and self.runners.is_full():
            cached = self._in_fair_order(self.runners.jobs())
            as_urgent = [each for each in cached if each.priority >= claimable[0].priority]
            if not self.runners.make_room({each.job for each in as_urgent}):
                yield from as_urgent
                self.runners.make_room(())
        yield from claimable

    def _in_fair_order(self, among: list[int] | None) -> list[ClaimableJob]:
        return self._fair_share.in_order(queue.claimable_jobs(self.database, can_run, among))

    def _divide_on_demand(self, lease: Lease, runner: SliceRunner, result: SliceResult) -> None:
        demand = self.with_retries(demand_for, self.database, lease.job, lease)
        self._processes_on_job = demand.processes
        if demand.processes > MANY_PROCESSES and demand.divide_into == 1:
            seconds = random.uniform(0, 2 * demand.processes / POLLS_PER_SECOND)
            self._keep_job_until = time.monotonic() + seconds
        if result.remainders and demand.wanted and demand.divide_into > 1:
            result.remainders = runner.divide(result.remainders[0], demand.divide_into)
            self._indivisible_piece = lease.piece if len(result.remainders) == 1 else None

    def _fail(self, lease: Lease, error: BaseException) -> None:
        """Fail the job, or after a lack of memory try the piece again. Then leave, since the
        problem's code may have left this process in any state."""
        self.runners.drop(lease.job)
        out_of_memory = isinstance(error, MemoryError)
        traceback.clear_frames(error.__traceback__)  # Their variables may be what fills the memory.
        cause = "it ran out of memory" if out_of_memory else _describe(error)
        time.sleep(STOP_NOTICE_SECONDS)
        if self.link.stopping():
            self.with_retries(leases.release, self.database, self.id)
            return
        log.info("job %d: %s", lease.job, cause)
        self.with_retries(leases.fail_if_held, self.database, lease, cause, retry=out_of_memory)
        self.link.retire()

    def _make_runner(self, lease: Lease) -> CachedRunner:
        job = self.database, lease.job
        spec = self.with_retries(jobs.spec_under, self.database, lease)
        log.info("working on job %d (%s)", lease.job, spec.problem)
        files = self.with_retries(jobs.files, *job) if spec.has_files else []
        fetch_page = partial(self.with_retries, partial(instances.page, *job))
        if kind_of(spec).seeded:
            stored = partial(self.with_retries, partial(failed_runs.stored_numbers, *job))
            effort = partial(self.with_retries, tallies.effort_so_far, *job)
            return CachedRunner(
                SeedRunner(spec, fetch_page, stored, effort), lease.job_token, files, None
            )
        runner = (SampleRunner if spec.find == ESTIMATE else SearchRunner)(spec, fetch_page)
        recorder = None
        if spec.code:
            recorder = BehaviourRecorder(self.database, self.with_retries, lease, runner.job_tree)
        return CachedRunner(runner, lease.job_token, files, recorder)


def _describe(error: BaseException) -> str:
    """An `InputError` names its cause, and needs no traceback."""
    if type(error) is InputError:
        trace = "\n".join([str(error), *getattr(error, "__notes__", ())])
    else:
        trace = "".join(traceback.format_exception(error)).strip()
    if len(trace) > LONGEST_ERROR:
        trace = f"{trace[: LONGEST_ERROR // 2]}\n…\n{trace[-LONGEST_ERROR // 2 :]}"
    return redact(trace)
