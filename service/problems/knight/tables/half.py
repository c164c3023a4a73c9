"""The table of one half of a board, at some step of its sweep."""

from typing import NamedTuple, Self

import numpy as np

from ....contract.tree import ABANDON, Allowance
from ....processes.memory import reserve
from .cut import Sweep
from .seam_kernels import Groups, group, offer_edge
from .table import fill
from .table_kernels import COUNT, FULL, LIMB_BITS, UNFINISHED, Rows, advance

WORDS = COUNT + 1
TABLE_MEGABYTES = 1800
MOST_ROWS = 2**23
"""With that much memory, hardly a table is done in parts, and few are near this size."""
TABLES_HELD = 20
"""With less, so many may be full at once: those being written, and those that wait."""
FEWEST_ROWS = 1000


class Abandoned(Exception):
    pass


class Workspace:
    def __init__(self) -> None:
        most_bytes = reserve(self, TABLE_MEGABYTES)
        in_parts = max(FEWEST_ROWS, most_bytes // (TABLES_HELD * WORDS * 8))
        rows = MOST_ROWS if most_bytes >> 20 >= TABLE_MEGABYTES else in_parts
        self.tables = np.empty((2, rows, WORDS), np.int64)
        self.index = np.empty(2 ** (2 * rows - 1).bit_length(), np.uint32)


class Half(NamedTuple):
    sweep: Sweep
    rows: Rows
    steps_done: int = 0

    @classmethod
    def start(cls, sweep: Sweep) -> Self:
        return cls(sweep, np.array([[0, 0, 0, 1]], np.int64))

    def is_short_of(self, level: int) -> bool:
        return self.steps_done < self.sweep.level_ends[level]

    def advanced(self, level: int, workspace: Workspace, allowance: Allowance) -> Self:
        """To the end of a level, or to the step whose table would not fit."""
        rows, done = self.rows, self.steps_done
        for stage, is_edge in self.sweep.steps[done : self.sweep.level_ends[level]]:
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
        """Their tours add up to its own."""
        return [self._replace(rows=each) for each in np.array_split(self.rows, 2)]

    def with_edges(self, square: int, edges: int) -> Self:
        """Only the states in which this square has so many."""
        degrees = self.rows[:, 0] >> self.sweep.vertices[square] & (1 | 1 << FULL)
        wanted = (edges > 0) | (edges > 1) << FULL
        return self._replace(rows=self.rows.compress(degrees == wanted, axis=0))

    def groups(self, seam: list[int], unfixed: int, *, is_top: bool) -> Groups:
        vertices = np.array([self.sweep.vertices[square] for square in seam])
        return group(self.rows, vertices, unfixed, is_top)
