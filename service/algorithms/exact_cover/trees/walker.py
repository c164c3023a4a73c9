"""The walker, which runs a kernel of exact cover on behalf of the tree.

Every kernel keeps a stack with a frame for each node on the current path, and hands over its
solutions in the same way. `memo_search.py` and `links.py` each have a walker and its kernel.
"""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import UNLIMITED, Allowance, Path, Request, allow
from ....kernels.decorators import borrowing
from ..matrix import Integers, Matrix

# The columns of a frame. A kernel may add some of its own.
ITEM = 0  # The item that the node branches on.
DEGREE = 1
NEXT = 2  # The next move to try.
STOP = 3  # The first move not to try.
CHOSEN = 4  # How many options have been chosen on the way here.
OWN_COLUMNS = 5

SOLVED = -1
"""The degree of a node that is a solution."""
NO_OPTION = -1
"""The option that stands for the move which gives an item no more options."""
ENTRIES_PER_CALL = 1 << 18


class Walk(NamedTuple):
    """The arrays that a kernel works in: its stack, its chosen options and its solutions."""

    frames: NDArray[np.int64]
    chosen: Integers
    solutions: Integers
    """The options of the solutions found in this call, one solution after another."""
    ends: Integers
    """Where each solution ends in `solutions`, from `ends[1]` on."""


class Stopped(NamedTuple):
    """What one call of a kernel did, and the level at which it returned."""

    level: int
    nodes: int
    total: int
    kept: int
    """How many solutions the walk holds."""


class Walker(ABC):
    """A kernel with its stack, which can go to any node and search below it.

    A move is the index of a child, and a level is the length of a path.
    """

    def __init__(self, matrix: Matrix, columns: int) -> None:
        self.matrix = matrix
        self.walk = Walk(
            np.zeros((matrix.most_moves + 2, columns), np.int64),
            np.zeros(matrix.most_moves + 1, np.int32),
            np.empty(ENTRIES_PER_CALL + matrix.most_moves, np.int32),
            np.empty(ENTRIES_PER_CALL + 1, np.int32),
        )
        self.walk.frames[0, DEGREE], self.walk.ends[0] = matrix.degrees.min(), 0
        self._path: Path = ()
        """The current path, whose nodes' frames are up to date."""

    @abstractmethod
    def run_kernel(
        self, level: int, moves: range, allowance: Allowance, room: int, limit: float
    ) -> Stopped:
        """Search below these children of a level's node, and visit at least the first."""

    def afresh(self) -> AbstractContextManager[None]:
        """Set aside the remembered counts for the length of a `with` block."""
        return nullcontext()

    def degree(self, path: Path) -> int:
        self._go(path)
        return int(self.walk.frames[len(path), DEGREE])

    def is_solved(self, path: Path) -> bool:
        return self.degree(path) == SOLVED

    def degrees_along(self, levels: int) -> NDArray[np.int64]:
        """Return the degrees of the first few nodes on the current path."""
        return self.walk.frames[:levels, DEGREE]

    def item(self, path: Path) -> int:
        """Return the item that a node branches on."""
        self._go(path)
        return int(self.walk.frames[len(path), ITEM])

    def chosen(self, path: Path) -> list[int]:
        """Return the numbers of the options on the way to a node, in the order of their choice."""
        self._go(path)
        options = self.walk.chosen[: self.walk.frames[len(path), CHOSEN]]
        return list(self.matrix.numbers[options].tolist())

    def search(self, parent: Path, moves: range, request: Request) -> tuple[Stopped, Path | None]:
        """Search below some children of a node. Return the outcome, and the cursor or None."""
        self._go(parent)
        top, room = len(parent), min(request.room, ENTRIES_PER_CALL)
        limit = np.inf if request.limit >= UNLIMITED else float(request.limit)
        stopped = self.run_kernel(top, moves, request.allowance, room, limit)
        frames = self.walk.frames[top : stopped.level + 1]
        self._path = (*parent, *(frames[:-1, NEXT] - 1).tolist())
        if not len(unfinished := np.flatnonzero(frames[:, NEXT] < frames[:, STOP])):
            return stopped, None
        return stopped, (*self._path[: top + unfinished[-1]], int(frames[unfinished[-1], NEXT]))

    def solutions(self, kept: int) -> list[Integers]:
        """Return the solutions of the last search, in a block for each length."""
        ends = self.walk.ends[: kept + 1]
        numbers, lengths = self.matrix.numbers[self.walk.solutions[: ends[-1]]], np.diff(ends)
        return [
            np.sort(numbers[np.add.outer(ends[:-1][lengths == length], np.arange(length))])
            for length in np.unique(lengths)
        ]

    def _go(self, path: Path) -> None:
        """Make this the current path, replaying only the moves that differ from the last one."""
        if path == self._path[: len(path)]:
            return
        pairs = enumerate(zip(path, self._path, strict=False))
        shared = next((at for at, (new, old) in pairs if new != old), len(self._path))
        self._path = path[:shared]
        for level, move in enumerate(path[shared:], shared):
            if not 0 <= move < self.walk.frames[level, DEGREE]:
                raise IndexError(f"the tree has no node {path[: level + 1]}")
            self.run_kernel(level, range(move, move + 1), allow(0), 0, np.inf)
        self._path = path


@borrowing
def keep_solution(walk: Walk, kept: int, length: int) -> None:
    """Append the first `length` chosen options to the `kept` solutions that the walk holds."""
    start = walk.ends[kept]
    for at in range(length):
        walk.solutions[start + at] = walk.chosen[at]
    walk.ends[kept + 1] = start + length


@borrowing
def is_full(walk: Walk, kept: int, room: int) -> bool:
    """Tell whether a kernel must return because it has no room for another solution."""
    return room > 0 and (kept == room or walk.ends[kept] > ENTRIES_PER_CALL)
