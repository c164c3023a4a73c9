"""Adding tallies up: to a row per branch, and to a job's result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .records import (
    Effort,
    InstanceTotals,
    Kind,
    Remainder,
    ResultRow,
    SolutionRow,
    Spec,
    StoredTally,
    Tally,
)


@dataclass
class JobTotals:
    """A job's result so far, and the rows of the branches that exist only as tallies."""

    result: dict[str, Any]
    nodes: int
    rows: list[ResultRow] = field(default_factory=list)
    witnesses: list[SolutionRow] = field(default_factory=list)


def standing(entries: Sequence[StoredTally]) -> InstanceTotals:
    total = _sum(entry.tally for entry in entries)
    leftmost = min((entry.origin for entry in entries if entry.tally.count), default=None)
    return InstanceTotals(total.count, total.value, leftmost)


def add_up(
    spec: Spec, entries: Sequence[StoredTally], left: Sequence[Remainder], effort: Effort
) -> JobTotals:
    """`left` is the work that is open, or that was when the job was cancelled."""
    entries = sorted(entries, key=lambda entry: entry.origin)
    if spec.kind == Kind.MOVES:
        return _by_move(spec, entries, left, effort)
    if spec.kind == Kind.INSTANCES:
        return _by_instance(spec, entries, left, effort)
    result = _result(effort.solved, not left, effort.stored)
    return JobTotals(result | {"runs": effort.finished, "solved": effort.solved}, effort.nodes)


def result_row(spec: Spec, branch: int, tally: Tally, left: Sequence[Remainder] = ()) -> ResultRow:
    """The row of an instance, given what is left of its tree."""
    count, exact, details = None, not left, tally.details
    if spec.find != "best":
        count = min(tally.count, spec.goal or tally.count)
        exact = exact and count != spec.goal
    elif left:
        details = (details or {}) | {"bound": _bound(tally, left)}
    found = tally.count or tally.witness
    outcome = "unfinished" if left else "solved" if found else "unsolvable"
    return ResultRow(branch, outcome, count, exact, tally.nodes, tally.cpu_seconds, None, details)


def _by_move(
    spec: Spec, entries: list[StoredTally], left: Sequence[Remainder], effort: Effort
) -> JobTotals:
    entries = _as_if_serial(spec, entries)
    by_branch = _grouped(entries)
    total = _sum(entry.tally for entry in entries)
    whole = result_row(spec, 0, total, left)
    rows, unassigned = [], whole.count or 0
    for number, (move, _) in enumerate(spec.first_moves, 1):
        tally = _sum(entry.tally for entry in by_branch[move])
        count = min(tally.count, unassigned)
        unassigned -= count
        exact = whole.exact or (not spec.goal and not _within(left, move))
        outcome = "solved" if count else "unsolvable" if exact else "unfinished"
        rows.append(ResultRow(number, outcome, count, exact, tally.nodes, tally.cpu_seconds))

    witnesses = [total.witness] if total.witness and not left else []
    stored = min(effort.stored, whole.count or 0, spec.keep or 0) + len(witnesses)
    result = _result(whole.count, whole.exact, stored)
    if spec.group and whole.exact:
        result["distinct"] = (total.count + total.symmetric) // spec.group
    if spec.impossible:
        result["message"] = spec.impossible
    return JobTotals(result, total.nodes, rows, witnesses)


def _by_instance(
    spec: Spec, entries: list[StoredTally], left: Sequence[Remainder], effort: Effort
) -> JobTotals:
    effort, rows, witnesses = replace(effort), [], []
    for branch, found in sorted(_grouped(entries).items()):
        tally = _sum(entry.tally for entry in _as_if_serial(spec, found))
        unfinished = _within(left, branch)
        rows.append(result_row(spec, branch, tally, unfinished))
        effort.include(rows[-1])
        effort.stored -= excess(spec, tally.stored)
        if tally.witness and (spec.find == "best" or not unfinished):
            witnesses.append(tally.witness)

    stored = effort.stored if spec.keep is None else min(effort.stored, spec.keep)
    count = None if spec.find == "best" else effort.count
    result = _result(count, not left and not effort.inexact, stored + len(witnesses)) | {
        "instances": spec.branches,
        "solved": effort.solved,
        "unsolvable": effort.finished - effort.solved - effort.invalid,
        "invalid": effort.invalid,
    }
    return JobTotals(result, effort.nodes, rows, witnesses)


def excess(spec: Spec, stored: int) -> int:
    """Solutions past an instance's limit: pieces that run at once cannot see each other's."""
    return max(0, stored - spec.limit) if spec.limit else 0


def _result(count: int | None, exact: bool, stored: int) -> dict[str, Any]:
    return {"count": count, "distinct": None, "exact": exact, "stored": stored}


def _as_if_serial(spec: Spec, entries: list[StoredTally]) -> list[StoredTally]:
    """Under `first`, forget the work done to the right of the leftmost solution."""
    leftmost = standing(entries).leftmost if spec.find == "first" else None
    return [entry for entry in entries if leftmost is None or entry.origin <= leftmost]


def _bound(tally: Tally, left: Sequence[Remainder]) -> Any:
    bounds = [part.bound for part in left if part.bound]
    if len(bounds) < len(left):
        return None
    if tally.details and tally.value is not None:
        bounds.append([tally.value, tally.details["bound"]])
    return max(bounds, key=lambda bound: bound[0])[1]


def _within(parts: Sequence[Remainder], branch: int) -> list[Remainder]:
    return [part for part in parts if part.start[0] <= branch and (branch,) < part.end]


def _grouped(entries: Iterable[StoredTally]) -> defaultdict[int, list[StoredTally]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.branch].append(entry)
    return groups


def _sum(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.add(tally)
    return total
