"""The size of a job in parts, from some of them. They are drawn at random, and none twice."""

import random
from typing import NamedTuple

from ..contract import clock
from ..contract.tree import Allowance, Request
from ..jobs.results.moments import Moments
from ..jobs.searching.deadline import Deadline
from ..jobs.searching.job_tree import JobTree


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


class Trial(NamedTuple):
    counts: list[int]
    seconds: list[float]
    unfinished_seconds: float
    """The CPU time of the part that the deadline cut short."""


def try_parts(job_tree: JobTree, seconds: float) -> Trial:
    """Run random parts for so long, or until none is left."""
    sampler, trial = PartSampler(job_tree, random.getrandbits(63)), Trial([], [], 0.0)
    with Deadline(seconds) as deadline:
        for number, allowance in zip(job_tree.moves(()), deadline.allowances(), strict=False):
            began = clock.cpu_seconds()
            if (count := sampler.count(number, allowance)) is None:
                return trial._replace(unfinished_seconds=clock.cpu_seconds() - began)
            trial.counts.append(count)
            trial.seconds.append(clock.cpu_seconds() - began)
    return trial
