"""What Vuelta needs to know of a problem: a search or a seeded experiment."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from .cells import Entry, locate
from .pictures import Picture
from .tree import Allowance, Block, Find, Request, Solution, Tree

Params = dict[str, Any]
"""A job's parameters, or one configuration of an experiment, as stored: plain JSON."""


class Options(BaseModel):
    """What a user types. A field is an option, and its description is the help.

    The command line gives every value as text. A `list` field is an option that may be repeated,
    and a `bool` field is a flag. A validator refuses a value by raising `InputError`.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Problem:
    """The first line of a problem's docstring is its summary, and the whole is its help."""

    name: ClassVar[str]
    options: ClassVar[type[Options]]
    arguments: ClassVar[tuple[str, ...]] = ()
    """The options that the command line takes by position."""
    trees: ClassVar[tuple[str, ...]]
    """The trees or algorithms that this release can run, each with its version: `rows-1`."""
    property_names: ClassVar[tuple[str, ...]] = ()
    is_board: ClassVar[bool] = False
    """Whether a solution's size tells its shape within a job, and its entries are from 0 to that
    size. `--where` can then read an entry without parsing the solution."""

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        """Say what is wrong with a solution, or None. Shares no code with the kernels."""
        raise NotImplementedError

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture | None:
        """How a solution looks, in a terminal and in a drawing."""
        return None

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        """The part of a solution that a name in `--where` stands for, or `InputError`."""
        return locate(name)

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[np.bool_]]:
        """For each of `property_names`, which solutions of the block have it."""
        return {}

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        """The block under every rotation and reflection, for `--distinct`; or nothing.

        Two solutions are of one class when their lexicographically least images are equal.
        """
        return ()


class Instance(NamedTuple):
    """One input of a batch, stored with the job."""

    data: str
    line: int | None = None
    name: str | None = None
    error: str | None = None
    """Why it is invalid. It then gets a result row and no search."""


@dataclass
class Input:
    """What the options come to once files are read. Workers see nothing else."""

    params: Params
    """Valid options again, so that they spell the command which repeats the job."""
    instances: Sequence[Instance] = ()
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the input was read or what is counted."""


class Batch(NamedTuple):
    """The first `len(counts)` instances that `Search.solve_many` was given, each finished."""

    counts: NDArray[np.int64]
    nodes: NDArray[np.int64]
    solutions: Block
    owners: NDArray[np.int64]
    """For each solution, the index of its instance."""


class Search(Problem, ABC):
    """A problem that is solved by walking a tree."""

    finds: ClassVar[tuple[Find, ...]] = ("count", "all", "first")
    """The first is the default."""
    strategies: ClassVar[tuple[str, ...]] = ("fast", "textbook")
    """From the fastest to the slowest. A recount takes the first that gives another tree."""
    by_instance: ClassVar[bool] = False
    """Whether a result row is an instance, not a first move."""

    def read(self, options: Any) -> Input:
        """Read files and refuse bad input with `InputError`."""
        return Input(options.model_dump(mode="json"))

    @abstractmethod
    def choose(self, params: Params, find: Find, strategy: str) -> str:
        """Which of `trees` does this work, whatever the machine; or `InputError`."""

    @abstractmethod
    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        """Build one of `trees`. Kernels are imported here, not with the definition."""

    def solve_many(
        self, name: str, params: Params, instances: Sequence[str], request: Request
    ) -> Batch | None:
        """A short cut for instances that take microseconds: finish as many as is quick, in order.

        It stops before one that is long or has more solutions than there is room for, and that
        one goes to its tree. Counts, nodes and solutions are those that the tree would give.
        `request.limit` is per instance, and is 1 under `first`.
        """
        return None

    def describe(
        self, params: Params, instance: str | None, best: Solution | None, bound: int | None
    ) -> dict[str, Any]:
        """Under `best`, the keys of a result, given the best solution so far and a bound."""
        return {}

    def published(self, params: Params) -> tuple[int, int | None] | None:
        """The count and the distinct count in the literature. For `verify` and tests alone."""
        return None


@dataclass
class Run:
    """How one seed of one configuration ended."""

    best: Solution
    best_fitness: float
    evaluations: int
    generations: int = 0
    at_maximum: bool = False
    """The fitness can go no higher. If the checker rejects `best`, that is a false optimum."""
    history: list[list[float]] = field(default_factory=list)
    """Each improvement: generation, evaluations, fitness, then the `Experiment.scores`."""


Checkpoint = dict[str, Any]
"""An unfinished run, as plain JSON whose meaning the algorithm's version fixes."""


class Experiment(Problem, ABC):
    """A problem that is run once per configuration and seed. Its `options` are the settings.

    A run counts as solved when `check` accepts its best solution.
    """

    scores: ClassVar[tuple[str, ...]] = ()
    """Names of the further columns of a history."""

    def sweep(self, setting: str, given: Any) -> Sequence[Any]:
        """The values that one setting takes: those of a list, or of a comma list."""
        if isinstance(given, str):
            return [value.strip() for value in given.split(",")]
        return given if isinstance(given, list | tuple | range) else [given]

    def configure(self, options: Any) -> Params:
        """One configuration, with every setting spelt out; or `InputError`."""
        config: Params = options.model_dump(mode="json")
        return config

    @abstractmethod
    def run(
        self, config: Params, seed: int, checkpoint: Checkpoint | None, allowance: Allowance
    ) -> Run | Checkpoint:
        """Go on with a run, by at least a generation, until it ends or the allowance does.

        The allowance counts evaluations. The outcome depends on `config` and `seed` alone.
        """

    def maximum(self, config: Params) -> float | None:
        """The highest fitness there can be, if that is known. Plots measure the gap to it."""
        return None

    def fitness(self, config: Params, solution: Solution) -> float | None:
        """Score a solution without the kernels, so that `verify` can check a stored fitness."""
        return None
