"""Collects a text's puzzles, their titles, and the lines that belong to no puzzle."""

from collections.abc import Sequence
from itertools import repeat

from ....contract.problem import Instance
from ....errors import InputError
from ....inputs.rows import SkippedLines
from ....sequences import rows_of
from ..grid import BLANK
from .lines import completes

COMMENTS, RULES, TITLES = "comments", "ruled lines", "text"
SOLUTIONS = "the solution of the puzzle above"
LONGEST_NAME = 100
LONGEST_PREAMBLE = 1000
"""The most titles before the first puzzle. A file with more is taken to hold no sudokus."""
MOST_INVALID = 10_000
"""The most invalid puzzles that may follow one another."""
NO_SUDOKU = "it holds no sudoku: write 81 cells on a line, or 9 rows of 9"


class Findings:
    def __init__(self) -> None:
        self.puzzles: list[Instance] = []
        self.layouts: set[str] = set()
        self.remarks: list[str] = []
        self.skipped = SkippedLines()
        self._title: tuple[int, str] | None = None
        """The latest title, until it is known whether a puzzle follows it."""
        self._lines_of_names: list[int] = []
        self._last_has_solution = False
        self._invalid_in_a_row = 0

    def add_title(self, line: int, text: str) -> None:
        self._drop_title()
        self._title = line, text[:LONGEST_NAME]
        if not self.puzzles and len(self.skipped.by_kind[TITLES]) > LONGEST_PREAMBLE:
            raise InputError(NO_SUDOKU)

    def add(self, puzzle: Instance, lines: Sequence[int]) -> None:
        self._invalid_in_a_row = self._invalid_in_a_row + 1 if puzzle.error else 0
        if self._invalid_in_a_row > MOST_INVALID:
            first = self.puzzles[-MOST_INVALID]
            raise InputError(
                f"it is over the limit of {MOST_INVALID:,} invalid puzzles in a row, from line"
                f" {first.line}: {first.error}"
            )
        if self._solves_the_last(puzzle):
            self._drop_title()
            self.skipped.add(lines, SOLUTIONS)
            self._last_has_solution = True
            return
        if self._title:
            self._lines_of_names.append(self._title[0])
            puzzle, self._title = puzzle._replace(name=self._title[1]), None
        self.layouts.add("a row on each line" if len(lines) > 1 else "a puzzle on each line")
        self.puzzles.append(puzzle)
        self._last_has_solution = False

    def add_lines(self, puzzles: list[str], first_line: int) -> None:
        """Add puzzles from consecutive lines, as `add` would, but mostly all at once."""
        lines = range(first_line, first_line + len(puzzles))
        found = rows_of(Instance, puzzles, lines, repeat(None), repeat(None))
        # The first may have a title above it, and a full grid may solve the puzzle above it.
        one_by_one = 1 if all(map(str.__contains__, puzzles, repeat(BLANK))) else len(found)
        for line, puzzle in enumerate(found[:one_by_one], first_line):
            self.add(puzzle, [line])
        self.puzzles += found[one_by_one:]
        self.skipped.count(lines[-1], is_data=True)

    def finish(self) -> list[str]:
        """Settle which titles name puzzles, and return the notes on what was skipped.

        Unless every puzzle has a title, the one at the top is the file's heading. And a later one
        may be a badly mistyped puzzle, so it is listed as skipped though it names the next.
        """
        self._drop_title()
        if 0 < len(self._lines_of_names) < len(self.puzzles):
            self.puzzles[0] = self.puzzles[0]._replace(name=None)
            self.skipped.add(self._lines_of_names, TITLES)
        else:
            self.skipped.add(self._lines_of_names, "titles, which name the puzzles")
        return self.remarks + self.skipped.notes()

    def _drop_title(self) -> None:
        if self._title:
            self.skipped.add([self._title[0]], TITLES)
        self._title = None

    def _solves_the_last(self, grid: Instance) -> bool:
        if not self.puzzles or self._last_has_solution or not grid.data or BLANK in grid.data:
            return False
        last = self.puzzles[-1].data
        has_givens = last.strip(BLANK) and BLANK in last
        return bool(has_givens) and len(last) == len(grid.data) and completes(grid.data, last)
