"""Storing and reading a job's counts by its statistic."""

from collections import Counter

from sqlalchemy import Connection, select

from ...contract import counts
from ...contract.counts import CountsBy
from ...jobs.spec import FINAL
from ..database import bulk
from ..database.transactions import Database
from ..jobs import job_rows
from ..tables import statistic_count
from . import tallies


def store(connection: Connection, job_id: int, counts_by: CountsBy) -> Counter[str]:
    """Store the counts of a job that is ending, and return their sum for its digest."""
    ascending = enumerate(counts.ascending(counts_by), 1)
    rows = ((position, counts.to_json(value), count) for position, (value, count) in ascending)
    return bulk.insert(connection, statistic_count, job_id, rows)


def read(database: Database, job_id: int) -> tuple[CountsBy, bool]:
    """Return a job's counts so far, and whether they are exact, both from one moment."""
    with database.read() as connection:
        row = job_rows.fetch(connection, job_id)
        if row.state not in FINAL:
            spec = job_rows.spec_of(row)
            return tallies.add_up(connection, job_id, spec, with_counts_by=True).counts_by, False
        query = select(statistic_count.c.value, statistic_count.c.count)
        stored = connection.execute(query.where(statistic_count.c.job_id == job_id))
        found = {counts.from_json(value): count for value, count in stored}
    return found, row.result["exact"] and not row.doubt
