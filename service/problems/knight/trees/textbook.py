"""The tree `textbook-1`: plain backtracking that tries unvisited squares in reading order."""

from collections.abc import Sequence

import numpy as np

from ....contract.tree import Path, Solution
from .. import grids
from .depth_first import DepthFirstTree
from .depth_first_kernels import Rule


class TextbookTree(DepthFirstTree):
    """Its moves are worked out in Python, so that `trace` has no kernel to compile."""

    rule = Rule.UNVISITED

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return super().moves(path)
        barred = set(path)
        if self.tours.closed and len(path) < self.board.area - 1:
            barred.add(self._ranked(path[0]).cycle_end)
        return [square for square in self.board.around(path[-1]) if square not in barred]

    def solution(self, path: Path) -> Solution | None:
        if len(path) < self.board.area:
            return None
        grid: Solution = grids.numbered(self.tours, np.array([path]))[0].tolist()
        return grid
