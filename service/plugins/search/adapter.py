"""A user's `Backtracking`, as the engine sees it.

The user's class is kept apart from `Search`, so its helpers may have any name but a hook's.
"""

from collections.abc import Callable
from itertools import islice
from typing import Any, cast

import numpy as np

from ...contract.problem import Params
from ...contract.tree import Find, Solution, Tree
from ...errors import InputError
from ..hooks import misfits, require_flags
from ..marks import MEMO_KEY, marked_methods
from ..solution_hooks import SolutionHooks
from . import values
from .backtracking import Backtracking
from .plain_sums import integers_in
from .plain_tree import PlainTree
from .rules import HOOKS, Rules, search_hooks

MOST_FIRST_MOVES = 100_000
"""Each first move is stored with its job, and has a row of results."""


class PluginSearch(SolutionHooks):
    def __init__(self, definition: type[Backtracking]) -> None:
        super().__init__(definition)
        self.definition = definition
        self.trees = f"plain-{definition.version}", f"compiled-{definition.version}"
        if MEMO_KEY in marked_methods(definition):
            self.trees_with_key = tuple(f"{each}-memo" for each in self.trees)
            self.trees += self.trees_with_key
            self.strategies = "fast", "no-memo", "textbook"
        user = definition()
        self.hooks = search_hooks(user)
        self.misfits = misfits(user, HOOKS, self.hooks)
        if "value" in self.hooks or "value" in self.misfits:
            self.finds += ("best",)
        self._latest: tuple[Params, Rules] | None = None

    def review_definition(self, params: Params, find: str) -> None:
        super().review_definition(params, find)
        require_flags(self.definition, "compiled")
        rules = self.rules(params)  # Its `root` has run, and may have set these flags.
        require_flags(rules.user, "past_solutions")
        if find == "best":
            require_flags(rules.user, "minimize")
        for mark in rules.marked:
            rules.step(mark)  # This refuses a method of another shape.
        if MEMO_KEY in rules.marked and find != "best":
            integers_in(rules.step(MEMO_KEY)(rules.root), MEMO_KEY)
        if rules.past_solutions or not rules.step("is_solution")(rules.root):
            first_moves = islice(rules.step("moves")(rules.root), MOST_FIRST_MOVES, None)
            if any(True for _ in first_moves):
                raise InputError(
                    f"{self.name} has more than {MOST_FIRST_MOVES:,} first moves, which is the"
                    " limit: make that choice in two moves, such as a group and then a member"
                )

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        uses_key = self.trees_with_key and strategy == "fast" and find != "best"
        plain, compiled = self.trees_with_key if uses_key else self.trees[:2]
        return compiled if self.definition.compiled and strategy != "textbook" else plain

    def choose_to_sample(self, params: Params, strategy: str) -> str:
        return self.choose(params, "count", "no-memo" if strategy == "fast" else strategy)

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        self._latest = None  # `root` is called afresh, as it may read something that has changed.
        uses_key = name in self.trees_with_key
        if name.startswith("plain-"):
            return PlainTree(self.rules(params), find, uses_key=uses_key)
        from .compiled_tree import CompiledTree

        return CompiledTree(self.rules(params), find, uses_key=uses_key)

    def try_key(self, tree: str, params: Params, find: Find, seconds: float) -> bool:
        """Search with the memo key and without, and raise WrongKeyError if that shows it wrong.

        Return whether the whole tree was compared.
        """
        return cast(PlainTree, self.tree(tree, params, None, find)).key_tests.test_for(seconds)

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
