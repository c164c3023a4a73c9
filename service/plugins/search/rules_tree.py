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
from ...contract.counts import CountsBy
from ...contract.tree import NOTHING, UNLIMITED, Find, Path, Request, Solution, SubtreeResult, Tree
from ...errors import InputError, WrongKeyError
from ..marks import COUNT_BY, COUNT_WEIGHT, MEMO_KEY
from ..symmetry import SOLUTIONS_FOR_IMAGES, Symmetry
from . import values
from .copying import copier_for
from .memo import MemoUse
from .plain_sums import solution_adder
from .rules import Rules

STAY: Path = (-1,)
"""The path of a move that changes nothing. Results are by first move, so a root that is itself a
solution needs a move to be counted under."""
DEEPEST = 5_000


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
    sums: CountsBy = field(default_factory=dict)
    """This maps each value of the statistic to its solutions' total weight. With weights alone the
    value is 0, with a statistic alone each weight is 1, and with neither it is empty."""


class _Node:
    """A state on the path that was last asked about. It is never changed."""

    def __init__(self, rules: Rules, state: Any) -> None:
        self._rules, self.state = rules, state
        self.is_confirmed = False
        """Whether compiled code has been seen to reach the same state."""
        self.are_moves_confirmed = False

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
    deepest = DEEPEST

    def __init__(self, rules: Rules, find: Find, *, uses_key: bool = False) -> None:
        self.rules, self.optimising = rules, find == "best"
        self.remembers_counts, counts = uses_key, find in ("count", "all")
        self.counted_by = rules.marked.get(COUNT_BY) if counts else None
        self.is_weighted = counts and COUNT_WEIGHT in rules.marked
        self.add_solution = solution_adder(rules) if self.counted_by or self.is_weighted else None
        self.has_bound = self.optimising and "bound" in rules.hooks
        self.copier = copier_for(rules.root)
        counts_classes = "images" in rules.hooks and counts and not uses_key
        self.group = 1 if counts_classes else None
        self._path: Path = ()
        self._nodes = [_Node(rules, rules.root)]

    @abstractmethod
    def walk(
        self,
        path: Path,
        request: Request,
        floor: Any,
        *,
        trusts_bound: bool = True,
        memo: MemoUse = MemoUse.TRUST,
    ) -> Walk:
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
        return self._explore(path, request, MemoUse.TRUST)

    def explore_afresh(self, path: Path, request: Request) -> SubtreeResult:
        return self._explore(path, request, MemoUse.IGNORE)

    def _explore(self, path: Path, request: Request, memo: MemoUse) -> SubtreeResult:
        sign, wanted = self.rules.sign, request.room
        floor = None if request.floor is None else values.from_units(request.floor, sign)
        if self.group and not wanted:
            request = Request(request.allowance, SOLUTIONS_FOR_IMAGES, request.limit)
        if path == STAY:
            walk = self._stay(request, floor)
        else:
            walk = self.walk(path, request, floor, memo=memo)
        self.review(path, walk)
        result = SubtreeResult(walk.count, walk.nodes)
        result.solutions = blocks_of(walk.solutions) if wanted else []
        result.value = None if walk.value is None else values.to_units(walk.value, sign)
        result.cursor = None if walk.cursor is None else path + walk.cursor
        result.weight = sum(walk.sums.values()) if self.is_weighted else None
        result.counts_by = walk.sums if self.counted_by else None
        if self.group:
            result.symmetric, result.missing_images = self._symmetry.tally(walk.solutions)
        return result

    @cached_property
    def _symmetry(self) -> Symmetry:
        return Symmetry(self.rules.on_solution("images"))

    def levels_below(self, path: Path) -> int:
        """Return how much deeper than this node the tree may go."""
        return (self.deepest or UNLIMITED) - len(path)

    def too_deep(self) -> InputError:
        return InputError(
            f"the tree is more than {self.deepest:,} moves deep, which is the limit. If it should"
            " not be, see that `play` changes or returns the state. Else let a move take more steps"
        )

    def wrong_key(self, path: Path) -> WrongKeyError:
        """Make the error for a node whose counts are not those that its key had before."""
        key = self.rules.step(MEMO_KEY)(self.node(path).state)
        return WrongKeyError(
            f"the state {self.state(path):.120} has the key {key!s:.80}, and so has another state"
            " with other counts below it"
        )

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
            if self.levels_below(path) < 0:
                raise self.too_deep()
            shared = self._shared_depth(path)
            del self._nodes[shared + 1 :]
            try:
                for index in path[shared:]:
                    self._nodes.append(self._child(self._nodes[-1], index))
            finally:
                self._path = path[: len(self._nodes) - 1]
        return self._nodes[len(path)]

    def _shared_depth(self, path: Path) -> int:
        if path[:-1] == self._path[: len(path) - 1]:  # By far the commonest: a sibling or a child.
            return len(path) - 1
        pairs = enumerate(zip(path, self._path, strict=False))
        return next((at for at, (new, old) in pairs if new != old), len(self._path))

    def _child(self, parent: _Node, index: int) -> _Node:
        state = self.copier(parent.state)()
        returned = self.rules.step("play")(state, parent.moves[index])
        return _Node(self.rules, state if returned is None else returned)

    def _stay(self, request: Request, floor: Any) -> Walk:
        root = self.node(()).state
        if not self.optimising:
            walk = Walk(1, 0, [self.solution_of(root)] if request.room else [])
            if self.add_solution:
                self.add_solution(walk.sums, root)
            return walk
        value = self.rules.step("value")(root)
        if floor is not None and not self.rules.beats(value, floor):
            return Walk()
        return Walk(0, 0, [self.solution_of(root)], value)
