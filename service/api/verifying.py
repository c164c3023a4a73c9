"""`Job.verify`: the audit, and the further jobs that a recount and a spot check take."""

import logging
import secrets
from contextlib import suppress

from ..errors import InputError, RefusedError
from ..jobs.planning.plans import Plan
from ..render import text
from ..store.audit import doubts
from ..store.queue import lifecycle
from ..store.results.result_rows import StoredJob
from ..stored_code import access
from ..verify import recount as recounting
from ..verify import second_counts, spot_check
from ..verify.audit import audit, history_checks
from ..verify.checks import Check, passed, skipped
from ..verify.plugin_checks import bound_for_recount, key_for_recount
from .backend import Backend
from .local_worker import LocalWorker

DRAWN_SEEDS = 10**6

log = logging.getLogger("vuelta")


def verify(
    backend: Backend,
    job_id: int,
    recount: bool,
    sample: float | str | None,
    seed: int | None,
    processes: int | None,
) -> list[Check]:
    share = None if sample is None else spot_check.parse_share(sample)
    if seed is not None and not share:
        raise InputError("--seed goes with --sample")
    checks, job = audit(backend.database, job_id)
    if checks[0]["check"] != "state":  # A job that is not done has not been audited.
        with suppress(RefusedError):  # Whoever may only read still gets the rows.
            if job and not job.spec.spot_check:
                second_counts.judge_those_not_noted(job)
            doubts.note_audit(backend.database, job_id, passed=passed(checks))
    if not job or job.spec.spot_check or job.spec.is_imported:
        asked = [name for name, given in (("sample", share), ("recount", recount)) if given]
        reason = "the job is damaged or not done"
        if job:
            reason = "the job is itself a sample" if job.spec.spot_check else "the job has no code"
        return checks + [skipped(name, reason) for name in asked]
    further = []
    if share:
        further.append(_spot_check(backend, job, share, seed, processes))
    if recount:
        further.append(_recount(backend, job, processes))
    settled = StoredJob(backend.database, job_id)
    return [*checks, *history_checks(settled), *further]


def _spot_check(
    backend: Backend, job: StoredJob, share: float, seed: int | None, processes: int | None
) -> Check:
    if reason := spot_check.obstacle(job):
        return skipped("sample", reason)
    seed = secrets.randbelow(DRAWN_SEEDS) if seed is None else seed
    check = spot_check.SpotCheck(job, share, seed)
    if not check.chosen:
        return skipped("sample", "nothing had to be searched")

    def store() -> list[int]:
        cost = text.duration(check.cpu_seconds)
        log.warning("Recounting %s. They took %s of CPU time.", check, cost)
        if alone := check.parts_with_no_other_worker():
            log.warning(
                "Every live worker had a hand in %d of them, so those run only here. A worker"
                " that you start now may help.",
                alone,
            )
        if not (unfinished := check.unfinished_job()):
            return backend.store([check.plan()], check.name)
        with suppress(InputError):  # It has just ended.
            lifecycle.resume(backend.database, unfinished)
        return [unfinished]

    LocalWorker.close_resting()  # Its processes may be the very ones that counted.
    try:
        (again,) = backend.solve_here(store, processes)
    except KeyboardInterrupt:
        command = f"vuelta verify {job.id} --sample {share} --seed {seed}"
        log.warning("To go on and then compare: %s", command)
        raise
    return second_counts.judge_spot_check(check, StoredJob(backend.database, again))


def _recount(backend: Backend, job: StoredJob, processes: int | None) -> Check:
    if not (plan := recounting.plan_recount(job)):
        return skipped("recount", "the stored solution is its own proof")

    bound = access.own(job).call(bound_for_recount, job.spec, recounting.cpu_seconds(job))
    if bound and not passed([bound]):
        doubts.note_wrong_bound(backend.database, job.id)
        return bound | {"check": "recount"}
    key = None
    if plan.spec.uses_key:
        key = access.own(job).call(key_for_recount, job.spec, recounting.cpu_seconds(job))
    if key and not passed([key]):
        doubts.note_wrong_key(backend.database, job.id)
        return key | {"check": "recount"}

    def store() -> list[int]:
        _announce_cost(job, plan)
        return backend.store([plan], second_counts.recount_name(job))

    (again,) = backend.solve_here(store, processes)
    check = second_counts.judge_recount(job, StoredJob(backend.database, again))
    if bound:
        check["detail"] += f". Both trust `bound`: {bound['detail']}"
    if key:
        check["detail"] += f". {text.sentence(key['detail'])}"
    return check


def _announce_cost(job: StoredJob, plan: Plan) -> None:
    spent, (likely, low, high) = recounting.cpu_seconds(job), recounting.cost(job, plan)
    if low is None or (high is None and low < spent):  # That bound would read as a promise.
        cost = "an unknown amount"
    elif high is None:
        cost = f"at least {text.duration(low)}"
    else:
        ends = f"{text.duration(low)} to {text.duration(high)}"
        cost = ends if likely is None else f"about {text.duration(likely)}"
        if likely is not None and low < high:
            cost += f" ({ends})"
    took = f"Job {job.id} took {text.duration(spent)}"
    if high is None:
        took += ", and probes cannot tell how much longer this is"
    log.warning("The recount by %s will take %s of CPU time. %s.", plan.spec.tree, cost, took)
    log.warning("%s.", text.sentence(recounting.shared_code(job, plan.spec)).rstrip("."))
