"""The one transaction that ends a slice. Its statements are built once: it runs so often."""

from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Table, bindparam, insert, select, update
from sqlalchemy.exc import IntegrityError

from ..errors import VueltaError
from ..jobs.records import Effort, Gains, Holder, Lease, Tally
from . import bulk, pieces, tables
from .columns import Now
from .database import Database
from .tables import PieceState, piece


class _Ledger:
    """Rows that are added to in Python, which is exact. Each has one writer: a piece's holder,
    or the process that it is about."""

    def __init__(self, table: Table, record: type[Tally | Effort], **stamps: Any) -> None:
        self._record = record
        self._key = [column.name for column in table.primary_key]
        this = [table.c[name] == bindparam(f"its_{name}") for name in self._key]
        self._select = select(*(table.c[field.name] for field in fields(record))).where(*this)
        self._update = update(table).where(*this).values(**stamps)
        self._insert = insert(table).values(**stamps)

    def add(self, connection: Connection, key: tuple[int, ...], gained: Tally | Effort) -> None:
        named = dict(zip(self._key, key, strict=True))
        this = {f"its_{name}": value for name, value in named.items()}
        if row := connection.execute(self._select, this).first():
            total: Any = self._record(*row)
            total.add(gained)
            connection.execute(self._update, this | vars(total))
        else:
            connection.execute(self._insert, named | vars(gained))


_TALLIES = _Ledger(tables.tally, Tally)
_EFFORTS = _Ledger(tables.effort, Effort, committed_at=Now())
_CHECKPOINT, _FINISH = (
    update(piece).where(pieces.is_held).values(pieces.ended(state) | {"failures": 0})
    for state in (PieceState.READY, PieceState.DONE)
)


def commit_if_held(database: Database, lease: Lease, holder: Holder, gains: Gains) -> bool:
    """False if the lease has ended: it was taken back, or this very commit is already in."""
    if gains.remaining:
        guarded, values = _CHECKPOINT, gains.remaining[0]._asdict()
    else:
        guarded, values = _FINISH, {"start": lease.part.end, "checkpoint": None}
    with database.write() as connection:
        if not connection.execute(guarded, pieces.held(lease) | values).rowcount:
            return False
        pieces.add(connection, lease.job, gains.remaining[1:])
        for branch, tally in gains.tallies.items():
            _TALLIES.add(connection, (lease.job, branch, lease.piece), tally)
        _EFFORTS.add(connection, (lease.job, *holder), gains.effort)
        bulk.insert(connection, tables.result, lease.job, gains.results)
        bulk.insert(connection, tables.run, lease.job, gains.runs)
        try:
            bulk.insert(connection, tables.solution, lease.job, gains.solutions)
        except IntegrityError:
            raise VueltaError("two paths lead to one solution, so it is counted twice") from None
    return True
