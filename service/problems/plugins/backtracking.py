"""A search as a root, moves and a solution test."""

from typing import Any, ClassVar

from ..contract.problem import Params, Search
from ..contract.tree import Find, Solution, Tree
from .base import Plugin
from .rules import Rules


class Backtracking(Plugin, Rules, Search):
    """Subclasses give a `name`, `options`, `root`, `moves`, `play` and `is_solution`."""

    compiled: ClassVar[bool] = False
    """Whether `fast` compiles `moves`, `play` and `is_solution` with Numba. They must then be
    static methods, a state a flat list of integers that keeps its length, and a move an integer."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.trees = (f"plain-{cls.version}", f"compiled-{cls.version}")

    def is_valid(self, options: Any, solution: Solution) -> bool:
        """Check a stored solution independently of the search, for `verify`.

        Without one, `is_solution` serves if whole states are stored.
        """
        if type(self).solution is not Backtracking.solution:
            raise NotImplementedError
        return self.is_solution(solution)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return None if self.is_valid(self.typed(params), solution) else "the problem rejects it"

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        return self.trees[self.compiled and strategy == "fast"]

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        root = self.root(self.typed(params))
        if name == self.trees[0]:
            from .plain_tree import PlainTree

            return PlainTree(self, root)
        from .compiled_tree import CompiledTree

        return CompiledTree(self, root)
