"""What Vuelta needs to know of a problem: a search or a seeded experiment.

Users' experiments subclass `Experiment`, so a new member of it, or of `Problem`, could collide with
a helper of theirs. Mark a new hook by a decorator instead.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from .cells import Entry, locate
from .input_file import FileContent
from .pictures import Picture
from .tree import Allowance, Block, Find, Request, Solution, Tree

Params = dict[str, Any]
"""A job's parameters, or one configuration of an experiment, as stored: plain JSON."""

Metrics = dict[str, float | str | None]
"""A run's further numbers and texts, by name. None is unknown."""
MOST_METRICS = 100
LONGEST_METRIC = 1_000

BOARD_SIZE = "board size"
"""The annotation of an option such as `6` or `5x6`, which then takes ranges and lists."""
WORDS = "words"
"""The annotation of an argument that takes all the words after `--`."""
SEVERAL = "several"
"""The annotation of a last argument that takes any number of words."""


class Options(BaseModel):
    """What a user types. Each field is an option, and its description is the option's help.

    The command line gives every value as text. A `list` field is an option that may be repeated,
    and a `bool` field is a flag. A validator refuses a value by raising `InputError`.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        # Pydantic keeps the variables of the function in which a model is defined, to look up its
        # annotations. They would be pickled with the class, and many cannot be.
        if cls.__pydantic_complete__:
            cls.__pydantic_parent_namespace__ = None


class Problem:
    """What searches and experiments have in common.

    A subclass's docstring is its `--help`, and the first line is its summary in `vuelta problems`.
    """

    name: str
    options: type[Options]
    arguments: tuple[str, ...] = ()
    """The options that the command line takes by position."""
    trees: tuple[str, ...]
    """The trees of a search, or the algorithms of an experiment, that this release can run. Each
    name ends in a version, as `rows-1` does, and a job stores the name that it was planned with."""
    property_names: tuple[str, ...] = ()
    """The properties of a solution that `--where` can ask for, such as `closed`."""
    other_names: tuple[str, ...] = ()
    """Further names that `entry` reads, in words for a hint."""
    names_vary: bool = False
    """Whether each instance names its own entries, which are amounts, as a knapsack's items are."""
    is_board: bool = False
    """Whether solutions are boards: within one job, those of equal size have the same shape, and
    every entry is from 0 to that size. They are then read from their quicker sort keys."""

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        """Say what is wrong with a solution, or return None. Share no code with the kernels."""
        raise NotImplementedError

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture | None:
        """Return how a solution looks, in a terminal and in a drawing."""
        return None

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        """Return the entry of a solution that a name in `--where` means, or raise `InputError`."""
        return locate(name)

    def entry_names(self, params: Params, instance: str | None) -> list[str]:
        """Name each entry of a flat solution as `entry` reads it. With none, they are x1, x2, …"""
        return []

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[Any]]:
        """Give, for each of `property_names`, each solution's Boolean, or a user's own object."""
        return {}

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        """Return a block under every rotation and reflection, for `--distinct`; or nothing.

        Two solutions are in one symmetry class when their lexicographically least images are equal.
        """
        return ()


class Instance(NamedTuple):
    """One input of a batch, such as one sudoku. It is stored with the job."""

    data: str
    line: int | None = None
    name: str | None = None
    error: str | None = None
    """The reason why the instance is invalid. It then gets a result row and no search."""

    def fault_in(self, file: str) -> str:
        return f"{file}, line {self.line}: {self.error}" if self.line else f"{file}: {self.error}"


@dataclass
class ParsedInput:
    """A search's options after its files have been read. Workers see nothing else."""

    params: Params
    """The parameters to store. They must be valid options too, for the command that repeats it."""
    instances: Sequence[Instance] = ()
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the input was read or what is counted."""
    rounding: str | None = None
    """What was rounded, as a clause such as "the weights are rounded". No result is then exact."""
    find: Find | None = None
    """What to find unless the user says, if that depends on the input."""


class SolvedMany(NamedTuple):
    """What `Search.solve_many` found. It finished the first `len(counts)` of its instances."""

    counts: NDArray[np.int64]
    nodes: NDArray[np.int64]
    solutions: Block
    instance_of: NDArray[np.int64]
    """The index of each solution's instance."""


class CountSampler(NamedTuple):
    """A problem's own way to estimate its count, which does better than probing its tree."""

    sample: Callable[[int], float | Fraction]
    """A function from a seed to an unbiased estimate, which takes some hundredths of a second."""
    group: int | None
    """The number by which the count is divided to give the distinct count, if there is one."""


class Search(Problem, ABC):
    """A problem that is solved by walking a tree."""

    finds: tuple[Find, ...] = ("count", "all", "first")
    """The values that `--find` accepts. The first is the default."""
    strategies: tuple[str, ...] = ("fast", "textbook")
    """The values that `--strategy` accepts, from the fastest, the default, to the slowest."""
    by_instance: bool = False
    """Whether the results have a row for each instance, and not for each first move."""
    optimum_keys: tuple[str, ...] = ("value", "bound")
    """The keys that `describe` may give, `value` first. In a result each is null until known."""
    same_kernel: tuple[tuple[str, ...], ...] = ()
    """Groups of `trees` that run one kernel, so that a recount by one says little of another."""
    shared_code: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The lesser code that several `trees` share: a description of each part, and its trees."""
    trees_with_key: tuple[str, ...] = ()
    """The `trees` that trust a user's memo key, and whose cost therefore cannot be foreseen."""

    def read(self, options: Any) -> ParsedInput:
        """Read files, and refuse bad input with `InputError`."""
        return ParsedInput(options.model_dump(mode="json"))

    def sweep(self, option: str, given: Any) -> Sequence[Any] | None:
        """Return the value for each job, if an option has ranges in a form of the problem's own."""
        return None

    def variables(self, params: Params) -> Sequence[Sequence[Any]] | None:
        """Return a `Variable` for each part of a solution, if those have names."""
        return None

    def files_to_store(self, params: Params) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """Return further files for a job's stored code: the user's, and what was made of those.

        Only the user's count in the fingerprint, so that the jobs of a sweep have one version.
        """
        return {}, {}

    def check_many(self, params: Params, solutions: Sequence[Solution]) -> list[str | None] | None:
        """Do as `check` does for many solutions, if that is far quicker than for each in turn."""
        return None

    def review_definition(self, params: Params, find: str) -> None:
        """Refuse a new job, with `InputError`, if it would misread a member of a user's class."""

    def condition_of_move(self, params: Params, label: str) -> str | None:
        """Write a `--where` for the solutions below a first move under `all`, if there is one."""
        return None

    @abstractmethod
    def choose(self, params: Params, find: Find, strategy: str) -> str:
        """Pick one of `trees` for this work, or raise `InputError`.

        The choice is stored with the job, so it must not depend on the machine.
        """

    @abstractmethod
    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        """Build one of `trees`.

        Import the kernels here: Numba takes a second to load, and most commands need only the
        problem's definition.
        """

    def solve_many(
        self, name: str, params: Params, instances: Sequence[str], request: Request
    ) -> SolvedMany | None:
        """Solve many instances in one call, in order, as a short cut where each takes microseconds.

        Stop before an instance that takes long or has more solutions than `request.room`; the
        engine then searches that one with `tree`. Counts, nodes and solutions must be those that
        the tree would give. `request.limit` is per instance, and is 1 under `first`.
        """
        return None

    def describe(
        self, params: Params, instance: str | None, best: Solution | None, bound: int | None
    ) -> dict[str, Any]:
        """Return a result under `best` as users see it, given the best solution and a bound."""
        return {}

    def choose_to_sample(self, params: Params, strategy: str) -> str:
        """Pick the tree whose probes estimate the count. Its steps should be short."""
        return self.choose(params, "count", strategy)

    def count_sampler(self, params: Params) -> CountSampler | None:
        """Return the problem's own estimator, if any, which serves under the default strategy.

        Stored jobs rely on its samples, so a released one never changes.
        """
        return None

    def option_file(self, params: Params) -> FileContent | None:
        """Return the `.dlx` text whose options a solution numbers, if solutions are of that sort.

        It is stored with the job, so the numbers keep their meaning whatever becomes of the code.
        """
        return None

    def published(self, params: Params) -> tuple[int, int | None] | None:
        """Return the count and the distinct count in the literature, for `verify` and tests."""
        return None


@dataclass
class Run:
    """How one seed of one configuration ended."""

    best: Solution
    best_fitness: float
    evaluations: int
    generations: int = 0
    at_maximum: bool = False
    """Whether no fitness is better. If the checker still rejects `best`, it is a false optimum."""
    history: list[list[float]] = field(default_factory=list)
    """A row for each improvement: generation, evaluations, fitness, then `Experiment.scores`."""
    metrics: Metrics = field(default_factory=dict, compare=False)
    """Further figures, by name. One such as a time may differ if the run is repeated."""


class RunTraits(NamedTuple):
    """How an experiment's runs are to be judged."""

    minimize: bool = False
    has_checker: bool = True
    """Whether the problem has a checker. Without one, no run is either solved or unsolved."""
    tolerates_failures: bool = False
    """Whether a run that raises an error is recorded as failed, in place of failing its job."""


Checkpoint = dict[str, Any]
"""An unfinished run, as plain JSON. Only the same version of the algorithm can read it."""


class Experiment(Problem, ABC):
    """A problem that is run once for each configuration and seed.

    Its `options` are called settings, and a configuration has one value for each. A run counts as
    solved when `check` accepts its best solution. New jobs take the first of `trees` as their
    algorithm; to change an algorithm, put a new version first and keep the old one working.
    """

    scores: tuple[str, ...] = ()
    """Names of the further columns of a history."""
    fitness_settings: tuple[str, ...] = ()
    """The settings that, with `maximum`, fix a built-in problem's scale. By default,
    `arguments`."""

    def sweep(self, setting: str, given: Any) -> Sequence[Any]:
        """Return the values that one setting takes: those of a list, or of text with commas."""
        if isinstance(given, str):
            return [value.strip() for value in given.split(",")]
        return given if isinstance(given, list | tuple | range) else [given]

    def configure(self, options: Any) -> Params:
        """Return one configuration with every default filled in, or raise `InputError`."""
        config: Params = options.model_dump(mode="json")
        return config

    @abstractmethod
    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run | Checkpoint:
        """Continue a run until it ends or uses up its allowance of evaluations.

        `algorithm` is the one of `trees` that the job was stored with. Each call does at least
        one generation. The outcome depends only on `algorithm`, `config` and `seed`.
        """

    def maximum(self, config: Params) -> float | None:
        """Return the best possible fitness, if that is known. Plots measure the gap to it."""
        return None

    def rescore_run(self, config: Params, best: Solution) -> float | None:
        """Score a solution without the kernels, so that `verify` can check a stored fitness."""
        return None

    def run_traits(self, algorithm: str) -> RunTraits:
        return RunTraits()

    def review_definition(self) -> None:
        """Refuse a new job, with `InputError`, if it would misread a member of a user's class."""

    def review_submission(self, config: Params) -> list[str]:
        """Return warnings for the problem's author about one configuration, or raise
        `InputError`."""
        return []
