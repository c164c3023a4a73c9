"""The tree that counts with a table, and divides the work wherever the table would overflow.

A tour is a Hamiltonian path from its origin to a hub, an extra vertex that is next to every
square where it may end. The first move is the origin, standing for its images too. Each later
move picks the two edges of one more square, from the centre outwards, which thins the graph.
A node is counted by the table if that fits, and otherwise through its children.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from ..contract.tree import ABANDON, Path, Request, SubtreeResult, Tree
from .board import Tours
from .obstacles import obstacle
from .table import Graph, count_paths

KEPT_GRAPHS = 8
"""A search asks about a node, then about its children, and then about its parent again."""


class FrontierTree(Tree):
    def __init__(self, tours: Tours) -> None:
        self.tours, self.board = tours, tours.board
        self.hub = self.board.area
        # The table cannot tell which cycles are symmetric.
        self.group = None if tours.closed else len(tours.symmetries())
        self._graph = lru_cache(KEPT_GRAPHS)(self._thin)

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return () if self.impossible else sorted(self._images)
        return range(len(self._turns(self._graph(path), path[0])))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        origin = path[0]
        if self.board.area == 1:
            return SubtreeResult(count=1, nodes=1, symmetric=len(self.board.symmetries) - 1)
        tally = count_paths(self._graph(path), origin, self._sweep, request.allowance)
        if tally is not None:
            return SubtreeResult(tally.paths * self._images[origin], nodes=1 + tally.states)
        if request.allowance[0] == ABANDON:
            return SubtreeResult(cursor=path)
        return SubtreeResult(nodes=1, cursor=(*path, 0) if self.moves(path) else None)

    def label(self, path: Path) -> str:
        if len(path) == 1:
            name, others = self.board.name(path[0]), self._images[path[0]] - 1
            if self.tours.closed:
                return "every cycle"
            return f"{name} and {others} image{'s' * (others > 1)}" if others else name
        turn = self._turns(self._graph(path[:-1]), path[0])[path[-1]]
        return "-".join(self.board.name(square) for square in turn if square != self.hub)

    @cached_property
    def _images(self) -> Counter[int]:
        """How many origins each first move stands for."""
        origins = self.tours.origins()
        return Counter(self.tours.symmetries()[:, origins].min(axis=0).tolist())

    @cached_property
    def _from_centre(self) -> list[int]:
        squares: list[int] = np.argsort(self.board.remoteness, kind="stable").tolist()
        return squares

    @cached_property
    def _sweep(self) -> list[int]:
        """The squares in short lines, towards r1c1: an origin near the end makes fewer states."""
        board = self.board
        grid = np.arange(board.area).reshape(board.rows, board.columns)
        squares: list[int] = (grid if board.columns <= board.rows else grid.T).ravel().tolist()
        return squares[::-1]

    def _thin(self, path: Path) -> Graph:
        """The edges that the moves of a path leave."""
        origin = path[0]
        graph = [set(self.board.around(square)) for square in range(self.hub)] + [set()]
        if obstacle(replace(self.tours, start=origin)) is None:
            for end in np.flatnonzero(self.tours.ends(origin)).tolist():
                if end != origin:
                    graph[end].add(self.hub)
                    graph[self.hub].add(end)
        for move in path[1:]:
            one, square, other = self._turns(graph, origin)[move]
            for unused in graph[square] - {one, other}:
                graph[square].remove(unused)
                graph[unused].remove(square)
        return graph

    def _turns(self, graph: Graph, origin: int) -> list[tuple[int, int, int]]:
        """The ways through the square nearest to the centre that has edges to spare."""
        square = next((s for s in self._from_centre if s != origin and len(graph[s]) > 2), None)
        if square is None or not graph[self.hub]:
            return []
        around = sorted(graph[square])
        needy = {s for s in around if len(graph[s]) <= (1 if s in (origin, self.hub) else 2)}
        pairs = combinations(around, 2)
        return [(one, square, other) for one, other in pairs if needy <= {one, other}]
