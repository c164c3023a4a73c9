"""The tree of an exact cover. A move is the index of an option among the live ones of an item.

Each first move is stored, and after a checkpoint the engine takes a node's other children one by
one. So a node with very many has them in groups: a negative move picks the group, and the next
move one of its options. The walker knows nothing of groups, and they do not count as nodes.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ....contract import clock
from ....contract.tree import Path, Request, Solution, SubtreeResult, Tree
from ..dlx_file import DlxFile
from .methods import TEXTBOOK, WITH_MEMO, matrix_for

if TYPE_CHECKING:  # It imports Numba, which submitting a job does not need.
    from .walker import Walker

MOST_MOVES = 1000
LONGEST_LABEL = 80


class CoverTree(Tree):
    small_subtree = 3_000

    def __init__(self, file: DlxFile, name: str) -> None:
        """Build no walker yet, so that a job is submitted without loading a kernel."""
        self._file, self._name, self._matrix = file, name, matrix_for(name, file)
        self.remembers_counts = name in WITH_MEMO
        self.impossible = file.matrix.why_impossible()

    @cached_property
    def walker(self) -> "Walker":
        clock.suspend()  # Loading the kernels is not part of the search.
        try:
            from .links import LinksWalker
            from .memo_search import MemoWalker
        finally:
            clock.resume()
        if self._name in WITH_MEMO:
            return MemoWalker(self._matrix, self._name)
        return LinksWalker(self._matrix, is_textbook=self._name == TEXTBOOK)

    def moves(self, path: Path) -> Sequence[int]:
        node = _without_groups(path)
        degree = self.walker.degree(node) if node else int(self._matrix.degrees.min())
        if degree <= MOST_MOVES:
            return range(degree)
        size = _group_size(degree)
        if path and path[-1] < 0:
            return range(degree)[(path[-1] + MOST_MOVES) * size :][:size]
        return range(-MOST_MOVES, 0)[: -(-degree // size)]

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        parent, is_group = _without_groups(path[:-1]), path[-1] < 0
        moves = self.moves(path) if is_group else path[-1:]
        stopped, cursor = self.walker.search(parent, range(moves[0], moves[-1] + 1), request)
        result = SubtreeResult(stopped.total, stopped.nodes)
        result.solutions = [*self.walker.solutions(stopped.kept)] if stopped.kept else []
        result.cursor = None if cursor is None else self._with_groups(cursor)
        return result

    def explore_afresh(self, path: Path, request: Request) -> SubtreeResult:
        with self.walker.afresh():
            return self.explore(path, request)

    def label(self, path: Path) -> str:
        parent = _without_groups(path[:-1])
        name = self._matrix.names[self.walker.item(parent) if parent else self._first_item]
        if path[-1] < 0:
            group = self.moves(path)
            return f"choices {group[0] + 1} to {group[-1] + 1} for {name}"
        if parent:
            before = len(self.walker.chosen(parent))
            numbers = self.walker.chosen((*parent, path[-1]))[before:]
        else:
            numbers = self._first_options[path[-1] : path[-1] + 1]
        if not numbers:
            return f"no more for {name}"
        words = self._file.lines.option(numbers[0]).split()
        return " ".join([f"{numbers[0]}:", *words])[:LONGEST_LABEL]

    def state(self, path: Path) -> str:
        return " ".join(map(str, self.walker.chosen(_without_groups(path))))

    def solution(self, path: Path) -> Solution | None:
        node = _without_groups(path)
        return sorted(self.walker.chosen(node)) if self.walker.is_solved(node) else None

    def _with_groups(self, node: Path) -> Path:
        """Insert the moves that pick groups. The node's parent is on the walker's path."""
        degrees = self.walker.degrees_along(len(node))
        if not (levels := np.flatnonzero(degrees > MOST_MOVES).tolist()):
            return node
        groups = [node[level] // _group_size(int(degrees[level])) - MOST_MOVES for level in levels]
        return tuple(np.insert(node, levels, groups).tolist())

    @cached_property
    def _first_item(self) -> int:
        return int(self._matrix.degrees.argmin())

    @cached_property
    def _first_options(self) -> list[int]:
        matrix = self._matrix
        return list(matrix.numbers[matrix.option_of[matrix.items == self._first_item]].tolist())


def _group_size(degree: int) -> int:
    return -(-degree // MOST_MOVES)


def _without_groups(path: Path) -> Path:
    return path if min(path, default=0) >= 0 else tuple(move for move in path if move >= 0)
