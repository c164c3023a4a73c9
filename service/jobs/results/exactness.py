"""Is a job's result exact? It is if the job has searched everything, and has no doubt.

1. The `add_up` of each kind sets `exact`, in the result and in its rows. A search is exact if
   `is_exhaustive` says so of its tree, or of every valid instance's. A first move's row can be
   exact before its job is. An experiment is exact if it has no run left, and an estimate never is.
2. `doubt_of` decides whether something puts even a whole search in doubt. A failed `verify` does
   too. `store/audit/doubts.py` keeps the doubt in the job's row, since it can come and go later.
3. `marked_inexact` makes `exact` false for readers while there is a doubt. The SQL views of
   migration 0003 do the same.
"""

from collections.abc import Sequence
from enum import StrEnum

from ..code.history import CodeHistory
from ..records import Record, Remainder
from ..spec import Spec, State, goal_of

ROUNDED_NOTE = "The result is exact for the rounded ones."
"""The end of the note that formats 1 and 2 have in place of `Spec.is_rounded`."""


class Doubt(StrEnum):
    """A reason why a result is not exact. These words are stored, and users see them."""

    FAILED_AUDIT = "verify has found a mismatch"
    REFUTED = "a second count differs"
    WRONG_BOUND = "its bound promises too little"
    WRONG_KEY = "its memo key leaves something out"
    MIXED_CODE = "its code changed along the way"
    ROUNDED = "its numbers were rounded"


def is_exhaustive(spec: Spec, count: int, left: Sequence[Remainder]) -> bool:
    """Tell whether nothing is left of a tree, and its search did not stop at the job's goal."""
    return not left and (spec.goal is None or count < spec.goal)


def doubt_of(spec: Spec, history: CodeHistory) -> Doubt | None:
    """Return the reason to doubt a job's result, or None."""
    if history.refuted_by:
        return Doubt.REFUTED
    if history.has_wrong_bound:
        return Doubt.WRONG_BOUND
    if history.has_wrong_key:
        return Doubt.WRONG_KEY
    if history.is_mixed(spec.code) and not history.recounted_by:
        return Doubt.MIXED_CODE
    if spec.is_rounded or any(note.endswith(ROUNDED_NOTE) for note in spec.notes):
        return Doubt.ROUNDED
    return None


def marked_inexact(record: Record) -> Record:
    """Return a result or a row as readers see it while its job has a doubt."""
    return record | {"exact": False} if "exact" in record else record


def solutions_found(result: Record) -> int:
    """Return how many solutions a result stands for. In a weighted one that is not its count."""
    return result.get("solutions", result["count"]) or 0


def has_searched_everything(job: Record) -> bool:
    """Tell from a job's status whether it would be exact but for its doubt."""
    if not job["doubt"]:
        return bool(job["result"]["exact"])
    count = solutions_found(job["result"])
    goal = goal_of(job["find"], job["limit"])
    return bool(job["state"] == State.DONE and (goal is None or count < goal))
