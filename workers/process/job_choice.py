"""Which job does a process try next?

It goes by priority, then fairly among owners, and then fairly among one owner's jobs. At both
levels, whoever has the fewest processes at work goes first. Where that does not come out even, as
with one process and two owners, they take turns. Turns are measured in time and not in slices,
since the slices of a small job are short.

Changing to the job whose turn it is may cost another job's tables or, for another version of users'
code, the whole process. Then the process first keeps to what it has until that has paid off.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from vuelta.service.jobs.records import Lease
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.queue import ready_jobs
from vuelta.service.store.queue.ready_jobs import ClaimableJob

from ..supervisor_connection import Link
from .code_version import ProcessCode
from .runner_cache import RunnerCache

Served = TypeVar("Served", str, int)


class FairShare:
    """The fair order of jobs, as one process sees it.

    A *lead* is how much longer this process has worked for one owner, or one job, than for the
    least served of its rivals. A newcomer has none, and past time is not made up to it.
    """

    def __init__(self, slice_seconds: float) -> None:
        self._slice_seconds = slice_seconds
        self._owner_leads: dict[str, float] = {}
        self._job_leads: dict[int, float] = {}

    def in_order(self, jobs: Sequence[ClaimableJob]) -> list[ClaimableJob]:
        def place(each: ClaimableJob) -> tuple[float, ...]:
            of_owner = each.leased_by_owner, self._owner_leads.get(each.owner, 0.0)
            of_job = each.leased, self._job_leads.get(each.job, 0.0)
            return -each.priority, *of_owner, *of_job, each.last_claimed_at, each.job

        return sorted(jobs, key=place)

    def charge(self, lease: Lease, seconds: float) -> None:
        self._add(self._owner_leads, lease.owner, seconds)
        self._add(self._job_leads, lease.job, seconds)

    def level(self, waiting: Sequence[ClaimableJob]) -> None:
        """Measure the leads afresh, among those who now compete."""
        top = max((each.priority for each in waiting), default=0)
        by_owner = defaultdict(list)
        for each in waiting:
            if each.priority == top:
                by_owner[each.owner].append(each.job)
        self._owner_leads = _levelled(self._owner_leads, by_owner)
        of_each_owner = [_levelled(self._job_leads, jobs) for jobs in by_owner.values()]
        self._job_leads = {job: lead for leads in of_each_owner for job, lead in leads.items()}

    def _add(self, leads: dict[Served, float], served: Served, seconds: float) -> None:
        # Only one slice of old lead counts: other processes may have served the rivals meanwhile.
        leads[served] = min(leads.get(served, 0.0), self._slice_seconds) + seconds


def _levelled(leads: Mapping[Served, float], rivals: Collection[Served]) -> dict[Served, float]:
    least = min((leads.get(each, 0.0) for each in rivals), default=0.0)
    return {each: leads.get(each, 0.0) - least for each in rivals}


class JobChoice:
    """The fair order, bent so that a process does not spend its time changing jobs."""

    def __init__(self, link: Link, fair_share: FairShare, code: ProcessCode) -> None:
        self._link, self._fair_share, self._code = link, fair_share, code
        self._first_job = link.first_job

    def jobs_to_try(self, database: Database, runners: RunnerCache) -> Iterator[ClaimableJob]:
        """Yield jobs until one is claimed. The process may retire in place of yielding more."""

        assignment = self._link.assignment
        among = [assignment.only_job] if assignment.only_job else None
        claimable = [] if assignment.is_resting else self._in_fair_order(database, among)
        self._fair_share.level(claimable)
        if not claimable:
            return
        if first_job := self._first_job:
            self._first_job = None
            claimable.sort(key=lambda each: (-each.priority, each.job != first_job))
        best = claimable[0]
        if not self._code.fits(best):  # Changing would cost this whole process.
            for each in self._at_hand(database, runners, best):
                if not self._has_paid_off(each, runners):
                    yield each
        elif best.job not in runners and runners.is_full():  # It would cost some job's tables.
            at_hand = self._at_hand(database, runners, best)
            if not runners.make_room({each.job for each in at_hand}):
                yield from at_hand
                runners.make_room(())
        for each in claimable:
            if not self._code.fits(each):
                self._link.report(retires_for=each.job)
                self._link.retire()
                return
            yield each

    def _in_fair_order(self, database: Database, among: list[int] | None) -> list[ClaimableJob]:
        claimable = ready_jobs.claimable_jobs(database, self._code.can_run, among)
        return self._fair_share.in_order(claimable)

    def _at_hand(
        self, database: Database, runners: RunnerCache, best: ClaimableJob
    ) -> list[ClaimableJob]:
        """List the jobs that this process has runners for, and that are as urgent as the best."""
        if self._link.assignment.is_local:
            return []
        cached = self._in_fair_order(database, runners.jobs())
        return [each for each in cached if each.priority >= best.priority and self._code.fits(each)]

    def _has_paid_off(self, job: ClaimableJob, runners: RunnerCache) -> bool:
        """Tell whether it has had so much time that setting it up again costs a small share."""
        if not job.code_needed:
            return runners.may_drop(job.job)
        return self._code.may_be_dropped and not runners.needs_its_memo(job.job)
