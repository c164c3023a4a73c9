"""Comparing a job with its recounts and spot checks, and noting on the job what they show."""

from collections.abc import Iterator

from ..jobs.code.history import ELSEWHERE
from ..jobs.spec import State
from ..store.audit import doubts
from ..store.jobs import job_rows, listing
from ..store.results.result_rows import StoredJob
from . import recount, spot_check
from .checks import Check, passed, verdict
from .spot_check import SpotCheck


def recount_name(job: StoredJob) -> str:
    return f"recount of job {job.id}"


def judge_recount(job: StoredJob, again: StoredJob) -> Check:
    """Compare a job with its recount, and note whether they agree."""
    if again.history.has_wrong_key:
        return _share_wrong_key(job, again, "recount")
    row = recount.compare(job, again)
    if job_rows.state(job.database, again.id) == State.DONE and row["outcome"] != "skipped":
        doubts.note_second_count(job.database, job.id, again.id, agrees=passed([row]))
        if not passed([row]) and job.was_stored_by(again.spec.code):  # Either may be wrong.
            doubts.note_second_count(job.database, again.id, job.id, agrees=False)
    return row


def judge_spot_check(check: SpotCheck, again: StoredJob) -> Check:
    """Compare a job with its spot check, and note a mismatch.

    One that agrees settles nothing, since it has seen only some parts.
    """
    if again.history.has_wrong_key:
        return _share_wrong_key(check.job, again, "sample")
    row = check.compare(again)
    if job_rows.state(again.database, again.id) == State.DONE and not passed([row]):
        doubts.note_second_count(again.database, check.job.id, again.id, agrees=False)
        if len(check.chosen) == len(check.parts):  # It is a whole count, and either may be wrong.
            doubts.note_second_count(again.database, again.id, check.job.id, agrees=False)
    return row


def _share_wrong_key(job: StoredJob, again: StoredJob, check: str) -> Check:
    """Put a job in doubt, since its second count has shown that their memo key is wrong."""
    if job.spec.uses_key:
        doubts.note_wrong_key(job.database, job.id)
    return verdict(check, [f"job {again.id} has found that @memo_key leaves something out"], "")


def judge_those_not_noted(job: StoredJob) -> None:
    """Judge the job's finished recounts and spot checks whose outcome is not yet noted on it.

    That happens when `resume` finishes one, and in data that was stored before outcomes were noted.
    """
    if job.history.refuted_by == ELSEWHERE:  # There is no telling which came after that.
        return
    for name, again in _later_counts(job):
        if drawn := again.spec.spot_check:
            if drawn["job"] == job.id and not spot_check.obstacle(job):
                check = SpotCheck(job, drawn["share"], drawn["seed"])
                if check.has_planned(again.spec):
                    judge_spot_check(check, again)
        elif _asks_the_same(job, again):
            # An import changes ids but not names, so any recount may refute. Only its own settles.
            is_own = name == recount_name(job)
            if is_own or not passed([recount.compare(job, again)]):
                judge_recount(job, again)


def _later_counts(job: StoredJob) -> Iterator[tuple[str, StoredJob]]:
    last_noted = max(job.id, job.history.recounted_by or 0, job.history.refuted_by or 0)
    wanted = listing.JobFilter(job.spec.problem, name=" of job ")
    for job_id, name in listing.texts(job.database, "name", wanted).items():
        if job_id > last_noted and name.startswith(("recount of job", "sample of job")):
            is_done = job_rows.state(job.database, job_id) == State.DONE
            again = StoredJob(job.database, job_id) if is_done or job.spec.uses_key else None
            if again and (is_done or again.history.has_wrong_key):
                yield name, again


def _asks_the_same(job: StoredJob, again: StoredJob) -> bool:
    def question(each: StoredJob) -> tuple[object, ...]:
        spec = each.spec
        find = "count" if spec.find == "all" else spec.find
        return spec.params, spec.code, find, spec.limit, spec.seeds

    if not job.kind.can_be_recounted or question(job) != question(again):
        return False
    return job.plan().instances == again.plan().instances
