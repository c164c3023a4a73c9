"""The size of a job in parts, from some of them. They are drawn at random, and none twice."""

import random
from typing import NamedTuple

from ..contract import clock
from ..contract.tree import Allowance, Request
from ..jobs.results.moments import Moments
from ..jobs.searching.deadline import Deadline
from ..jobs.searching.job_tree import JobTree

SHORTEST_LONG_SECONDS = 0.2
"""Just killing a part can take twice as long as a very short one."""


class PartSampler:
    """A maker of samples, each of one part. The samples of all parts make the exact count."""

    def __init__(self, job_tree: JobTree, seed: int) -> None:
        self._job_tree, rng = job_tree, random.Random(seed)
        self._moves = sorted(job_tree.moves(()), key=lambda move: rng.random())

    def count(self, number: int, allowance: Allowance) -> int | None:
        """Return the count of the part that has this place in the draw, or None if abandoned."""
        found = self._job_tree.tree(()).explore((self._moves[number],), Request(allowance))
        return None if found.cursor else found.count

    def sample(self, number: int, allowance: Allowance) -> tuple[Moments, int] | None:
        if (count := self.count(number, allowance)) is None:
            return None
        return Moments.of([count * len(self._moves)]), 1


class TriedParts(NamedTuple):
    counts: list[int]
    seconds: list[float]
    unfinished_seconds: float = 0.0
    """The CPU time of the part that the deadline cut short."""
    missed_a_long_one: bool = False
    """Whether that part had run twice as long as any that ended."""


def try_parts(job_tree: JobTree, seconds: float) -> TriedParts:
    """Run random parts for so long, or until none is left."""
    sampler, trial = PartSampler(job_tree, random.getrandbits(63)), TriedParts([], [])
    longest = 0.0
    with Deadline(seconds) as deadline:
        for number, allowance in zip(job_tree.moves(()), deadline.allowances(), strict=False):
            began = clock.cpu_seconds(), clock.wall_seconds()
            count = sampler.count(number, allowance)
            cpu, wall = clock.cpu_seconds() - began[0], clock.wall_seconds() - began[1]
            if count is None:
                is_long = wall > max(2 * longest, SHORTEST_LONG_SECONDS)
                return trial._replace(unfinished_seconds=cpu, missed_a_long_one=is_long)
            trial.counts.append(count)
            trial.seconds.append(cpu)
            longest = max(longest, wall)
    return trial
