"""One process of a worker: claim a piece, run a slice of it, commit."""

import logging
import os
import random
import socket
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from vuelta.service.catalogue import registry
from vuelta.service.credentials import redact
from vuelta.service.errors import (
    MissingProgramError,
    NewerSchemaError,
    PartError,
    RefusedError,
    VueltaError,
    WrongKeyError,
)
from vuelta.service.jobs.code import move_order
from vuelta.service.jobs.instances import FetchPage
from vuelta.service.jobs.kinds import kind_of
from vuelta.service.jobs.planning.plans import Plan
from vuelta.service.jobs.records import Lease, ProcessId, Remainder, SliceResult, WorkerId
from vuelta.service.jobs.searching.job_tree import JobTree
from vuelta.service.jobs.spec import Spec
from vuelta.service.plugins.code.errors import with_traceback
from vuelta.service.retry import GaveUp, Retrier
from vuelta.service.settings import Settings
from vuelta.service.store.audit import doubts
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import instances, job_rows, statistic
from vuelta.service.store.queue import budgets, commits, failed_runs, leases, lifecycle
from vuelta.service.store.queue.demand import POLLS_PER_SECOND, demand_for
from vuelta.service.store.queue.ready_jobs import ClaimableJob
from vuelta.service.store.results import tallies

from ..slices.failed_runs import STOP_NOTICE_SECONDS
from ..slices.runner import SliceRunner
from ..slices.samples import SampleRunner
from ..slices.search import SearchRunner
from ..slices.seeds import SeedRunner
from ..supervisor_connection import Link
from .code_version import CannotImportError, OtherCodeError, ProcessCode
from .cost_profile import extend_profile_if_due
from .job_choice import FairShare, JobChoice
from .runner_cache import CachedRunner, RunnerCache
from .slice_monitor import SliceMonitor

MANY_PROCESSES = 100
"""With more processes than this on a job, each keeps to that job for a random time.

It does so in place of asking for claimable jobs and for demand at every commit. Both queries read
all of a job's open pieces, so their total rate has to stay fixed.
"""
SHORTEST_SLICE_SECONDS = 0.1
REST_POLL_SECONDS = 1.0
LONGEST_ERROR = 20_000
TRIES_OF_A_PART = 3
MEMO_IS_FULL = "a memo is full, which may make the job far slower: VUELTA_TABLE_MB gives more room"

log = logging.getLogger("vuelta")


class WorkerProcess:
    """The state of one process. Its driver calls `drain`, which repeats `claim` and `work`.

    `work` is `run_slice` and `commit`, with all that can go wrong between them.
    """

    def __init__(self, settings: Settings, worker: WorkerId, link: Link) -> None:
        self.settings, self.link = settings, link
        self._is_local = link.assignment.is_local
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
        self.code = ProcessCode(self.database, link, self.with_retries)
        self._fair_share = FairShare(settings.slice_seconds)
        self._choice = JobChoice(link, self._fair_share, self.code)
        self._indivisible_piece: int | None = None
        """The last piece that could not be divided. Ending its slice early would not help."""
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
        self.link.report(busy=False, found_nothing=not self.link.stopping(), lease=None)
        return worked

    def rest(self) -> None:
        """Let go of the database until a local worker's next job, which may be in a new one."""
        self.database.close()
        self.runners = RunnerCache(self._make_runner)
        self._last_claimed = self._indivisible_piece = None
        self.link.report(is_resting=True, has_compiled=False, job=None)
        while self.link.assignment.is_resting and not self.link.stopping():
            self.link.sleep(REST_POLL_SECONDS)
        self.worker = self.link.assignment.worker
        self.link.report(is_resting=False)

    def claim(self) -> Lease | None:
        """Take a lease on a piece of the first job in turn that has one ready."""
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
        """Run a slice and commit it. After an error, fail the job or leave it to another
        process."""
        self.link.report_claim(lease)
        self.link.tag_output(lease)
        try:
            cached, seconds = self.runners[lease], self._slice_seconds(lease)
            extend_profile_if_due(self.database, lease.job, cached, self._processes_on_job, seconds)
            divisible = lease.piece != self._indivisible_piece
            with self.monitor.watching(lease, seconds, divisible=divisible):
                result = self.run_slice(lease)
            self.link.store_output()
            if self.code.has_changed():
                self._leave_piece()
            else:
                self.commit(lease, result)
        except (GaveUp, NewerSchemaError):
            raise
        except OtherCodeError:
            self._leave_piece()
        except (CannotImportError, MissingProgramError) as error:
            self._decline(lease, error)
        except BaseException as error:  # A plug-in may raise anything, even KeyboardInterrupt.
            if isinstance(error, RefusedError) and self._is_local:
                raise
            self._fail(lease, error)
        self._fair_share.charge(lease, time.monotonic() - self._turn_began)

    def run_slice(self, lease: Lease) -> SliceResult:
        """Work on a piece until the allowance ends, and divide the rest if others lack work."""
        cached = self.runners[lease]
        runner, spec = cached.runner, cached.runner.spec
        job = self.database, lease.job, spec
        totals = self.with_retries(tallies.of_instance, *job, lease.remainder.start[0])
        room = self.with_retries(tallies.room, *job)
        ordered_tree = _tree_to_keep_in_order(runner)
        if ordered_tree:
            move_order.require_as_noted(ordered_tree, lease.remainder)
        began, had_room = time.monotonic(), runner.is_filling_memo
        result = runner.run(lease, totals, room, self.monitor.allowance)
        if had_room and not runner.is_filling_memo:
            log.warning("job %d: %s", lease.job, MEMO_IS_FULL)
            self.link.log(MEMO_IS_FULL)
        result.effort.slices, result.effort.busy_seconds = 1, time.monotonic() - began
        cached.add_slice(result.effort.busy_seconds)
        if time.monotonic() >= self._keep_job_until:
            self._divide_on_demand(lease, runner, result)
        if ordered_tree:
            result.remainders = [move_order.noted(ordered_tree, each) for each in result.remainders]
        result.versions = self.code.library_versions()
        return result

    def commit(self, lease: Lease, result: SliceResult) -> None:
        """Store a slice's result if the lease still holds, and end or pause the job if it is
        time."""
        spec = self.runners[lease].runner.spec
        if spec.part_order and kind_of(spec).paths_are_moves:
            self._settle_statistic(lease, result)
        self.with_retries(commits.commit_if_held, self.database, lease, self.id, result)
        self.link.report(lease=None)
        nearer_goal = spec.goal and any(tally.count for tally in result.tallies.values())
        if nearer_goal:
            self.with_retries(lifecycle.close_needless, self.database, lease, spec)
        if nearer_goal or not result.remainders:
            self.with_retries(lifecycle.finish_if_complete, self.database, lease.job)
        if lease.has_budget:
            self.with_retries(budgets.pause_if_used_up, self.database, lease.job)

    def _settle_statistic(self, lease: Lease, result: SliceResult) -> None:
        shown = {
            tally.counts_by is not None
            for tally in result.tallies.values()
            if tally.count or tally.counts_by is not None
        }
        cached = self.runners[lease]
        for has_statistic in shown - {cached.has_statistic}:
            settle = partial(statistic.settle, has_statistic=has_statistic)
            self.with_retries(settle, self.database, lease)
            cached.has_statistic = has_statistic

    def _hand_over(self, lease: Lease, rest: Remainder) -> None:
        """Give up the rest of a piece during a long step, so that it need not wait for that."""
        demand = self.with_retries(demand_for, self.database, lease.job, lease)
        divided = self.runners[lease].runner.divide(rest, demand.divide_into)
        self.with_retries(commits.hand_over_if_held, self.database, lease, divided)

    def _slice_seconds(self, lease: Lease) -> float:
        """Return a slice's length. Near the end of a budget it is cut, so as to keep to that."""
        if not lease.has_budget:
            return self.settings.slice_seconds
        left = self.with_retries(budgets.seconds_left, self.database, lease.job) or 0.0
        processes = self.with_retries(demand_for, self.database, lease.job, lease).processes
        return min(self.settings.slice_seconds, max(left / processes, SHORTEST_SLICE_SECONDS))

    def _jobs_to_try(self) -> Iterator[ClaimableJob]:
        if self._last_claimed and time.monotonic() < self._keep_job_until:
            yield self._last_claimed
        self._keep_job_until = 0.0
        yield from self._choice.jobs_to_try(self.database, self.runners)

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
        """Fail the job, or after a lack of memory or a part's failure have the piece tried again.

        Then retire, since the problem's code may have left this process in any state.
        """
        self.runners.drop(lease.job)
        out_of_memory = isinstance(error, MemoryError)
        traceback.clear_frames(error.__traceback__)  # Their variables may be what fills the memory.
        cause = "it ran out of memory" if out_of_memory else _describe(error)
        self.link.log(cause)
        self.link.store_output()
        if isinstance(error, WrongKeyError) and not self.code.has_changed():
            self.with_retries(doubts.note_wrong_key, self.database, lease.job, lease.job_token)
        time.sleep(STOP_NOTICE_SECONDS)
        if self.link.stopping() or self.code.has_changed():
            self._leave_piece()
            return
        log.info("job %d: %s", lease.job, cause)
        is_part = isinstance(error, PartError)
        retry = out_of_memory or (is_part and lease.failures + 1 < TRIES_OF_A_PART)
        self.with_retries(leases.fail_if_held, self.database, lease, cause, retry=retry)
        self.link.retire()

    def _decline(self, lease: Lease, error: VueltaError) -> None:
        """Leave the job to other workers. A local worker was started for it, and so fails it."""
        cause = redact(f"On {socket.gethostname()}: {error!s:.500}")
        self.link.store_output()
        if self._is_local:
            is_import = isinstance(error, CannotImportError)
            failure = f"its code cannot be imported. {cause}" if is_import else cause
            self.with_retries(leases.fail_if_held, self.database, lease, failure, retry=False)
        else:
            log.warning("leaving job %d to other workers: %s", lease.job, error)
            self.link.report(declined=(lease.code_needed, cause))
        self._leave_piece()

    def _leave_piece(self) -> None:
        """Give the piece back with no blame on its job, and retire."""
        self.with_retries(leases.release, self.database, self.id)
        self.link.report(lease=None)
        self.link.retire()

    def _make_runner(self, lease: Lease) -> CachedRunner:
        """Read a job, import its code if it is a plug-in's, and make its runner."""
        job, began = (self.database, lease.job), time.monotonic()
        spec = self.with_retries(job_rows.spec_under, self.database, lease)
        log.info("working on job %d (%s)", lease.job, spec.problem)
        files = self.with_retries(job_rows.files, *job) if spec.has_files else []
        if registry.is_built_in(*spec.needs):
            fetch_page = partial(self.with_retries, partial(instances.page, *job))
            return CachedRunner(self._runner_for(lease, spec, fetch_page), lease.job_token, files)
        rows = self.with_retries(lambda: list(instances.in_order(*job)))
        plan = Plan(spec, rows, files)
        self.code.prepare(lease, plan)
        # The runner reads the instances that were verified, since the rows could be changed.
        runner = self._runner_for(lease, spec, plan.page)
        if isinstance(runner, SearchRunner | SampleRunner):
            runner.job_tree.import_kernels((1,))  # Building a tree counts as setting up.
        self.code.note_set_up(time.monotonic() - began)
        cached = CachedRunner(runner, lease.job_token, files)
        if spec.uses_key:
            cached.earlier_seconds = self.with_retries(tallies.effort_so_far, *job).cpu_seconds
        return cached

    def _runner_for(self, lease: Lease, spec: Spec, fetch_page: FetchPage) -> SliceRunner:
        job, kind = (self.database, lease.job), kind_of(spec)
        if kind.seeded:
            stored = partial(self.with_retries, partial(failed_runs.stored_numbers, *job))
            effort = partial(self.with_retries, tallies.effort_so_far, *job)
            return SeedRunner(spec, fetch_page, stored, effort, self.link)
        if kind.paths_are_moves:
            return SearchRunner(spec, fetch_page, self._hand_over)
        return SampleRunner(spec, fetch_page)


def _tree_to_keep_in_order(runner: SliceRunner) -> JobTree | None:
    """Return the job's tree if it is a plug-in's, whose moves every process must see in one order.

    Format 2 let a search for the first solution shuffle its moves, and those jobs must finish.
    """
    spec = runner.spec
    may_shuffle = spec.find == "first" and not spec.code_hash
    if isinstance(runner, SearchRunner) and spec.code and not may_shuffle:
        return runner.job_tree
    return None


def _describe(error: BaseException) -> str:
    trace = with_traceback(error)
    if len(trace) > LONGEST_ERROR:
        trace = f"{trace[: LONGEST_ERROR // 2]}\n…\n{trace[-LONGEST_ERROR // 2 :]}"
    return redact(trace)
