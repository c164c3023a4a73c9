"""The calls of `Client` that find, list, count and follow jobs."""

import logging
import shlex
import time
from collections.abc import Iterable, Iterator

from .. import settings
from ..errors import InputError, NoSuchJobError
from ..inputs.ranges import means_several, numbers_in
from ..jobs.records import Record
from ..render import text
from ..retry import Outage
from ..store.database.transactions import Database
from ..store.jobs import job_rows, listing, status
from ..store.jobs.listing import JobFilter
from .backend import Backend
from .job import Job
from .notebook import as_table
from .solutions import refuse_negative

LARGEST_ID = 2**63 - 1
SHORTEST_PAUSE_SECONDS = 0.25
PAUSE_FACTOR = 20
"""Between two looks at all the jobs, `follow` waits so many times as long as a look takes."""

JobOrId = Job | int | str | list[Job]

log = logging.getLogger("vuelta")


class Finding:
    _backend: Backend
    _database: Database

    @property
    def owner(self) -> str | None:
        """Of the jobs that this program stores."""
        return settings.owner() or None

    def job(self, id: int | str) -> Job:
        """Find a job by its id, or by `last`, which is one's own last."""
        return self._job(id, settings.owner())

    def select(self, *given: JobOrId) -> list[Job]:
        """Jobs by their ids, `last`, or ranges such as "3-9", in which some may be missing."""
        return self._select(given, settings.owner(), anybodys=True)

    def select_own(self, *given: JobOrId, owner: str | None = None) -> list[Job]:
        """Select jobs in order to change them. A range then reaches only one's own.

        With an `owner`, a range and `last` mean that one's jobs. An id is always taken.
        """
        return self._select(given, settings.owner() if owner is None else owner, anybodys=False)

    def jobs(
        self,
        *,
        problem: str | None = None,
        state: str | None = None,
        name: str | None = None,
        owner: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Job]:
        """The latest jobs that match, oldest first. `offset` skips the very latest."""
        return self._jobs(self._latest(JobFilter(problem, state, name, owner), limit, offset))

    def iter_statuses(
        self, *, limit: int | None = None, offset: int = 0, **filters: str | None
    ) -> Iterator[Record]:
        """The `status()` of each of `jobs(…)`. It is far quicker than asking each job in turn."""
        return status.statuses(self._database, self._latest(JobFilter(**filters), limit, offset))

    def count_jobs(self, **filters: str | None) -> list[Record]:
        """How many `jobs` match, for each `owner`, `problem` and `state`."""
        return as_table(listing.counts(self._database, JobFilter(**filters)))

    def follow(self, *, limit: int | None = None, **filters: str | None) -> Iterator[Record]:
        """As `iter_statuses`, and then for ever the status of each job that is new, or has changed
        its state. It waits out an outage."""
        wanted, outage = JobFilter(**filters), Outage()
        refuse_negative(limit, 0)
        seen = listing.states(self._database, wanted._replace(state=None))
        changed = self._latest(wanted, limit, 0)
        while True:
            looked = 0.0
            with outage:
                for record in status.statuses(self._database, changed):
                    seen[record["id"]] = record["state"]  # It may have changed once more.
                    if wanted.state in (None, record["state"]):
                        yield record
                changed, began = [], time.monotonic()
                states = listing.states(self._database, wanted._replace(state=None))
                changed = sorted(id for id, state in states.items() if seen.get(id) != state)
                looked = time.monotonic() - began
            if not changed or outage.ongoing:
                time.sleep(max(SHORTEST_PAUSE_SECONDS, PAUSE_FACTOR * looked))

    def _job(self, id: int | str, owner: str) -> Job:
        typed = str(id).strip().lower()
        if typed == "last":
            if latest := listing.last_of(self._database, owner):
                return Job(self._backend, latest)
            if not self.jobs(limit=1):
                raise NoSuchJobError(f"there are no jobs yet in {self._database.name}")
            raise NoSuchJobError(
                f"{owner or 'this user'} has no jobs yet in {self._database.name}, and `last` is"
                " never another owner's: `vuelta jobs` lists the ids"
            )
        if not (typed.isdecimal() and len(typed) < 19):
            raise InputError(f"{id!r} is not a job: give its id, or `last`")
        if not job_rows.state(self._database, int(typed)):  # The rest of its row may be damaged.
            raise job_rows.missing(int(typed))
        return Job(self._backend, int(typed))

    def _select(self, given: Iterable[JobOrId], owner: str, *, anybodys: bool) -> list[Job]:
        found: list[Job] = []
        for each in given:
            if isinstance(each, list | tuple):  # As `sweep` gives them.
                found += self._select(each, owner, anybodys=anybodys)
            elif isinstance(each, str) and means_several(each) and (ids := numbers_in(each)):
                first, last = (max(0, min(end, LARGEST_ID)) for end in (ids[0], ids[-1]))
                owners = listing.owners_between(self._database, first, last)
                if not owners:
                    raise NoSuchJobError(f"there is no job in {each}: `vuelta jobs` lists them")
                found += self._jobs(owners if anybodys else _own_among(owners, owner))
            else:
                found.append(each if isinstance(each, Job) else self._job(each, owner))
        return as_table(list({(job._database.name, job.id): job for job in found}.values()))

    def _latest(self, wanted: JobFilter, limit: int | None, offset: int) -> list[int]:
        refuse_negative(limit, offset)
        return listing.latest(self._database, wanted, limit, offset)

    def _jobs(self, ids: Iterable[int]) -> list[Job]:
        return as_table([Job(self._backend, job_id) for job_id in ids])


def _own_among(owners: dict[int, str], owner: str) -> list[int]:
    own = [id for id, its_owner in owners.items() if its_owner == owner]
    if others := [id for id, its_owner in owners.items() if its_owner != owner]:
        names = ", ".join(sorted({shlex.quote(owners[id]) for id in others}))
        left = f"{text.job_list(others)}: give the ids, or --owner with the name ({names})"
        if not own:
            raise InputError(f"a range reaches only one owner's jobs, so not {left}")
        log.warning("other owners' jobs are left alone. To reach %s", left)
    return own
