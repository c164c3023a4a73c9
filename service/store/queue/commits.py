"""The one transaction that ends a slice. It runs often, so its statements are built just once."""

from collections import Counter
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Table, Text, bindparam, case, insert, select, update
from sqlalchemy.exc import IntegrityError

from ...errors import InputError
from ...jobs.records import Effort, Lease, ProcessId, Remainder, SliceResult, Tally, TimedEffort
from .. import tables
from ..audit import digests
from ..columns import Now
from ..database import bulk
from ..database.transactions import Database
from ..results.solution_blocks import insert_statement
from ..tables import PieceState, piece
from . import leases, pieces


class _Accumulator:
    """A table whose rows are read, added to and written back, as only Python adds big counts.

    That needs no lock, as a row has one writer: the process that has the piece's lease, for a
    tally, or the process whose effort it is.
    """

    def __init__(self, table: Table, record: type[Tally | Effort]) -> None:
        self._record = record
        self._key = [column.name for column in table.primary_key]
        this = [table.c[name] == bindparam(f"its_{name}") for name in self._key]
        self._select = select(*(table.c[field.name] for field in fields(record))).where(*this)
        self._update, self._insert = update(table).where(*this), insert(table)

    def add(
        self, connection: Connection, key: tuple[int, ...], gained: Tally | Effort, **stamps: Any
    ) -> None:
        named = dict(zip(self._key, key, strict=True))
        this = {f"its_{name}": value for name, value in named.items()}
        if row := connection.execute(self._select, this).first():
            total: Any = self._record(*row)
            total.add(gained)
            connection.execute(self._update, this | vars(total) | stamps)
        else:
            connection.execute(self._insert, named | vars(gained) | stamps)


_TALLIES = _Accumulator(tables.tally, Tally)
_EFFORTS = _Accumulator(tables.effort, TimedEffort)
_listed = bindparam("listed", type_=Text)
_with_worker = case(
    (piece.c.workers.contains(_listed), piece.c.workers), else_=piece.c.workers + _listed
)
_CHECKPOINT, _FINISH = (
    update(piece)
    .where(leases.is_held)
    .values(leases.ended(state) | digests.increments() | {"failures": 0, "workers": _with_worker})
    .returning(piece.c.barred, Now().label("now"))
    for state in (PieceState.READY, PieceState.DONE)
)


def commit_if_held(
    database: Database, lease: Lease, process_id: ProcessId, result: SliceResult
) -> bool:
    """Store a slice's result and end its lease, and tell whether that was done.

    It is not if the lease has ended: it was taken back, or this same commit was already made.
    """
    span = result.kept or lease.remainder
    if result.remainders:
        guarded, values = _CHECKPOINT, result.remainders[0]._asdict()
    else:
        guarded, values = _FINISH, {"start": span.end, "checkpoint": None}
    if result.kept:  # A failover may have lost the hand-over, and with it the new pieces.
        guarded = guarded.where(piece.c.end == result.kept.end)
    sums = Counter[str]()
    # The statements are made before the transaction begins, so that it holds its locks briefly.
    shared: dict[str, Any] = {"job": lease.job, "sums": sums, "is_sqlite": database.is_sqlite}
    rows = list(bulk.inserts(tables.result, rows=result.rows, **shared))
    for columns in result.result_columns:
        rows += bulk.inserts_by_column(tables.result, columns=columns, **shared)
    rows += bulk.inserts(tables.run, rows=result.runs, **shared)
    solutions = list(bulk.inserts(tables.solution, rows=result.solutions, **shared))
    solutions += (insert_statement(block=each, **shared) for each in result.packed_solutions)
    values |= digests.increment_parameters(sums) | {
        "listed": pieces.worker_list([process_id.worker]),
    }
    with database.write() as connection:
        if not (held := connection.execute(guarded, leases.held(lease) | values).first()):
            return False
        pieces.add(connection, lease.job, result.remainders[1:], held.barred)
        for branch, tally in result.tallies.items():
            _TALLIES.add(connection, (lease.job, branch, lease.piece), tally)
        effort = result.timed_effort(ended=held.now)
        _EFFORTS.add(connection, (lease.job, *process_id), effort, committed_at=held.now)
        bulk.execute(connection, rows)
        try:
            bulk.execute(connection, solutions)
        except IntegrityError:
            raise InputError(
                "two paths lead to one solution, so it is counted twice. If the two are different"
                " things, keep in the state what tells them apart, or only count with --find count"
            ) from None
    return True


def hand_over_if_held(database: Database, lease: Lease, rest: list[Remainder]) -> None:
    """Make new pieces of the end of a leased piece, which goes on with what lies before them."""
    shortened = {"end": rest[0].start, "high": rest[0].low, "checkpoint": None}
    is_first_try = piece.c.end == lease.remainder.end  # A lost reply has it sent again.
    guarded = update(piece).where(leases.is_held, is_first_try).returning(piece.c.barred)
    guarded = guarded.values(shortened | {"epoch": piece.c.epoch + 1})
    with database.write() as connection:
        if held := connection.execute(guarded, leases.held(lease)).first():
            pieces.add(connection, lease.job, rest, held.barred)
