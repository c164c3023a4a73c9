"""Streams that can follow the database as it changes: jobs' states, and a job's log.

Both wait out an outage, and then go on where they were.
"""

import logging
import time
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain

from ..jobs.records import Record
from ..jobs.spec import ACTIVE
from ..retry import Outage
from ..store.database.transactions import Database
from ..store.jobs import job_rows, listing, logs, status
from ..store.jobs.listing import JobFilter
from ..store.results.result_rows import StoredJob

PAUSE_SECONDS = 0.25
PAUSE_FACTOR = 20
"""The pause between two looks at all the jobs is at least so many times as long as a look."""

log = logging.getLogger("vuelta")


def job_changes(database: Database, wanted: JobFilter, limit: int | None) -> Iterator[Record]:
    """Yield the status of the latest jobs, and then of each that is new or changes its state."""
    in_any_state, outage = wanted._replace(state=None), Outage()
    seen = listing.texts(database, "state", in_any_state)
    changed = listing.latest(database, wanted, limit, 0)
    while True:
        look_seconds = 0.0
        with outage:
            for record in status.statuses(database, changed):
                seen[record["id"]] = record["state"]  # It may have changed once more.
                if wanted.state in (None, record["state"]):
                    yield record
            changed, began = [], time.monotonic()
            states = listing.texts(database, "state", in_any_state)
            changed = sorted(id for id, state in states.items() if seen.get(id) != state)
            look_seconds = time.monotonic() - began
        if not changed or outage.ongoing:
            time.sleep(max(PAUSE_SECONDS, PAUSE_FACTOR * look_seconds))


def log_lines(job: StoredJob, seed: int | None, *, follow: bool) -> Iterator[Record]:
    """Check the seed at once, and return an iterator over the lines of the job's log."""
    if seed is not None:
        job.require_experiment("its log is tagged by piece", seed)
    if logs.has_lost_its_start(job.database, job.id):
        message = "job %d has printed more than it keeps: this is the last %s characters"
        log.warning(message, job.id, f"{logs.MOST_CHARACTERS:,}")
    return _read_log(job, seed, follow)


def last_log_lines(job: StoredJob, seed: int | None, lines: int) -> list[Record]:
    entries = logs.last(job.database, job.id, seed, lines)  # Each has at least one line.
    return list(deque(chain.from_iterable(map(_lines_of, entries)), lines))


def _read_log(job: StoredJob, seed: int | None, follow: bool) -> Iterator[Record]:
    position, outage = 0, Outage()
    while True:
        with outage:
            # Asked first, since a job's last lines are stored before it ends.
            is_active = job_rows.state(job.database, job.id) in ACTIVE
            for row in logs.after(job.database, job.id, position, seed):
                position = row.position
                yield from _lines_of(row)
            if not (follow and is_active):
                return
        time.sleep(PAUSE_SECONDS)


def _lines_of(row: job_rows.AnyRow) -> Iterator[Record]:
    when = datetime.fromtimestamp(row.logged_at, UTC).isoformat(timespec="seconds")
    tags = {"time": when, "host": row.host, "piece": row.piece, "config": row.config}
    for text in row.text.removesuffix("\n").split("\n"):
        yield tags | {"seed": row.seed, "text": text.removesuffix("\r")}
