"""The tree `halves-1`, which counts tours by building a table for each half and joining the two.

A move says how many edges the top half gives one square of the seam, which `cut.py` draws. Its
child keeps only the states that agree, so the tables stay small and no state is built twice. After
eight moves the tables are finished and joined. Of the leaves that are reflections of each other,
only the least is searched.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from ....contract import clock
from ....contract.tree import ABANDON, Allowance, Path, Request, SubtreeResult, Tree, allow
from ....processes.memory import reserve
from ..board import HALVED_BOARDS, Chessboard, Tours
from .cut import Cut, Scan
from .seam_kernels import Groups, count_tours, group, offer_edge
from .table import fill
from .table_kernels import COUNT, FULL, LIMB_BITS, UNFINISHED, Rows, advance

LEAF_DEPTH = 8
COST_OF_AN_END = 2.5
"""About how much dearer a leaf is for each square of the seam that ends a fragment."""
YARDSTICK = Tours(Chessboard(6, 6))

WORDS = COUNT + 1
TABLE_MEGABYTES = 1800
MOST_ROWS = 2**23
"""The rows of a table, given TABLE_MEGABYTES. Few come near it, and hardly any need parts."""
TABLES_HELD = 20
"""With less memory, how many tables may be full at once: those being written or waiting."""
FEWEST_ROWS = 1000


class Abandoned(Exception):
    """The work is no longer wanted, so a table was left unfinished."""


class Workspace:
    """The two tables that the steps of a scan write in turn, and their hash index."""

    def __init__(self) -> None:
        most_bytes = reserve(self, TABLE_MEGABYTES)
        in_parts = max(FEWEST_ROWS, most_bytes // (TABLES_HELD * WORDS * 8))
        rows = MOST_ROWS if most_bytes >> 20 >= TABLE_MEGABYTES else in_parts
        self.tables = np.empty((2, rows, WORDS), np.int64)
        self.index = np.empty(2 ** (2 * rows - 1).bit_length(), np.uint32)


class Half(NamedTuple):
    """The table of one half of a board, at some step of its scan."""

    scan: Scan
    rows: Rows
    steps_done: int = 0

    @classmethod
    def start(cls, scan: Scan) -> Self:
        return cls(scan, np.array([[0, 0, 0, 1]], np.int64))

    def is_short_of(self, level: int) -> bool:
        return self.steps_done < self.scan.level_ends[level]

    def advanced(self, level: int, workspace: Workspace, allowance: Allowance) -> Self:
        """Scan on to the end of a level, or up to the step whose table would not fit."""
        rows, done = self.rows, self.steps_done
        for stage, is_edge in self.scan.steps[done : self.scan.level_ends[level]]:
            after, kernel = workspace.tables[done % 2], offer_edge if is_edge else advance
            filled = fill(kernel, stage, rows, after, workspace.index, allowance)
            if allowance[0] == ABANDON:
                raise Abandoned
            if filled == UNFINISHED:
                break
            rows, done = after[:filled], done + 1
            if rows[:, COUNT].max(initial=0) >> LIMB_BITS - 1:
                raise OverflowError("a half of this board has too many ways to reach one state")
        return self._replace(rows=rows if rows is self.rows else rows.copy(), steps_done=done)

    def parts(self) -> list[Self]:
        """Split the table in two parts, whose tours add up to its own."""
        return [self._replace(rows=each) for each in np.array_split(self.rows, 2)]

    def with_edges(self, square: int, edges: int) -> Self:
        """Keep only the states in which this square has so many edges."""
        degrees = self.rows[:, 0] >> self.scan.vertices[square] & (1 | 1 << FULL)
        wanted = (0, 1, 1 | 1 << FULL)[edges]
        return self._replace(rows=self.rows.compress(degrees == wanted, axis=0))

    def groups(self, seam: list[int], unfixed: int, *, is_top: bool) -> Groups:
        vertices = np.array([self.scan.vertices[square] for square in seam])
        return group(self.rows, vertices, unfixed, is_top)


Halves = tuple[Half, Half]


class HalvesTree(Tree):
    def __init__(self, tours: Tours) -> None:
        self._board, self._cut = tours.board, Cut(tours.board, closed=tours.closed)
        self._directions = 1 if tours.closed else 2
        self.group = None if tours.closed else len(tours.symmetries())
        self._images = _leaves(self._cut)
        nodes = {leaf[: depth + 1] for leaf in self._images for depth in range(LEAF_DEPTH)}
        self._children = defaultdict[Path, list[int]](list)
        for node in sorted(nodes):
            self._children[node[:-1]].append(node[-1])
        self._built: dict[Path, Halves] = {}
        """The tables of the nodes on the path that was last explored."""
        self._states = 0

    def moves(self, path: Path) -> Sequence[int]:
        return () if self.impossible else self._children.get(path, ())

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        try:
            node, halves = self._build(path, request.allowance)
            if len(path) < LEAF_DEPTH and not any(each.is_short_of(len(node)) for each in halves):
                return SubtreeResult(nodes=1, cursor=(*path, self._children[path][0]))
            self._states = 0
            tours = self._count(node, halves, path, request.allowance)
        except Abandoned:
            return SubtreeResult(cursor=path)
        return SubtreeResult(tours * self._directions, nodes=self._states)

    def guess_cost(self, path: Path) -> float:
        return float(COST_OF_AN_END ** path.count(1))

    def forecast(self) -> tuple[int, float]:
        """Forecast by timing a small board, since the work is the same on every machine."""
        board, is_closed = self._board, self._directions == 1
        nodes, times_as_long = HALVED_BOARDS[board.width, board.length, is_closed]
        small, began = HalvesTree(YARDSTICK), clock.cpu_seconds()
        for leaf in sorted(small._images):
            small.explore(leaf, Request(allow()))
        return nodes, times_as_long * (clock.cpu_seconds() - began)

    def label(self, path: Path) -> str:
        return f"{self._board.name(self._cut.fixed[len(path) - 1])}: {path[-1]} in one half"

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace()

    def _build(self, path: Path, allowance: Allowance) -> tuple[Path, Halves]:
        """Build the tables of a node, or of the first node above it whose tables do not fit."""
        self._built = {
            node: each for node, each in self._built.items() if node == path[: len(node)]
        }
        for node in (path[:depth] for depth in range(len(path) + 1)):
            if node not in self._built:
                self._built[node] = self._advanced(
                    node, self._narrowed(node, self._built.get(node[:-1])), allowance
                )
            if any(each.is_short_of(len(node)) for each in self._built[node]):
                break
        return node, self._built[node]

    def _narrowed(self, node: Path, parent: Halves | None) -> Halves:
        """Keep the states of the parent's tables that agree with a node's last move."""
        if not parent:
            return Half.start(self._cut.scan(0)), Half.start(self._cut.scan(1))
        square, edges = self._cut.fixed[len(node) - 1], node[-1]
        return parent[0].with_edges(square, edges), parent[1].with_edges(square, 2 - edges)

    def _advanced(self, node: Path, halves: Halves, allowance: Allowance) -> Halves:
        top, bottom = (each.advanced(len(node), self._workspace, allowance) for each in halves)
        return top, bottom

    def _count(self, node: Path, halves: Halves, wanted: Path, allowance: Allowance) -> int:
        """Count the tours below `wanted`, from the tables of a node at or above it.

        A table that is too large for the memory is done in two parts, which gives the same count
        but repeats work.
        """
        top, bottom = halves = self._advanced(node, halves, allowance)
        if top.is_short_of(len(node)):
            below = [(node, (part, bottom)) for part in top.parts()]
        elif bottom.is_short_of(len(node)):
            below = [(node, (top, part)) for part in bottom.parts()]
        elif len(node) < LEAF_DEPTH:
            moves = [wanted[len(node)]] if len(node) < len(wanted) else self._children[node]
            children = ((*node, move) for move in moves)
            return sum(
                self._count(each, self._narrowed(each, halves), wanted, allowance)
                for each in children
            )
        else:
            return self._images[node] * self._join(top, bottom, allowance)
        return sum(self._count(*each, wanted, allowance) for each in below)

    def _join(self, top: Half, bottom: Half, allowance: Allowance) -> int:
        seam, unfixed = [*self._cut.unfixed, *self._cut.fixed], len(self._cut.unfixed)
        groups = top.groups(seam, unfixed, is_top=True), bottom.groups(seam, unfixed, is_top=False)
        if (tours := count_tours(*groups, allowance)) == UNFINISHED:
            raise Abandoned
        self._states += len(top.rows) + len(bottom.rows)
        return tours


def _leaves(cut: Cut) -> Counter[Path]:
    """Return each leaf that is searched, with how many leaves it stands for."""

    def numbers_of_edges(square: int) -> range:
        return range(max(0, 2 - cut.edges_at(1, square)), min(2, cut.edges_at(0, square)) + 1)

    def images(leaf: Path) -> list[Path]:
        found = [leaf, tuple(leaf[at ^ 2] for at in range(LEAF_DEPTH))]
        if cut.is_mirrored:
            found += [tuple(2 - each[at ^ 1] for at in range(LEAF_DEPTH)) for each in found]
        return found

    return Counter(min(images(leaf)) for leaf in product(*map(numbers_of_edges, cut.fixed)))
