"""The order in which a process serves jobs: by priority, then fairly among owners, and then fairly
among one owner's jobs.

At both levels, whoever has the fewest processes at work goes first. Where that does not come out
even, as with one process and two owners, they take turns. Turns are measured in time and not in
slices, since the slices of a small job are short.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from vuelta.service.jobs.records import Lease
from vuelta.service.store.queue.ready_jobs import ClaimableJob

Served = TypeVar("Served", str, int)


class FairShare:
    """A *lead* is how much longer this process has worked for one owner, or one job, than for the
    least served of its rivals. A newcomer has none, and past time is not made up to it."""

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
        top, by_owner = max((each.priority for each in waiting), default=0), defaultdict(list)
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
