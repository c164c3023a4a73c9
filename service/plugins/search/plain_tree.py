"""The inner loop of a user's search, run by the interpreter.

It is one function with local variables, because each call or attribute costs as much as a short
method of the user's.
"""

import math
from functools import cached_property
from operator import ge, gt, le, length_hint, lt
from typing import Any

from ...contract.tree import UNLIMITED, Path, Request
from ...errors import InputError
from ..code import hashing
from . import values
from .bound_tests import TestedTree
from .rules import Step
from .rules_tree import Walk

NO_MOVE = object()
BAD_UNDO = "undo does not restore the state that play was given"

Level = tuple[list[Any], Any, Any, Any]
"""A node above the current one: its moves, an iterator over the untried ones, a function that
copies its state, and the move under way."""


class PlainTree(TestedTree):
    uses_undo = True
    small_subtree = 500

    def walk(self, path: Path, request: Request, floor: Any, *, trusts_bound: bool = True) -> Walk:
        rules, start = self.rules, self.node(path).state
        moves_of, play, is_solution = map(rules.step, ("moves", "play", "is_solution"))
        bound = rules.hook("bound") if self.optimising else None
        undo, copier, past_solutions = self.undo, self.copier, rules.past_solutions
        beats, cannot_beat = (gt, le) if rules.sign > 0 else (lt, ge)
        # For each depth, the tightest of the bounds above the node there.
        promises: dict[int, Any] = {0: rules.sign * math.inf}
        worst_excess: float = 0
        allowance, most = request.allowance.data, min(request.limit, request.room or UNLIMITED)

        found, nodes, is_full = Walk(), 0, False
        state = copier(start)()
        stack: list[Level] = []
        moves: list[Any] = [NO_MOVE]  # A level above the start, whose one move changes nothing.
        untried, copy = iter(moves), None
        while True:
            for move in untried:
                if stack:
                    if nodes >= allowance[0] or is_full:
                        found.nodes, found.cursor = nodes, _path_of(stack, moves, untried)
                        if undo:
                            self._confirm_moves(path + found.cursor[:-1], moves)
                        return found
                    if copy:
                        state = copy()
                    if (returned := play(state, move)) is not None:
                        state = returned

                nodes += 1
                goes_deeper = True
                if is_solution(state):
                    if self.optimising:
                        value = self._value_of(state)
                        if floor is None or beats(value, floor):
                            found.value, found.solutions = value, [self.solution_of(state)]
                            floor, found.best = value, _path_of(stack, moves, untried)
                        if bound and beats(value, promise := promises[len(stack)]):
                            excess = _distance(value, promise)
                            if excess > worst_excess:
                                worst_excess = excess
                                found.suspect = _path_of(stack, moves, untried)
                    else:
                        found.count += 1
                        if request.room:
                            found.solutions.append(self.solution_of(state))
                    goes_deeper, is_full = past_solutions, found.count >= most
                if bound and goes_deeper:
                    limit, promise = bound(state), promises[len(stack)]
                    if limit is not None:
                        goes_deeper = floor is None or not (
                            trusts_bound and cannot_beat(limit, floor)
                        )
                        promise = limit if beats(promise, limit) else promise
                    promises[len(stack) + 1] = promise

                if goes_deeper and (below := [*moves_of(state)]):
                    stack.append((moves, untried, copy, move))
                    moves, untried, copy = below, iter(below), None if undo else copier(state)
                    break
                if undo and stack:
                    undo(state, move)
            else:
                if not stack:
                    break
                moves, untried, copy, move = stack.pop()
                if undo and stack:
                    undo(state, move)

        found.nodes = nodes
        if undo and hashing.of_data(state) != hashing.of_data(start):
            raise InputError(BAD_UNDO)
        return found

    @cached_property
    def undo(self) -> Step | None:
        """Return the user's `undo`, if `play` changes the state that it is given. Else it is
        useless."""
        root, undo = self.node(()), self.rules.hook("undo")
        if not (self.uses_undo and undo and root.moves):
            return None
        state = self.copier(root.state)()
        returned = self.rules.step("play")(state, root.moves[0])
        return undo if returned is None or returned is state else None

    def _value_of(self, state: Any) -> Any:
        value = self.rules.step("value")(state)
        if value is None or value != value:
            raise TypeError(f"a value must be a finite number, not {value}")
        return value

    def _confirm_moves(self, path: Path, moves: list[Any]) -> None:
        """Require the moves that another process will find, which reaches this node without
        `undo`."""
        if hashing.of_data(self.node(path).moves) != hashing.of_data(moves):
            raise InputError(f"{BAD_UNDO}, or not the order of a set or a dictionary in it")


def _distance(value: Any, bound: Any) -> float:
    if abs(bound) == math.inf:
        return math.inf
    return abs(values.to_units(value, 1) - values.to_units(bound, 1))


def _path_of(stack: list[Level], moves: list[Any], untried: Any) -> Path:
    """Return the index of the move under way at each level. The stack's first level is no node."""
    levels = [*(level[:2] for level in stack), (moves, untried)][1:]
    return tuple(len(each) - length_hint(left) - 1 for each, left in levels)
