"""Which versions of a user's code have worked on a job, and which other job has checked it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

NUMBERS = {2: "Two", 3: "Three", 4: "Four"}
ELSEWHERE = -1
"""The id that stands for a job in the database from which this one was imported."""


@dataclass(frozen=True)
class CodeHistory:
    """What has happened to a job's code since submission. The fields are stored by name."""

    earlier: list[str] = field(default_factory=list)
    """The fingerprints under which slices were committed, before the job's present one."""
    slices: int = 0
    """The number of slices that had been committed when the code last changed."""
    kept_work: bool = False
    """Whether `--keep-work` overrode an edit that was known to matter. Only format 2 sets it."""
    recounted_by: int | None = None
    """The job whose recount has agreed."""
    refuted_by: int | None = None
    """The job whose recount or spot check differs."""
    has_wrong_bound: bool = False
    """Whether a solution beats the `bound` by which the job pruned."""
    has_wrong_key: bool = False
    """Whether states with one memo key have been seen to differ in their counts."""
    programs_changed: bool = False
    """Whether one host has run a job's parts by two versions of an installed program."""
    first_code: str | None = None
    """The job's first fingerprint. A run that is stored with none is taken to have this one."""

    @classmethod
    def of(cls, stored: dict[str, Any] | None) -> Self:
        return cls(**stored or {})

    def after_leaving(self, code: str, slices: int) -> Self:
        """Return the history once the job moves on from this code, after so many slices in all."""
        earlier = [*self.earlier, code] if slices > self.slices else self.earlier
        first = code if self.first_code is None else self.first_code
        return replace(self, earlier=earlier, slices=slices, first_code=first, recounted_by=None)

    def versions(self, code: str) -> list[str]:
        """List the fingerprints under which the job has worked, given its present one."""
        return list(dict.fromkeys([*self.earlier, code])) if code else []

    def is_mixed(self, code: str) -> bool:
        """Tell whether other code than this planned the job or did some of its work."""
        return len(self.versions(code)) > 1 or self.kept_work or self.programs_changed

    def note(self, job_id: int, code: str) -> str | None:
        """Say what users should know, unless one version did all the work and nothing differs."""
        if self.has_wrong_bound:
            return (
                "Its `bound` promises too little, so the optimum may be lost: mend it, and rerun."
            )
        if self.has_wrong_key:
            return "Its `@memo_key` leaves something out, so it may miscount: mend it, and rerun."
        if not self.is_mixed(code):
            if not self.refuted_by:
                return None
            return (
                f"A second count, by {job_name(self.refuted_by)}, differs, and either may be wrong:"
                f" `vuelta verify {job_id} --recount` settles it if that agrees."
            )
        versions = len(self.versions(code))
        if versions > 1:
            counted = f"{NUMBERS.get(versions, versions)} versions of the code counted this job"
        elif self.programs_changed:
            counted = "An installed program changed while this job was counted"
        else:
            counted = "The code changed after this job was planned"
        if self.refuted_by:
            recount = job_name(self.refuted_by)
            return f"{counted}, and its result is wrong: a recount by {recount} differs."
        if self.recounted_by:
            return f"{counted}, and a recount by {job_name(self.recounted_by)} agrees."
        if self.kept_work:
            counted += ". They are known to differ, so the result may well be wrong"
        return f"{counted}: once it is done, `vuelta verify {job_id} --recount` settles it."


def job_name(job_id: int) -> str:
    return "a job in another database" if job_id == ELSEWHERE else f"job {job_id}"
