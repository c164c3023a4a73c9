"""Storing the jobs of an exported file, all or none.

Jobs, pieces and workers get new ids here, and whatever refers to them is rewritten. The large
tables refer only to their job, so their rows pass through unchanged.
"""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Connection, MetaData, Table, insert

from ...compact_json import compact
from ...errors import InputError, UnreachableError, VueltaError
from ...jobs.code.history import ELSEWHERE
from ...jobs.code.runnable import Abilities
from ...jobs.kinds import kind_of
from ...jobs.records import Effort, Record
from ...plugins.code.code import hash_of
from ..audit import digests, doubts
from ..database import bulk
from ..database.transactions import Database
from ..jobs import code, job_rows, status
from ..queue import lifecycle, pieces
from ..tables import NO_WORKER, PieceState, code_file, effort, job, new_token, piece, tally, worker
from . import export_file, limits
from .export_file import Block

MALFORMED = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError


def import_jobs(database: Database, path: Path) -> list[int]:
    """Store the jobs of an exported file, and return their new ids."""
    export_file.check(path)
    try:
        with database.write() as connection:
            job_ids = _Import(connection).add(export_file.read(path))
    except (InputError, UnreachableError):
        raise
    except (VueltaError, *MALFORMED) as error:  # The checksum was right, but not the content.
        cause = error if type(error) is ValueError else repr(error)
        raise export_file.damaged(path, cause) from None
    for job_id in job_ids:  # It may have been exported just after its last commit.
        lifecycle.finish_if_complete(database, job_id)
    return job_ids


class _Import:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._new_ids: dict[Table, dict[int, int]] = {job: {}, worker: {}, piece: {}}
        self._sweeps: dict[int, int] = {}
        """The new id of each sweep's first job, by the id that the sweep has in the file."""
        self._job_id = 0
        self._old_sums = Counter[str]()
        """The sums of the present job's small tables, as they stand in the file."""
        self._code_files: set[str] = set()

    def add(self, blocks: Iterable[Block]) -> list[int]:
        for block in blocks:
            if block.table is job:
                self._finish_job()
            elif not self._job_id:
                raise ValueError("it does not begin with a job")
            if block.table in digests.SMALL:
                self._old_sums[block.table.name] += digests.sum_of_columns(*block, block.size)
            self._add_block(block)
        self._finish_job()
        return list(self._new_ids[job].values())

    def _add_block(self, block: Block) -> None:
        table, columns = block
        if table is code_file:
            self._add_code(dict(zip(columns["hash"], columns["content"], strict=True)))
            return
        if table in self._new_ids:
            add_one = {job: self._add_job, worker: self._add_worker, piece: self._add_piece}[table]
            for row in block.rows():
                add_one(dict(zip(columns, row, strict=True)))
            return
        if table is tally:
            self._renumber(block, "piece_id", piece)
        elif table is effort:
            self._renumber(block, "worker_id", worker)
        raw = _raw(table, ("job_id", *columns))
        bulk.insert(self._connection, raw, self._job_id, block.rows())

    def _renumber(self, block: Block, column: str, target: Table) -> None:
        """Put the new ids in a column that refers to the rows of `target`."""
        new_ids = self._new_ids[target] | ({NO_WORKER: NO_WORKER} if target is worker else {})
        if not new_ids.keys() >= set(block.columns[column]):
            raise ValueError(f"a {block.table.name} refers to a {target.name} that is missing")
        block.columns[column] = [new_ids[each] for each in block.columns[column]]

    def _add_code(self, files: dict[str, bytes | None]) -> None:
        """Store a job's code. Other jobs may come to share a file, so its hash is checked."""
        new = {each: content for each, content in files.items() if content is not None}
        self._code_files |= new.keys()
        if any(hash_of(new[each]) != each for each in new) or files.keys() - self._code_files:
            raise ValueError("a file of a job's code is missing, or does not have its hash")
        code.add_files(self._connection, new)
        code.link(self._connection, self._job_id, files)

    def _add_job(self, row: Record) -> None:
        plan, history = json.loads(row["plan"]), json.loads(row["code_history"] or "null")
        if spot_check := plan.get("spot_check"):
            spot_check["job"] = self._new_ids[job].get(spot_check["job"], ELSEWHERE)
            row["plan"] = compact(plan)
        if history:
            recounts = (key for key in ("recounted_by", "refuted_by") if history.get(key))
            row["code_history"] = compact(history | dict.fromkeys(recounts, ELSEWHERE))
        here = {"submission": None, "turn_at": 0.0, "token": new_token()}
        self._job_id = self._insert(job, row | here)
        if not row.get("doubt"):  # An export of version 1 has no such column.
            doubts.decide(self._connection, self._job_id)
        if row["submission"]:
            first = self._sweeps.setdefault(row["submission"], self._job_id)
            job_rows.change(self._connection, self._job_id, submission=first)

    def _add_worker(self, row: Record) -> None:
        """Store a worker as one that has left, unless an earlier job has brought it."""
        if row["id"] not in self._new_ids[worker]:
            gone = dict.fromkeys(["job_id", *Abilities._fields])
            self._insert(worker, row | gone | {"alive_until": 0.0})

    def _add_piece(self, row: Record) -> None:
        """Store a piece without its lease. It forgets any worker that never committed to the
        job."""
        workers = self._new_ids[worker]
        row |= {"job_id": self._job_id, "worker_id": workers.get(row["worker_id"])}
        for name in ("workers", "barred"):
            known = pieces.workers_in(row[name]) & workers.keys()
            row[name] = pieces.worker_list(workers[each] for each in known)
        if row["state"] == PieceState.LEASED:
            row |= {"state": PieceState.READY.value, "lease_until": None}
        self._insert(piece, row)

    def _insert(self, table: Table, row: Record) -> int:
        old_id = row.pop("id")
        raw = _raw(table, ("id", *row))
        new_id: int = self._connection.execute(insert(raw).returning(raw.c.id), row).scalar_one()
        self._new_ids[table][old_id] = new_id
        return new_id

    def _note_code(self) -> None:
        """Store which code the job needs. If that has not come along, a worker must have it."""
        row = job_rows.fetch(self._connection, self._job_id)
        limits.require_sound_spec(spec := job_rows.spec_of(row))
        changes = {"code_needed": spec.code_needed}
        if spec.code_hash and spec.code_hash not in code.hashes_of(self._connection, row.id):
            changes = job_rows.spec_columns(spec.without_stored_code())
        job_rows.change(self._connection, row.id, **changes)

    def _finish_job(self) -> None:
        if self._job_id:
            self._note_code()
            digests.carry_over(self._connection, self._job_id, self._old_sums)
            # A job that could not be read would spoil everybody's list of jobs.
            row = job_rows.fetch(self._connection, self._job_id)
            (shown,) = status.of_rows(self._connection, [row])
            empty = kind_of(job_rows.spec_of(row)).add_up([], [], Effort()).result
            if lacking := empty.keys() - shown["result"].keys():
                raise ValueError(f"a job's result lacks {min(lacking)}")
        self._old_sums.clear()
        self._new_ids[piece].clear()


@cache
def _raw(table: Table, names: tuple[str, ...]) -> Table:
    """Return some columns of a table, with types that store a value just as it is given."""

    def plain(name: str) -> Column[Any]:
        declared = table.c[name]
        kind = getattr(declared.type, "impl", declared.type)
        return Column(name, kind, primary_key=name == "id", info=declared.info)

    return Table(table.name, MetaData(), *map(plain, names))
