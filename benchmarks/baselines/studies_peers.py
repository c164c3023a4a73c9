"""The genetic algorithm of `Evolution`, with its default settings, in DEAP and in pymoo.

Each function makes one run, and gives its best fitness. `distances` is None for Rastrigin.
"""

import random
from functools import partial

import numpy as np
from deap import base, creator, tools
from pymoo.algorithms.soo.nonconvex.ga import GA, FitnessSurvival
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.sampling.rnd import PermutationRandomSampling
from pymoo.optimize import minimize
from scipy.stats import binom

from examples.rastrigin import Rastrigin

from .studies_plain import cut_and_join, keep_order, nudge, reverse, tour_length

POPULATION, ELITES, DIMENSIONS, EDGE = 50, 5, 30, 5.12
INVERSIONS = 0.5

creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Genome", list, fitness=creator.FitnessMin)


def deap(distances, evaluations, seed, *, with_own_operators=False):
    random.seed(seed)
    new, fitness, mate, mutate = _deap_reals() if distances is None else _deap_tours(distances)
    if with_own_operators:
        mate, mutate = _own(
            *((cut_and_join, nudge) if distances is None else (keep_order, reverse))
        )
    children, elites = [creator.Genome(new()) for _ in range(POPULATION)], []
    clone = base.Toolbox().clone
    while evaluations > 0:
        for child in children:
            child.fitness.values = (fitness(child),)
        evaluations -= len(children)
        population, wanted = children + elites, POPULATION - ELITES
        elites = tools.selBest(population, ELITES)
        # DEAP's crossover gives two children, and both are used.
        children = list(map(clone, tools.selTournament(population, wanted + wanted % 2, 2)))
        for one, other in zip(children[::2], children[1::2], strict=True):
            mate(one, other)
        children = children[: min(wanted, evaluations)]
        for child in children:
            mutate(child)
    return elites[0].fitness.values[0]


def _own(cross, change):
    def mate(one, other):
        one[:], other[:] = cross(one, other, random), cross(other, one, random)

    return mate, partial(change, rng=random)


def _deap_reals():
    bounds = {"low": -EDGE, "up": EDGE}
    return (
        lambda: [random.uniform(-EDGE, EDGE) for _ in range(DIMENSIONS)],
        partial(Rastrigin().fitness, {}),
        partial(tools.cxSimulatedBinaryBounded, eta=15, **bounds),
        partial(tools.mutPolynomialBounded, eta=20, indpb=1 / DIMENSIONS, **bounds),
    )


def _deap_tours(distances):
    n = len(distances)
    chances = binom.cdf(range(8), n, INVERSIONS / n).tolist()

    def mutate(tour):  # As many inversions as if each gene had its own chance of one.
        for _ in range(random.choices(range(8), cum_weights=chances)[0]):
            tools.mutInversion(tour)

    fitness = partial(tour_length, distances=distances.tolist())
    return partial(random.sample, range(n), n), fitness, tools.cxOrdered, mutate


class _Problem(Problem):
    """With a fitness for a whole generation at once, which is how pymoo is quickest."""

    def __init__(self, distances):
        self.distances = distances
        if distances is None:
            super().__init__(n_var=DIMENSIONS, xl=-EDGE, xu=EDGE)
        else:
            super().__init__(n_var=len(distances), xl=0, xu=len(distances) - 1, vtype=int)

    def _evaluate(self, x, out, *rest, **more):
        if self.distances is None:
            out["F"] = (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum(1)
        else:
            out["F"] = self.distances[x, np.roll(x, 1, axis=1)].sum(1)


class _ElitesAndChildren(FitnessSurvival):
    def _do(self, problem, pop, *rest, **more):
        """The parents come first, and are sorted."""
        kept = pop[[*range(ELITES), *range(POPULATION, len(pop))]] if len(pop) > POPULATION else pop
        return super()._do(problem, kept, n_survive=POPULATION)


def pymoo(distances, evaluations, seed, *, as_it_comes=False):
    """As it comes, its population is 100, the best of parents and children survive, and it breeds
    a child again if that is a duplicate."""
    if distances is None:
        operators = {} if as_it_comes else {"crossover": SBX(prob=1), "mutation": PM(prob=1)}
    else:
        operators = {
            "sampling": PermutationRandomSampling(),
            "crossover": OrderCrossover() if as_it_comes else OrderCrossover(prob=1),
            # It makes at most one, so this is the chance of any.
            "mutation": InversionMutation(prob=1 if as_it_comes else 1 - np.exp(-INVERSIONS)),
        }
    same = {
        "pop_size": POPULATION,
        "n_offsprings": POPULATION - ELITES,
        "survival": _ElitesAndChildren(),
        "eliminate_duplicates": False,
    }
    algorithm = GA(**operators, **({} if as_it_comes else same))
    return minimize(_Problem(distances), algorithm, ("n_eval", evaluations), seed=seed).F[0]
