"""A user's `Evolution` with one configuration, as the genetic algorithm takes it."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...algorithms.genetic.loop import end_generation, finished
from ...algorithms.genetic.population import make_parameters, start_or_resume
from ...contract.fitness import LARGEST_EXACT
from ...contract.problem import Params
from ...contract.tree import allow
from ...kernels.decorators import keyed_kernel, spent
from ...kernels.simd.arrays import uncounted
from ..code import hashing
from ..compiled.compiling import Compiler, compiled_tables
from . import hooks, settings
from .genomes import Genome, Integers, OwnOperators, Permutation, Reals
from .runner import Objective, TooLargeForFloats

LONGEST_TEXT = 32
"""The greatest length of a text option that a compiled fitness can read."""

_compiled: dict[str, tuple[Any, Any, Compiler]] = {}


def objective_for(user: Any, algorithm: str, config: Params, *, is_real: bool) -> Objective:
    extra = settings.extra_values(type(user), config)
    genome = _genome(user, config, extra, is_real=is_real)
    mate, mutate = (
        hooks.with_tables(user, name, config) if hooks.has(type(user), name) else None
        for name in ("mate", "mutate")
    )
    own = OwnOperators(genome, mate, mutate) if mate or mutate else None
    fitness = hooks.with_tables(user, "fitness", config)
    objective = Objective(
        name=user.name,
        genome=genome,
        fitnesses=lambda solutions: list(map(fitness, solutions.tolist())),
        sign=-1 if user.run_traits(algorithm).minimize else 1,
        goal=user.maximum(config),
        budget=extra.get("evaluations"),
        own_operators=own,
    )
    if user.compiled is not True:
        return objective
    compiled = hooks.remembered(user, config, "compiled", partial(_Compiled, user, config, genome))
    return objective._replace(fitnesses=compiled.fitnesses, loop=None if own else compiled.loop)


def _genome(user: Any, config: Params, extra: Params, *, is_real: bool) -> Genome:
    genes = user.size(config)
    if is_real:
        return Reals(
            hooks.bounds_of(user, config, genes),
            extra.get("crossover_eta", settings.DEFAULT_CROSSOVER_ETA),
            extra.get("mutation_eta", settings.DEFAULT_MUTATION_ETA),
        )
    if not user.permutation:
        return Integers(genes, user.values(config))
    return Permutation(
        user.values(config),
        by_order=extra.get("crossover_operator") == "order",
        by_inversion=extra.get("mutation_operator") == "inversion",
    )


class _Compiled:
    """The compiled fitness, and the loop around it."""

    def __init__(self, user: Any, config: Params, genome: Genome) -> None:
        method = inspect.getattr_static(type(user), "fitness")
        function = getattr(method, "__func__", method)
        key = hashing.of_code([function, type(genome).__name__])
        if key not in _compiled:
            compiler = Compiler(key)
            fitness = compiler.function(function)
            _compiled[key] = fitness, _build_loop(fitness, genome, key), compiler
        self._fitness, self._kernel, compiler = _compiled[key]

        self._plain: Callable[[Any], Any] = hooks.with_tables(user, "fitness", config)
        self._solution = genome.decode(np.zeros(genome.genes, genome.gene_type))
        no_self = () if isinstance(method, staticmethod) else (None,)
        tables = compiled_tables(user.name, hooks.tables_for(user, "fitness", config))
        self._arguments = *no_self, _as_record(config), self._solution, *tables
        self._fixed = (self._solution, self._arguments), (genome.operators, genome.values)

        parameters = make_parameters(config, genome.genes, 0.0)
        population, _ = start_or_resume(parameters, 2, 0, None, genome.gene_type)
        samples = *self._fixed, population, parameters, (0, 0, 0), np.empty((0, 3)), allow()
        compiler.compile_now(self._kernel, *samples)

    def loop(self, *arguments: Any) -> int:
        return int(self._with_traceback(self._kernel, *self._fixed, *arguments))

    def fitnesses(self, solutions: Any) -> list[Any]:
        found = []
        for solution in solutions:
            self._solution[:] = solution
            found.append(self._with_traceback(self._fitness, *self._arguments))
        return found

    def _with_traceback(self, compiled: Callable[..., Any], *arguments: Any) -> Any:
        """Call compiled code. It has no traceback, so after an error run plain Python for the
        line."""
        try:
            return compiled(*arguments)
        except (ArithmeticError, LookupError, AssertionError):
            self._plain(self._solution.copy())
            raise


def _as_record(config: Params) -> Any:
    """Pack a configuration's numbers and short texts for compiled code to read as `config["n"]`."""
    kinds = {bool: "?", int: "i8", float: "f8", str: f"U{LONGEST_TEXT}"}

    def fits(value: Any) -> bool:
        if type(value) is str:
            return len(value) <= LONGEST_TEXT
        return type(value) is not int or abs(value) < 2**63

    own = {key: value for key, value in config.items() if type(value) in kinds and fits(value)}
    layout = np.dtype([(key, kinds[type(value)]) for key, value in own.items()], align=True)
    return np.array([tuple(own.values())], layout)[0]


def _build_loop(fitness: Any, genome: Genome, key: str) -> Any:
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
