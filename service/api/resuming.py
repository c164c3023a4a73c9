"""Resuming jobs whose plug-in may have been edited meanwhile."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ..durations import Duration, budget_seconds
from ..errors import BrokenBoundError, InputError
from ..jobs.spec import ACTIVE, ESTIMATE, FINAL, State
from ..store import budgets, code_changes, failed_runs, jobs, lifecycle, status, tallies
from ..store.database import Database
from ..store.results import StoredJob
from .backend import Backend

log = logging.getLogger("vuelta")


@dataclass(frozen=True)
class Resumption:
    here: bool = False
    restart: bool = False
    keep_work: bool = False
    problem: type | None = None
    """The class of a job that was started from one."""
    failed: bool = False
    precision: float | str | None = None
    max_cpu: Duration | None = None

    def carry_out(self, backend: Backend, job_ids: Sequence[int], processes: int | None) -> None:
        if self.restart and self.keep_work:
            raise InputError("--restart and --keep-work exclude each other")
        if self.restart and self.failed:
            raise InputError("--restart and --failed exclude each other")
        if self.problem and not self.here:
            raise InputError("workers cannot be given a class: pass here=True with it")
        resume = partial(self._resume, backend.database, job_ids)
        if self.here:
            backend.solve_here(resume, processes)
        elif resumed := resume():
            backend.wake_a_worker(resumed[0])

    def _resume(self, database: Database, job_ids: Sequence[int]) -> list[int]:
        """Every job is looked at before any is changed. Of several, those that have ended are
        left."""
        states = {job_id: jobs.state(database, job_id) for job_id in job_ids}
        max_cpu = budget_seconds(self.max_cpu)
        if precision := self._new_precision(database, states):
            states = {
                id: State.PAUSED if state == State.DONE else state for id, state in states.items()
            }
        repeating = [
            job_id for job_id in job_ids if self._repeats(database, job_id, states[job_id])
        ]
        if self.failed and not repeating and set(states.values()) == {State.DONE}:
            log.warning("no run has failed, so there is nothing to do")
            return []
        passed_over = FINAL if len(job_ids) > 1 else [State.DONE] * (self.here and not self.restart)
        wanted = [each for each in job_ids if each in repeating or states[each] not in passed_over]
        changes = [
            self._change_for(StoredJob(database, each), None if each in repeating else states[each])
            for each in wanted
        ]
        for job_id, change in zip(wanted, changes, strict=True):
            if precision:
                code_changes.refine(database, job_id, precision)
            if job_id in repeating:
                if states[job_id] in ACTIVE:
                    with suppress(InputError):  # It has just ended.
                        lifecycle.pause(database, job_id)
                failed_runs.requeue(database, job_id)
            if max_cpu:
                budgets.change(database, job_id, max_cpu)
            change()
        for job_id in wanted if self.restart or precision else ():
            lifecycle.finish_if_complete(database, job_id)
        return wanted

    def _new_precision(self, database: Database, states: Mapping[int, str | None]) -> float | None:
        if self.precision is None:
            return None
        from ..jobs.options import SearchOptions, validate

        if self.restart or self.failed:
            raise InputError("--precision goes with neither --restart nor --failed")
        for job_id, state in states.items():
            if jobs.spec(database, job_id).find != ESTIMATE:
                raise InputError(f"--precision is for --find estimate, which job {job_id} is not")
            if state == State.CANCELLED:
                raise InputError(f"job {job_id} is cancelled, so it cannot be refined")
        return float(validate(SearchOptions, {"precision": self.precision}).precision)

    def _repeats(self, database: Database, job_id: int, state: str | None) -> bool:
        """Whether its failed runs are to be made again. They always are if all have failed."""
        if self.failed:
            StoredJob(database, job_id).kind.require_seeds(job_id, "resume it without --failed")
        if self.restart or state == State.CANCELLED or not (self.failed or state == State.FAILED):
            return False
        effort = tallies.effort_so_far(database, job_id)
        return effort.has_only_failures or (self.failed and effort.failed > 0)

    def _change_for(self, job: StoredJob, state: str | None) -> Callable[[], None]:
        spec, as_it_is = job.spec, partial(lifecycle.resume, job.database, job.id)
        if state in FINAL or not (spec.code or self.here or self.restart):
            return as_it_is
        from ..jobs.plans import plan_again
        from ..problems import registry
        from ..verify.code_change import harmful_change

        def restart() -> Callable[[], None]:
            return partial(code_changes.restart, job.database, job.id, plan_again(job.plan()))

        if self.problem and (name := registry.look_up(self.problem).problem.name) != spec.problem:
            raise InputError(f"job {job.id} is of {spec.problem}, and that class is {name}")
        if self.restart:
            return restart()
        if BrokenBoundError.START in (status.status(job.database, job.id)["error"] or ""):
            raise InputError(
                f"job {job.id} has pruned by a wrong `bound`, so its work may have lost the"
                " optimum: mend the bound, and use --restart"
            )
        found = (registry.require_latest if self.here else registry.latest)(*spec.needs)
        if found and spec.tree not in found.problem.trees and self.here:
            raise InputError(
                f"job {job.id} needs {spec.tree}, which this version lacks: --restart starts it"
                " again"
            )
        if (
            not (spec.code and found and spec.tree in found.problem.trees)
            or found.code == spec.code
        ):
            return as_it_is  # Workers that have its code will take it.
        what = harmful_change(job, found.code)
        if what and not self.keep_work:
            if state == State.FAILED and not tallies.effort_so_far(job.database, job.id).slices:
                return restart()
            raise InputError(
                f"{spec.problem} has been edited since job {job.id} began, which has changed"
                f" {what}. Undo the edit, or resume with --restart to start again, or with"
                " --keep-work to go on regardless"
            )
        return partial(code_changes.move_to, job.database, job.id, found.code, kept_work=bool(what))
