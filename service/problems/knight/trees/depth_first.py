"""The trees that search depth first, one jump of the knight at a time.

The first move puts the knight on its origin. Each later move is the rank of the square that it
jumps to, so lower ranks are tried first. Squares are ranked in reading order, except by
`GuidedTree`, which ranks them along a known tour.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import Path, Request, Solution, SubtreeResult, Tree
from .. import grids
from ..board import Squares, Tours
from ..impossibility import why_impossible
from .depth_first_kernels import NOWHERE, Jumps, RankedBoard, Rule, next_squares, search
from .guide import build_guide

BLOCK_SQUARES = 2**20
"""The most squares, over all its tours, that one call returns. This bounds its memory and time."""
CACHED_ORIGINS = 64
"""Enough ranked boards for every origin of 8×8, since an estimate's probes pick origins at
random."""


class DepthFirstTree(Tree):
    """The base of the depth-first trees, which differ in how they prune and rank."""

    rule: ClassVar[Rule]

    def __init__(self, tours: Tours) -> None:
        self.tours, self.board = tours, tours.board
        self.group = len(tours.symmetries())
        self._ranked = lru_cache(CACHED_ORIGINS)(self._rank_board)

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return () if self.impossible else self.tours.origins()
        return next_squares(self._ranked(path[0]), self._trail(path))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        ranked, area = self._ranked(path[0]), self.board.area
        room = min(request.room, BLOCK_SQUARES // area)
        found = np.empty((room, area), np.int32)
        count, nodes, symmetric, cursor = search(
            ranked, self._trail(path), found, request.limit, request.allowance
        )
        result = SubtreeResult(count, nodes, symmetric)
        if room and count:
            result.solutions = [grids.numbered(self.tours, ranked.squares[found[:count]])]
        if len(cursor):
            result.cursor = (path[0], *cursor[1:].tolist())
        return result

    def label(self, path: Path) -> str:
        origin = path[0]
        square = origin if len(path) == 1 else int(self._ranked(origin).squares[path[-1]])
        return self.board.name(square)

    def _ranking(self, origin: int) -> Squares:
        """Return the squares in the order in which jumps to them are tried."""
        return np.arange(self.board.area, dtype=np.int32)

    def _trail(self, path: Path) -> Squares:
        return np.array((self._ranked(path[0]).origin, *path[1:]), np.int32)

    def _rank_board(self, origin: int) -> RankedBoard:
        tours, area = self.tours, self.board.area
        squares = self._ranking(origin)
        ranks = np.append(np.argsort(squares), area).astype(np.int32)
        ends = tours.ends(origin)[squares]
        symmetries = tours.symmetries()[1:]
        if not tours.closed and area > 1:  # Only the identity leaves such a path unchanged.
            symmetries = symmetries[:0]
        neighbours = np.sort(ranks[self.board.neighbours[squares]])
        here = np.arange(area)[:, None]
        back_jumps = [_as_bits(neighbours[there % area] == here) for there in neighbours.T]
        return RankedBoard(
            rule=self.rule.value,
            squares=squares,
            neighbours=neighbours.astype(np.uint32),
            back_jumps=np.column_stack(back_jumps),
            jumps=_as_bits(neighbours < area),
            origin=int(ranks[origin]),
            ends=ends,
            cycle_end=int(ends.argmax()) if tours.closed else NOWHERE,
            symmetries=np.ascontiguousarray(ranks[symmetries[:, squares]]),
        )


def _as_bits(flags: NDArray[np.bool_]) -> Jumps:
    """Turn each row, a flag for each jump, into a byte."""
    return np.packbits(flags, bitorder="little")


class ReachableTree(DepthFirstTree):
    """Depth-first search that drops a trail once it has cut off an unvisited square."""

    rule = Rule.REACHABLE


class GuidedTree(DepthFirstTree):
    """Search with forced moves, ordered along a guide: a tour that `guide.py` builds beforehand.

    The guide is the tree's leftmost path, and backtracking from its end soon meets other tours. If
    no guide is found, the squares keep their reading order. The search is complete either way.
    """

    rule = Rule.FORCED

    def moves(self, path: Path) -> Sequence[int]:
        return () if path and self._is_impossible_from(path[0]) else super().moves(path)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        if self._is_impossible_from(path[0]):
            return SubtreeResult(nodes=1)
        return super().explore(path, request)

    def _is_impossible_from(self, origin: int) -> bool:
        return why_impossible(replace(self.tours, start=origin)) is not None

    def _ranking(self, origin: int) -> Squares:
        tour = build_guide(self.tours, origin)
        return super()._ranking(origin) if tour is None else tour


class TextbookTree(DepthFirstTree):
    """The tree `textbook-1`: plain backtracking that tries unvisited squares in reading order.

    Its moves are worked out in Python, so that `trace` has no kernel to compile.
    """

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
