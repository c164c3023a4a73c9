"""vuelta run examples/polyominoes.py 6 10"""

from itertools import product

from vuelta.service.plugins import Board, ExactCover, Field, InputError, InputFile, Options

PENTOMINOES = """
.FF  IIIII  LLLL  NN..  PPP  TTT  U.U  V..  W..  .X.  .Y..  ZZ.
FF.         L...  .NNN  PP.  .T.  UUU  V..  WW.  XXX  YYYY  .Z.
.F.                          .T.       VVV  .WW  .X.        .ZZ
"""


class Puzzle(Options):
    rows: int | None = Field(None, ge=1, le=100, description="Of a rectangle.")
    columns: int | None = Field(None, ge=1, le=100, description="Of a rectangle.")
    board: InputFile | None = Field(None, description="Any board, drawn with a dot for a hole.")
    pieces: InputFile | None = Field(
        None, description="Each drawn in its own letter. Default: the 12 pentominoes."
    )
    reuse: bool = Field(False, description="Use each piece any number of times.")


def marks(drawing):
    lines = enumerate(drawing.splitlines())
    return {(r, c): mark for r, line in lines for c, mark in enumerate(line) if mark not in ". "}


def moved(cells, down, right):
    return [(r + down, c + right) for r, c in cells]


def turns(cells):
    """Yield the cells under each rotation and reflection, moved to the top left corner."""
    for swap, down, right in product((False, True), (1, -1), (1, -1)):
        turned = [(c * down, r * right) if swap else (r * down, c * right) for r, c in cells]
        yield moved(turned, -min(r for r, _ in turned), -min(c for _, c in turned))


def board_of(options):
    if options.board and not options.rows and (cells := list(marks(options.board.text))):
        return next(turns(cells))
    if options.board or not (options.rows and options.columns):
        raise InputError("give either the rows and the columns, or a --board with some squares")
    return list(product(range(options.rows), range(options.columns)))


class Polyominoes(ExactCover):
    """Pack a board with polyominoes, which may be turned and flipped."""

    name = "polyominoes"
    options = Puzzle
    arguments = "rows", "columns"

    def items(self, options):
        self.board = board_of(options)
        self.drawn = marks(options.pieces.text if options.pieces else PENTOMINOES)
        maps = (dict(zip(self.board, turned, strict=True)) for turned in turns(self.board))
        self.symmetries = [each for each in maps if set(each.values()) == set(self.board)]
        times = (0, len(self.board)) if options.reuse else 1
        return dict.fromkeys(self.board, 1) | dict.fromkeys(self.drawn.values(), times)

    def cover_options(self, options):
        board = set(self.board)
        for piece in set(self.drawn.values()):
            cells = [cell for cell, mark in self.drawn.items() if mark == piece]
            for shape in {tuple(sorted(turned)) for turned in turns(cells)}:
                for r, c in board:
                    if board.issuperset(placed := moved(shape, r - shape[0][0], c - shape[0][1])):
                        yield [piece, *placed]

    def images(self, options, solution):
        for to in self.symmetries:
            yield [[piece, *map(to.get, cells)] for piece, *cells in solution]

    def picture(self, options, solution):
        pieces = {cell: piece for piece, *cells in solution for cell in cells}
        rows, columns = (range(1 + max(each)) for each in zip(*self.board, strict=True))
        return Board([[pieces.get((r, c)) for c in columns] for r in rows], coloured=True)
