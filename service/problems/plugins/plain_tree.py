"""A user's search, run by the interpreter. A path holds the index of each move."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import groupby
from typing import Any

import numpy as np

from ..contract.tree import Block, Path, Request, Solution, SubtreeResult, Tree
from .rules import Rules

STAY: Path = (-1,)
"""Results are by first move, so a root that is itself a solution needs a move to be counted under.
This one changes nothing."""


class PlainTree(Tree):
    def __init__(self, rules: Rules, root: Any) -> None:
        self.rules = rules
        self.root = root
        self.flat = isinstance(root, list) and all(isinstance(each, int) for each in root)

    def moves(self, path: Path) -> Sequence[int]:
        if path == STAY:
            return ()
        state = self.replay(path)
        solved = self.rules.is_solution(state)
        return range(-1 if solved and not path else 0, len(self._moves(state, solved)))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        if path == STAY:
            return SubtreeResult(
                count=1, solutions=self.blocks([self.root] if request.room else [])
            )
        return self.descend(path, request)

    def descend(self, path: Path, request: Request) -> SubtreeResult:
        result, solved_states = SubtreeResult(), []
        most = min(request.limit, request.room or request.limit)
        state = self.replay(path)
        stack: list[list[Any]] = []  # For each level: its state, its moves and the one taken.
        while True:
            result.nodes += 1
            if solved := bool(self.rules.is_solution(state)):
                result.count += 1
                solved_states += [state] if request.room else []
            stack.append([state, self._moves(state, solved), -1])
            while stack and stack[-1][2] + 1 == len(stack[-1][1]):
                stack.pop()
            if not stack:
                break
            stack[-1][2] += 1
            if result.count >= most or result.nodes >= request.allowance.item():
                result.cursor = (*path, *(taken for _, _, taken in stack))
                break
            parent, moves, taken = stack[-1]
            state = self._after(parent, moves[taken])
        result.solutions = self.blocks(solved_states)
        return result

    def label(self, path: Path) -> str:
        if path == STAY:
            return "no move"
        return str(list(self.rules.moves(self.replay(path[:-1])))[path[-1]])

    def state(self, path: Path) -> str:
        return str(self.replay(path))

    def solution(self, path: Path) -> Solution | None:
        state = self.replay(path)
        if not (path and self.rules.is_solution(state)):
            return None
        solution: Solution = self.blocks([state])[0][0].tolist()
        return solution

    def replay(self, path: Path) -> Any:
        state = self.root
        for index in () if path == STAY else path:
            state = self._after(state, list(self.rules.moves(state))[index])
        return state

    def blocks(self, states: Iterable[Any]) -> list[Block]:
        solutions = [np.asarray(self.rules.solution(state)) for state in states]
        for each in solutions:
            if each.ndim not in (1, 2) or (each.size and each.dtype.kind not in "iub"):
                raise TypeError(f"a solution must be 64-bit integers or rows of them, not {each}")
        return [np.array(list(alike), np.int64) for _, alike in groupby(solutions, np.shape)]

    def _moves(self, state: Any, solved: bool) -> list[Any]:
        return [] if solved and not self.rules.past_solutions else list(self.rules.moves(state))

    def _after(self, state: Any, move: Any) -> Any:
        copy = state.copy() if self.flat else deepcopy(state)
        returned = self.rules.play(copy, move)
        return copy if returned is None else returned
