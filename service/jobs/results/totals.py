"""Adding tallies up. Each kind of job builds its totals from these steps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...contract.counts import CountsBy
from ...contract.spans import Path
from ..records import Record, Remainder, ResultRow, SolutionRow, StoredTally, Tally
from ..spec import Spec
from .exactness import is_exhaustive


@dataclass
class JobTotals:
    """A job's result so far."""

    result: Record
    nodes: int
    rows: Iterable[ResultRow] = ()
    """The rows of the branches that so far exist only as tallies. They can be read once, and are
    made only then, as a job's status does not need them."""
    witnesses: list[SolutionRow] = field(default_factory=list)
    """Under `first` and `best`, the winning solutions of those branches."""
    counts_by: CountsBy = field(default_factory=dict)
    part_seconds: list[float] | None = None
    """This lists the CPU time of each finished part. It is None unless the job is in parts."""


@dataclass(frozen=True)
class InstanceTotals:
    """What all pieces together have found in one instance. A slice reads it before it starts."""

    count: int = 0
    value: int | None = None
    leftmost: Path | None = None
    """The origin of the leftmost piece that has found a solution."""

    def makes_needless(self, spec: Spec, origin: Path) -> bool:
        """Tell whether the piece with this origin can no longer change the result."""
        if spec.find == "first":
            return self.leftmost is not None and self.leftmost < origin
        return spec.limit is not None and self.count >= spec.limit


def instance_totals(tallies: Sequence[StoredTally]) -> InstanceTotals:
    total = sum_of(tallies)
    leftmost = min((each.origin for each in tallies if each.tally.count), default=None)
    return InstanceTotals(total.count, total.value, leftmost)


def job_result(count: int | None, exact: bool, stored: int) -> Record:
    """Return the keys that every job's `result` has."""
    return {"count": count, "distinct": None, "exact": exact, "stored": stored}


def result_row(spec: Spec, branch: int, tally: Tally, left: Sequence[Remainder] = ()) -> ResultRow:
    """Make the row of one instance, given its total and what is left of its tree."""
    count, details = None, tally.details
    if spec.find != "best":
        count = min(tally.count, spec.goal or tally.count)
    elif left:
        details = (details or {}) | {"bound": _bound(tally, left)}
    if left:
        outcome = "unfinished"
    elif tally.count or tally.witness:
        outcome = "solved"
    else:
        outcome = "unsolvable"
    exact = is_exhaustive(spec, tally.count, left)
    return ResultRow(branch, outcome, count, exact, tally.nodes, tally.cpu_seconds, None, details)


def as_if_serial(spec: Spec, tallies: Sequence[StoredTally]) -> list[StoredTally]:
    """Return the tallies that one process would have made, in its order.

    Under `first` it would have stopped at the leftmost solution, so work to the right is left out.
    """
    leftmost = instance_totals(tallies).leftmost if spec.find == "first" else None
    wanted = (each for each in tallies if leftmost is None or each.origin <= leftmost)
    return sorted(wanted, key=lambda each: each.origin)


def remainders_in_branch(left: Sequence[Remainder], branch: int) -> list[Remainder]:
    """Return the remainders that have work in this branch."""
    return [each for each in left if each.start[0] <= branch and (branch,) < each.end]


def by_branch(tallies: Iterable[StoredTally]) -> defaultdict[int, list[StoredTally]]:
    groups = defaultdict(list)
    for each in tallies:
        groups[each.branch].append(each)
    return groups


def sum_of(tallies: Iterable[StoredTally]) -> Tally:
    total = Tally()
    for each in tallies:
        total.add(each.tally)
    return total


def _bound(tally: Tally, left: Sequence[Remainder]) -> Any:
    """Return the highest value that is still possible, or None if some remainder has no bound."""
    bounds = [each.bound for each in left if each.bound]
    if len(bounds) < len(left):
        return None
    if tally.details and tally.value is not None:
        bounds.append([tally.value, tally.details["bound"]])
    return max(bounds, key=lambda bound: bound[0])[1]
