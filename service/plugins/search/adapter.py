"""A user's `Backtracking`, as the engine sees it.

The user's class is kept apart from `Search`, so its helpers may have any name but a hook's.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ...contract.problem import Params
from ...contract.tree import Find, Solution, Tree
from ..hooks import misfits, require_flags
from ..solution_hooks import SolutionHooks
from . import values
from .backtracking import Backtracking
from .plain_tree import PlainTree
from .rules import HOOKS, Rules, search_hooks


class PluginSearch(SolutionHooks):
    def __init__(self, definition: type[Backtracking]) -> None:
        super().__init__(definition)
        self.definition = definition
        self.trees = f"plain-{definition.version}", f"compiled-{definition.version}"
        user = definition()
        self.hooks = search_hooks(user)
        self.misfits = misfits(user, HOOKS, self.hooks)
        if "value" in self.hooks or "value" in self.misfits:
            self.finds += ("best",)
        self._latest: tuple[Params, Rules] | None = None

    def review_definition(self, params: Params, find: str) -> None:
        super().review_definition(params, find)
        require_flags(self.definition, "compiled")
        user = self.rules(params).user  # Its `root` has run, and may have set these.
        require_flags(user, "past_solutions")
        if find == "best":
            require_flags(user, "minimize")

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        plain, compiled = self.trees
        return compiled if self.definition.compiled and strategy == "fast" else plain

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        self._latest = None  # `root` is called afresh, as it may read something that has changed.
        if name == self.trees[0]:
            return PlainTree(self.rules(params), find)
        from .compiled_tree import CompiledTree

        return CompiledTree(self.rules(params), find)

    def try_bound(self, tree: str, params: Params, seconds: float) -> tuple[bool, int]:
        """Search where the bound forbids it, and raise BrokenBoundError if that shows it wrong.

        Return whether the whole tree was searched, and in how many nodes.
        """
        tests = cast(PlainTree, self.tree(tree, params, None, "best")).bound_tests
        return tests.test_for(seconds), tests.nodes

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
        """Return the value and the bound. Once there is a solution, `bound` is its value."""
        shown = None if bound is None else values.from_units(bound, self.rules(params).sign)
        return {"value": None if best is None else shown, "bound": shown}

    def on_solution(self, params: Params, name: str) -> Callable[[Solution], Any]:
        return self.rules(params).on_solution(name)
