"""The state of a run, as flat arrays for the kernels and as a checkpoint."""

import math
from base64 import b64decode, b64encode
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..contract.problem import Checkpoint, Params, Run
from ..contract.tree import Solution
from ..kernels.decorators import kernel
from ..kernels.random import STATE_WORDS, Rng, reseed
from .mutation_gaps import CERTAIN, gap_table
from .options import NEVER

Genomes = NDArray[np.uint16]
History = list[list[float]]

LANES = 16
"""Genes in a vector. Genomes are padded to whole vectors, and so is the number of genomes, for a
scorer that gives each a lane. It shapes a run, so it is the same on every processor."""

PROGRESS = np.dtype(
    [
        ("generation", np.int64),  # The last one scored. The first is number 0.
        ("evaluations", np.int64),
        ("best_fitness", np.float64),
        ("peak", np.float64),  # The best fitness since the last restart.
        ("stalled", np.int64),  # Generations since `peak` rose.
    ]
)
AT_THE_START = np.array([(-1, 0, -math.inf, -math.inf, NEVER)], PROGRESS)


class RunParameters(NamedTuple):
    """What stays the same throughout a run."""

    genes: int
    elites: int
    generations: int
    crossover: int
    """A probability, in units of 1 / CERTAIN."""
    gaps: NDArray[np.uint32]
    maximum: float
    restart_after: int
    """After this many generations without a rise, start again from random genomes."""


class Population(NamedTuple):
    genomes: Genomes
    """A row each: first the children, then the elites."""
    fitness: NDArray[np.float64]
    best: Genomes
    """The best genome so far, which may have left the population."""
    progress: NDArray[Any]
    """One PROGRESS record."""
    rng: Rng
    parents: Genomes
    """Scratch, like the two below: the last generation, while the next is bred."""
    parent_fitness: NDArray[np.float64]
    ranking: NDArray[np.int64]
    """The rows of the fittest parents, in order."""


def make_parameters(
    config: Params, genes: int, maximum: float, restart_after: int = NEVER
) -> RunParameters:
    return RunParameters(
        genes,
        config["elites"],
        config["generations"],
        round(config["crossover"] * CERTAIN),
        gap_table(config["mutation"]),
        float(maximum),
        restart_after,
    )


def padded(count: int) -> int:
    return max(1, -(-count // LANES)) * LANES


@kernel
def _seed_rng(rng: Rng, seed: int) -> None:
    reseed(rng, seed)


def start_or_resume(
    parameters: RunParameters, size: int, seed: int, checkpoint: Checkpoint | None
) -> tuple[Population, History]:
    """A run at its start, or where a checkpoint left it."""
    shape = padded(size), padded(parameters.genes)
    population = Population(
        np.zeros(shape, np.uint16),
        np.zeros(size),
        np.zeros(shape[1], np.uint16),
        AT_THE_START.copy(),
        np.empty(STATE_WORDS, np.uint64),
        np.empty(shape, np.uint16),
        np.empty(size),
        np.empty(parameters.elites, np.int64),
    )
    if checkpoint is None:
        _seed_rng(population.rng, seed)
        return population, []
    genomes = np.frombuffer(b64decode(checkpoint["genomes"]), "<u2")
    population.genomes[:size, : parameters.genes] = genomes.reshape(size, parameters.genes)
    population.fitness[:] = checkpoint["fitness"]
    population.best[: parameters.genes] = checkpoint["best"]
    population.progress[0] = tuple(checkpoint["progress"])
    population.rng[:] = np.array(checkpoint["chance"], np.uint64)
    return population, list(checkpoint["history"])


def make_checkpoint(
    population: Population, parameters: RunParameters, history: History
) -> Checkpoint:
    genomes = population.genomes[: len(population.fitness), : parameters.genes]
    return {
        "genomes": b64encode(genomes.astype("<u2").tobytes()).decode(),
        "fitness": population.fitness.tolist(),
        "best": population.best[: parameters.genes].tolist(),
        "progress": list(population.progress.item()),
        "chance": population.rng.tolist(),
        "history": history,
    }


def make_run(
    population: Population, parameters: RunParameters, best: Solution, history: History
) -> Run:
    """The end of a run whose best genome stands for the solution `best`."""
    generation, evaluations, fitness, *_ = population.progress.item()
    return Run(
        best, int_if_whole(fitness), evaluations, generation, fitness >= parameters.maximum, history
    )


def int_if_whole(fitness: float) -> float:
    """A whole fitness as an integer, which is how JSON should show it."""
    return int(fitness) if fitness.is_integer() and abs(fitness) < 2**53 else fitness
