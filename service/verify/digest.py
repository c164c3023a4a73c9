"""The `digest` check: whether a job's rows are still those that were written."""

from collections.abc import Iterator
from hashlib import sha256

from ..store.audit import digests
from ..store.database.transactions import Database
from .checks import Check, Unreadable, skipped, verdict

TABLES = *digests.SMALL, *digests.INPUTS, *digests.COMMITTED
SHOWN_DIGITS = 16


def check_digest(database: Database, job_id: int) -> Check:
    stored = None
    with Unreadable():
        stored = digests.stored(database, job_id)
    if stored is None:
        return verdict("digest", ["the digest in table job is damaged"], "")
    if not stored:
        return skipped("digest", "the job was stored by release 1, which kept none")
    changed = list(_changed(database, job_id, stored))
    fault = f"table{'s' * (len(changed) > 1)} {', '.join(changed)}: not what was stored"
    short = sha256(repr(sorted(stored.items())).encode()).hexdigest()[:SHOWN_DIGITS]
    return verdict("digest", [fault] * bool(changed), f"every table is as it was stored ({short})")


def _changed(database: Database, job_id: int, stored: dict[str, int]) -> Iterator[str]:
    for table in TABLES:
        now = None
        with Unreadable():
            now = digests.sum_now(database, table, job_id)
        if now is None or now != stored.get(table.name):
            yield table.name
