"""A job's status: the record that `vuelta status --json` prints. Its keys are all made here,
except those inside `result`, which come from the job's kind."""

from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

from ..jobs.progress import share_done
from ..jobs.records import Record
from ..jobs.spec import Spec, State
from . import jobs, pieces, tallies
from .columns import Now
from .database import Database
from .tables import effort, is_leased, piece, worker

MOST_PROGRESS_UNTIL_DONE = 0.999
RECENT_SECONDS = 10
"""A process that committed this recently counts as working, even if it is between two slices."""


def status(database: Database, job_id: int) -> Record:
    with database.read() as connection:
        row = jobs.fetch(connection, job_id)
        spec = jobs.spec_of(row)
        now = connection.execute(select(Now())).scalar_one()
        result, nodes = _result(connection, row, spec)
        spent = tallies.total_effort(connection, job_id)
        done = share_done(pieces.left(connection, job_id), row.survey)
        counts = func.count(), func.sum(piece.c.retries), func.count().filter(is_leased)
        of_pieces = select(*counts).where(piece.c.job_id == job_id)
        piece_count, retries, leased = connection.execute(of_pieces).one()
        of_efforts = select(effort.c.committed_at).where(effort.c.job_id == job_id)
        since_commits = [now - committed for committed in connection.scalars(of_efforts)]

    runs_to_the_end = row.state == State.RUNNING and not spec.goal and spec.find != "best"
    seconds_left = _seconds_left(done, spent.busy_seconds, since_commits, leased)
    progress = min(max(done, row.progress_floor), MOST_PROGRESS_UNTIL_DONE)
    return {
        "id": job_id,
        "name": row.name,
        "problem": spec.problem,
        "params": spec.params,
        "find": spec.find,
        "strategy": spec.strategy,
        "limit": spec.limit,
        "keep": spec.keep,
        "priority": row.priority,
        "state": row.state,
        "error": row.error,
        "progress": 1.0 if row.state == State.DONE else round(progress, 6),
        "seconds_left": seconds_left if runs_to_the_end else None,
        "result": result,
        "stats": {
            "nodes": nodes,
            "cpu_seconds": round(spent.cpu_seconds, 6),
            "wall_seconds": round(
                (row.finished_at or now) - (row.started_at or row.finished_at or now), 3
            ),
            "pieces": piece_count,
            "slices": spent.slices,
            "retries": int(retries or 0),
            "workers": len(since_commits),
        },
        "notes": spec.notes,
        "tree": spec.tree,
        "version": row.version,
        "created": datetime.fromtimestamp(row.created_at, UTC).isoformat(timespec="seconds"),
    }


def _seconds_left(
    done: float, busy_seconds: float, since_commits: list[float], leased: int
) -> float | None:
    """The work left at the rate so far, less what is done but uncommitted, over those working."""
    uncommitted = [seconds for seconds in since_commits if seconds < RECENT_SECONDS]
    working = max(len(uncommitted), leased)
    if not (working and done > 0 and busy_seconds):
        return None
    work_left = busy_seconds * (1 - done) / done
    return round(max(work_left - sum(uncommitted), work_left / 2) / working, 1)


def _result(connection: Connection, row: jobs.AnyRow, spec: Spec) -> tuple[Record, int]:
    """The result and the nodes: as stored if the job is final, and otherwise from its tallies."""
    if row.result is not None:
        return {"count": row._mapping["count"], **row.result}, row.nodes
    totals = tallies.add_up(connection, row.id, spec)
    return totals.result, totals.nodes


def work_by_process(database: Database, job_id: int) -> list[Record]:
    who = worker.c.id.label("worker"), worker.c.host, effort.c.pid, worker.c.version
    query = select(*who, effort.c.slices, effort.c.cpu_seconds).where(
        effort.c.job_id == job_id, effort.c.worker_id == worker.c.id
    )
    with database.read() as connection:
        rows = connection.execute(query.order_by(worker.c.id, effort.c.pid))
        return [row._asdict() for row in rows]
