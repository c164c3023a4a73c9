"""The tree `frontier-1`, which counts tours with the dynamic programming of `table.py`.

An extra vertex, the hub, is joined to every square on which a tour may end. Tours are then the
Hamiltonian paths from the origin to the hub, which is what the table counts.

The first move picks the origin. Origins that are images of each other have equal counts, so only
one of them is searched and its count is multiplied.

If the table overflows at a node, the node's children divide its tours between them. Each child
fixes the two edges by which the tour passes through one more square, and deletes that square's
other edges. Squares are fixed from the centre outwards, until the table fits.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from ....contract.tree import ABANDON, Path, Request, SubtreeResult, Tree
from ..board import Tours
from ..impossibility import why_impossible
from .table import Graph, count_paths

CACHED_GRAPHS = 8
"""How many graphs are kept. A search asks about a node, its children and then its parent."""


class FrontierTree(Tree):
    def __init__(self, tours: Tours) -> None:
        self.tours, self.board = tours, tours.board
        self.hub = self.board.area
        # `distinct` needs the number of symmetric cycles, which the table cannot count.
        self.group = None if tours.closed else len(tours.symmetries())
        self.graph = lru_cache(CACHED_GRAPHS)(self._remaining_graph)

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return () if self.impossible else sorted(self.images)
        return range(len(self._edge_pairs(self.graph(path), path[0])))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        origin = path[0]
        if self.board.area == 1:
            return SubtreeResult(count=1, nodes=1, symmetric=len(self.board.symmetries) - 1)
        counted = count_paths(self.graph(path), origin, self.scan_order, request.allowance)
        if counted is not None:
            return SubtreeResult(counted.paths * self.images[origin], nodes=1 + counted.states)
        if request.allowance[0] == ABANDON:
            return SubtreeResult(cursor=path)
        return SubtreeResult(nodes=1, cursor=(*path, 0) if self.moves(path) else None)

    def label(self, path: Path) -> str:
        if len(path) == 1:
            name, others = self.board.name(path[0]), self.images[path[0]] - 1
            if self.tours.closed:
                return "every cycle"
            noun = "images" if others > 1 else "image"
            return f"{name} and {others} {noun}" if others else name
        squares = self._edge_pairs(self.graph(path[:-1]), path[0])[path[-1]]
        return "-".join(self.board.name(square) for square in squares if square != self.hub)

    @cached_property
    def images(self) -> Counter[int]:
        """Count the origins that each first move stands for: itself and its images."""
        origins = self.tours.origins()
        return Counter(self.tours.symmetries()[:, origins].min(axis=0).tolist())

    @cached_property
    def _from_centre(self) -> list[int]:
        squares: list[int] = np.argsort(self.board.centre_distances, kind="stable").tolist()
        return squares

    @cached_property
    def scan_order(self) -> list[int]:
        """Return the order in which the table takes the squares: line by line, ending on r1c1.

        Lines run along the shorter side, which keeps the frontier short. Origins tend to lie near
        r1c1, and an origin late in the scan makes fewer states.
        """
        return [square for line in self.board.short_lines for square in line][::-1]

    def _remaining_graph(self, path: Path) -> Graph:
        """Build the knight's graph with its hub, less the edges that a path's moves delete."""
        origin = path[0]
        graph = [set(self.board.around(square)) for square in range(self.hub)] + [set()]
        if why_impossible(replace(self.tours, start=origin)) is None:
            for end in np.flatnonzero(self.tours.ends(origin)).tolist():
                if end != origin:
                    graph[end].add(self.hub)
                    graph[self.hub].add(end)
        for move in path[1:]:
            one, square, other = self._edge_pairs(graph, origin)[move]
            for unused in graph[square] - {one, other}:
                graph[square].remove(unused)
                graph[unused].remove(square)
        return graph

    def _edge_pairs(self, graph: Graph, origin: int) -> list[tuple[int, int, int]]:
        """List the ways through the next square to fix, as (neighbour, square, neighbour).

        That square is the one nearest to the centre that still has more than two edges.
        """
        square = next((s for s in self._from_centre if s != origin and len(graph[s]) > 2), None)
        if square is None or not graph[self.hub]:
            return []
        around = sorted(graph[square])
        # A neighbour that has no edge to spare must keep its edge to this square.
        required = {s for s in around if len(graph[s]) <= (1 if s in (origin, self.hub) else 2)}
        pairs = combinations(around, 2)
        return [(one, square, other) for one, other in pairs if required <= {one, other}]
