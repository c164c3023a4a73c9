"""Storing whether a job's result is in doubt. `jobs/results/exactness.py` has the rule."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, select

from ...errors import NoSuchJobError
from ...jobs.code.history import CodeHistory
from ...jobs.results.exactness import Doubt, doubt_of
from ..database.transactions import Database
from ..jobs import job_rows
from ..tables import effort, worker
from . import digests


def decide(connection: Connection, job_id: int) -> None:
    """Work out the job's doubt and store it. Call this after any change to its spec or history."""
    job_rows.change(connection, job_id, doubt=_doubt_due(job_rows.fetch(connection, job_id)))


def note_second_count(database: Database, job_id: int, other: int, *, agrees: bool) -> None:
    """Note that the job `other` has counted this one again. Only a whole recount can agree."""
    changes = {"recounted_by": other if agrees else None, "refuted_by": None if agrees else other}
    with database.write() as connection:
        _change_history(connection, job_id, **changes)


def note_wrong_bound(database: Database, job_id: int) -> None:
    with database.write() as connection:
        _change_history(connection, job_id, has_wrong_bound=True)


def note_wrong_key(database: Database, job_id: int, token: int | None = None) -> None:
    """Note that a job's memo key is wrong, unless the job no longer has this `token`."""
    with suppress(NoSuchJobError), database.write() as connection:
        if token in (None, job_rows.fetch(connection, job_id, lock=True).token):
            _change_history(connection, job_id, has_wrong_key=True)


def note_changed_programs(connection: Connection, job_id: int) -> None:
    """Put a job that is ending in doubt if a host has run two versions of one of its programs."""
    used = select(worker.c.host, effort.c.versions).where(
        effort.c.job_id == job_id, worker.c.id == effort.c.worker_id
    )
    programs = {
        (host, name, version)
        for host, versions in connection.execute(used)
        for name, version in versions or ()
        if version.startswith("sha256:")
    }
    if len({each[:2] for each in programs}) < len(programs):
        history = CodeHistory.of(job_rows.fetch(connection, job_id).code_history)
        changed = replace(history, programs_changed=True)
        job_rows.change(connection, job_id, code_history=asdict(changed))
        decide(connection, job_id)


def note_audit(database: Database, job_id: int, *, passed: bool) -> None:
    """Note the outcome of `verify`. A mismatch stays the job's doubt until an audit passes."""
    if not passed:
        with database.write() as connection:
            job_rows.change(connection, job_id, doubt=Doubt.FAILED_AUDIT)
        return
    row = job_rows.read(database, job_id)  # An audit that changes nothing must not need to write.
    if row.doubt != _doubt_due(row):
        with database.write() as connection:
            decide(connection, job_id)


def _change_history(connection: Connection, job_id: int, **changes: Any) -> None:
    with digests.changing_job(connection, job_id):
        row = job_rows.fetch(connection, job_id)
        after = replace(CodeHistory.of(row.code_history), **changes)
        job_rows.change(connection, job_id, code_history=asdict(after))
        if row.doubt != Doubt.FAILED_AUDIT:
            decide(connection, job_id)


def _doubt_due(row: job_rows.AnyRow) -> Doubt | None:
    return doubt_of(job_rows.spec_of(row), CodeHistory.of(row.code_history))
