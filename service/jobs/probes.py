"""Knuth's estimator: the size of a tree, from random descents.

A probe picks one move at each node and multiplies the numbers of moves on its way. Once the
subtree below it is small, the real kernel searches that, which also measures the CPU time. The
subtree's figures times the product are an unbiased estimate of the whole tree's.
"""

import random
from collections import Counter
from typing import NamedTuple

from ..problems.contract import clock
from ..problems.contract.tree import UNLIMITED, Request
from .deadline import Deadline
from .job_tree import JobTree
from .progress import BINS, CostProfile
from .records import Path

SUBTREE_SECONDS = 0.002
"""Long enough to dwarf the cost of a call, and short enough for thousands of probes."""
FIRST_ALLOWANCE = 100
GOLDEN = (5**0.5 - 1) / 2
"""Steps of this size spread any number of probes evenly, which random ones would not."""
FINEST = 1e9
"""Past this product a probe's position has no digits left, and it goes on at random."""
LARGEST = 1e290


class Probe(NamedTuple):
    """One probe's estimate of the whole tree."""

    position: float
    nodes: float
    solutions: float
    cpu_seconds: float


def sample(job_tree: JobTree, seconds: float, seed: int | None = None) -> list[Probe]:
    """Probe for about so many seconds, compiling aside."""
    with Deadline(seconds) as deadline:
        return _Prober(job_tree, random.Random(seed), deadline).run()


def survey(job_tree: JobTree, seconds: float) -> CostProfile:
    bins = [[0, 0.0] for _ in range(BINS)]
    for each in sample(job_tree, seconds):
        probes, cost = bins[at := int(each.position * BINS)]
        bins[at] = [probes + 1, cost + each.cpu_seconds]
    return bins


class _Prober:
    def __init__(self, job_tree: JobTree, rng: random.Random, deadline: Deadline) -> None:
        self.job_tree, self.rng, self.deadline = job_tree, rng, deadline
        self.nodes = FIRST_ALLOWANCE
        self.finished: Counter[int] = Counter()
        self.unfinished: Counter[int] = Counter()

    def run(self) -> list[Probe]:
        samples, position = [], self.rng.random()
        while not self.deadline.passed:
            position = (position + GOLDEN) % 1
            if found := self._probe(position):
                samples.append(found)
        return samples

    def _probe(self, position: float) -> Probe | None:
        job_tree, rest = self.job_tree, position
        path: Path = ()
        weight, nodes, solutions = 1.0, 0.0, 0.0
        while not self.deadline.passed:
            moves = () if path and job_tree.is_invalid(path) else job_tree.moves(path)
            if path and not job_tree.is_invalid(path):
                if small := self._search_if_small(path, is_leaf=not moves):
                    below = (weight * figure for figure in small)
                    return Probe(
                        position, nodes + next(below), solutions + next(below), next(below)
                    )
                nodes += weight
                solutions += weight * (
                    job_tree.tree(path).solution(path[job_tree.root_depth :]) is not None
                )
            if not moves:
                return None if self.deadline.passed else Probe(position, nodes, solutions, 0.0)
            index, rest = divmod((rest if weight < FINEST else self.rng.random()) * len(moves), 1)
            path, weight = (*path, moves[int(index)]), min(weight * len(moves), LARGEST)
        return None

    def _search_if_small(self, path: Path, *, is_leaf: bool) -> tuple[int, int, float] | None:
        depth = len(path)
        if not is_leaf and self.unfinished[depth] > 1 + 2 * self.finished[depth]:
            return None  # Subtrees at this depth have mostly proved too large.
        tree = self.job_tree.tree(path)
        request = Request(self.deadline.allow(UNLIMITED if is_leaf else self.nodes))
        for _ in range(1 + (is_leaf and tree.shares_tables)):
            began = clock.cpu_seconds()
            found = tree.explore(path[self.job_tree.root_depth :], request)
            seconds = clock.cpu_seconds() - began
        if found.cursor is None:
            self.finished[depth] += 1
            return found.nodes, found.count, seconds
        if seconds < SUBTREE_SECONDS / 2:
            self.nodes = max(
                2 * self.nodes, int(self.nodes * SUBTREE_SECONDS / 4 / max(seconds, 1e-6))
            )
        else:
            self.unfinished[depth] += 1
        return None
