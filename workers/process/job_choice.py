"""Which job a process tries next: the one whose turn it is, unless changing to it costs too much.

Changing may cost a job's tables, or for another version of users' code the whole process.
"""

from collections.abc import Iterator

from vuelta.service.store.database.transactions import Database
from vuelta.service.store.queue import ready_jobs
from vuelta.service.store.queue.ready_jobs import ClaimableJob

from ..supervisor_connection import Link
from .code_version import ProcessCode
from .fair_share import FairShare
from .runner_cache import RunnerCache


class JobChoice:
    def __init__(self, link: Link, fair_share: FairShare, code: ProcessCode) -> None:
        self._link, self._fair_share, self._code = link, fair_share, code
        self._first_job = link.first_job

    def jobs_to_try(self, database: Database, runners: RunnerCache) -> Iterator[ClaimableJob]:
        """Yield jobs until one is claimed. The process may retire in place of yielding more."""

        def in_fair_order(among: list[int] | None) -> list[ClaimableJob]:
            return self._fair_share.in_order(
                ready_jobs.claimable_jobs(database, self._code.can_run, among)
            )

        def at_hand() -> list[ClaimableJob]:
            """List the jobs that it has runners for, and that are as urgent as the best."""
            cached = [] if only_job else in_fair_order(runners.jobs())
            return [each for each in cached if each.priority >= best.priority and fits(each)]

        assignment, fits = self._link.assignment, self._code.fits
        only_job = assignment.only_job
        claimable = [] if assignment.is_resting else in_fair_order([only_job] if only_job else None)
        self._fair_share.level(claimable)
        if not claimable:
            return
        if first_job := self._first_job:
            self._first_job = None
            claimable.sort(key=lambda each: (-each.priority, each.job != first_job))
        if not fits(best := claimable[0]):
            yield from (each for each in at_hand() if not self._has_paid_off(each, runners))
        elif best.job not in runners and runners.is_full():
            needed = at_hand()
            if not runners.make_room({each.job for each in needed}):
                yield from needed
                runners.make_room(())
        for each in claimable:
            if not fits(each):
                self._link.report(retires_for=each.job)
                self._link.retire()
                return
            yield each

    def _has_paid_off(self, job: ClaimableJob, runners: RunnerCache) -> bool:
        return self._code.may_be_dropped if job.code_needed else runners.may_drop(job.job)
