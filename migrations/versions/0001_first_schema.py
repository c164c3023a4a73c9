"""The first schema, with the views that users query."""

from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _create_tables()
    _create_views(sqlite=op.get_bind().dialect.name == "sqlite")
    op.execute(sa.text("INSERT INTO installation (id) VALUES (:id)").bindparams(id=uuid4().hex))


def _create_tables() -> None:
    op.create_table(
        "installation",
        _key("id", sa.Text),
    )
    op.create_table(
        "job",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", sa.Text),
        _required("problem", sa.Text),
        _required("kind", sa.Text),
        _required("params", sa.Text),
        _required("tree", sa.Text),
        sa.Column("find", sa.Text),
        sa.Column("strategy", sa.Text),
        _required("plan", sa.Text),
        _required("version", sa.Text),
        _required("priority", sa.Integer),
        _required("state", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("survey", sa.Text),
        _required("surveyed_at_cpu", sa.Double),
        _required("progress_floor", sa.Double),
        _required("created_at", sa.Double),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.Column("count", sa.Text),
        sa.Column("nodes", sa.Text),
        sa.Column("result", sa.Text),
        sa.CheckConstraint("kind IN ('moves', 'instances', 'seeds')", name="job_kind"),
        sa.CheckConstraint(
            "(state IN ('done', 'cancelled')) = (result IS NOT NULL)", name="job_result"
        ),
        sa.CheckConstraint(
            "state IN ('queued', 'running', 'paused', 'failed', 'done', 'cancelled')",
            name="job_state",
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("job_by_state", "job", ["state"])
    op.create_table(
        "instance",
        _key("job_id", sa.BigInteger),
        _key("number", sa.BigInteger),
        _required("data", sa.Text),
        sa.Column("line", sa.BigInteger),
        sa.Column("name", sa.Text),
        sa.Column("error", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "piece",
        sa.Column("id", ID, primary_key=True),
        sa.Column("job_id", sa.BigInteger, sa.ForeignKey("job.id"), nullable=False),
        _required("state", sa.Text),
        _required("epoch", sa.BigInteger),
        _required("origin", sa.Text),
        _required("start", sa.Text),
        _required("end", sa.Text),
        _required("low", sa.Double),
        _required("high", sa.Double),
        sa.Column("bound", sa.Text),
        sa.Column("checkpoint", sa.Text),
        _required("failures", sa.Integer),
        _required("retries", sa.Integer),
        sa.Column("worker_id", sa.BigInteger),
        sa.Column("pid", sa.Integer),
        _required("claimed_at", sa.Double),
        sa.Column("lease_until", sa.Double),
        sa.CheckConstraint("(state = 'leased') = (lease_until IS NOT NULL)", name="piece_lease"),
        sa.CheckConstraint("state IN ('ready', 'leased', 'done', 'dropped')", name="piece_state"),
        sqlite_autoincrement=True,
    )
    op.create_index("piece_by_job", "piece", ["job_id"])
    op.create_index(
        "piece_open", "piece", ["job_id", "state", "low"], **_where("state IN ('ready', 'leased')")
    )
    op.create_table(
        "tally",
        _key("job_id", sa.BigInteger),
        _key("branch", sa.BigInteger),
        _key("piece_id", sa.BigInteger),
        _required("count", sa.Text),
        _required("symmetric", sa.Text),
        _required("nodes", sa.Text),
        _required("cpu_seconds", sa.Double),
        _required("stored", sa.BigInteger),
        sa.Column("value", sa.Text),
        sa.Column("details", sa.Text),
        sa.Column("witness", sa.Text),
    )
    op.create_table(
        "effort",
        _key("job_id", sa.BigInteger),
        _key("worker_id", sa.BigInteger),
        _key("pid", sa.Integer),
        _required("slices", sa.BigInteger),
        _required("cpu_seconds", sa.Double),
        _required("busy_seconds", sa.Double),
        _required("stored", sa.BigInteger),
        _required("finished", sa.BigInteger),
        _required("solved", sa.BigInteger),
        _required("invalid", sa.BigInteger),
        _required("inexact", sa.BigInteger),
        _required("count", sa.Text),
        _required("nodes", sa.Text),
        _required("committed_at", sa.Double),
    )
    op.create_table(
        "result",
        _key("job_id", sa.BigInteger),
        _key("branch", sa.BigInteger),
        _required("outcome", sa.Text),
        sa.Column("count", sa.Text),
        _required("exact", sa.Boolean),
        _required("nodes", sa.Text),
        _required("cpu_seconds", sa.Double),
        sa.Column("message", sa.Text),
        sa.Column("details", sa.Text),
        sa.Column("label", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "run",
        _key("job_id", sa.BigInteger),
        _key("config", sa.BigInteger),
        _key("seed", sa.BigInteger),
        _required("solved", sa.Boolean),
        _required("false_optimum", sa.Boolean),
        _required("best_fitness", sa.Double),
        _required("generations", sa.BigInteger),
        _required("evaluations", sa.BigInteger),
        _required("cpu_seconds", sa.Double),
        _required("best", sa.Text),
        _required("history", sa.Text),
    )
    op.create_table(
        "solution",
        _key("job_id", sa.BigInteger),
        _key("instance", sa.BigInteger),
        _key("seed", sa.BigInteger),
        _key("sort_key", sa.LargeBinary),
        sa.Column("class_key", sa.LargeBinary),
        _required("solution", sa.Text),
        _required("properties", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "solution_by_class", "solution", ["job_id", "class_key"], **_where("class_key IS NOT NULL")
    )
    op.create_table(
        "worker",
        sa.Column("id", ID, primary_key=True),
        _required("host", sa.Text),
        _required("pid_space", sa.Text),
        _required("pid", sa.Integer),
        _required("driver", sa.Text),
        _required("version", sa.Text),
        _required("slots", sa.Integer),
        sa.Column("job_id", sa.BigInteger),
        _required("started_at", sa.Double),
        _required("alive_until", sa.Double),
        sqlite_autoincrement=True,
    )
    op.create_index("worker_by_life", "worker", ["alive_until"])


def _create_views(*, sqlite: bool) -> None:
    def number(text: str) -> str:
        """Exact, or null: SQLite would cut a number past 2^63 down without a word."""
        if not sqlite:
            return f"CAST({text} AS NUMERIC)"
        integer = f"CAST({text} AS INTEGER)"
        return f"CASE WHEN CAST({integer} AS TEXT) = {text} THEN {integer} END"

    def moment(seconds: str) -> str:
        return f"datetime({seconds}, 'unixepoch')" if sqlite else f"to_timestamp({seconds})"

    def json(text: str) -> str:
        return text if sqlite else f"CAST({text} AS JSON)"

    op.execute(f"""
        CREATE VIEW jobs AS SELECT
            id, name, problem, {json("params")} AS params, find, strategy, state, priority,
            {number("count")} AS count, count AS count_text, {json("result")} AS result,
            {number("nodes")} AS nodes,
            (SELECT sum(cpu_seconds) FROM effort WHERE job_id = job.id) AS cpu_seconds,
            finished_at - started_at AS wall_seconds,
            {moment("created_at")} AS created_at, {moment("finished_at")} AS finished_at,
            tree, version, error
        FROM job
    """)
    op.execute(f"""
        CREATE VIEW results AS SELECT
            r.job_id, r.branch AS position, r.label AS branch,
            i.number AS instance, i.name, i.line, r.outcome,
            {number("r.count")} AS count, r.count AS count_text, r.exact,
            {number("r.nodes")} AS nodes, r.cpu_seconds, r.message, {json("r.details")} AS details
        FROM result r LEFT JOIN instance i ON i.job_id = r.job_id AND i.number = r.branch
    """)
    op.execute(f"""
        CREATE VIEW runs AS SELECT
            r.job_id, r.config AS instance, {json("i.data")} AS config, r.seed,
            r.solved, r.false_optimum, r.best_fitness, r.generations, r.evaluations, r.cpu_seconds,
            {json("r.best")} AS best, {json("r.history")} AS history
        FROM run r JOIN instance i ON i.job_id = r.job_id AND i.number = r.config
    """)
    op.execute(f"""
        CREATE VIEW solutions AS SELECT
            s.job_id, NULLIF(s.instance, 0) AS instance,
            CASE WHEN j.kind = 'seeds' THEN s.seed END AS seed,
            s.solution, {json("s.solution")} AS cells, s.properties,
            COALESCE(s.class_key, s.sort_key) AS symmetry_class, s.sort_key
        FROM solution s JOIN job j ON j.id = s.job_id
    """)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}
