"""`verify --recount`: the same job again, by another algorithm."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, cast

from ..errors import InputError
from ..jobs.plans import Plan, other_algorithm
from ..jobs.records import Kind
from ..problems.contract.problem import Instance
from ..problems.contract.tree import Find
from ..store import jobs, results, status
from ..store.database import Database
from .checks import Check, differences, verdict

COMPARED = ("outcome", "count", "value", "solved", "best_fitness", "generations", "evaluations")


def plan_recount(database: Database, job_id: int) -> Plan | None:
    """None if a solution that the checker accepts is all the proof there can be. An experiment
    has no second algorithm, and is repeated."""
    spec = jobs.spec(database, job_id)
    instances = [Instance(*row[1:]) for row in jobs.instances(database, job_id)]
    if spec.kind == Kind.SEEDS:
        return Plan(spec, instances)
    result = status.status(database, job_id)["result"]
    if spec.find == "first" and result["count"] == max(1, len(instances)):
        return None
    find = cast(Find, "count" if spec.find == "all" else spec.find)
    if plan := other_algorithm(Plan(spec, instances), find):
        return plan
    raise InputError(f"{spec.problem} has no second algorithm for this job")


def compare(database: Database, job_id: int, recount_id: int) -> Check:
    again = status.status(database, recount_id)
    by = f"job {recount_id} ({again['tree']})"
    if again["state"] != "done":
        return verdict("recount", [f"{by} is {again['state']}"], "")
    faults = (f"{fault} as in {by}" for fault in _faults(database, job_id, again))
    return verdict("recount", faults, f"{by} gives the same result")


def _faults(database: Database, job_id: int, again: dict[str, Any]) -> Iterator[str]:
    result, spec = status.status(database, job_id)["result"], jobs.spec(database, job_id)
    known = [
        key for key in ("count", "distinct") if None not in (result[key], again["result"][key])
    ]
    yield from differences(result, {key: again["result"][key] for key in known})
    if spec.kind != Kind.MOVES:  # Two trees have different first moves.
        both = (results.results(database, id, spec) for id in (job_id, again["id"]))
        for number, (row, other) in enumerate(zip_longest(*both, fillvalue={}), 1):
            expected = {key: other[key] for key in COMPARED if key in other}
            yield from (f"row {number}: {fault}" for fault in differences(row, expected))
