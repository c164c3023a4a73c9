"""The class that users subclass for a search. `adapter.py` presents it to the engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar

from ...contract.problem import Options
from ...contract.tree import Solution

Method = TypeVar("Method", bound=Callable[..., Any])


class Backtracking(ABC):
    """A search. A subclass gives a `name`, `options`, `root`, `moves`, `play` and `is_solution`.

    It may add any of these, with just these parameters:

        undo(state, move)            takes back `play`, so that no state need be copied
        tables(options)              data for the other methods, which ask for it by name
        value(state), bound(state)   give `--find best`
        images(options, solution)    gives `distinct`
        move_label(state, move)      a move as users see it
        picture(options, solution)   rows of text, or a `Board`

    A method that is marked `@count_by`, `@count_weight` or `@memo_key` may have any name.
    Each job has an instance of its own.
    """

    name: ClassVar[str]
    options: ClassVar[type[Options]] = Options
    version: ClassVar[int] = 1
    """A number that goes into the names of its trees. A worker with another leaves a job alone."""
    compiled: ClassVar[bool] = False
    """Whether `fast` compiles the methods that take a state. They must then be static methods, a
    state a flat list of integers that keeps its length, and a move an integer."""
    past_solutions: ClassVar[bool] = False
    """Whether the search goes on below a solution, as it must where one can extend another."""
    minimize: ClassVar[bool] = False
    """Whether a lower `value` is better."""

    @abstractmethod
    def root(self, options: Any) -> Any:
        """Return the state before any move."""

    @abstractmethod
    def moves(self, state: Any) -> Iterable[Any]:
        """Return or yield the legal moves, always in the same order."""

    @abstractmethod
    def play(self, state: Any, move: Any) -> Any:
        """Make a move: change `state`, which is a copy, or return a new one."""

    @abstractmethod
    def is_solution(self, state: Any) -> bool: ...

    def solution(self, state: Any) -> Any:
        """Return what is stored of a solved state: integers, or rows of them."""
        return state

    def is_valid(self, options: Any, solution: Solution) -> bool:
        """Check a stored solution independently of the search, for `verify`.

        Without one, `is_solution` serves if whole states are stored.
        """
        raise NotImplementedError


def solution_property(method: Method) -> Method:
    """Mark `NAME(self, options, solution)` as a property, which gives yes or no, or a number."""
    method.is_solution_property = True  # type: ignore[attr-defined]
    return method
