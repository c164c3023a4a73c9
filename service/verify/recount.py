"""`verify --recount`: planning the same job by another algorithm, and comparing the two."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import cast

from ..errors import InputError
from ..jobs.plans import Plan, other_algorithm
from ..jobs.records import Record
from ..jobs.spec import State
from ..problems.contract.problem import Instance
from ..problems.contract.tree import Find
from ..store.results import StoredJob
from ..store.status import status
from .checks import Check, differences, verdict

COMPARED = ("outcome", "count", "value", "solved", "best_fitness", "generations", "evaluations")


def plan_recount(job: StoredJob) -> Plan | None:
    """None if the job found a first solution for every instance: the checker has proved those."""
    spec = job.spec
    same = Plan(spec, [Instance(*row[1:]) for row in job.instances()])
    if job.kind.seeded:  # Another algorithm would give other runs, so they are repeated.
        return same
    result = status(job.database, job.id)["result"]
    if spec.find == "first" and result["count"] == max(1, len(same.instances)):
        return None
    if plan := other_algorithm(same, cast(Find, "count" if spec.find == "all" else spec.find)):
        return plan
    raise InputError(f"{spec.problem} has no second algorithm for this job")


def compare(job: StoredJob, recount: StoredJob) -> Check:
    again = status(recount.database, recount.id)
    by = f"job {recount.id} ({again['tree']})"
    if again["state"] != State.DONE:
        return verdict("recount", [f"{by} is {again['state']}"], "")
    faults = (f"{fault} as in {by}" for fault in _faults(job, recount, again["result"]))
    return verdict("recount", faults, f"{by} gives the same result")


def _faults(job: StoredJob, recount: StoredJob, recounted: Record) -> Iterator[str]:
    result = status(job.database, job.id)["result"]
    known = [key for key in ("count", "distinct") if None not in (result[key], recounted[key])]
    yield from differences(result, {key: recounted[key] for key in known})
    if job.kind.same_rows_by_any_tree:
        no_row: Record = {}
        pairs = zip_longest(job.results(), recount.results(), fillvalue=no_row)
        for number, (row, other) in enumerate(pairs, 1):
            expected = {key: other[key] for key in COMPARED if key in other}
            yield from (f"row {number}: {fault}" for fault in differences(row, expected))
