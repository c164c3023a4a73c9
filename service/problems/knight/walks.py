"""The trees that move a knight, jump by jump.

The first move puts the knight on its origin. Each later move is the rank of the square that it
jumps to. The textbook ranks squares in reading order; `GuidedTree` ranks them along a tour.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..contract.tree import Path, Request, Solution, SubtreeResult, Tree
from . import grids
from .board import Squares, Tours
from .guide import guide
from .obstacles import obstacle
from .walk_kernels import NOWHERE, Course, Jumps, Rule, onward, walk

BLOCK_SQUARES = 2**20
"""The most squares of tours that one call returns, to bound its memory and its time."""
KEPT_COURSES = 64
"""Enough for every origin of a chessboard, between which an estimate hops."""


class WalkTree(Tree):
    rule: ClassVar[Rule]

    def __init__(self, tours: Tours) -> None:
        self.tours, self.board = tours, tours.board
        self.group = len(tours.symmetries())
        self._course = lru_cache(KEPT_COURSES)(self._lay_course)

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return () if self.impossible else self.tours.origins()
        return onward(self._course(path[0]), self._trail(path))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        course, area = self._course(path[0]), self.board.area
        room = min(request.room, BLOCK_SQUARES // area)
        found = np.empty((room, area), np.int32)
        count, nodes, symmetric, cursor = walk(
            course, self._trail(path), found, request.limit, request.allowance
        )
        result = SubtreeResult(count, nodes, symmetric)
        if room and count:
            result.solutions = [grids.numbered(self.tours, course.squares[found[:count]])]
        if len(cursor):
            result.cursor = (path[0], *cursor[1:].tolist())
        return result

    def label(self, path: Path) -> str:
        origin = path[0]
        square = origin if len(path) == 1 else int(self._course(origin).squares[path[-1]])
        return self.board.name(square)

    def _ranking(self, origin: int) -> Squares:
        """The squares in the order in which jumps to them are tried."""
        return np.arange(self.board.area, dtype=np.int32)

    def _trail(self, path: Path) -> Squares:
        return np.array((self._course(path[0]).origin, *path[1:]), np.int32)

    def _lay_course(self, origin: int) -> Course:
        tours, area = self.tours, self.board.area
        squares = self._ranking(origin)
        ranks = np.append(np.argsort(squares), area).astype(np.int32)
        ends = tours.ends(origin)[squares]
        # Only the identity leaves a directed path unchanged, unless the path is a single square.
        symmetries = tours.symmetries()[1 : None if tours.closed or area == 1 else 1]
        neighbours = np.sort(ranks[self.board.neighbours[squares]])
        here = np.arange(area)[:, None]
        returns = [_as_bits(neighbours[there % area] == here) for there in neighbours.T]
        return Course(
            rule=self.rule.value,
            squares=squares,
            neighbours=neighbours.astype(np.uint32),
            returns=np.column_stack(returns),
            jumps=_as_bits(neighbours < area),
            origin=int(ranks[origin]),
            ends=ends,
            home=int(ends.argmax()) if tours.closed else NOWHERE,
            symmetries=np.ascontiguousarray(ranks[symmetries[:, squares]]),
        )


def _as_bits(flags: NDArray[np.bool_]) -> Jumps:
    """Turn each row, a flag for each jump, into a byte."""
    return np.packbits(flags, bitorder="little")


class TextbookTree(WalkTree):
    """Plain depth-first search. Its moves are told without a kernel, so a trace compiles none."""

    rule = Rule.UNVISITED

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return super().moves(path)
        barred = set(path)
        if self.tours.closed and len(path) < self.board.area - 1:
            barred.add(self._course(path[0]).home)
        return [square for square in self.board.around(path[-1]) if square not in barred]

    def solution(self, path: Path) -> Solution | None:
        if len(path) < self.board.area:
            return None
        grid: Solution = grids.numbered(self.tours, np.array([path]))[0].tolist()
        return grid


class ReachableTree(WalkTree):
    """Depth-first search that drops a trail once it has cut off an unvisited square."""

    rule = Rule.REACHABLE


class GuidedTree(WalkTree):
    """Search with forced moves, whose leftmost path is a tour that was built without search.

    Backtracking from the end of one tour soon meets others. Where no guide is found the squares
    keep their reading order, and the search is complete all the same.
    """

    rule = Rule.FORCED

    def moves(self, path: Path) -> Sequence[int]:
        return () if path and self._barren(path[0]) else super().moves(path)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        return SubtreeResult(nodes=1) if self._barren(path[0]) else super().explore(path, request)

    def _barren(self, origin: int) -> bool:
        return obstacle(replace(self.tours, start=origin)) is not None

    def _ranking(self, origin: int) -> Squares:
        tour = guide(self.tours, origin)
        return super()._ranking(origin) if tour is None else tour
