"""Holds the state of a run in flat arrays for the kernels, and converts it to and from JSON."""

import math
from base64 import b64decode, b64encode
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...contract.fitness import int_if_whole
from ...contract.problem import Checkpoint, Params, Run
from ...contract.tree import Solution
from ...kernels.decorators import kernel
from ...kernels.random import STATE_WORDS, Rng, reseed
from .mutation_gaps import CERTAIN, gap_table
from .options import NEVER

Genomes = NDArray[Any]
"""An array of genes, which are 16-bit integers or floats."""
History = list[list[float]]

LANES = 16
"""The number of genes in a vector. Each genome is padded to a multiple of it. So is the number of
genomes, for fitness code that scores one genome in each lane. The padding affects which genes
mutate, so this number must be the same on every processor."""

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
"""A new run counts as stalled for ever, so that its first generation is a random restart."""


class RunParameters(NamedTuple):
    """The settings and tables that stay the same throughout a run."""

    genes: int
    elites: int
    generations: int
    crossover: int
    """The probability of crossover, multiplied by CERTAIN."""
    gaps: NDArray[np.uint32]
    """The `gap_table` for the probability of mutation."""
    maximum: float
    """The fitness at which the run ends."""
    restart_after: int
    """The generations with no rise in fitness after which a run starts again at random."""


class Population(NamedTuple):
    genomes: Genomes
    """One genome in each row: first the children, then the elites, then padding."""
    fitness: NDArray[np.float64]
    best: Genomes
    """The best genome so far, which may have left the population."""
    progress: NDArray[Any]
    """One PROGRESS record."""
    rng: Rng
    parents: Genomes
    """The previous generation. This and the next two are scratch space, and not checkpointed."""
    parent_fitness: NDArray[np.float64]
    ranking: NDArray[np.int64]
    """The rows of `parents` that are the elites, best first."""


def make_parameters(
    config: Params, genes: int, maximum: float, restart_after: int = NEVER
) -> RunParameters:
    return RunParameters(
        genes,
        config["elites"],
        NEVER if config["generations"] is None else config["generations"],
        round(config["crossover"] * CERTAIN),
        gap_table(config["mutation"]),
        float(maximum),
        restart_after,
    )


def padded(count: int) -> int:
    return max(1, -(-count // LANES)) * LANES


@kernel
def _seed_rng(rng: Rng, seed: int) -> None:
    """Let Python call `reseed`, which only kernels can call directly."""
    reseed(rng, seed)


def start_or_resume(
    parameters: RunParameters,
    size: int,
    seed: int,
    checkpoint: Checkpoint | None,
    gene: str = "<u2",
) -> tuple[Population, History]:
    """Make the state of a new run from its seed, or restore it from a checkpoint.

    `gene` is the NumPy type of a gene.
    """
    shape = padded(size), padded(parameters.genes)
    population = Population(
        np.zeros(shape, gene),
        np.zeros(size),
        np.zeros(shape[1], gene),
        AT_THE_START.copy(),
        np.empty(STATE_WORDS, np.uint64),
        np.empty(shape, gene),
        np.empty(size),
        np.empty(parameters.elites, np.int64),
    )
    if checkpoint is None:
        _seed_rng(population.rng, seed)
        return population, []
    genomes = np.frombuffer(b64decode(checkpoint["genomes"]), gene)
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
        "genomes": b64encode(genomes.tobytes()).decode(),
        "fitness": population.fitness.tolist(),
        "best": population.best[: parameters.genes].tolist(),
        "progress": list(population.progress.item()),
        "chance": population.rng.tolist(),  # Stored checkpoints use this name for the generator.
        "history": history,
    }


def make_run(
    population: Population, parameters: RunParameters, best: Solution, history: History
) -> Run:
    """Make the result of a finished run. `best` is its best genome, decoded as a solution."""
    generation, evaluations, fitness, *_ = population.progress.item()
    return Run(
        best, int_if_whole(fitness), evaluations, generation, fitness >= parameters.maximum, history
    )
