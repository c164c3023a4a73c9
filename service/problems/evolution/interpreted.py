"""The evolutionary loop around a fitness function in plain Python."""

import math
from functools import partial

import numpy as np

from ..problem import Checkpoint, Params, Run
from ..tree import Allowance
from . import integers, permutations
from .definition import Evolution
from .loop import finished, take_stock
from .population import make_checkpoint, make_plan, make_run, open_run, plain


def evolve(
    problem: Evolution,
    config: Params,
    seed: int,
    checkpoint: Checkpoint | None,
    allowance: Allowance,
) -> Run | Checkpoint:
    genes, maximum = problem.size(config), problem.maximum(config)
    values = np.array(problem.values(config))  # A gene is an index into these.
    plan = make_plan(config, genes, math.inf if maximum is None else maximum)
    population, history = open_run(plan, config["population"], seed, checkpoint)
    if problem.permutation:
        breed = partial(permutations.breed, groups=permutations.make_groups([genes]))
    else:
        breed = partial(integers.breed, alleles=np.arange(len(values), dtype=np.uint16))

    evaluations = 0
    while True:
        children = breed(population, plan)
        solutions = values[population.genomes[:children, :genes]].tolist()
        scores = [float(problem.fitness(config, solution)) for solution in solutions]
        if not all(map(math.isfinite, scores)):
            culprit = next(score for score in scores if not math.isfinite(score))
            raise ValueError(f"the fitness of {problem.name} must be finite, but it gave {culprit}")
        population.fitness[:children] = scores
        if take_stock(population, children):
            generation, so_far, fitness, *_ = population.progress.item()
            history.append([generation, so_far, plain(fitness)])
        if finished(population, plan):
            return make_run(population, plan, values[population.best[:genes]].tolist(), history)
        evaluations += children
        if evaluations >= allowance[0]:
            return make_checkpoint(population, plan, history)
