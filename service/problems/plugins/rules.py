"""The methods that a user writes for a search, which both of its trees call."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar


class Rules(ABC):
    name: ClassVar[str]
    past_solutions: ClassVar[bool] = False
    """Whether the search goes on below a solution, as it must where one can extend another."""

    @abstractmethod
    def root(self, options: Any) -> Any:
        """The state before any move."""

    @abstractmethod
    def moves(self, state: Any) -> Iterable[Any]:
        """The legal moves, always in the same order."""

    @abstractmethod
    def play(self, state: Any, move: Any) -> Any:
        """Make a move: change `state`, which is a copy, or return a new one."""

    @abstractmethod
    def is_solution(self, state: Any) -> bool: ...

    def solution(self, state: Any) -> Any:
        """What is stored of a solved state: integers, or rows of them."""
        return state
