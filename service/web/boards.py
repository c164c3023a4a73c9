"""A board as the shapes of an SVG picture, in which a cell is one unit wide.

Matplotlib, which draws the files, takes 0.6 s for a page of 24 small boards. Their shapes here
take a thousandth of that.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ..contract.pictures import QUEEN, Board

COLOURS = 12
"""The number of colours that the style sheet has for pieces."""
SMALLEST_TYPE, SMALLEST_CELL = 10, 12
MOST_LABELLED = 40
MOST_LABELLED_ROUTE = 12


class Label(NamedTuple):
    row: int
    column: int
    text: str
    is_given: bool


class Shapes(NamedTuple):
    rows: int
    columns: int
    paths: dict[str, str]
    """The data of a path for each class in the style sheet. It is only letters and numbers."""
    labels: list[Label]
    font_size: float

    @property
    def legible_width(self) -> float:
        """The fewest pixels in which its labels can be read, or without labels its cells."""
        return self.columns * (SMALLEST_TYPE / self.font_size if self.labels else SMALLEST_CELL)


def shapes(board: Board) -> Shapes:
    rows, columns = len(board.cells), len(board.cells[0])
    filled = [
        Label(row, column, text, (row, column) in board.givens)
        for row, cells in enumerate(board.cells)
        for column, text in enumerate(cells)
        if text
    ]
    is_labelled = max(rows, columns) <= (MOST_LABELLED_ROUTE if board.route else MOST_LABELLED)
    paths = defaultdict[str, list[str]](list)
    for name, step in _steps(board, filled, is_labelled):
        paths[name].append(step)
    longest = max((len(label.text) for label in filled), default=1)
    size = 0.85 if {label.text for label in filled} == {QUEEN} else min(0.55, 1.3 / longest)
    joined = {name: "".join(steps) for name, steps in paths.items()}
    return Shapes(
        rows, columns, joined, filled if is_labelled else [], 0.3 if board.route else size
    )


def _steps(board: Board, filled: list[Label], is_labelled: bool) -> Iterator[tuple[str, str]]:
    """Yield a class of the style sheet and a step of its path, from the lowest layer up."""
    rows, columns = len(board.cells), len(board.cells[0])
    if board.chequered:  # Odd rows and odd columns. Where they cross, the fill rule leaves a hole.
        yield from (("dark", f"M0 {row}h{columns}v1H0z") for row in range(1, rows, 2))
        yield from (("dark", f"M{column} 0v{rows}h1V0z") for column in range(1, columns, 2))
    if board.coloured:
        yield from _pieces(board, filled)
    yield from (("given", f"M{column} {row}h1v1h-1z") for row, column in board.givens)
    if board.coloured:
        yield from (("edge", step) for step in _outlines(board))
    elif not board.chequered:
        lines = [(row, f"M0 {row}h{columns}") for row in range(1, rows)]
        lines += [(column, f"M{column} 0v{rows}") for column in range(1, columns)]
        yield from (("line", step) for _, step in lines)
        yield from (("edge", step) for at, step in lines if board.box and at % board.box == 0)
    for at, (row, column) in enumerate(board.route):
        yield "route", f"{'L' if at else 'M'}{column + 0.5} {row + 0.5}"
    if board.route and is_labelled:
        for at, (row, column) in enumerate(dict.fromkeys(board.route)):
            yield "stop" if at else "start", f"M{column + 0.5} {row + 0.5}h0"
    if not (is_labelled or board.route or board.coloured):
        yield from (("dot", f"M{each.column + 0.5} {each.row + 0.5}h0") for each in filled)


def _pieces(board: Board, filled: list[Label]) -> Iterator[tuple[str, str]]:
    numbers = {text: at for at, text in enumerate(sorted({label.text for label in filled}))}
    for row, cells in enumerate(board.cells):
        column = 0
        for text, run in groupby(cells):
            width = len(list(run))
            if text:
                yield f"piece{numbers[text] % COLOURS}", f"M{column} {row}h{width}v1h-{width}z"
            column += width


def _outlines(board: Board) -> Iterator[str]:
    for row, cells in enumerate(board.cells):
        for column, text in enumerate(cells):
            if column and cells[column - 1] != text:
                yield f"M{column} {row}v1"
            if row and board.cells[row - 1][column] != text:
                yield f"M{column} {row}h1"
