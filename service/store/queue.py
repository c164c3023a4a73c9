"""Which job to claim a piece of next. No query here reads more than the front of the queue."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from .database import Database
from .tables import QUEUE_ORDER, has_piece, is_active, is_leased, is_open, is_ready, job, piece

FRONT = 8
"""How many jobs are compared for fairness. In a longer queue, a job that has had its turn goes to
the back of its priority."""

CanRun = Callable[[str, str, str], bool]
"""Whether a worker has this problem, with this tree and this fingerprint."""


class ClaimableJob(NamedTuple):
    job: int
    problem: str
    tree: str
    code: str
    revision: int
    state: str
    priority: int
    ready: int
    leased: int
    last_claimed_at: float
    queue_is_long: bool = False


def _of_open_pieces(figure: Any, *where: Any) -> Any:
    return select(figure).where(piece.c.job_id == job.c.id, is_open, *where).scalar_subquery()


_FRONT = (
    select(
        *(
            job.c[name]
            for name in ("id", "problem", "tree", "code", "revision", "state", "priority")
        ),
        _of_open_pieces(func.count(), is_ready),
        _of_open_pieces(func.count(), is_leased),
        _of_open_pieces(func.max(piece.c.claimed_at)),
    )
    .where(is_active, has_piece(is_open, is_ready))
    .order_by(*QUEUE_ORDER)
    .limit(FRONT)
)
_needs = job.c.problem, job.c.tree, job.c.code
_same_problem, _same_tree, _same_code = (each == bindparam(each.name) for each in _needs)
_FRONT_OF_TREE = _FRONT.where(_same_problem, _same_tree, _same_code)
_TREES = select(*_needs).where(is_active).order_by(*_needs).limit(1)
_NEXT_CODE = _TREES.where(_same_problem, _same_tree, job.c.code > bindparam("code"))
_NEXT_TREE = _TREES.where(_same_problem, job.c.tree > bindparam("tree"))
_NEXT_PROBLEM = _TREES.where(job.c.problem > bindparam("problem"))


def claimable_jobs(
    database: Database, can_run: CanRun, among: Collection[int] | None = None
) -> list[ClaimableJob]:
    """Jobs with a ready piece, in the order in which to serve them: by priority, then the job with
    the fewest processes at work, then the one that has waited longest since its last claim."""
    with database.read(by_index=True) as connection:
        front = _jobs(connection, _FRONT if among is None else _FRONT.where(job.c.id.in_(among)))
        runnable = [each for each in front if can_run(each.problem, each.tree, each.code)]
        is_long = len(front) == FRONT
        if is_long and len(runnable) < FRONT and among is None:
            # Any number of jobs for other workers may stand ahead, so go by tree to pass them.
            trees = (each for each in _active_trees(connection) if can_run(*each.values()))
            runnable = [one for tree in trees for one in _jobs(connection, _FRONT_OF_TREE, tree)]
    runnable.sort(key=lambda each: (-each.priority, each.leased, each.last_claimed_at, each.job))
    return [each._replace(queue_is_long=is_long) for each in runnable]


def needed_trees(database: Database) -> list[tuple[str, ...]]:
    """Each problem, tree and fingerprint that an active job has."""
    with database.read(by_index=True) as connection:
        return [tuple(each.values()) for each in _active_trees(connection)]


def _jobs(connection: Connection, query: Any, values: Any = None) -> list[ClaimableJob]:
    return [ClaimableJob(*row) for row in connection.execute(query, values)]


def _active_trees(connection: Connection) -> Iterator[dict[str, str]]:
    """Each problem, tree and fingerprint in the queue, by one step in an index for each."""
    row = connection.execute(_TREES).first()
    while row:
        yield (tree := row._asdict())
        row = connection.execute(_NEXT_CODE, tree).first()
        row = row or connection.execute(_NEXT_TREE, tree).first()
        row = row or connection.execute(_NEXT_PROBLEM, tree).first()
