"""The tree of a user's search. A path holds the index of each move.

This is all of it but the inner loop, which `plain_tree.py` interprets and `compiled_tree.py`
compiles. The two visit the same nodes.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...contract.blocks import as_solution, blocks_of
from ...contract.tree import NOTHING, Find, Path, Request, Solution, SubtreeResult, Tree
from ..symmetry import SOLUTIONS_FOR_IMAGES, Symmetry
from . import values
from .copying import copier_for
from .rules import Rules

STAY: Path = (-1,)
"""The path of a move that changes nothing. Results are by first move, so a root that is itself a
solution needs a move to be counted under."""


@dataclass
class Walk:
    """What the inner loop found below a node. Its paths start from that node."""

    count: int = 0
    nodes: int = 0
    solutions: list[Solution] = field(default_factory=list)
    """The solutions found. Under `best`, it is just the one that has `value`."""
    value: Any = None
    cursor: Path | None = None
    best: Path | None = None
    """The path of the solution that has `value`."""
    suspect: Path | None = None
    """The path of the solution that is furthest past a bound above it, if any is."""


class _Node:
    """A state on the path that was last asked about. It is never changed."""

    def __init__(self, rules: Rules, state: Any) -> None:
        self._rules, self.state = rules, state
        self.is_confirmed = False
        """Whether compiled code has been seen to reach the same state."""

    @cached_property
    def solved(self) -> bool:
        return bool(self._rules.step("is_solution")(self.state))

    @cached_property
    def moves(self) -> list[Any]:
        is_leaf = self.solved and not self._rules.past_solutions
        return [] if is_leaf else list(self._rules.step("moves")(self.state))

    @cached_property
    def bound(self) -> Any:
        bound = self._rules.hook("bound")
        return bound(self.state) if bound else None


class RulesTree(Tree):
    def __init__(self, rules: Rules, find: Find) -> None:
        self.rules, self.optimising = rules, find == "best"
        self.has_bound = self.optimising and "bound" in rules.hooks
        self.copier = copier_for(rules.root)
        counts_classes = "images" in rules.hooks and find in ("count", "all")
        self.group = 1 if counts_classes else None
        self._symmetry = Symmetry(rules.on_solution("images")) if counts_classes else None
        self._path: Path = ()
        self._nodes = [_Node(rules, rules.root)]

    @abstractmethod
    def walk(self, path: Path, request: Request, floor: Any, *, trusts_bound: bool = True) -> Walk:
        """Run the inner loop for `explore`, with the floor in the user's own units."""

    @abstractmethod
    def review(self, path: Path, walk: Walk) -> None:
        """Raise an error if what the walk found shows a fault in the user's code."""

    def moves(self, path: Path) -> Sequence[int]:
        if path == STAY:
            return ()
        node = self.node(path)
        return range(-1 if node.solved and not path else 0, len(node.moves))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        sign, wanted = self.rules.sign, request.room
        floor = None if request.floor is None else values.from_units(request.floor, sign)
        if self._symmetry and not wanted:
            request = Request(request.allowance, SOLUTIONS_FOR_IMAGES, request.limit)
        walk = self._stay(request, floor) if path == STAY else self.walk(path, request, floor)
        self.review(path, walk)
        result = SubtreeResult(walk.count, walk.nodes)
        result.solutions = blocks_of(walk.solutions) if wanted else []
        result.value = None if walk.value is None else values.to_units(walk.value, sign)
        result.cursor = None if walk.cursor is None else path + walk.cursor
        if self._symmetry:
            result.symmetric, result.missing_images = self._symmetry.tally(walk.solutions)
        return result

    def bound(self, path: Path) -> int | None:
        node, rules = self.node(path), self.rules
        possible = [rules.step("value")(node.state)] if node.solved else []
        if node.moves and path != STAY:
            if node.bound != node.bound:
                raise TypeError(f"`bound` must give a number, and gives nan at {node.state!s:.80}")
            if node.bound is None or node.bound == rules.sign * math.inf:
                return None
            if node.bound != -rules.sign * math.inf:
                possible.append(node.bound)
        return max((values.to_units(each, rules.sign) for each in possible), default=NOTHING)

    def label(self, path: Path) -> str:
        if path == STAY:
            return "no move"
        parent, label = self.node(path[:-1]), self.rules.hook("move_label")
        move = parent.moves[path[-1]]
        return str(label(parent.state, move) if label else move)

    def meaning(self, path: Path) -> object:
        node = self.node(path)
        return node.solved, node.moves

    def state(self, path: Path) -> str:
        return str(self.node(path).state)

    def solution(self, path: Path) -> Solution | None:
        node = self.node(path)
        return self.solution_of(node.state) if path and node.solved else None

    def solution_of(self, state: Any) -> Solution:
        return as_solution(self.rules.step("solution")(state))

    def node(self, path: Path) -> _Node:
        """Return the node at a path, playing only the moves in which it differs from the last
        path."""
        self.rules.take_turn()
        path = () if path == STAY else path
        if path != self._path[: len(path)]:
            pairs = enumerate(zip(path, self._path, strict=False))
            shared = next((at for at, (new, old) in pairs if new != old), len(self._path))
            self._path = self._path[:shared]
            del self._nodes[shared + 1 :]
            for index in path[shared:]:
                self._nodes.append(self._child(self._nodes[-1], index))
                self._path += (index,)
        return self._nodes[len(path)]

    def _child(self, parent: _Node, index: int) -> _Node:
        state = self.copier(parent.state)()
        returned = self.rules.step("play")(state, parent.moves[index])
        return _Node(self.rules, state if returned is None else returned)

    def _stay(self, request: Request, floor: Any) -> Walk:
        root = self.node(()).state
        if not self.optimising:
            return Walk(1, 0, [self.solution_of(root)] if request.room else [])
        value = self.rules.step("value")(root)
        if floor is not None and not self.rules.beats(value, floor):
            return Walk()
        return Walk(0, 0, [self.solution_of(root)], value)
