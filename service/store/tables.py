"""The schema. Users read the views that the migrations define, never these tables.

The rows that a commit writes have no foreign key to `job`, because on PostgreSQL inserting them
would then lock the job's row.

A failover to a standby that lags, or a restored backup, loses the latest commits. Ids and counters
are then given out a second time. So whatever a worker holds on to, be it its own row, a job or a
lease, it knows by a random `token`.
"""

import secrets
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    literal_column,
    select,
    text,
    true,
)

from ..jobs.spec import ACTIVE, KindName, State
from .columns import (
    ExactInteger,
    Id,
    Json,
    JsonCounts,
    JsonMoments,
    JsonPath,
    JsonSolution,
    JsonTimeline,
    Now,
)

metadata = MetaData()


class PieceState(StrEnum):
    READY = "ready"
    """The piece is free to be claimed, which makes it leased."""
    LEASED = "leased"
    """A process is at work on it. A commit makes it ready or done, and a lost lease ready."""
    DONE = "done"
    """It has been searched to its end, or until nothing in it could change the result."""
    DROPPED = "dropped"
    """It will not be searched: its job was cancelled, or it is a gap in a spot check."""


def in_state(table: Table, *states: StrEnum) -> ColumnElement[bool]:
    """Test a row's state. The states are literals, or the planner could not use a partial index."""
    return table.c.state.in_([literal_column(f"'{state}'") for state in states])


def _one_of(name: str, column: str, values: type[StrEnum]) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(repr(v.value) for v in values)})", name=name)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _key(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def new_token() -> int:
    return secrets.randbits(63)


def _token(**options: Any) -> Column[Any]:
    """Make a token's column. Digests and exports leave it out, as only live workers need it."""
    return Column("token", BigInteger, info={"is_token": True}, **options)


def _only(condition: str) -> dict[str, Any]:
    """Return the options that make an index partial."""
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


installation = Table("installation", metadata, _key("id", Text))
"""This table has one row. Its id names the Celery queue, so two databases can share a Redis."""

job = Table(
    "job",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text),
    _required("problem", Text),
    _required("kind", Text),
    _required("params", Json),
    _required("tree", Text),
    Column("find", Text),
    Column("strategy", Text),
    _required("plan", Json),  # The rest of the Spec.
    _required("version", Text),
    _required("priority", Integer),
    _required("state", Text, State.QUEUED.value),
    Column("error", Text),
    Column("survey", Json),  # The cost profile: see jobs/results/progress.py.
    _required("surveyed_at_cpu", Double, 0),
    _required("progress_floor", Double, 0),
    _required("created_at", Double),
    Column("turn_at", Double, nullable=False, server_default="0"),  # See queue/ready_jobs.py.
    Column("code", Text, nullable=False, server_default=""),
    Column("revision", Integer, nullable=False, server_default="0"),  # See next_revision.
    _token(nullable=False, server_default="0", default=new_token),  # A new one for each revision.
    Column("code_needed", Text, nullable=False, server_default=""),  # See jobs/spec.py.
    Column("code_history", Json),
    Column("doubt", Text),  # See jobs/results/exactness.py.
    Column("submission", BigInteger),  # In a sweep, the id of its first job.
    Column("digest", Json, nullable=False, server_default="{}"),  # See audit/digests.py.
    Column("owner", Text, nullable=False, server_default=""),
    Column("max_cpu", Double),  # See queue/budgets.py.
    Column("pause_at_cpu", Double),
    Column("started_at", Double),
    # The rest is written once, when the job becomes final.
    Column("finished_at", Double),
    Column("count", ExactInteger),
    Column("solutions", ExactInteger),  # Only in a weighted job, whose count is not their number.
    Column("nodes", ExactInteger),
    Column("result", Json),
    _one_of("job_state", "state", State),
    _one_of("job_kind", "kind", KindName),
    CheckConstraint("(state IN ('done', 'cancelled')) = (result IS NOT NULL)", name="job_result"),
    Index("job_finishable", "id", **_only("state IN ('queued', 'running', 'paused')")),
    sqlite_autoincrement=True,
)
is_active = in_state(job, *ACTIVE)
is_finishable = in_state(job, *ACTIVE, State.PAUSED)
QUEUE_ORDER = job.c.priority.desc(), job.c.turn_at, job.c.id
_IN_QUEUE = _only("state IN ('queued', 'running')")
Index("job_queue", *QUEUE_ORDER, **_IN_QUEUE)
Index("job_queue_by_owner", job.c.owner, *QUEUE_ORDER, **_IN_QUEUE)
NEEDS = job.c.problem, job.c.tree, job.c.code_needed
Index("job_queue_by_tree", *NEEDS, job.c.owner, *QUEUE_ORDER, **_IN_QUEUE)
Index("job_summary", job.c.owner, job.c.problem, job.c.state)  # Counting them reads no wide row.


def next_revision() -> dict[str, Any]:
    """Return the values that make every process drop what it has built for a job."""
    return {"revision": job.c.revision + 1, "token": new_token()}


deletion = Table("deletion", metadata, _key("job_id"))
"""The deleted jobs whose results and solutions are not all gone yet."""

instance = Table(
    "instance",
    metadata,
    _key("job_id"),
    _key("number"),
    _required("data", Text),
    Column("line", BigInteger),
    Column("name", Text),
    Column("error", Text),
    sqlite_with_rowid=False,
)

instance_page = Table(
    "instance_page",
    metadata,
    _key("job_id"),
    _key("first"),
    _required("data", Text),
    _required("others", Json),
)
"""A large batch has pages in place of rows in `instance`. See jobs/instances.py."""

input_file = Table(
    "input_file", metadata, _key("job_id"), _key("number"), _required("content", LargeBinary)
)

code_file = Table("code_file", metadata, _key("hash", Text), _required("content", LargeBinary))
job_file = Table(
    "job_file", metadata, _key("job_id"), _key("hash", Text), Index("job_file_by_hash", "hash")
)
"""The rows of `code_file` that each job has. See `store/jobs/code.py`."""

log = Table(
    "log",
    metadata,
    _key("job_id"),
    _key("position"),  # The size of the job's log up to the end of this entry.
    _required("logged_at", Double),
    _required("host", Text),
    _required("piece", BigInteger),
    Column("config", BigInteger),
    Column("seed", BigInteger),
    _required("text", Text),
)

piece = Table(
    "piece",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", BigInteger, ForeignKey("job.id"), nullable=False),
    _required("state", Text, PieceState.READY.value),
    _required("epoch", BigInteger, 0),  # Rises with each change, which an export watches for.
    _token(),  # A new one for each lease.
    _required("origin", JsonPath),
    _required("start", JsonPath),
    _required("end", JsonPath),
    _required("low", Double),
    _required("high", Double),
    Column("bound", Json),
    Column("checkpoint", Json),
    _required("failures", Integer, 0),  # Since the last commit.
    _required("retries", Integer, 0),
    Column("worker_id", BigInteger),
    Column("pid", Integer),
    _required("claimed_at", Double, 0),
    Column("lease_until", Double),
    # The sums of the rows that its commits have written. See audit/digests.py.
    Column("result_sum", BigInteger, nullable=False, server_default="0"),
    Column("run_sum", BigInteger, nullable=False, server_default="0"),
    Column("solution_sum", BigInteger, nullable=False, server_default="0"),
    # The workers that have committed to it, and those that may not claim it: `pieces.worker_list`.
    Column("workers", Text, nullable=False, server_default=""),
    Column("barred", Text, nullable=False, server_default=""),
    _one_of("piece_state", "state", PieceState),
    CheckConstraint("(state = 'leased') = (lease_until IS NOT NULL)", name="piece_lease"),
    CheckConstraint("(state = 'leased') = (token IS NOT NULL)", name="piece_token"),
    Index("piece_by_job", "job_id"),
    Index("piece_open", "job_id", "state", "low", **_only("state IN ('ready', 'leased')")),
    Index("piece_leased", "worker_id", **_only("state IN ('leased')")),
    sqlite_autoincrement=True,
)
is_ready = in_state(piece, PieceState.READY)
is_leased = in_state(piece, PieceState.LEASED)
is_open = in_state(piece, PieceState.READY, PieceState.LEASED)


def has_piece(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Test, in a query on `job`, whether a job has such a piece.

    Given EXISTS instead, PostgreSQL may read all the pieces of all the jobs.
    """
    one = select(piece.c.id).where(piece.c.job_id == job.c.id, *conditions).limit(1)
    return one.scalar_subquery().is_not(None)


tally = Table(
    "tally",
    metadata,
    _key("job_id"),
    _key("branch"),
    _key("piece_id"),
    _required("count", ExactInteger),
    _required("symmetric", ExactInteger),
    _required("nodes", ExactInteger),
    _required("cpu_seconds", Double),
    _required("stored", BigInteger),
    Column("value", ExactInteger),
    Column("details", Json),
    Column("witness", JsonSolution),
    Column("missing_images", ExactInteger, nullable=False, server_default="0"),
    Column("moments", JsonMoments),
    Column("weight", ExactInteger),
    Column("counts_by", JsonCounts),
)

statistic_count = Table(
    "statistic_count",
    metadata,
    _key("job_id"),
    _key("position"),
    _required("value", Json),
    _required("count", ExactInteger),
)
"""The counts by a statistic of a job that has ended, with the values ascending."""

NO_WORKER = 0
"""The `worker_id` of the effort that stands for a job's copied or imported runs."""

effort = Table(
    "effort",
    metadata,
    _key("job_id"),
    _key("worker_id"),
    _key("pid", Integer),
    _required("slices", BigInteger),
    _required("cpu_seconds", Double),
    _required("busy_seconds", Double),
    _required("stored", BigInteger),
    _required("finished", BigInteger),
    _required("solved", BigInteger),
    _required("invalid", BigInteger),
    _required("inexact", BigInteger),
    _required("count", ExactInteger),
    _required("nodes", ExactInteger),
    _required("committed_at", Double),
    Column("failed", BigInteger, nullable=False, server_default="0"),
    Column("timeline", JsonTimeline),
    Column("versions", Json),
)

result = Table(
    "result",
    metadata,
    _key("job_id"),
    _key("branch"),
    _required("outcome", Text),
    Column("count", ExactInteger),
    _required("exact", Boolean),
    _required("nodes", ExactInteger),
    _required("cpu_seconds", Double),
    Column("message", Text),
    Column("details", Json),
    Column("line", BigInteger),  # These two are the instance's, for the view.
    Column("name", Text),
    Column("label", Text),
    sqlite_with_rowid=False,
)

run = Table(
    "run",
    metadata,
    _key("job_id"),
    _key("config"),
    _key("seed"),
    _required("solved", Boolean),
    _required("false_optimum", Boolean),
    _required("best_fitness", Double),
    _required("generations", BigInteger),
    _required("evaluations", BigInteger),
    _required("cpu_seconds", Double),
    _required("best", Json),
    _required("history", Json),
    Column("checked", Boolean, nullable=False, server_default=true()),
    Column("exact_fitness", ExactInteger),
    Column("metrics", Json),
    Column("error", Text),
    Column("code", Text),
)

solution = Table(
    "solution",
    metadata,
    _key("job_id"),
    _key("instance"),
    _key("seed"),
    _key("sort_key", LargeBinary),
    Column("class_key", LargeBinary),
    # `verify` checks it against its sort key, so the digest spares itself the time of hashing it.
    Column("solution", Text, nullable=False, info={"follows_from_key": True}),
    _required("properties", Text),
    Column("property_values", Text),
    sqlite_with_rowid=False,
)

worker = Table(
    "worker",
    metadata,
    Column("id", Id, primary_key=True),
    _required("host", Text),
    _required("pid_space", Text),  # Workers that share it can see each other's processes.
    _required("pid", Integer),
    _required("driver", Text),
    _required("version", Text),
    _required("slots", Integer),  # How many processes it has.
    Column("job_id", BigInteger),  # The only job that it claims, if there is just one.
    _required("started_at", Double),
    _required("alive_until", Double),
    Column("problems", Json),  # These three are what it can run. See jobs/code/runnable.py.
    Column("key_id", Text),
    Column("declined", Json),
    _token(),
    Column("has_left", Boolean),  # Whether it has said so. Formats 1 and 2 do not tell.
    Index("worker_by_life", "alive_until"),
    sqlite_autoincrement=True,
)
# The clock is in a subquery so that it is read only once. The index can then be used.
is_alive = worker.c.alive_until > select(Now()).scalar_subquery()

ROWS_OF_A_JOB = (
    *(effort, tally, piece, result, run, solution, statistic_count),
    *(instance, instance_page, input_file, log),
)
"""The tables that have a `job_id`, apart from `deletion` and `job_file`."""


def of_job(table: Table, job_id: Any) -> ColumnElement[bool]:
    """Pick out a job's rows in any table. Its workers are those that have committed a slice of
    it."""
    if table is worker:
        return worker.c.id.in_(select(effort.c.worker_id).where(effort.c.job_id == job_id))
    if table is code_file:
        return code_file.c.hash.in_(select(job_file.c.hash).where(job_file.c.job_id == job_id))
    is_its: ColumnElement[bool] = (job.c.id if table is job else table.c.job_id) == job_id
    return is_its
