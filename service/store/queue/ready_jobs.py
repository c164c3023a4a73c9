"""The jobs that can be worked on next. No query here reads more than the front of a queue."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from ..database.transactions import Database
from ..tables import (
    NEEDS,
    QUEUE_ORDER,
    has_piece,
    is_active,
    is_leased,
    is_open,
    is_ready,
    job,
    piece,
)

FRONT = 8
"""How many of an owner's jobs are compared for fairness. In a longer queue, a job that has had its
turn goes to the back of its priority."""

CanRun = Callable[[str, str, str], bool]
"""A test of whether a worker can run a job with these needs: its problem, tree and
`code_needed`."""


class ClaimableJob(NamedTuple):
    job: int
    problem: str
    tree: str
    code_needed: str
    token: int
    revision: int
    state: str
    priority: int
    owner: str
    has_budget: bool
    ready: int
    leased: int
    last_claimed_at: float
    leased_by_owner: int = 0
    """The leases on all its owner's jobs. They are counted only if there are other owners."""
    queue_is_long: bool = False


def _of_open_pieces(figure: Any, *where: Any) -> Any:
    return select(figure).where(piece.c.job_id == job.c.id, is_open, *where).scalar_subquery()


_FRONT = (
    select(
        job.c.id,
        *NEEDS,
        *job.c["token", "revision", "state", "priority", "owner"],
        job.c.max_cpu.is_not(None),
        _of_open_pieces(func.count(), is_ready),
        _of_open_pieces(func.count(), is_leased),
        _of_open_pieces(func.max(piece.c.claimed_at)),
    )
    .where(is_active, has_piece(is_open, is_ready))
    .order_by(*QUEUE_ORDER)
    .limit(FRONT)
)
_same_problem, _same_tree, _same_code = (each == bindparam(each.name) for each in NEEDS)
_FRONT_OF_OWNER = _FRONT.where(job.c.owner == bindparam("owner"))
_FRONT_OF_NEEDS = _FRONT_OF_OWNER.where(_same_problem, _same_tree, _same_code)
_FIRST_NEEDS = select(*NEEDS).where(is_active).order_by(*NEEDS).limit(1)
_NEXT_CODE = _FIRST_NEEDS.where(
    _same_problem, _same_tree, job.c.code_needed > bindparam("code_needed")
)
_NEXT_TREE = _FIRST_NEEDS.where(_same_problem, job.c.tree > bindparam("tree"))
_NEXT_PROBLEM = _FIRST_NEEDS.where(job.c.problem > bindparam("problem"))
_FIRST_OWNER = select(job.c.owner).where(is_active).order_by(job.c.owner).limit(1)
_NEXT_OWNER = _FIRST_OWNER.where(job.c.owner > bindparam("owner"))
_OWNER_OF_EACH_LEASE = (
    select(select(job.c.owner).where(job.c.id == piece.c.job_id).correlate(piece).scalar_subquery())
    .select_from(piece)
    .where(is_leased)
)


def claimable_jobs(
    database: Database, can_run: CanRun, among: Collection[int] | None = None
) -> list[ClaimableJob]:
    """List jobs with a ready piece, from the front of each owner's queue.

    A worker's `FairShare` picks among them.
    """
    with database.read(by_index=True) as connection:
        front = _jobs(connection, _FRONT if among is None else _FRONT.where(job.c.id.in_(among)))
        if (is_long := len(front) == FRONT) and among is None:
            # One owner's jobs may fill any length of the queue, so look at each owner's front.
            owners = _active_owners(connection)
            runnable = [each for owner in owners for each in _front_of(connection, owner, can_run)]
        else:
            runnable = _runnable(front, can_run)
        at_work = Counter[str]()
        if len({each.owner for each in runnable}) > 1:
            at_work.update(connection.scalars(_OWNER_OF_EACH_LEASE))
    return [
        each._replace(leased_by_owner=at_work[each.owner], queue_is_long=is_long)
        for each in runnable
    ]


def _jobs(connection: Connection, query: Any, values: Any = None) -> list[ClaimableJob]:
    return [ClaimableJob(*row) for row in connection.execute(query, values)]


def _runnable(jobs: list[ClaimableJob], can_run: CanRun) -> list[ClaimableJob]:
    return [each for each in jobs if can_run(each.problem, each.tree, each.code_needed)]


def _front_of(connection: Connection, owner: str, can_run: CanRun) -> list[ClaimableJob]:
    front = _jobs(connection, _FRONT_OF_OWNER, {"owner": owner})
    runnable = _runnable(front, can_run)
    if len(front) < FRONT or len(runnable) == FRONT:
        return runnable
    # Any number of jobs for other workers may stand ahead, so go by their needs to pass them.
    found = []
    for needs in _active_needs(connection):
        if can_run(*needs.values()):
            found += _jobs(connection, _FRONT_OF_NEEDS, needs | {"owner": owner})
    return found


def _active_owners(connection: Connection) -> Iterator[str]:
    """Yield each owner of an active job, by one step in an index for each."""
    owner = connection.scalar(_FIRST_OWNER)
    while owner is not None:
        yield owner
        owner = connection.scalar(_NEXT_OWNER, {"owner": owner})


def _active_needs(connection: Connection) -> Iterator[dict[str, str]]:
    """Yield each problem, tree and code in the queue, by one step in an index for each."""
    row = connection.execute(_FIRST_NEEDS).first()
    while row:
        yield (needs := row._asdict())
        row = connection.execute(_NEXT_CODE, needs).first()
        row = row or connection.execute(_NEXT_TREE, needs).first()
        row = row or connection.execute(_NEXT_PROBLEM, needs).first()
