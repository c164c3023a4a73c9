"""One run of a plug-in's genetic algorithm.

A *score* is the fitness with its sign turned if lower is better, so higher is always better.
A compiled fitness runs whole generations in a kernel. Otherwise only the breeding is compiled.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.genetic.loop import end_generation
from ...algorithms.genetic.options import NEVER
from ...algorithms.genetic.population import (
    PROGRESS,
    Population,
    make_checkpoint,
    make_parameters,
    start_or_resume,
)
from ...contract.fitness import as_fitness, int_if_whole, require_usable
from ...contract.problem import Checkpoint, Params, Run
from ...contract.tree import Allowance
from .genomes import Genome
from .operators import OwnOperators

STEPS_PER_CALL = 1024
"""The number of rows of history after which the kernel returns."""
BEST, PEAK = map((PROGRESS.names or ()).index, ("best_fitness", "peak"))


class NeedsPython(Exception):
    """A kernel has met what only Python can handle or explain, so the slice starts again there.

    Such are a whole fitness past 2^53, which needs exact `_Scores`, and a faulty fitness or child.
    """


class Objective(NamedTuple):
    """What is being optimised, for one configuration."""

    name: str
    genome: Genome
    fitnesses: Callable[[Any], list[Any]]
    """The function that gives the fitness of each row of an array of solutions."""
    sign: int
    goal: float | None
    """The fitness that ends a run."""
    budget: int | None
    """The number of evaluations that ends a run."""
    own_operators: OwnOperators | None = None
    loop: Callable[..., int] | None = None
    """The kernel for whole generations, with its first arguments filled in, if there is one."""
    why_in_python: str | None = None
    """Why the operators of a compiled plug-in could not be compiled."""


def evolve(
    objective: Objective,
    config: Params,
    seed: int,
    checkpoint: Checkpoint | None,
    allowance: Allowance,
) -> Run | Checkpoint:
    """Continue a run until it ends, or return a checkpoint once the allowance is used up."""
    run = _Run(objective, config, seed, checkpoint)
    if objective.loop and run.scores.are_floats:
        with suppress(NeedsPython):
            return run.advance(run.many_generations, allowance)
        run = _Run(objective, config, seed, checkpoint)
    return run.advance(run.one_generation, allowance)


class _Run:
    def __init__(
        self, objective: Objective, config: Params, seed: int, checkpoint: Checkpoint | None
    ) -> None:
        self.objective, genome = objective, objective.genome
        self.goal = (
            math.inf if objective.goal is None else objective.sign * as_fitness(objective.goal)
        )
        self.budget = objective.budget or NEVER
        self.parameters = make_parameters(config, genome.genes, self.goal)
        self.population, self.history = start_or_resume(
            self.parameters, config["population"], seed, checkpoint, genome.gene_type
        )
        self.scores = _Scores(self.population, checkpoint)
        self.generation, self.evaluations = self.population.progress.item()[:2]
        self.evaluations_before = self.evaluations

    def advance(self, step: Callable[[Allowance], None], allowance: Allowance) -> Run | Checkpoint:
        while True:
            step(allowance)
            self.generation, self.evaluations = self.population.progress.item()[:2]
            at_goal = self.scores.best >= self.goal
            is_spent = self.evaluations >= self.budget
            if at_goal or is_spent or self.generation >= self.parameters.generations:
                best = self.objective.genome.decode(self.population.best).tolist()
                fitness = self._fitness(self.scores.best)
                return Run(best, fitness, self.evaluations, self.generation, at_goal, self.history)
            if self.evaluations - self.evaluations_before >= allowance[0]:
                checkpoint = make_checkpoint(self.population, self.parameters, self.history)
                return self.scores.put_into(checkpoint)

    def one_generation(self, allowance: Allowance) -> None:
        objective, genome, population = self.objective, self.objective.genome, self.population
        if objective.own_operators:
            children = objective.own_operators.breed(population, self.parameters)
        else:
            children = genome.breed(population, self.parameters, genome.operators)
        scored = min(children, self.budget - self.evaluations)
        solutions = genome.decode(population.genomes[:scored])
        fitnesses = list(map(as_fitness, objective.fitnesses(solutions)))
        if not all(map(math.isfinite, fitnesses)):
            for each in fitnesses:
                require_usable(each, f"{objective.name} gave", minimize=objective.sign < 0)
        self.scores.take([objective.sign * each for each in fitnesses], children)
        if end_generation(population, scored):
            generation, evaluations, *_ = population.progress.item()
            self._note_improvement(generation, evaluations, self.scores.best)

    def many_generations(self, allowance: Allowance) -> None:
        assert self.objective.loop
        steps = np.empty((STEPS_PER_CALL, 3))
        limits = self.objective.sign, self.budget, self.evaluations_before
        written = self.objective.loop(self.population, self.parameters, limits, steps, allowance)
        for generation, evaluations, score in steps[:written].tolist():
            self._note_improvement(int(generation), int(evaluations), score)
        self.scores.take_from_kernel()

    def _note_improvement(self, generation: int, evaluations: int, score: float) -> None:
        if score > -math.inf:
            self.history.append([generation, evaluations, self._fitness(score)])

    def _fitness(self, score: float) -> float:
        return int_if_whole(self.objective.sign * score)


class _Scores:
    """The exact scores of a population, for a fitness whose whole numbers a float would round.

    Selection only compares scores. So while any is such a number, the kernels are shown their
    ranks.
    """

    def __init__(self, population: Population, checkpoint: Checkpoint | None) -> None:
        self._population = population
        self._by_row: list[float] = checkpoint["fitness"] if checkpoint else []
        self.best: float = checkpoint["progress"][BEST] if checkpoint else -math.inf
        if checkpoint:
            self._show()

    @property
    def are_floats(self) -> bool:
        return int not in {*map(type, self._by_row), type(self.best)}

    def take(self, new: list[float], children: int) -> None:
        """Take the scores of a newly bred generation, whose last children may be unscored."""
        ranking = self._population.ranking[::-1].tolist() if self._by_row else []
        elites = [self._by_row[row] for row in ranking]
        self._by_row = new + [-math.inf] * (children - len(new)) + elites
        self._show()
        self.best = max(self.best, *new)

    def take_from_kernel(self) -> None:
        self._by_row = self._population.fitness.tolist()
        self.best = self._population.progress.item()[BEST]

    def put_into(self, checkpoint: Checkpoint) -> Checkpoint:
        checkpoint["progress"][BEST] = checkpoint["progress"][PEAK] = self.best
        return checkpoint | {"fitness": self._by_row}

    def _show(self) -> None:
        shown = [*self._by_row, self.best]
        if not self.are_floats:
            ranks = {score: rank for rank, score in enumerate(sorted(set(shown)))}
            shown = [ranks[score] for score in shown]
        progress = self._population.progress
        progress["best_fitness"] = progress["peak"] = shown.pop()
        self._population.fitness[:] = shown
