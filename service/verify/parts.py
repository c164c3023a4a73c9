"""The parts of a finished job: stretches of its work that each have a stored subtotal.

In a tree, a part is what one piece did in one branch, and its subtotal is that tally. In a batch or
an experiment, it is a few instances or runs in a row, unless several pieces shared the instance.
"""

import math
import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

from ..contract.spans import END, Moves, Path, Span
from ..jobs.records import StoredTally, Tally
from ..jobs.results.totals import by_branch
from ..store.audit import spot_checks
from ..store.audit.spot_checks import CountedPiece
from ..store.results.result_rows import StoredJob

MOST_GROUPS = 1000
"""Instances or runs are grouped into so many parts, since each chosen part becomes a piece."""


class Part(NamedTuple):
    start: Path
    end: Path
    cpu_seconds: float
    tally: Tally | None = None
    """The part's subtotal. A part of whole instances or runs has their rows in its place."""


def parts_of(job: StoredJob, pieces: Sequence[CountedPiece]) -> list[Part]:
    """List a job's parts in depth-first order."""
    ends, branches = {each.origin: each.end for each in pieces}, job.kind.branches()

    def after(branch: int) -> Path:
        at = bisect_right(branches, branch)
        return (branches[at],) if at < len(branches) else END

    def of_tally(each: StoredTally) -> Part:
        start, end = max(each.origin, (each.branch,)), min(ends[each.origin], after(each.branch))
        return Part(start, end, each.tally.cpu_seconds, each.tally)

    tallies = spot_checks.tallies_of(job.database, job.id)
    if not (job.kind.has_instances or job.kind.seeded):
        return sorted(map(of_tally, tallies), key=attrgetter("start"))

    # A search that prunes or stops early has subtotals that depend on how it was divided.
    is_exhaustive = job.spec.find != "best" and not job.spec.goal
    shared = {
        branch: of_branch
        for branch, of_branch in by_branch(tallies).items()
        if is_exhaustive and len(of_branch) > 1
    }
    parts = [of_tally(each) for of_branch in shared.values() for each in of_branch]
    size = math.ceil(job.spec.branches / MOST_GROUPS)
    rows = (row for row in spot_checks.subtotals(job) if row.figures and row.branch not in shared)
    # A group ends where a branch is missing, which changes `branch - number`, or when it is full.
    keyed = (((row.branch - number, number // size), row) for number, row in enumerate(rows))
    for _, group in groupby(keyed, itemgetter(0)):
        in_a_row = [row for _, row in group]
        cpu_seconds = sum(row.cpu_seconds for row in in_a_row)
        parts.append(Part((in_a_row[0].branch,), after(in_a_row[-1].branch), cpu_seconds))
    return sorted(parts, key=attrgetter("start"))


def choose(parts: Sequence[Part], share: float, seed: int) -> list[Part]:
    """Draw one part from each group of like cost, so that their CPU time is near the share."""
    by_cost, rng = sorted(parts, key=attrgetter("cpu_seconds")), random.Random(seed)
    groups = max(1, round(share * len(parts)))
    edges = pairwise(len(parts) * group // groups for group in range(groups + 1))
    chosen = (by_cost[first + int(rng.random() * (stop - first))] for first, stop in edges)
    return sorted(chosen, key=attrgetter("start"))


def least_chance(parts: int, chosen: int, faulty: int) -> float:
    """Return the least chance that `choose` draws one of so many faulty parts."""
    return 1 - (1 - 1 / math.ceil(parts / chosen)) ** faulty


def workers_of(part: Part, pieces: Sequence[CountedPiece]) -> frozenset[int]:
    """Return the workers that worked on any piece that overlaps this part."""
    first = max(0, bisect_right(pieces, part.start, key=attrgetter("origin")) - 1)
    stop = bisect_left(pieces, part.end, key=attrgetter("origin"))
    return frozenset().union(*(each.workers for each in pieces[first:stop]))


def nodes_above_end(part: Part) -> list[Path]:
    """List the part's nodes that are ancestors of its end.

    Its piece visited them, and was then divided below them. No span can hold such a node.
    """
    above = (part.end[:depth] for depth in range(1, len(part.end)))
    return [node for node in above if node >= part.start]


def spans_of(part: Part, moves: Moves) -> Iterator[Span]:
    """Yield spans that cover all of a part but its `nodes_above_end`."""
    start = part.start
    for node in nodes_above_end(part):
        if start < node:
            yield Span(start, node)
        start = (*node, moves(node)[0])
    if start < part.end:
        yield Span(start, part.end)
