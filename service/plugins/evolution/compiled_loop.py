"""Compiling a plug-in's fitness and operators, and the loop of generations around them."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from ...algorithms.genetic.loop import end_generation, finished
from ...algorithms.genetic.population import make_parameters, start_or_resume
from ...contract.fitness import LARGEST_EXACT
from ...contract.problem import Params
from ...contract.tree import allow
from ...errors import InputError
from ...kernels.decorators import keyed_kernel, spent
from ...kernels.simd.arrays import uncounted
from ..code import hashing
from ..compiled.compiling import Compiler, compiled_tables
from . import hooks
from .compiled_operators import build_breed, make_workspace
from .genomes import Genome
from .runner import NeedsPython

LONGEST_TEXT = 32
"""The greatest length of a text option that compiled code can read."""


class _Functions(NamedTuple):
    """What is compiled once for a class, whatever its configuration."""

    fitness: Any
    kernel: Any
    compiler: Compiler


_functions: dict[str, _Functions] = {}


class CompiledLoop:
    """The compiled fitness and the loop around it, for one configuration.

    `operators` names those of the user's that the loop calls. If Numba cannot take them, it is
    empty and `why_in_python` has the cause. They then run in Python, which gives the same runs.
    """

    def __init__(self, user: Any, config: Params, genome: Genome, operators: list[str]) -> None:
        self._user, self._config, self._genome = user, config, genome
        self._plain: Callable[[Any], Any] = hooks.with_tables(user, "fitness", config)
        self._solution = genome.decode(np.zeros(genome.genes, genome.gene_type))
        first, tables = self._arguments_of("fitness")
        self._arguments = *first, self._solution, *tables
        self.why_in_python: str | None = None
        try:
            self._compile(operators)
        except InputError as error:
            if not operators:
                raise
            self._compile([])  # If the fault is in the fitness, this raises it.
            self.why_in_python = str(error)

    def loop(self, *arguments: Any) -> int:
        kernel = self._functions.kernel
        if not self.operators:
            return int(self._with_traceback(kernel, *self._fixed, *arguments))
        try:
            return int(kernel(*self._fixed, *arguments))
        except Exception:  # Python meets it too, and has a traceback; or its integers are wider.
            raise NeedsPython from None

    def fitnesses(self, solutions: Any) -> list[Any]:
        found = []
        for solution in solutions:
            self._solution[:] = solution
            found.append(self._with_traceback(self._functions.fitness, *self._arguments))
        return found

    def _compile(self, operators: list[str]) -> None:
        genome, config, breeding = self._genome, self._config, self._genome.operators
        self.operators, self._functions = operators, _functions_of(self._user, genome, operators)
        if operators:
            arguments = (
                self._arguments_of(it) if it in operators else () for it in hooks.OPERATORS
            )
            breeding = make_workspace(genome, config["population"], *arguments)
        self._fixed = (self._solution, self._arguments), (breeding, genome.values)
        parameters = make_parameters(config, genome.genes, 0.0)
        population, _ = start_or_resume(parameters, 2, 0, None, genome.gene_type)
        samples = *self._fixed, population, parameters, (0, 0, 0), np.empty((0, 3)), allow()
        self._functions.compiler.compile_now(self._functions.kernel, *samples)

    def _arguments_of(self, name: str) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """Return the arguments that a method takes before its solutions, and its tables."""
        user, config = self._user, self._config
        is_static = isinstance(inspect.getattr_static(type(user), name), staticmethod)
        tables = compiled_tables(user.name, hooks.tables_for(user, name, config))
        return (_as_record(config),) if is_static else (None, _as_record(config)), tables

    def _with_traceback(self, compiled: Callable[..., Any], *arguments: Any) -> Any:
        """Call compiled code. It has no traceback, so after an error run plain Python for the
        line."""
        try:
            return compiled(*arguments)
        except (ArithmeticError, LookupError, AssertionError):
            self._plain(self._solution.copy())
            raise


def _functions_of(user: Any, genome: Genome, operators: list[str]) -> _Functions:
    methods = {name: inspect.getattr_static(type(user), name) for name in ["fitness", *operators]}
    plain = {name: getattr(method, "__func__", method) for name, method in methods.items()}
    key = hashing.of_code([plain, type(genome).__name__, genome.breed.__name__])
    if key not in _functions:
        compiler = Compiler(key)
        compiled = {name: compiler.function(each) for name, each in plain.items()}
        breed = genome.breed
        if operators:
            breed = build_breed(genome, compiled.get("mate"), compiled.get("mutate"))
        kernel = keyed_kernel(_generations(compiled["fitness"], breed, genome.decode_one), key)
        _functions[key] = _Functions(compiled["fitness"], kernel, compiler)
    return _functions[key]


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


def _one_number(fitness: Any) -> Any:
    """Take a fitness out of its tuple, list or array. Only compiled code calls it."""
    raise NotImplementedError


@overload(_one_number, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _one_number_in(fitness: Any) -> Any:
    def alone(fitness: Any) -> Any:
        return fitness

    def only_entry(fitness: Any) -> Any:
        if len(fitness) != 1:
            raise NeedsPython
        return _one_number(fitness[0])

    is_wrapped = isinstance(fitness, types.BaseTuple | types.List | types.Array)
    return only_entry if is_wrapped else alone


def _generations(fitness: Any, breed: Any, decode: Any) -> Any:
    """Return a function that runs whole generations around these compiled ones."""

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
                score = _one_number(fitness(*arguments))
                scores[row] = sign * float(score)
                is_rounded = not isinstance(score, float) and abs(float(score)) >= LARGEST_EXACT
                if is_rounded or not scores[row] < np.inf:
                    raise NeedsPython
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

    return generations
