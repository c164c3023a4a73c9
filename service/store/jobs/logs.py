"""What users' code has printed. A job keeps the end of its log, up to a limit."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, delete, func, insert, select

from ...inputs.texts import storable
from ..columns import Now
from ..database import bulk
from ..database.transactions import Database
from ..tables import job, log
from .job_rows import AnyRow

MOST_CHARACTERS = 2_000_000
ROW_CHARACTERS = 50
"""Each entry counts as so many more characters, which also limits the number of rows."""


class Entry(NamedTuple):
    """Some lines that one run, or one piece of a search, has printed."""

    piece: int
    config: int | None
    seed: int | None
    text: str

    @property
    def size(self) -> int:
        return len(self.text) + ROW_CHARACTERS


def append(
    database: Database, job_id: int, token: int, host: str, entries: Sequence[Entry], dropped: int
) -> None:
    """Add entries to the log of the job with this token, and delete those that no longer fit.

    `dropped` is the size of the entries before these that were too many to be stored.
    """
    with database.write() as connection:
        # The lock makes positions rise in the order of commits, so a follower misses none.
        this = select(job.c.id).where(job.c.id == job_id, job.c.token == token)
        if not connection.scalar(this.with_for_update(key_share=True)):
            return
        of_job = log.c.job_id == job_id
        position = connection.scalar(select(func.max(log.c.position)).where(of_job)) or 0
        position, rows = position + dropped, []
        for entry in entries:
            position += entry.size
            rows.append(entry._asdict() | {"text": storable(entry.text), "position": position})
        connection.execute(insert(log).values(job_id=job_id, host=host, logged_at=Now()), rows)
        if (oldest := position - MOST_CHARACTERS) > 0:
            start = log.c.position - func.length(log.c.text) - ROW_CHARACTERS
            # The first test is for the index. No entry is as long as half of the limit.
            is_old = log.c.position < oldest + MOST_CHARACTERS // 2, start < oldest
            connection.execute(delete(log).where(of_job, *is_old))


def after(database: Database, job_id: int, position: int, seed: int | None) -> Iterator[AnyRow]:
    """Yield a job's entries after this position, or only those of one seed."""
    query = _entries(job_id, seed).where(log.c.position > position)
    return bulk.pages(database, query, [log.c.position])


def last(database: Database, job_id: int, seed: int | None, entries: int) -> Sequence[AnyRow]:
    query = _entries(job_id, seed).order_by(log.c.position.desc()).limit(entries)
    with database.read(by_index=True) as connection:
        return connection.execute(query).all()[::-1]


def _entries(job_id: int, seed: int | None) -> Select[*tuple[Any, ...]]:
    query = select(*log.c["position", "logged_at", "host", "piece", "config", "seed", "text"])
    return query.where(log.c.job_id == job_id, *([] if seed is None else [log.c.seed == seed]))


def has_lost_its_start(database: Database, job_id: int) -> bool:
    first = next(after(database, job_id, 0, None), None)
    return bool(first and first.position > len(first.text) + ROW_CHARACTERS)
