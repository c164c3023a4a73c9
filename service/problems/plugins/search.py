"""A user's `Backtracking`, as the engine sees it.

The user's class is kept apart from `Search`, so its helpers may have any name.
"""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..contract.blocks import as_solution, block_of
from ..contract.pictures import Board, Picture
from ..contract.problem import Params, Search
from ..contract.tree import Block, Find, Solution, Tree
from . import values
from .backtracking import Backtracking
from .base import arguments_of
from .hooks import doubt_about_direction, near_misses
from .plain_tree import PlainTree
from .rules import HOOKS, Rules, hooks_of
from .symmetry import Symmetry


class PluginSearch(Search):
    def __init__(self, definition: type[Backtracking]) -> None:
        self.definition, self.__doc__ = definition, definition.__doc__
        self.name, self.options = definition.name, definition.options
        self.arguments = arguments_of(definition)
        self.trees = f"plain-{definition.version}", f"compiled-{definition.version}"
        user = definition()
        self.hooks = hooks_of(user)
        self.unused_hooks = near_misses(user, HOOKS, self.hooks)
        self.finds += ("best",) if "value" in self.hooks else ()
        members = inspect.getmembers_static(definition, inspect.isfunction)
        self.property_names = tuple(
            name for name, method in members if hasattr(method, "is_solution_property")
        )
        self._latest: tuple[Params, Rules] | None = None

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        if find == "best" and (doubt := doubt_about_direction(self.rules(params).user)):
            raise InputError(f"{self.name} cannot tell what is best: {doubt}")
        return self.trees[bool(self.definition.compiled) and strategy == "fast"]

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        self._latest = None  # `root` is called afresh, as it may read something that has changed.
        if name == self.trees[0]:
            return PlainTree(self.rules(params), find)
        from .compiled_tree import CompiledTree

        return CompiledTree(self.rules(params), find)

    def rules(self, params: Params) -> Rules:
        if not self._latest or self._latest[0] != params:
            self._latest = params, Rules(self.definition, self.options.model_validate(params))
        self._latest[1].take_turn()
        return self._latest[1]

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        rules = self.rules(params)
        if rules.stores_states and self.definition.is_valid is Backtracking.is_valid:
            state = np.array(solution) if isinstance(rules.root, np.ndarray) else solution
            accepted = rules.step("is_solution")(state)
        else:
            accepted = rules.step("is_valid")(rules.options, solution)
        return None if accepted else "the problem rejects it"

    def describe(
        self, params: Params, instance: str | None, best: Solution | None, bound: int | None
    ) -> dict[str, Any]:
        """With a solution, the bound is its own value."""
        shown = None if bound is None else values.from_units(bound, self.rules(params).sign)
        return {"value": None if best is None else shown, "bound": shown}

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        """The least image of each solution is all that the engine needs."""
        if "images" not in self.hooks:
            return ()
        symmetry = Symmetry(self.rules(params), careful=0)  # The tree has checked them.
        return [block_of([as_solution(min(symmetry.class_of(each))) for each in block.tolist()])]

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[np.bool_]]:
        found = {}
        for name in self.property_names:
            rules = self.rules(params)
            holds = rules.step(name)
            found[name] = np.array([bool(holds(rules.options, each)) for each in block.tolist()])
        return found

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture | None:
        if "picture" not in self.hooks:
            return None
        rules = self.rules(params)
        drawn = rules.step("picture")(rules.options, solution)
        board = drawn if isinstance(drawn, Board) else Board(drawn)
        return replace(board, cells=_as_text(board.cells))


def _as_text(rows: Iterable[Sequence[Any]] | str) -> list[list[str]]:
    rows = rows.splitlines() if isinstance(rows, str) else rows
    return [["" if cell is None else str(cell).strip() for cell in row] for row in rows]
