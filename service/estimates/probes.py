"""The size of a tree, from random descents: Knuth's estimator, with a population.

A probe goes down level by level, and keeps only a few of each level's nodes. Each kept node stands
for as many as were passed over, which is its weight. Once a subtree is small, the real kernel
searches it, which also measures the CPU time. The subtrees' figures times their weights are an
unbiased estimate of the whole tree's. With one node a level this is Knuth's method. With more,
dead ends no longer end the probe, which in a deep tree makes it far steadier.

Weights are fractions and figures are integers, so no size overflows.
"""

import random
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, count
from typing import NamedTuple

from ..contract import clock
from ..contract.tree import UNLIMITED, Allowance, Path, Request, SubtreeResult, allow
from ..jobs.results.progress import BINS, CostProfile
from ..jobs.searching.deadline import Deadline
from ..jobs.searching.job_tree import JobTree

NANOSECONDS = 10**9
SUBTREE_SECONDS = 0.002
"""How long a small subtree takes: far more than a call costs, yet allowing thousands of them."""
FIRST_ALLOWANCE = 100
MOST_OVERSHOOT = 50
"""A kernel that ends within this many times its allowance may not have ended on another processor.
One that goes further is a table method, which always ends."""
EVEN_LEVELS = 12
"""After so many levels whose nodes are all alike, a probe keeps only two, until they differ."""
RANDOM_FROM_WEIGHT = 10**9
"""A probe's position picks its moves, until its digits are used up. Then it goes on at random."""


class Probe(NamedTuple):
    """One estimate of the whole tree."""

    nodes: int
    solutions: int
    symmetric: int
    """See `SubtreeResult.symmetric`."""
    nanoseconds: int
    is_whole: bool
    """Whether the probe left nothing out, and so is exact."""
    visited: int
    """The nodes that the probe itself took."""
    weighted_count: int
    """The sum of the solutions' own weights, or their number if they have none."""


class CutShort(Exception):
    """The deadline has passed."""


@dataclass
class _Sums:
    nodes: Fraction = Fraction()
    solutions: Fraction = Fraction()
    symmetric: Fraction = Fraction()
    nanoseconds: Fraction = Fraction()
    visited: int = 0
    weighted_count: Fraction = Fraction()

    def add(self, weight: Fraction, found: SubtreeResult, seconds: float = 0.0) -> None:
        self.visited += int(found.nodes)
        self.nodes += weight * int(found.nodes)
        self.solutions += weight * int(found.count)
        self.weighted_count += weight * int(found.count if found.weight is None else found.weight)
        self.symmetric += weight * int(found.symmetric)
        self.nanoseconds += weight * round(seconds * NANOSECONDS)


class Prober:
    """A maker of probes of one job's tree.

    With a deadline it fits its subtrees to the clock. Without one, a probe depends on nothing but
    its random numbers.
    """

    def __init__(
        self, job_tree: JobTree, deadline: Deadline | None = None, node_seconds: float = 0.0
    ) -> None:
        """Take as `node_seconds` what a node has taken in a real run, if that is known."""
        self.job_tree, self._deadline, self._node_seconds = job_tree, deadline, node_seconds
        self._allow: Callable[[int], Allowance] = deadline.allow if deadline else allow
        self._small_nodes = FIRST_ALLOWANCE
        self._first_small_depth = 1

    def probe(self, rng: random.Random, width: int, position: float) -> Probe:
        """Descend with so many nodes a level. `position`, from 0 to 1, steers a probe of width
        1."""
        sums, weight, is_whole, digits = _Sums(), Fraction(1), True, Fraction(position)
        if not self.job_tree.has_instances and self.job_tree.tree(()).probes_itself:
            return self._own_probe(rng, position if width == 1 else rng.random())
        level: list[Path] = [()]
        next_try, even_levels = self._first_small_depth, 0
        while level:
            depth, tries = len(level[0]), len(level[0]) >= next_try
            parents: list[tuple[Path, Sequence[int]]] = []
            for path in level:
                if moves := self._visit(path, weight, sums, tries):
                    parents.append((path, moves))
                    if tries and path == level[0]:  # The others are likely to be too large as well.
                        tries, next_try = False, depth + 1 + depth // 8
            if tries and self._deadline and next_try:
                self._first_small_depth, next_try = max(1, depth - 1), 0
            if weight >= RANDOM_FROM_WEIGHT or width > 1:
                digits = Fraction(rng.random())
            is_even = len(parents) == len(level) and len({len(moves) for _, moves in parents}) == 1
            even_levels = even_levels + 1 if is_even else 0
            kept = width if even_levels < EVEN_LEVELS else min(width, 2)
            level, factor, digits = self._children(parents, kept, digits)
            weight, is_whole = weight * factor, is_whole and factor == 1
        figures = sums.nodes, sums.solutions, sums.symmetric, sums.nanoseconds
        rounding = Fraction(rng.random())  # Up or down at random, which keeps it unbiased.
        nodes, solutions, symmetric, nanoseconds = ((each + rounding) // 1 for each in figures)
        weighted = (sums.weighted_count + rounding) // 1
        return Probe(nodes, solutions, symmetric, nanoseconds, is_whole, sums.visited, weighted)

    def _own_probe(self, rng: random.Random, position: float) -> Probe:
        tree, sums = self.job_tree.tree(()), _Sums()
        moves = tree.moves(())
        first = (moves[int(position * len(moves))],)
        is_late = self._deadline and self._deadline.passed
        if is_late or (subtrees := tree.descend(first, rng, self._allow(UNLIMITED))) is None:
            raise CutShort
        for weight, found, seconds in subtrees:
            sums.add(Fraction(weight * len(moves)), found, seconds)
        is_whole = len(moves) == 1 and all(each.weight == 1 for each in subtrees)
        nodes, solutions, nanoseconds = int(sums.nodes), int(sums.solutions), int(sums.nanoseconds)
        return Probe(nodes, solutions, 0, nanoseconds, is_whole, sums.visited, solutions)

    def _children(
        self, parents: list[tuple[Path, Sequence[int]]], width: int, digits: Fraction
    ) -> tuple[list[Path], Fraction, Fraction]:
        """Return the children to keep, how many each stands for, and the digits that are left."""
        starts = [0, *accumulate(len(moves) for _, moves in parents)]
        kept = min(width, starts[-1])
        offset, digits = divmod(digits * starts[-1], 1)
        children = []
        for index in ((offset + step * starts[-1]) // kept for step in range(kept)):
            path, moves = parents[at := bisect_right(starts, index) - 1]
            children.append((*path, moves[index - starts[at]]))
        return children, Fraction(starts[-1], kept) if kept else Fraction(1), digits

    def _visit(self, path: Path, weight: Fraction, sums: _Sums, tries: bool) -> Sequence[int]:
        """Add what is found at a node. Return its moves, unless its whole subtree has been
        added."""
        job_tree = self.job_tree
        if self._deadline and self._deadline.passed:
            raise CutShort
        if not path:
            return job_tree.moves(path)
        if job_tree.is_invalid(path):
            return ()
        tree, within, moves = job_tree.tree(path), job_tree.within_tree(path), job_tree.moves(path)
        if tries or not moves:
            small = self._small_nodes if self._deadline else tree.small_subtree
            found, seconds = self._explore(path, small + 1 if moves else UNLIMITED)
            is_chance = moves and not self._deadline and 1 < found.nodes / small <= MOST_OVERSHOOT
            if found.cursor is None and not is_chance:
                sums.add(weight, found, seconds)
                return ()
            if found.nodes >= small and seconds < SUBTREE_SECONDS / 2:
                # The kernel is quick, so more can count as small.
                self._small_nodes = max(
                    2 * small, int(small * SUBTREE_SECONDS / 4 / max(seconds, 1e-6))
                )
        if tree.solution(within) is None:
            sums.add(weight, SubtreeResult(nodes=1 if within else 0))
        else:
            sums.add(weight, tree.explore_afresh(within, Request(allow(0))))
        return moves

    def _explore(self, path: Path, nodes: int) -> tuple[SubtreeResult, float]:
        """Search a subtree for up to so many nodes. Return what was found, and its CPU time."""
        tree, request = self.job_tree.tree(path), Request(self._allow(nodes))
        # The first of two calls fills the shared tables, so that only the search itself is timed.
        calls = 2 if nodes == UNLIMITED and tree.shares_tables else 1
        for _ in range(calls):
            began = clock.cpu_seconds()
            found = tree.explore_afresh(self.job_tree.within_tree(path), request)
        if self._deadline and self._deadline.passed and found.cursor is not None:
            raise CutShort
        # In a small subtree the call may cost more than the search, and a real run makes few calls.
        if self._node_seconds and found.cursor is None and (nodes != UNLIMITED or found.nodes <= 1):
            return found, found.nodes * self._node_seconds
        return found, clock.cpu_seconds() - began


GOLDEN_STEP = (5**0.5 - 1) / 2
"""Positions this far apart spread any number of probes evenly, which random ones would not."""
WIDEST = 32
PROBES_WANTED = 60
"""Probes are made wider for as long as there would still be time for so many."""
LONGEST_SECONDS = 10**250
"""A probe's cost is cut to this, which keeps a profile's floats from overflowing."""


def probe(job_tree: JobTree, seconds: float, node_seconds: float) -> list[Probe]:
    """Probe a tree for about so many seconds, not counting compilation.

    Only the probes of the last width are kept, as narrower ones would add more noise than they are
    worth.
    """
    rng, probes, width = random.Random(), list[Probe](), 1
    with Deadline(seconds) as deadline, suppress(CutShort):
        prober, began = Prober(job_tree, deadline, node_seconds), clock.wall_seconds()
        for position in _positions(rng):
            probes.append(prober.probe(rng, width, position))
            if probes[-1].is_whole:
                return probes[-1:]
            each = (clock.wall_seconds() - began) / len(probes)
            if len(probes) == 4 and width < WIDEST and 2 * each * PROBES_WANTED < seconds:
                probes, width, began = [], 2 * width, clock.wall_seconds()
    return probes


def cost_profile(job_tree: JobTree, seconds: float) -> CostProfile:
    """Probe for so many seconds what each stretch of a job's positions costs."""
    if not job_tree.has_instances and job_tree.tree(()).guess_cost(()) is not None:
        return _guessed_profile(job_tree)
    rng, bins = random.Random(), [[0, 0.0] for _ in range(BINS)]
    with Deadline(seconds) as deadline, suppress(CutShort):
        prober = Prober(job_tree, deadline)
        for position in _positions(rng):
            cost = min(prober.probe(rng, 1, position).nanoseconds, LONGEST_SECONDS * NANOSECONDS)
            probes, before = bins[at := int(position * BINS)]
            bins[at] = [probes + 1, before + cost / NANOSECONDS]
    return bins


def _positions(rng: random.Random) -> Iterator[float]:
    first = rng.random()
    return ((first + step * GOLDEN_STEP) % 1 for step in count())


def _guessed_profile(job_tree: JobTree) -> CostProfile:
    """Make a profile from the tree's own guess at each leaf's cost, with no probe."""
    tree, costs = job_tree.tree(()), [0.0] * BINS

    def add(path: Path, low: float, width: float) -> None:
        for index, move in enumerate(moves := tree.moves(path)):
            add((*path, move), low + index * width / len(moves), width / len(moves))
        if moves:
            return
        for at in range(int(low), min(BINS, int(low + width) + 1)):
            overlap = min(at + 1, low + width) - max(at, low)
            costs[at] += (tree.guess_cost(path) or 0) * overlap / width

    add((), 0, BINS)
    return [[1, cost] for cost in costs]
