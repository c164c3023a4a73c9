"""Numbered samples of a search's count. Each depends on the job's seed and its own number alone."""

import math
import random
from fractions import Fraction

from ..contract.tree import Allowance
from ..errors import InputError
from ..jobs.results.moments import Moments
from ..jobs.searching.job_tree import JobTree
from .probes import Prober

WIDTH = 16


class Sampler:
    """A maker of samples: by the problem's own method under its first strategy, else by probes."""

    def __init__(self, job_tree: JobTree, seed: int, prober: Prober | None = None) -> None:
        spec, problem = job_tree.spec, job_tree.problem
        self._seed, self._prober = seed, prober or Prober(job_tree)
        is_default = spec.strategy == problem.strategies[0]
        self._own = problem.count_sampler(spec.params) if is_default else None
        self._exact: Moments | None = None

    def sample(self, number: int, allowance: Allowance | None = None) -> tuple[Moments, int]:
        """Return the sample of this number, and the nodes that it took. It is never abandoned."""
        if self._exact:
            return self._exact, 0
        rng = random.Random(f"{self._seed} {number}")
        if self._own:
            unrounded = Fraction(self._own.sample(int(rng.random() * 2**53)))
            count = math.floor(unrounded + Fraction(rng.random()))  # At random, to stay unbiased.
            return Moments(1, count, count**2, 0, count), 0
        found = self._prober.probe(rng, WIDTH, 0.0)
        count, in_classes = found.weighted_count, found.solutions + found.symmetric
        if count < 0:
            raise InputError(
                "negative weights cancel, so that samples say too little of their sum: --find"
                " estimate needs weights of 0 or more"
            )
        sample = Moments(1, count, count**2, int(found.is_whole), in_classes)
        self._exact = sample if found.is_whole else None
        return sample, found.visited
