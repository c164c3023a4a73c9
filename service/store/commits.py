"""The one transaction that ends a slice."""

from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Table, insert, select, update
from sqlalchemy.exc import IntegrityError

from ..errors import VueltaError
from ..jobs.records import Effort, Gains, Holder, Lease, Tally
from . import bulk, pieces, tables
from .columns import Now
from .database import Database
from .tables import PieceState, piece


def commit_if_held(database: Database, lease: Lease, holder: Holder, gains: Gains) -> bool:
    """False if the lease has ended: it was taken back, or this very commit is already in."""
    if gains.remaining:
        values = pieces.ended(PieceState.READY) | gains.remaining[0]._asdict()
    else:
        values = pieces.ended(PieceState.DONE) | {"start": lease.part.end, "checkpoint": None}
    with database.write() as connection:
        guarded = update(piece).where(pieces.if_held(lease)).values(values | {"failures": 0})
        if not connection.execute(guarded).rowcount:
            return False
        pieces.add(connection, lease.job, gains.remaining[1:])
        for branch, tally in gains.tallies.items():
            key = {"job_id": lease.job, "branch": branch, "piece_id": lease.piece}
            _add(connection, tables.tally, key, tally)
        key = {"job_id": lease.job, "worker_id": holder.worker, "pid": holder.pid}
        _add(connection, tables.effort, key, gains.effort, committed_at=Now())
        bulk.insert(connection, tables.result, lease.job, gains.results)
        bulk.insert(connection, tables.run, lease.job, gains.runs)
        try:
            bulk.insert(connection, tables.solution, lease.job, gains.solutions)
        except IntegrityError:
            raise VueltaError(
                "two paths lead to the same solution, so it is counted twice"
            ) from None
    return True


def _add(
    connection: Connection, table: Table, key: dict[str, int], gained: Tally | Effort, **more: Any
) -> None:
    """Add in Python, which is exact. No one else writes the row: it is a piece's or a process's."""
    where = [table.c[column] == value for column, value in key.items()]
    columns = [table.c[field.name] for field in fields(gained)]
    if row := connection.execute(select(*columns).where(*where)).first():
        total: Any = type(gained)(*row)
        total.add(gained)
        connection.execute(update(table).where(*where).values(**more), vars(total))
    else:
        connection.execute(insert(table).values(**more), key | vars(gained))
