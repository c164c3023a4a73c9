"""A job as `status` shows it."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, func, select

from ..jobs.progress import share_done
from ..jobs.records import Spec, State
from . import jobs, tallies
from .columns import Now
from .database import Database
from .leases import is_leased
from .tables import effort, piece, worker

ALMOST = 0.999
RECENT_SECONDS = 10
"""A process that committed this lately still counts as working, though it is between slices."""


def status(database: Database, job_id: int) -> dict[str, Any]:
    with database.read() as connection:
        row = jobs.fetch(connection, job_id)
        spec = jobs.spec_of(row)
        now = connection.execute(select(Now())).scalar_one()
        result, nodes = _result(connection, row, spec)
        spent = tallies.total_effort(connection, job_id)
        done = share_done(tallies.left(connection, job_id), row.survey)
        counts = func.count(), func.sum(piece.c.retries), func.count().filter(is_leased)
        of_pieces = select(*counts).where(piece.c.job_id == job_id)
        pieces, retries, leased = connection.execute(of_pieces).one()
        of_efforts = select(effort.c.committed_at).where(effort.c.job_id == job_id)
        silences = [now - committed for committed in connection.scalars(of_efforts)]

    uncommitted = [seconds for seconds in silences if seconds < RECENT_SECONDS]
    working = max(len(uncommitted), leased)
    foreseeable = row.state == State.RUNNING and not spec.goal and spec.find != "best"
    seconds_left = None
    if foreseeable and working and done > 0 and spent.busy_seconds:
        work_left = spent.busy_seconds * (1 - done) / done
        seconds_left = round(max(work_left - sum(uncommitted), work_left / 2) / working, 1)
    progress = min(max(done, row.progress_floor), ALMOST)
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
        "seconds_left": seconds_left,
        "result": result,
        "stats": {
            "nodes": nodes,
            "cpu_seconds": round(spent.cpu_seconds, 6),
            "wall_seconds": round(
                (row.finished_at or now) - (row.started_at or row.finished_at or now), 3
            ),
            "pieces": pieces,
            "slices": spent.slices,
            "retries": int(retries or 0),
            "workers": len(silences),
        },
        "notes": spec.notes,
        "tree": spec.tree,
        "version": row.version,
        "created": datetime.fromtimestamp(row.created_at, UTC).isoformat(timespec="seconds"),
    }


def _result(connection: Connection, row: jobs.AnyRow, spec: Spec) -> tuple[dict[str, Any], int]:
    if row.result is not None:
        return {"count": row._mapping["count"], **row.result}, row.nodes
    added = tallies.add_up(connection, row.id, spec)
    return added.result, added.nodes


def contributions(database: Database, job_id: int) -> list[dict[str, Any]]:
    """What each process did for a job."""
    who = worker.c.id.label("worker"), worker.c.host, effort.c.pid, worker.c.version
    query = select(*who, effort.c.slices, effort.c.cpu_seconds).where(
        effort.c.job_id == job_id, effort.c.worker_id == worker.c.id
    )
    with database.read() as connection:
        rows = connection.execute(query.order_by(worker.c.id, effort.c.pid))
        return [row._asdict() for row in rows]
