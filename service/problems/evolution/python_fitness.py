"""Runs the genetic algorithm for a plug-in, whose fitness function is plain Python.

Breeding is done by the kernels. Only the loop and the scoring of each child run in Python.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..contract.problem import Checkpoint, Params, Run
from ..contract.tree import Allowance, Solution
from . import integers, permutations
from .loop import end_generation, finished
from .population import int_if_whole, make_checkpoint, make_parameters, make_run, start_or_resume


class Objective(NamedTuple):
    """What is being optimised, for one configuration."""

    name: str
    genes: int
    values: Sequence[int]
    permutation: bool
    fitness: Callable[[Solution], float]
    maximum: float | None


def evolve(
    objective: Objective,
    config: Params,
    seed: int,
    checkpoint: Checkpoint | None,
    allowance: Allowance,
) -> Run | Checkpoint:
    """Continue a run until it ends, or return a checkpoint once the allowance is used up."""
    genes, maximum = objective.genes, objective.maximum
    values = np.array(objective.values)  # A gene is an index into these.
    parameters = make_parameters(config, genes, math.inf if maximum is None else maximum)
    population, history = start_or_resume(parameters, config["population"], seed, checkpoint)
    if objective.permutation:
        breed = partial(permutations.breed, groups=permutations.make_groups([genes]))
    else:
        breed = partial(integers.breed, alleles=np.arange(len(values), dtype=np.uint16))

    evaluations = 0
    while True:
        children = breed(population, parameters)
        solutions = values[population.genomes[:children, :genes]].tolist()
        scores = [float(objective.fitness(solution)) for solution in solutions]
        if not all(map(math.isfinite, scores)):
            invalid = next(score for score in scores if not math.isfinite(score))
            raise ValueError(
                f"the fitness of {objective.name} must be finite, but it gave {invalid}"
            )
        population.fitness[:children] = scores
        if end_generation(population, children):
            generation, so_far, fitness, *_ = population.progress.item()
            history.append([generation, so_far, int_if_whole(fitness)])
        if finished(population, parameters):
            return make_run(
                population, parameters, values[population.best[:genes]].tolist(), history
            )
        evaluations += children
        if evaluations >= allowance[0]:
            return make_checkpoint(population, parameters, history)
