"""Whether a job in parts counts by a statistic, which only its program's output shows."""

from ...errors import InputError
from ...jobs.records import Lease
from ..database.transactions import Database
from . import job_rows

NAME = "statistic"


def settle(database: Database, lease: Lease, *, has_statistic: bool) -> None:
    """Note on the job whether a part has given counts by a statistic. All others must do alike."""
    counted_by = NAME if has_statistic else ""
    with database.write() as connection:
        row = job_rows.fetch(connection, lease.job, lock=True)
        if row.token != lease.job_token:  # The commit will not hold either.
            return
        if (known := row.plan["counted_by"]) is None:
            job_rows.change(connection, lease.job, plan=row.plan | {"counted_by": counted_by})
        elif known != counted_by:
            raise InputError(
                "some parts give a `by` and others do not, so the counts by the statistic would"
                " miss some: print it in every part whose count is not 0"
            )
