"""A user's `Evolution` with one configuration, as the genetic algorithm takes it."""

from functools import partial
from typing import Any

from ...algorithms.genetic.options import SECOND_VERSION
from ...contract.problem import Params
from . import hooks, settings
from .compiled_loop import CompiledLoop
from .genomes import Genome, Integers, Permutation, Reals
from .operators import OwnOperators
from .runner import Objective


def objective_for(user: Any, algorithm: str, config: Params, *, is_real: bool) -> Objective:
    extra = settings.extra_values(type(user), config)
    is_second = algorithm.startswith(SECOND_VERSION)
    genome = _genome(user, config, extra, is_real=is_real, as_twins=is_second)
    names = hooks.own_operators(type(user))
    mate, mutate = (
        hooks.with_tables(user, name, config) if name in names else None for name in hooks.OPERATORS
    )
    fitness = hooks.with_tables(user, "fitness", config)
    objective = Objective(
        name=user.name,
        genome=genome,
        fitnesses=lambda solutions: list(map(fitness, solutions.tolist())),
        sign=-1 if user.run_traits(algorithm).minimize else 1,
        goal=user.maximum(config),
        budget=extra.get("evaluations"),
        own_operators=OwnOperators(genome, mate, mutate) if names else None,
    )
    if user.compiled is not True:
        return objective
    compile_all = partial(CompiledLoop, user, config, genome, names if is_second else [])
    compiled = hooks.remembered(user, config, f"compiled {algorithm}", compile_all)
    return objective._replace(
        fitnesses=compiled.fitnesses,
        loop=compiled.loop if compiled.operators == names else None,
        why_in_python=compiled.why_in_python,
    )


def _genome(user: Any, config: Params, extra: Params, *, is_real: bool, as_twins: bool) -> Genome:
    genes = user.size(config)
    if is_real:
        return Reals(
            hooks.bounds_of(user, config, genes),
            extra.get("crossover_eta", settings.DEFAULT_CROSSOVER_ETA),
            extra.get("mutation_eta", settings.DEFAULT_MUTATION_ETA),
            as_twins=as_twins,
        )
    if not user.permutation:
        return Integers(genes, user.values(config))
    return Permutation(
        user.values(config),
        by_order=extra.get("crossover_operator") == "order",
        by_inversion=extra.get("mutation_operator") == "inversion",
    )
