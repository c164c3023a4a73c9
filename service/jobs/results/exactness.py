"""Is a finished job's result exact?

It is if the job has searched everything, and nothing puts it in doubt. Its kind works out the first
as it adds the tallies up. `doubt_of` decides the second, and `store/audit/doubts.py` stores that
with the job. Every reader, the SQL views too, then shows `exact` as false while a doubt is stored.
"""

from enum import StrEnum

from ..code.history import CodeHistory
from ..records import Record
from ..spec import Spec, State

ROUNDED_NOTE = "The result is exact for the rounded ones."
"""Jobs that were stored before a spec had `is_rounded` have a note that ends so."""


class Doubt(StrEnum):
    """These words are stored, and users see them."""

    FAILED_AUDIT = "verify has found a mismatch"
    REFUTED = "a second count differs"
    WRONG_BOUND = "its bound promises too little"
    MIXED_CODE = "its code changed along the way"
    ROUNDED = "its numbers were rounded"


def doubt_of(spec: Spec, history: CodeHistory) -> Doubt | None:
    if history.refuted_by:
        return Doubt.REFUTED
    if history.has_wrong_bound:
        return Doubt.WRONG_BOUND
    if history.is_mixed(spec.code) and not history.recounted_by:
        return Doubt.MIXED_CODE
    if spec.is_rounded or any(note.endswith(ROUNDED_NOTE) for note in spec.notes):
        return Doubt.ROUNDED
    return None


def has_searched_everything(job: Record) -> bool:
    """Tell from a job's status whether it would be exact but for its doubt."""
    if not job["doubt"]:
        return bool(job["result"]["exact"])
    count = job["result"]["count"] or 0
    goal = 1 if job["find"] == "first" else job["limit"]
    return bool(job["state"] == State.DONE and (goal is None or count < goal))
