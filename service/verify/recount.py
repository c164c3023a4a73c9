"""`verify --recount`: planning the same job by another tree, and comparing the two."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from ..errors import InputError
from ..jobs.planning.plans import Plan
from ..jobs.records import Record
from ..jobs.spec import Spec, State
from ..store.jobs.status import status
from ..store.results import counts
from ..store.results.result_rows import StoredJob
from ..stored_code import access
from . import rechecking
from .checks import Check, count_differences, differences, passed, skipped, verdict

COMPARED = ("outcome", "count", "value", "solved", "best_fitness", "generations", "evaluations")
# The estimate of a recount's cost takes a share of the job's CPU time, within these limits.
ESTIMATE_SHARE = 0.02
SHORTEST_ESTIMATE_SECONDS = 0.5
LONGEST_ESTIMATE_SECONDS = 10.0
# A recount goes without a memo key if it keeps to the larger of these: a time, and a multiple of
# the job's time.
AFFORDABLE_SECONDS = 60.0
AFFORDABLE_FACTOR = 10


class Cost(NamedTuple):
    """The CPU seconds that a recount will take. What cannot be foreseen is None."""

    likely: float | None = None
    low: float | None = None
    high: float | None = None


def plan_recount(job: StoredJob) -> Plan | None:
    """Plan a job's recount. Return None if it needs none.

    That is so if it found a first solution for every instance, since the checker has proved those.
    """
    spec, same = job.spec, job.plan()
    if not job.kind.can_be_recounted:
        raise InputError("an estimate is not recounted: run it with another --seed or --strategy")
    shown = status(job.database, job.id)
    is_proved = spec.find == "first" and shown["result"]["count"] == max(1, len(same.instances))
    if is_proved and not (job.history.refuted_by or job.history.is_mixed(spec.code)):
        return None
    plan = access.own(job).call(rechecking.plan_recount, same)
    if spec.uses_key and not _is_affordable(job, plan):
        plan = access.own(job).call(rechecking.plan_recount, same, by_other_tree=False)
    return access.with_own_code(job, plan)


def _is_affordable(job: StoredJob, plan: Plan) -> bool:
    likely, _, high = cost(job, plan)
    most = max(AFFORDABLE_SECONDS, AFFORDABLE_FACTOR * cpu_seconds(job))
    return likely is not None and high is not None and likely <= most


def cpu_seconds(job: StoredJob) -> float:
    return float(status(job.database, job.id)["stats"]["cpu_seconds"])


def cost(job: StoredJob, plan: Plan) -> Cost:
    spent = cpu_seconds(job)
    if plan.spec.tree == job.spec.tree or job.kind.seeded or job.spec.part_order:
        return Cost(spent, spent, spent)
    seconds = min(max(ESTIMATE_SHARE * spent, SHORTEST_ESTIMATE_SECONDS), LONGEST_ESTIMATE_SECONDS)
    try:
        found = access.own(job).call(rechecking.cost_of, plan._replace(code=None), seconds)
    except Exception:  # It cannot say, or a plug-in raises an error, which the recount will report.
        return Cost()
    return Cost(found["cpu_seconds"], *found["cpu_seconds_interval"] or ())


def shared_code(job: StoredJob, recount: Spec) -> str:
    """Describe what the two counts have in common, in which a recount cannot see an error."""
    if job.kind.seeded:
        return "the same code repeats the runs, which cannot show an error in it"
    if recount.uses_key:
        return "without @memo_key it would take too long, so it uses the key and settles nothing"
    if recount.part_order and recount.branches != job.spec.branches:
        return (
            f"the same program counts in {recount.branches:,} parts, which tests its splitting, but"
            " cannot show an error that it makes however it is split"
        )
    if recount.part_order:
        return "the command does not take the number of parts, so the same parts are run again"
    if len(pair := {job.spec.tree, recount.tree}) == 1:
        return "the same tree counts again, which cannot show an error in its code"
    if job.spec.uses_key:
        return "the recount goes without @memo_key, but shares the plug-in's other rules"
    has_one_kernel, shared = access.own(job).call(rechecking.in_common, pair)
    if recount.code and not recount.is_bundled:
        shared = ["the plug-in's own rules", *shared]
    kernels = "run one kernel, and share" if has_one_kernel else "have separate kernels, but share"
    listed = ", ".join([*shared, "the reading of the input"])
    return (
        f"the trees {job.spec.tree} and {recount.tree} {kernels} {listed} and the engine."
        " An error there may be in both counts"
    )


def compare(job: StoredJob, recount: StoredJob) -> Check:
    again = status(recount.database, recount.id)
    is_same_tree = again["tree"] == job.spec.tree and not job.kind.seeded
    remark = ", the same tree" if is_same_tree else ""
    by = f"job {recount.id} ({again['tree']}{remark})"
    if again["state"] != State.DONE:
        return verdict("recount", [f"{by} is {again['state']}"], "")
    faults = (f"{fault} as in {by}" for fault in _faults(job, recount, again["result"]))
    same = f"{by} gives the same result{_kernel_remark(job, recount.spec)}"
    check = verdict("recount", faults, same)
    if recount.spec.uses_key and passed([check]):
        return skipped("recount", f"{same}, but it uses @memo_key too, and so settles nothing")
    return check


def _kernel_remark(job: StoredJob, recount: Spec) -> str:
    """Return the gist of `shared_code`, for the row that goes into reports."""
    pair = {job.spec.tree, recount.tree}
    if len(pair) == 1 or job.kind.seeded:
        return ""
    if recount.part_order:
        return f", in {recount.branches:,} parts"
    if job.spec.uses_key:
        return ", without @memo_key"
    if access.own(job).call(rechecking.in_common, pair)[0]:
        return ", with the same kernel"
    return ", from the same rules" if recount.code else ", with another kernel"


def _faults(job: StoredJob, recount: StoredJob, recounted: Record) -> Iterator[str]:
    result = status(job.database, job.id)["result"]
    figures = "count", "solutions", "distinct"
    known = [key for key in figures if None not in (result.get(key), recounted.get(key))]
    if "value" in recounted and not job.kind.has_instances:
        known.append("value")
    yield from differences(result, {key: recounted[key] for key in known})
    if job.spec.counted_by:
        yield from count_differences(
            *(counts.read(each.database, each.id)[0] for each in (job, recount))
        )
    if job.kind.same_rows_by_any_tree:
        no_row: Record = {}
        pairs = zip_longest(job.results(), recount.results(), fillvalue=no_row)
        for number, (row, other) in enumerate(pairs, 1):
            expected = {key: other[key] for key in COMPARED if key in other}
            yield from (f"row {number}: {fault}" for fault in differences(row, expected))
