"""A job's status: the record that `vuelta status --json` prints.

Its keys are all made here, except those inside `result`, which come from the job's kind.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ...contract.spans import END
from ...jobs.code.history import CodeHistory
from ...jobs.kinds import kind_of
from ...jobs.planning import spot_checks
from ...jobs.records import Effort, Record, Remainder
from ...jobs.results.exactness import marked_inexact
from ...jobs.results.progress import parts_tell_the_rest
from ...jobs.spec import Spec, State
from ..columns import Now
from ..database.transactions import Database
from ..queue import pieces
from ..queue.waiting import Reasons
from ..results import tallies
from ..tables import NO_WORKER, effort, is_leased, job, piece
from . import job_rows

JOBS_AT_ONCE = 250
MOST_PROGRESS_UNTIL_DONE = 0.999
RECENT_SECONDS = 10
"""A process that committed this recently counts as working, even if it is between two slices."""
EVERYTHING = Remainder((-END[0],), END, 0.0, 1.0)
"""The remainder of a job that has not started, whose pieces then need not be read."""


class _Pieces(NamedTuple):
    total: int = 0
    retries: int = 0
    leased: int = 0
    first_claimed_at: float | None = None
    """The time at which the oldest of the present leases began."""


class _Processes(NamedTuple):
    """The numbers of processes that have committed a slice of a job."""

    total: int = 0
    recent: int = 0
    uncommitted_seconds: float = 0.0
    """The time since the recent ones' last commits, added up."""
    copied: int = 0
    """The number of runs that the job was stored with, and so no process has made."""


def status(database: Database, job_id: int) -> Record:
    with database.read(by_index=True) as connection:
        (record,) = of_rows(connection, [job_rows.fetch(connection, job_id)])
    return record


def statuses(database: Database, job_ids: Sequence[int]) -> Iterator[Record]:
    """Yield these jobs' statuses, a few hundred to a transaction. A deleted job is left out."""
    for first in range(0, len(job_ids), JOBS_AT_ONCE):
        query = select(job).where(job.c.id.in_(job_ids[first : first + JOBS_AT_ONCE]))
        with database.read(by_index=True) as connection:
            records = list(of_rows(connection, connection.execute(query.order_by(job.c.id)).all()))
        yield from records


def of_rows(connection: Connection, rows: Sequence[job_rows.AnyRow]) -> Iterator[Record]:
    """Yield the status for each row of `job`, with one query on each other table for them all."""
    now = connection.execute(select(Now())).scalar_one()
    ids = [row.id for row in rows]
    begun = [row.id for row in rows if row.state != State.DONE and _has_begun(row)]
    efforts = tallies.efforts(connection, ids)
    piece_counts = _count_pieces(connection, ids)
    process_counts = _count_processes(connection, ids, now)
    found = tallies.by_job(connection, begun) if begun else {}
    remainders = pieces.left_by_job(connection, begun) if begun else {}
    reasons = Reasons(connection)
    for row in rows:
        spec, spent = job_rows.spec_of(row), efforts[row.id]
        of_pieces = piece_counts.get(row.id, _Pieces())
        processes = process_counts.get(row.id, _Processes())
        left = remainders.get(row.id, []) if _has_begun(row) or not spec.branches else [EVERYTHING]
        part_seconds = None
        has_only_failed = spent.failed == spec.branches > 0
        if row.result is None:
            totals = tallies.totals(connection, row.id, spec, found.get(row.id, []), left, spent)
            result, nodes, part_seconds = totals.result, totals.nodes, totals.part_seconds
        else:
            result = kind_of(spec).fill_in_result({"count": row._mapping["count"], **row.result})
            if row.solutions is not None:
                result["solutions"] = row.solutions
            nodes = row.nodes
        working = max(processes.recent, of_pieces.leased)
        done, is_foreseeable = _share_done(row, spec, result, left)
        notes = list(spec.notes)
        if (copied := int(processes.copied)) and not spec.is_imported:
            done = (spent.finished - copied) / max(1, spec.branches - copied)
            notes.append(f"Of its runs, {copied:,} came from the job that it extends.")
        progress = min(max(done, row.progress_floor), MOST_PROGRESS_UNTIL_DONE)
        if part_seconds is not None:
            working = min(working, spec.branches - len(part_seconds))
            running = now - (of_pieces.first_claimed_at or now)
            is_foreseeable &= parts_tell_the_rest(
                part_seconds, spent.busy_seconds, working, running
            )
        seconds_left = None
        waiting_for = reasons.waiting_for(row, spec, spent, at_work=working > 0)
        if row.state == State.RUNNING and is_foreseeable and not waiting_for:
            seconds_left = _seconds_left(done, spent, processes.uncommitted_seconds, working)
        ended = row.finished_at or now
        history = CodeHistory.of(row.code_history)
        note = history.note(row.id, spec.code)
        yield {
            "id": row.id,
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
            "progress": 1.0 if row.state == State.DONE or has_only_failed else round(progress, 6),
            "seconds_left": seconds_left,
            "result": marked_inexact(result) if row.doubt else result,
            "stats": {
                "nodes": nodes,
                "cpu_seconds": round(spent.cpu_seconds, 6),
                "wall_seconds": round(ended - (row.started_at or ended), 3),
                "pieces": of_pieces.total,
                "slices": spent.slices,
                "retries": int(of_pieces.retries),
                "workers": processes.total,
            },
            "notes": [*notes, note] if note else notes,
            "tree": spec.tree,
            "version": row.version,
            "created": datetime.fromtimestamp(row.created_at, UTC).isoformat(timespec="seconds"),
            "waiting_for": waiting_for,
            "code": spec.code or None,
            "code_versions": history.versions(spec.code),
            "owner": row.owner or None,
            "max_cpu": row.max_cpu,
            "doubt": row.doubt,
            "counted_by": spec.counted_by or None,
            "no_distinct": spec.no_distinct,
            "parts": spec.branches if spec.part_order else None,
            "imported": spec.is_imported,
        }


def _has_begun(row: job_rows.AnyRow) -> bool:
    """Tell whether a job's pieces say more than EVERYTHING. Under `best` they start with bounds."""
    return bool(row.started_at) or row.find == "best"


def _share_done(
    row: job_rows.AnyRow, spec: Spec, result: Record, left: Sequence[Remainder]
) -> tuple[float, bool]:
    """Return the share of a job that is done, and whether the time left can be told from that."""
    if spec.spot_check:
        done, is_steady = spot_checks.share_done(spec, left), True
    else:
        done, is_steady = kind_of(spec).share_done(result, left, row.survey)
    may_end_early = spec.goal or spec.find == "best"
    return done, bool(is_steady and not may_end_early)


def _count_pieces(connection: Connection, job_ids: list[int]) -> dict[int, _Pieces]:
    figures = func.count(), func.sum(piece.c.retries), func.count().filter(is_leased)
    oldest = func.min(piece.c.claimed_at).filter(is_leased)
    query = select(piece.c.job_id, *figures, oldest).where(piece.c.job_id.in_(job_ids))
    return {row[0]: _Pieces(*row[1:]) for row in connection.execute(query.group_by(piece.c.job_id))}


def _count_processes(
    connection: Connection, job_ids: list[int], now: float
) -> dict[int, _Processes]:
    recent = effort.c.committed_at > now - RECENT_SECONDS
    uncommitted = func.coalesce(func.sum(now - effort.c.committed_at).filter(recent), 0)
    is_process = effort.c.worker_id != NO_WORKER
    copied = func.coalesce(func.sum(effort.c.finished).filter(~is_process), 0)
    counts = func.count().filter(is_process), func.count().filter(recent)
    query = select(effort.c.job_id, *counts, uncommitted, copied)
    rows = connection.execute(query.where(effort.c.job_id.in_(job_ids)).group_by(effort.c.job_id))
    return {row[0]: _Processes(*row[1:]) for row in rows}


def _seconds_left(done: float, spent: Effort, uncommitted: float, working: int) -> float | None:
    """Share the work left, at the rate so far and less what is uncommitted, among those working."""
    if not (working and done > 0 and spent.busy_seconds):
        return None
    work_left = spent.busy_seconds * (1 - done) / done
    return round(max(work_left - uncommitted, work_left / 2) / working, 1)
