"""Declares the options that every genetic algorithm has, with their limits and defaults."""

from typing import NamedTuple

from pydantic import Field

from ...contract.problem import Options, Params
from ...errors import InputError

FIRST_VERSION, SECOND_VERSION = ALGORITHMS = "evolution-1", "evolution-2"
"""The versions of the genetic algorithm, after which problems name their own algorithms. The second
breeds real genes as twins, and compiles the operators of a compiled plug-in. A problem to which
neither applies keeps the first, so that its new runs pool with its old ones."""
MOST_INDIVIDUALS = 10_000
MOST_GENERATIONS = 10**9
MOST_GENES = 10_000
MOST_GENES_IN_ALL = 1_000_000
"""The most genes in a whole population. At two bytes a gene, a checkpoint stays under 3 MB."""
NEVER = 2**62
"""A number of generations that no run reaches."""


class EvolutionOptions(Options):
    population: int | None = Field(None, description="Individuals in a generation.")
    elites: int | None = Field(None, description="How many of the best are copied unchanged.")
    generations: int | None = Field(None, description="Give up after this many generations.")
    mutation: float | None = Field(None, description="Probability of mutation, per gene.")
    crossover: float | None = Field(None, description="Probability of crossover, per child.")


class Defaults(NamedTuple):
    """The settings that a problem uses where the user gives none."""

    population: int = 50
    elites: int = 5
    """The number of elites, which is cut to half of the population if that is less."""
    generations: int = 10_000
    mutations: float = 1.0
    """Mutations in an average child. Dividing by the genes gives the `mutation` option."""
    crossover: float = 1.0


def resolve_settings(given: EvolutionOptions, defaults: Defaults, genes: int) -> Params:
    """Fill in the defaults and return all five settings. Raise `InputError` if one is invalid."""
    population = defaults.population if given.population is None else given.population
    config: Params = {
        "population": population,
        "elites": min(defaults.elites, population // 2),
        "generations": defaults.generations,
        "mutation": float(f"{defaults.mutations / max(genes, defaults.mutations):.3g}"),
        "crossover": defaults.crossover,
    }
    config |= {name: value for name in config if (value := getattr(given, name)) is not None}
    _refuse_outside(config, "population", 2, MOST_INDIVIDUALS)
    _refuse_outside(config, "generations", 0, MOST_GENERATIONS)
    _refuse_outside(config, "mutation", 0, 1)
    _refuse_outside(config, "crossover", 0, 1)
    if not 0 <= config["elites"] < population:
        raise InputError(
            f"elites must be from 0 to {population - 1:,}, not {config['elites']:,}: "
            f"a population of {population:,} needs room for a child"
        )
    if population * genes > MOST_GENES_IN_ALL:
        raise InputError(
            f"population can be at most {MOST_GENES_IN_ALL // genes:,} with {genes:,} genes each: "
            f"the limit is {MOST_GENES_IN_ALL:,} genes in all"
        )
    return config


def _refuse_outside(config: Params, name: str, least: int, most: int) -> None:
    if not least <= config[name] <= most:
        raise InputError(f"{name} must be from {least} to {most:,}, not {config[name]:,}")
