"""A user's search, compiled. Its tree is that of the plain one, node for node."""

import inspect
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from ...errors import InputError
from ..contract.tree import Path, Request, SubtreeResult
from ..kernels.decorators import spent
from ..kernels.simd.references import uncounted
from .plain_tree import PlainTree
from .rules import Rules

DEEPEST = 2_000
MOST_OPEN_MOVES = 1_000_000
"""The moves of all the nodes on one path, together."""


class CompiledTree(PlainTree):
    def __init__(self, rules: Rules, root: Any) -> None:
        super().__init__(rules, root)
        if not self.flat:
            raise InputError(f"{rules.name} is compiled, so its root must be a list of integers")
        self._search = _compile(type(rules))
        self._states = np.empty((DEEPEST, len(root)), np.int64)
        self._moves_open = np.empty(MOST_OPEN_MOVES, np.int64)
        self._levels = np.empty((3, DEEPEST), np.int64)

    def descend(self, path: Path, request: Request) -> SubtreeResult:
        self._states[0] = self.replay(path)
        found = np.empty((request.room, len(self.root)), np.int64)
        most = min(request.limit, request.room or request.limit)
        stack = self._states, self._moves_open, self._levels
        count, nodes, depth = self._search(stack, found, most, request.allowance)
        first, taken, _ = self._levels[:, :depth]
        cursor = (*path, *(taken - first).tolist()) if depth else None
        return SubtreeResult(
            count, nodes, solutions=self.blocks(found[:count].tolist()), cursor=cursor
        )


@cache
def _compile(rules: type[Rules]) -> Any:
    """Numba cannot cache a function that is put together at run time, so each process compiles."""
    moves, play, is_solution = (_step(rules, name) for name in ("moves", "play", "is_solution"))
    past_solutions = rules.past_solutions

    def search(stack: Any, found: Any, most: int, allowance: Any) -> tuple[int, int, int]:
        # The moves of level d are open[first[d] : stop[d]], and open[taken[d]] is under way.
        states, open_moves, levels = uncounted(stack[0]), stack[1], stack[2]
        first, taken, stop = levels[0], levels[1], levels[2]
        count = nodes = depth = 0
        while True:
            nodes += 1
            state = states[depth]
            solved = is_solution(state)
            if solved:
                if len(found):
                    for index in range(len(state)):
                        found[count, index] = state[index]
                count += 1
            first[depth] = top = stop[depth - 1] if depth else 0
            if past_solutions or not solved:
                for move in moves(state):
                    if top == MOST_OPEN_MOVES or depth + 1 == DEEPEST:
                        raise OverflowError("the tree is too deep or too wide to be compiled")
                    open_moves[top] = move
                    top += 1
            taken[depth], stop[depth] = first[depth], top
            while taken[depth] == stop[depth]:
                if depth == 0:
                    return count, nodes, 0
                depth -= 1
                taken[depth] += 1
            depth += 1
            if count >= most or spent(allowance, nodes):
                return count, nodes, depth
            parent, child = states[depth - 1], states[depth]
            for index in range(len(child)):
                child[index] = parent[index]
            returned = play(child, open_moves[taken[depth - 1]])
            _adopt(child, returned)

    return njit(nogil=True)(search)


def _step(rules: type[Rules], name: str) -> Any:
    method = inspect.getattr_static(rules, name)
    if not isinstance(method, staticmethod):
        raise InputError(f"{rules.name} is compiled, so its {name} must be a @staticmethod")
    # Checked bounds turn a slip in a user's code into an error, not into a wrong count.
    return njit(boundscheck=True, forceinline=True)(method.__func__)


@njit  # type: ignore[untyped-decorator]
def _adopt(state: Any, returned: Any) -> None:
    if returned is not None:
        for index in range(len(state)):
            state[index] = returned[index]
