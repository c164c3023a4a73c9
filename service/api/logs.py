"""Reading a job's log, line by line."""

import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from ..errors import InputError
from ..jobs.records import Record
from ..jobs.spec import ACTIVE
from ..retry import Outage
from ..store.jobs import job_rows, logs
from ..store.results.result_rows import StoredJob

PAUSE_SECONDS = 0.25

log = logging.getLogger("vuelta")


def lines(job: StoredJob, seed: int | None, *, follow: bool) -> Iterator[Record]:
    if seed is not None:
        seeds = job.kind.require_seeds(job.id, "its log is tagged by piece")
        if not any(first <= seed <= last for first, last in seeds.ranges):
            raise InputError(f"job {job.id} has no seed {seed}: it has {seeds}")
    if logs.has_lost_its_start(job.database, job.id):
        message = "job %d has printed more than it keeps: this is the last %s characters"
        log.warning(message, job.id, f"{logs.MOST_CHARACTERS:,}")
    return _lines(job, seed, follow)


def _lines(job: StoredJob, seed: int | None, follow: bool) -> Iterator[Record]:
    position, outage = 0, Outage()
    while True:
        with outage:
            # Asked first, since a job's last lines are stored before it ends.
            is_active = job_rows.state(job.database, job.id) in ACTIVE
            for row in logs.after(job.database, job.id, position, seed):
                position = row.position
                yield from _records(row)
            if not (follow and is_active):
                return
        time.sleep(PAUSE_SECONDS)


def _records(row: job_rows.AnyRow) -> Iterator[Record]:
    when = datetime.fromtimestamp(row.logged_at, UTC).isoformat(timespec="seconds")
    tags = {"time": when, "host": row.host, "piece": row.piece, "config": row.config}
    for text in row.text.removesuffix("\n").split("\n"):
        yield tags | {"seed": row.seed, "text": text.removesuffix("\r")}
