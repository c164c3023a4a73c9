"""A job's pieces: adding them, and reading which spans they cover and what is left of those."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, insert, select

from ..jobs.records import Remainder
from ..problems.contract.spans import Span
from .tables import PieceState, piece

REMAINDER_COLUMNS = [piece.c[name] for name in Remainder._fields]


def add(connection: Connection, job_id: int, remainders: Sequence[Remainder]) -> None:
    if remainders:
        rows = [{"job_id": job_id, "origin": each.start, **each._asdict()} for each in remainders]
        connection.execute(insert(piece), rows)


def left(connection: Connection, job_id: int) -> list[Remainder]:
    return left_by_job(connection, [job_id])[job_id]


def left_by_job(
    connection: Connection, job_ids: Sequence[int]
) -> defaultdict[int, list[Remainder]]:
    """The work not done, without its checkpoints, which can be large."""
    columns = (each for each in REMAINDER_COLUMNS if each is not piece.c.checkpoint)
    undone = piece.c.job_id.in_(job_ids), piece.c.state != PieceState.DONE.value
    found = defaultdict(list)
    for job_id, *values in connection.execute(select(piece.c.job_id, *columns).where(*undone)):
        found[job_id].append(Remainder(*values))
    return found


def spans(connection: Connection, job_id: int) -> list[Span]:
    """The whole span of each piece, with the part that it has finished."""
    query = select(piece.c.origin, piece.c.end).where(piece.c.job_id == job_id)
    return [Span(*row) for row in connection.execute(query)]
