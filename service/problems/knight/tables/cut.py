"""Cuts a board in two along its middle rows, and plans the scan of each half.

    . . . . . . . .
    . . . . . . . .      the top half
    . . . . . . . .
    1 5 o o o o 7 3      the seam: two rows that no jump can cross
    2 6 o o o o 8 4
    . . . . . . . .
    . . . . . . . .      the bottom half
    . . . . . . . .

Every edge belongs to one half. A half's squares get both their edges there, and the seam's squares
get 0, 1 or 2. The scan has nine levels. After each of the first eight, the square of the seam with
that number has all its edges in this half. For paths, a hub that is joined to every possible end
makes them cycles, and counts as part of the seam. The board is at least six squares wide.
"""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..board import Chessboard
from .table_kernels import OUTSIDE, VERTICES, Stage

Edge = frozenset[int]

SECOND_ROW = 0, 0, 2, 3, 5
"""How much of a half's second row from the seam is scanned at the first levels. Tables are divided
only between levels, so putting it off keeps them small. But it must not wait longer than this, as
the kernel has only 24 vertices."""


class ScanStep(NamedTuple):
    """One step of the scan of a half: a square, or an edge within the seam."""

    stage: Stage
    is_edge: bool
    """Whether the step offers one edge within the seam. Otherwise it scans a square."""


class Scan(NamedTuple):
    """The plan by which one half is scanned."""

    steps: list[ScanStep]
    level_ends: list[int]
    """How many of the steps are done at the end of each level."""
    vertices: dict[int, int]
    """The kernel's number for each square of the seam."""


class Cut:
    """A board's edges, shared between its top half (side 0) and its bottom half (side 1)."""

    def __init__(self, board: Chessboard, *, closed: bool) -> None:
        self._rows = board.short_lines
        self._middle = middle = (board.length - 1) // 2
        upper, lower = self._rows[middle : middle + 2]
        self.hub = board.area
        self.fixed = [row[at] for at in (0, -1, 1, -2) for row in (upper, lower)]
        self.unfixed = [*upper[2:-2], *lower[2:-2]]
        self.is_mirrored = board.length % 2 == 0
        """Whether the halves are mirror images."""
        edges = {frozenset((one, other)) for one in range(self.hub) for other in board.around(one)}
        if not closed:
            self.unfixed.append(self.hub)
            # On an odd number of squares, a path ends on the commoner colour.
            is_even = board.area % 2 == 0
            ends = (each for each in range(self.hub) if is_even or board.colours[each] == 0)
            edges |= {frozenset((self.hub, each)) for each in ends}
        above = {square for row in self._rows[:middle] for square in row}
        top = {each for each in edges if each & above or each - {self.hub} <= set(upper)}
        for at in range(board.width - 2):  # Those that slope down towards the centre.
            one, other = (at, at + 2) if 2 * at + 3 <= board.width else (at + 2, at)
            top.add(frozenset((upper[one], lower[other])))
        self.edges = top, edges - top

    def edges_at(self, side: int, square: int) -> int:
        return sum(square in each for each in self.edges[side])

    def scan(self, side: int) -> Scan:
        """Plan the scan of one half."""
        *far, second, first = (
            self._rows[self._middle + 2 :][::-1] if side else self._rows[: self._middle]
        )
        seam, level_ends = {*self.fixed, *self.unfixed}, []
        planner = _Planner(self.edges[side], self.edges[1 - side], seam)
        planner.scan([square for row in far for square in row])
        for wanted, columns in zip_longest([*({each} for each in self.fixed), seam], SECOND_ROW):
            planner.scan(second[:columns])
            near = {square for edge in planner.edges_at(*wanted) for square in edge}
            planner.scan([each for each in second + first if each in near or wanted is seam])
            for edge in sorted(planner.edges_at(*wanted), key=sorted):
                planner.add_step(min(edge), {edge})
            level_ends.append(len(planner.steps))
        return Scan(planner.steps, level_ends, {each: planner.vertex(each) for each in seam})


class _Planner:
    """The builder of a scan's steps, which gives out the kernel's vertex numbers.

    A square has a vertex from when a step first reaches it until it is scanned.
    """

    def __init__(self, edges: set[Edge], other_half: set[Edge], seam: set[int]) -> None:
        self.steps: list[ScanStep] = []
        self._left, self._other_half, self._seam = set(edges), other_half, seam
        self._vertices: dict[int, int] = {}

    def edges_at(self, *squares: int) -> set[Edge]:
        """Return the edges at these squares that no step has decided."""
        return {each for each in self._left if not each.isdisjoint(squares)}

    def vertex(self, square: int) -> int:
        if square not in self._vertices:
            self._vertices[square] = min(set(range(VERTICES)) - set(self._vertices.values()))
        return self._vertices[square]

    def scan(self, squares: list[int]) -> None:
        for square in squares:
            if (edges := self.edges_at(square)) or square in self._vertices:  # Else it is scanned.
                self.add_step(square, edges)

    def add_step(self, square: int, edges: set[Edge]) -> None:
        vertex = self.vertex(square)
        others = sorted(other for each in edges for other in each - {square})
        neighbours = sum(1 << self.vertex(other) for other in others)
        self._left -= edges
        if square not in self._seam:
            del self._vertices[square]
        stage = Stage(vertex, neighbours, self._links(), -1)
        self.steps.append(ScanStep(stage, square in self._seam))

    def _links(self) -> NDArray[np.uint32]:
        """Build `Stage.links` for the squares that have a vertex.

        The other half's edges lead outside, as do those to squares that have no vertex yet.
        """
        links = np.full(VERTICES, OUTSIDE[2], np.uint32)
        for square, vertex in self._vertices.items():
            others = [other for each in self.edges_at(square) for other in each - {square}]
            inside = [self._vertices[each] for each in others if each in self._vertices]
            outside = len(others) - len(inside) + sum(square in each for each in self._other_half)
            links[vertex] = sum(1 << each for each in inside) | OUTSIDE[min(outside, 2)]
        return links
