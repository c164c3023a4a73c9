"""Which jobs does a user mean by an id, by `last` or by a range such as `3-9`?"""

import logging
import shlex

from ..errors import InputError, NoSuchJobError
from ..inputs.ranges import means_several, numbers_in
from ..render import text
from ..store.database.transactions import Database
from ..store.jobs import job_rows, listing
from ..store.jobs.listing import JobFilter

LARGEST_ID = 2**63 - 1

log = logging.getLogger("vuelta")


def resolve(database: Database, given: int | str, owner: str) -> int:
    """Return the id of the one job that is meant. `last` is the owner's latest."""
    typed = str(given).strip().lower()
    if typed == "last":
        return _last(database, owner)
    if not (typed.isdecimal() and len(typed) < 19):
        raise InputError(f"{given!r} is not a job: give its id, or `last`")
    if not job_rows.state(database, int(typed)):  # The rest of its row may be damaged.
        raise job_rows.missing(int(typed))
    return int(typed)


def expand(database: Database, given: int | str, owner: str, *, only_own: bool) -> list[int]:
    """List the ids that are meant. With `only_own`, a range reaches only the owner's jobs."""
    if not (isinstance(given, str) and means_several(given) and (ids := numbers_in(given))):
        return [resolve(database, given, owner)]
    first, last = (max(0, min(end, LARGEST_ID)) for end in (ids[0], ids[-1]))
    owners = listing.owners_between(database, first, last)
    if not owners:
        raise NoSuchJobError(f"there is no job in {given}: `vuelta jobs` lists them")
    return _own_among(owners, owner) if only_own else list(owners)


def _last(database: Database, owner: str) -> int:
    if latest := listing.last_of(database, owner):
        return latest
    if not listing.latest(database, JobFilter(), 1, 0):
        raise NoSuchJobError(f"there are no jobs yet in {database.name}")
    raise NoSuchJobError(
        f"{owner or 'this user'} has no jobs yet in {database.name}, and `last` is"
        " never another owner's: `vuelta jobs` lists the ids"
    )


def _own_among(owners: dict[int, str], owner: str) -> list[int]:
    own = [id for id, its_owner in owners.items() if its_owner == owner]
    if others := [id for id, its_owner in owners.items() if its_owner != owner]:
        names = ", ".join(sorted({shlex.quote(owners[id]) for id in others}))
        left = f"{text.job_list(others)}: give the ids, or --owner with the name ({names})"
        if not own:
            raise InputError(f"a range reaches only one owner's jobs, so not {left}")
        log.warning("other owners' jobs are left alone. To reach %s", left)
    return own
