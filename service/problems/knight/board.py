"""The board: its geometry, the option that names it, and the set of tours that a job asks for.

The whole package uses these words:

square   A cell as one number: `row * columns + column`.
origin   The square on which a search begins.
trail    The squares of a tour, or of its beginning, in the order visited.
grid     A tour as people write it: rows of step numbers, from 1.
colour   0 for the colour of r1c1, else 1. Every jump changes it.
image    What a rotation or reflection of the board makes of a square or a tour.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from ...contract.cells import cell_name, grid_images, parse_cell
from ...contract.problem import BOARD_SIZE, Options
from ...errors import InputError

Squares = NDArray[np.int32]

JUMPS = ((-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1))
"""The knight's jumps as (down, right), in the reading order of the squares that they reach."""
LONGEST_SIDE = 1_000
LARGEST_AREA = 250_000
CACHED_BOARDS = 4
"""How many boards are kept, so that their tables are not built again for each seed or solution."""
HALVED_BOARDS = {
    (7, 7, False): (10_000_000, 100),
    (7, 8, True): (1_200_000, 5.3),
    (8, 8, True): (38_000_000, 185),
}
"""The boards whose tours `halves-1` counts, by width, length and whether the tours are closed.

Each has its rough number of nodes, and how many times as long it takes as the paths of 6×6. The
frontier table counts narrower boards quickly, and the halves of larger ones outgrow the memory
before they can be divided.
"""

SIZE = re.compile(r"([0-9]{1,18})(?:\s*[x×]\s*([0-9]{1,18}))?", re.IGNORECASE)
CHESS_SQUARE = re.compile(r"([a-z])([0-9]{1,9})")


@dataclass(frozen=True)
class Chessboard:
    """A rectangular board. Its lookup tables are built when they are first used."""

    rows: int
    columns: int

    @staticmethod
    @lru_cache(CACHED_BOARDS)
    def parse(text: str) -> "Chessboard":
        match = SIZE.fullmatch(text.strip())
        if not match:
            raise InputError(f"{text!r} is not a board: write N or ROWSxCOLS, such as 8 or 5x6")
        board = Chessboard(int(match[1]), int(match[2] or match[1]))
        if not board.area:
            raise InputError("a board needs at least one row and one column")
        if board.length > LONGEST_SIDE or board.area > LARGEST_AREA:
            raise InputError(
                f"{board} is too large: a board has at most {LONGEST_SIDE:,} squares on a side "
                f"and {LARGEST_AREA:,} in all"
            )
        return board

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}"

    @property
    def area(self) -> int:
        return self.rows * self.columns

    @property
    def width(self) -> int:
        return min(self.rows, self.columns)

    @property
    def length(self) -> int:
        return max(self.rows, self.columns)

    def square(self, text: str) -> int:
        """Read `r1c1`, or a chess square such as `a8`, whose rank counts from the bottom."""
        name = text.strip().lower()
        if match := CHESS_SQUARE.fullmatch(name):
            row, column = self.rows - int(match[2]), ord(match[1]) - ord("a")
            if not (0 <= row < self.rows and column < self.columns):
                raise InputError(f"{name} is off the {self.rows}×{self.columns} board")
        else:
            row, column = parse_cell(text, self.rows, self.columns)
        return row * self.columns + column

    def name(self, square: int) -> str:
        return cell_name(*divmod(square, self.columns))

    @cached_property
    def cells(self) -> tuple[Squares, Squares]:
        """Return the row and the column of each square."""
        return np.divmod(np.arange(self.area, dtype=np.int32), np.int32(self.columns))

    @cached_property
    def short_lines(self) -> list[list[int]]:
        """Return the squares of each row, or of each column if columns are shorter."""
        grid = np.arange(self.area).reshape(self.rows, self.columns)
        return list((grid if self.columns <= self.rows else grid.T).tolist())

    @cached_property
    def colours(self) -> Squares:
        row, column = self.cells
        return (row + column) % 2

    @cached_property
    def centre_distances(self) -> Squares:
        """Return, for each square, its squared distance from the centre, in half squares."""
        row, column = self.cells
        down, right = 2 * row + 1 - self.rows, 2 * column + 1 - self.columns
        return (down**2 + right**2).astype(np.int32)

    @cached_property
    def inner(self) -> NDArray[np.bool_]:
        """Tell which squares lie on the two middle lines of a board that has a side of 4.

        On any other board, none do.
        """
        row, column = self.cells
        line = row if self.rows == 4 else column
        return np.isin(line, (1, 2) if 4 in (self.rows, self.columns) else ())

    @cached_property
    def neighbours(self) -> Squares:
        """Return where each of `JUMPS` lands from each square, or `area` for off the board."""
        row, column = self.cells
        down, right = np.array(JUMPS, np.int32).T
        row, column = row[:, None] + down, column[:, None] + right
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return np.where(inside, row * self.columns + column, self.area).astype(np.int32)

    def around(self, square: int) -> list[int]:
        """Return the squares that are one jump from this one, in reading order."""
        return [other for other in self.neighbours[square].tolist() if other < self.area]

    @cached_property
    def symmetries(self) -> Squares:
        """Return where each rotation or reflection takes each square. The identity is first."""
        squares = np.arange(self.area, dtype=np.int32).reshape(1, self.rows, self.columns)
        return np.array([image.ravel() for image in grid_images(squares)])


@dataclass(frozen=True)
class Tours:
    """The tours that a job asks for: its parameters, parsed."""

    board: Chessboard
    start: int | None = None
    closed: bool = False

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Self:
        board = Chessboard.parse(params["board"])
        start = board.square(params["start"]) if "start" in params else None
        return cls(board, start, params.get("closed", False))

    def origins(self) -> range:
        """Return the squares on which searches begin. Cycles all pass r1c1, and need no other."""
        if self.closed:
            return range(1)
        return range(self.board.area) if self.start is None else range(self.start, self.start + 1)

    def ends(self, origin: int) -> NDArray[np.bool_]:
        """Tell which squares can be the last of a tour from this origin.

        A corner has only two neighbours, so every cycle can be taken to leave r1c1 by r2c3 and end
        on r3c2. A path must end on the right colour, and not on an `inner` square.
        """
        board = self.board
        if self.closed:
            return np.isin(np.arange(board.area), board.around(origin)[1:])
        last_colour = (board.colours[origin] + board.area - 1) % 2
        ends: NDArray[np.bool_] = (board.colours == last_colour) & ~board.inner
        return ends

    def symmetries(self) -> Squares:
        """Return the board's symmetries that map this set of tours onto itself."""
        every = self.board.symmetries
        if self.closed or self.start is None:
            return every
        keeping: Squares = every[every[:, self.start] == self.start]
        return keeping


class BoardOptions(Options):
    """The `board` option, which `knight` and `warnsdorff` share."""

    board: Annotated[str, BOARD_SIZE] = Field(description="N for a square board, or ROWSxCOLS.")

    @model_validator(mode="before")
    @classmethod
    def _accept_n(cls, given: Any) -> Any:
        """Accept `n=6` from Python as a name for the board, as the other problems do."""
        if not isinstance(given, dict) or "n" not in given:
            return given
        if "board" in given:
            raise InputError("n is another name for board: give only one of them")
        return {"board" if name == "n" else name: value for name, value in given.items()}

    @field_validator("board", mode="before")
    @classmethod
    def _spell(cls, given: Any) -> str:
        """Accept a number, or a pair such as `(5, 6)`, from Python."""
        return "x".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
