"""A search tree, apart from any scheduling.

A move is an integer, and a node's moves ascend in the order in which they are tried. Comparing
two paths as tuples therefore tells which node a depth-first search reaches first.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .counts import CountsBy
from .spans import Path as Path

Find = Literal["count", "all", "first", "best"]
Solution = list[Any]
"""A solution as it is stored: integers, or rows of integers."""
Block = NDArray[np.integer[Any]]
"""Solutions of one shape, stacked along the first axis. `blocks.py` has the one exception."""

Allowance = NDArray[np.int64]
"""How many nodes a kernel may visit in this call. It is an array of one number, so that another
thread can lower it while the kernel runs, and so make the kernel return."""
UNLIMITED = 2**62
SLICE_OVER = 0
"""The allowance once the slice has ended: return at the next node."""
ABANDON = -1
"""The allowance once the work is unwanted. A table method, which has no cursor to stop at and so
ignores SLICE_OVER, gives up at this."""
NOTHING = -(2**2200)
"""The bound of a subtree that holds no solution. It is below every value."""


def allow(nodes: int = UNLIMITED) -> Allowance:
    return np.array([nodes], dtype=np.int64)


@dataclass(frozen=True)
class Request:
    """What one call of `Tree.explore` is asked for."""

    allowance: Allowance
    room: int = 0
    """How many solutions to return. With 0, only count. Otherwise return every solution counted,
    and stop once there are this many. A kernel that finds them in groups may go over by a group."""
    limit: int = UNLIMITED
    """The count at which to stop. Overshooting is fine, except under `first`."""
    floor: int | None = None
    """The value to beat under `best`, if one is known."""
    keep: int = UNLIMITED
    """How many more solutions the job stores. A step that cannot stop at `room` may just count any
    that are past this."""
    on_overrun: Callable[[], None] = lambda: None
    """What a step that may last for hours calls, often, once it has outlasted its slice. The nodes
    after it then go to other processes."""


@dataclass
class SubtreeResult:
    """What one call of `Tree.explore` found, in the nodes from its path up to `cursor`."""

    count: int = 0
    nodes: int = 0
    """The moves made, the one that leads to the explored path included. The root is no move."""
    symmetric: int = 0
    """The number that makes (count + symmetric) / `Tree.group` the classes of the whole tree. By
    Burnside's lemma, it is the pairs of a solution and a symmetry, other than the identity, that
    leaves it unchanged. For a plug-in the group is 1, and this is minus the number of solutions
    that are not the least of their class."""
    missing_images: int = 0
    """A balance that adds up to 0 over the whole tree if every image of a solution is in it."""
    solutions: list[Block] = field(default_factory=list)
    """The solutions found. Under `best`, it is just the one that has `value`."""
    value: int | None = None
    """The highest value found under `best`, if it beats the floor."""
    cursor: Path | None = None
    """The next node to visit, below the explored path, or None when the subtree is finished."""
    weight: int | None = None
    """This is the sum of the solutions' weights. A tree without weights leaves it None."""
    counts_by: CountsBy | None = None
    """This maps each value of the tree's statistic to its solutions' number or total weight."""


class Weighted(NamedTuple):
    """A whole subtree in a probe, which stands for `weight` like it."""

    weight: int
    found: SubtreeResult
    cpu_seconds: float


class Tree(ABC):
    """The tree of one instance under one strategy.

    Stored jobs hold its paths, so a released tree never changes its moves or what lies below
    them. Building one is cheap: tables wait until `explore` needs them.
    """

    group: int | None = None
    """How many symmetries `distinct` divides by, or None where `distinct` is not known. Setting it
    to None spares the tree any work for that."""
    counted_by: str | None = None
    """The name of the statistic by which the tree also counts its solutions, if it has one."""
    is_weighted = False
    part_order: list[int] | None = None
    """The number of the part that each first move runs, if the tree is an outside program's."""
    deepest: int | None = None
    """The depth past which the tree refuses to go. A path is copied whole at each step of the
    engine, so the cost of a checkpoint grows with the square of its depth."""
    impossible: str | None = None
    """Why no solution exists, if that is known without a search. The root then has no moves."""
    shares_tables = False
    """Whether exploring a leaf fills tables that later leaves reuse. A probe then explores a leaf
    twice, and times the second visit."""
    small_subtree = 20_000
    """About how many nodes the tree visits in a millisecond. A stored estimate searches a subtree
    of that size whole, so changing this needs a new version of the tree."""
    remembers_counts = False
    """Whether the tree skips subtrees that are like one already counted. Its nodes and its time
    then depend on what it has explored before."""
    probes_itself = False
    """Whether `explore` cannot be stopped after some nodes, so that `descend` serves for probes.
    The tree's nodes then depend on how it was divided."""

    @property
    def is_filling_memo(self) -> bool:
        """Tell whether all the work so far may have to be done again if this tree is dropped."""
        return False

    @abstractmethod
    def moves(self, path: Path) -> Sequence[int]:
        """Return the moves from a node, ascending. They depend on nothing but the path.

        A leaf need not be a dead end: `explore` may count many solutions there in one step.
        """

    @abstractmethod
    def explore(self, path: Path, request: Request) -> SubtreeResult:
        """Visit the node at `path` and its subtree, depth first, until the request says stop.

        Each call visits at least that node, whatever the allowance, and returns soon after the
        allowance runs out. A table method goes on until ABANDON, and then sets cursor to `path`.
        A problem whose results are by first move is never asked to explore its root.
        """

    def explore_afresh(self, path: Path, request: Request) -> SubtreeResult:
        """Explore without the counts that other calls have remembered.

        It is for probes, which would otherwise time only what earlier probes had left undone.
        """
        return self.explore(path, request)

    def descend(self, first: Path, rng: Random, allowance: Allowance) -> list[Weighted] | None:
        """Sample the subtree of a first move, if the tree `probes_itself`. None is abandoned.

        The weighted sums of the subtrees that it returns must be unbiased estimates of the whole.
        """
        raise NotImplementedError

    def guess_cost(self, path: Path) -> float | None:
        """Guess a leaf's cost in any unit, for the progress of a tree that is too slow to probe."""
        return None

    def forecast(self) -> tuple[int, float] | None:
        """Estimate, in a second, the nodes and the CPU time of a tree that is too slow to probe."""
        return None

    def label(self, path: Path) -> str:
        """Return the last move of a path as users see it, such as `r1c4`."""
        return str(path[-1])

    def meaning(self, path: Path) -> object:
        """Return what a node's moves stand for. If that changes, stored paths lead elsewhere."""
        return list(self.moves(path))

    def state(self, path: Path) -> str:
        """Describe a node on one line, for `trace`."""
        return " ".join(self.label(path[: depth + 1]) for depth in range(len(path)))

    def solution(self, path: Path) -> Solution | None:
        """Return the solution at a node, if it is one.

        `trace` needs this of a textbook tree, and `estimate` of any tree that has solutions at
        inner nodes.
        """
        return None

    def bound(self, path: Path) -> int | None:
        """Return a value that no solution in this subtree exceeds, under `best`."""
        return None
