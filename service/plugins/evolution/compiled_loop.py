"""Whole generations as one kernel, put together around a user's compiled fitness."""

from typing import Any

import numpy as np

from ...algorithms.genetic.loop import end_generation, finished
from ...contract.fitness import LARGEST_EXACT
from ...kernels.decorators import keyed_kernel, spent
from ...kernels.simd.arrays import uncounted
from .genomes import Genome


class TooLargeForFloats(Exception):
    """A whole fitness has passed 2^53, so the run must go on in Python, with exact `_Scores`."""


def build(fitness: Any, genome: Genome, key: str) -> Any:
    """Return a kernel that runs whole generations around a compiled fitness.

    `key` names it in the cache, and must cover the fitness and the type of the genome.
    """
    breed, decode = genome.kernels.breed, genome.decode_one

    def generations(
        call: Any,
        genes: Any,
        population: Any,
        parameters: Any,
        limits: Any,
        steps: Any,
        allowance: Any,
    ) -> int:
        """Run at least one generation. Return how many improvements were written to `steps`."""
        (solution, arguments), (operators, values) = call, genes  # `solution` is an argument too.
        sign, budget, evaluations_before = limits
        genomes, scores = uncounted(population.genomes), uncounted(population.fitness)
        progress, written = population.progress[0], 0
        while True:
            children = breed(population, parameters, operators)
            scored = min(children, budget - progress["evaluations"])
            for row in range(scored):
                decode(genomes[row], values, solution)
                score = fitness(*arguments)
                if not np.isfinite(score):
                    raise ValueError("a fitness must be finite, but it gave", score)
                if not isinstance(score, float) and abs(float(score)) >= LARGEST_EXACT:
                    raise TooLargeForFloats
                scores[row] = sign * float(score)
            scores[scored:children] = -np.inf
            if end_generation(population, scored):
                steps[written, 0] = progress["generation"]
                steps[written, 1] = progress["evaluations"]
                steps[written, 2] = progress["best_fitness"]
                written += 1
            is_over = finished(population, parameters) or progress["evaluations"] >= budget
            is_paused = spent(allowance, progress["evaluations"] - evaluations_before)
            if is_over or is_paused or written == len(steps):
                return written

    return keyed_kernel(generations, key)
