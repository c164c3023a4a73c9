"""Probing a tree for a given time, for `estimate` and for a job's progress."""

import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from ..contract import clock
from ..contract.spans import Path
from ..jobs.results.progress import BINS, CostProfile
from ..jobs.searching.deadline import Deadline
from ..jobs.searching.job_tree import JobTree
from .probes import NANOSECONDS, CutShort, Probe, Prober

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
