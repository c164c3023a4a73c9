"""Resuming jobs: as they are, from the start, or with edited code."""

import logging
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ..errors import BrokenBoundError, InputError
from ..inputs.durations import Duration, budget_seconds
from ..jobs.kinds import kind_of
from ..jobs.records import Record
from ..jobs.spec import ACTIVE, FINAL, State
from ..store.database.transactions import Database
from ..store.jobs import code_changes, job_rows, status
from ..store.queue import budgets, failed_runs, lifecycle
from ..store.results import tallies
from ..store.results.result_rows import StoredJob
from .backend import Backend

if TYPE_CHECKING:
    from ..catalogue.handles import Plugin
    from ..catalogue.lookup import Given

Trust = bool | Callable[[Record], bool]
"""True signs a job unseen. A function is shown the job, and decides."""

log = logging.getLogger("vuelta")


@dataclass(frozen=True)
class Resumption:
    """The options of one call of `resume`. `Job.resume` says what each means."""

    here: bool
    restart: bool
    keep_work: bool
    problem: "Given | None"
    failed: bool
    precision: float | str | None
    max_cpu: Duration | None
    trust: Trust

    def carry_out(self, backend: Backend, job_ids: Sequence[int], processes: int | None) -> None:
        if self.restart and self.keep_work:
            raise InputError("--restart and --keep-work exclude each other")
        if self.restart and self.failed:
            raise InputError("--restart and --failed exclude each other")
        if self.trust:
            from ..stored_code.trust import sign

            approve = self.trust if callable(self.trust) else lambda shown: True
            for job_id in job_ids:
                sign(StoredJob(backend.database, job_id), approve)
        resume = partial(self._resume, backend.database, job_ids)
        if self.here:
            backend.solve_here(resume, processes)
        elif resumed := resume():
            backend.wake_a_worker(resumed[0])

    def _resume(self, database: Database, job_ids: Sequence[int]) -> list[int]:
        """Check every job, then change them all, and return the ids of those that go on.

        So a refusal leaves all of them as they were. Among several jobs, those that have ended are
        passed over.
        """
        states = {job_id: job_rows.state(database, job_id) for job_id in job_ids}
        max_cpu = budget_seconds(self.max_cpu)
        precision = self._new_precision(database, states)
        if precision:  # An estimate that is done has more to do now.
            states |= {id: State.PAUSED for id in states if states[id] == State.DONE}
        repeating = [id for id in job_ids if self._repeats_failures(database, id, states[id])]
        if self.failed and not repeating and set(states.values()) == {State.DONE}:
            log.warning("no run has failed, so there is nothing to do")
            return []
        passed_over: Container[str | None] = ()
        if len(job_ids) > 1 or self.trust:
            passed_over = FINAL
        elif self.here and not self.restart:
            passed_over = [State.DONE]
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
        if self.restart or precision:
            for job_id in wanted:
                lifecycle.finish_if_complete(database, job_id)
        return wanted

    def _new_precision(self, database: Database, states: Mapping[int, str | None]) -> float | None:
        if self.precision is None:
            return None
        from ..jobs.planning.options import SearchOptions, validate

        if self.restart or self.failed:
            raise InputError("--precision goes with neither --restart nor --failed")
        for job_id, state in states.items():
            if not kind_of(job_rows.spec(database, job_id)).works_in_rounds:
                raise InputError(f"--precision is for --find estimate, which job {job_id} is not")
            if state == State.CANCELLED:
                raise InputError(f"job {job_id} is cancelled, so it cannot be refined")
        return float(validate(SearchOptions, {"precision": self.precision}).precision)

    def _repeats_failures(self, database: Database, job_id: int, state: str | None) -> bool:
        """Tell whether a job's failed runs are to be made again, as they are if all have failed."""
        if self.failed:
            StoredJob(database, job_id).require_experiment("resume it without --failed")
        if self.restart or state == State.CANCELLED or not (self.failed or state == State.FAILED):
            return False
        effort = tallies.effort_so_far(database, job_id)
        return effort.has_only_failures or (self.failed and effort.failed > 0)

    def _change_for(self, job: StoredJob, state: str | None) -> Callable[[], None]:
        """Check that a job can be resumed, and return the function that will do it.

        `state` is None if its failed runs are to be made again.
        """
        from ..stored_code import access

        spec, as_it_is = job.spec, partial(lifecycle.resume, job.database, job.id)
        if state in FINAL:
            return as_it_is  # It raises the error that says why not.
        if self.restart and spec.spot_check:
            raise InputError(
                "a sample cannot be restarted: `vuelta verify --sample` draws a new one"
            )
        if self._given and self._given.name != spec.problem:
            raise InputError(f"job {job.id} is of {spec.problem}, and not of {self._given.name}")
        if not access.is_built_in(job):
            return self._change_of_code(job, state) or as_it_is
        if self.here and spec.tree not in access.own(job).trees:
            raise InputError(f"job {job.id} needs {spec.tree}, which this release lacks")
        if self.restart:
            return partial(code_changes.restart, job.database, job.id, job.plan())
        return as_it_is

    def _change_of_code(self, job: StoredJob, state: str | None) -> Callable[[], None] | None:
        """Return the function that moves a plug-in's job to edited code, or None if it stays."""
        from ..stored_code import access, edits

        if self.restart:
            return edits.restart(job, self._given or access.present(job))
        if BrokenBoundError.START in (status.status(job.database, job.id)["error"] or ""):
            raise InputError(
                f"job {job.id} has pruned by a wrong `bound`, so its work may have lost the"
                " optimum: mend the bound, and use --restart"
            )
        if job.history.has_wrong_key:
            raise InputError(
                f"job {job.id} has counted by a wrong `@memo_key`, so its work cannot be kept: mend"
                " the key, and use --restart"
            )
        change = None
        has_another_key = job.spec.code_hash and not access.is_trusted(job)
        may_be_mended = state in (None, State.FAILED) and not has_another_key
        if job.spec.runs_words and not (job.spec.params["carry"] or edits.changed_files(job)):
            may_be_mended = False  # Planning it again could only trip over new files beside it.
        if not job.spec.spot_check and (self.keep_work or may_be_mended):
            present = self._given or access.present(job)
            keeps_work = self.keep_work or state is None
            if self.keep_work and not present:
                raise InputError(f"no file here has {job.spec.problem}: --problem names one")
            change = edits.take_up(job, present, keeps_work=keeps_work) if present else None
        elif self._given:
            edits.require_same(job, self._given)
        else:
            edits.warn_if_edited(job)
        if not change and self.here and not access.is_trusted(job):
            access.users_copy(job, job.spec.code)  # It raises if this process has no copy either.
        return change

    @cached_property
    def _given(self) -> "Plugin | None":
        """The plug-in that `problem` names, if the user has named one."""
        from ..catalogue import lookup
        from ..catalogue.handles import Plugin

        if self.problem is None:
            return None
        if not isinstance(given := lookup.look_up(self.problem), Plugin):
            raise InputError(f"{self.problem} is built in: --problem takes a plug-in's file")
        lookup.remember(given)
        return given
