"""A job's pieces: adding them, and reading which spans they cover and what is left of those."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, insert, select

from ...contract.spans import Span
from ...jobs.planning.spot_checks import PlannedPiece
from ...jobs.records import Record, Remainder
from ..tables import PieceState, piece

REMAINDER_COLUMNS = [piece.c[name] for name in Remainder._fields]


def add(
    connection: Connection, job_id: int, remainders: Sequence[Remainder], barred: str = ""
) -> None:
    if remainders:
        connection.execute(insert(piece), [_row(job_id, each, barred) for each in remainders])


def add_planned(connection: Connection, job_id: int, planned: Sequence[PlannedPiece]) -> None:
    """Store a spot check's pieces. Its gaps are dropped from the start."""
    rows = [
        _row(job_id, each.remainder, worker_list(each.barred))
        | {"state": (PieceState.DROPPED if each.is_gap else PieceState.READY).value}
        for each in planned
    ]
    connection.execute(insert(piece), rows)


def _row(job_id: int, remainder: Remainder, barred: str) -> Record:
    return {"job_id": job_id, "origin": remainder.start, "barred": barred, **remainder._asdict()}


def worker_list(workers: Iterable[int]) -> str:
    """Write workers' ids as `(3)(17)`, in which SQL can find one, and to which it can add one."""
    return "".join(f"({each})" for each in sorted(workers))


def workers_in(listed: str) -> frozenset[int]:
    return frozenset(map(int, listed.replace(")", "").split("(")[1:]))


def left(connection: Connection, job_id: int) -> list[Remainder]:
    return left_by_job(connection, [job_id])[job_id]


def left_by_job(
    connection: Connection, job_ids: Sequence[int]
) -> defaultdict[int, list[Remainder]]:
    """Return each job's remainders, without their checkpoints, which can be large."""
    columns = (each for each in REMAINDER_COLUMNS if each is not piece.c.checkpoint)
    undone = piece.c.job_id.in_(job_ids), piece.c.state != PieceState.DONE.value
    found = defaultdict(list)
    for job_id, *values in connection.execute(select(piece.c.job_id, *columns).where(*undone)):
        found[job_id].append(Remainder(*values))
    return found


def spans(connection: Connection, job_id: int) -> list[Span]:
    """List the whole span of each piece, including the part that it has finished."""
    query = select(piece.c.origin, piece.c.end).where(piece.c.job_id == job_id)
    return [Span(*row) for row in connection.execute(query)]
