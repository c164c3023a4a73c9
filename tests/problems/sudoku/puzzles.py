"""Puzzles made for the tests, and a brute force to compare with."""

from math import isqrt

SYMBOLS = ".123456789ABCDEFG"
EASY = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
TWO_WAYS = ".36.28957.59.76832287395641693581724845267193721943568568734219914852376372619485"
NO_WAY = "12345678.........9" + "." * 63
SMALL = "1....2....3..1.4"


def full_grid(rng, side):
    """Make a regular pattern, and shuffle its digits, rows and columns."""
    box = isqrt(side)

    def lines():
        bands = rng.sample(range(box), box)
        return [band * box + line for band in bands for line in rng.sample(range(box), box)]

    names, rows, columns = rng.sample(SYMBOLS[1 : side + 1], side), lines(), lines()
    return "".join(
        names[(row % box * box + row // box + column) % side] for row in rows for column in columns
    )


def random_puzzle(rng, side, blanks, spoilt=False):
    """Blank some cells of a grid. If `spoilt`, fill one wrongly, yet clashing with no given."""
    cells = list(full_grid(rng, side))
    solution, holes = cells[:], rng.sample(range(side * side), blanks)
    for cell in holes:
        cells[cell] = "."
    for cell in holes if spoilt else ():
        if wrong := [digit for digit in legal(cells, cell) if digit != solution[cell]]:
            cells[cell] = wrong[0]
            break
    return "".join(cells)


def legal(cells, cell):
    side = isqrt(len(cells))
    box = isqrt(side)
    row, column = divmod(cell, side)
    corner = row // box * box * side + column // box * box
    seen = {*cells[row * side : (row + 1) * side], *cells[column::side]}
    seen |= {cells[corner + down * side + right] for down in range(box) for right in range(box)}
    return [digit for digit in SYMBOLS[1 : side + 1] if digit not in seen]


def brute_force(puzzle):
    """Return all solutions as lists of rows, least first, and the number of digits placed."""
    side, grids, nodes = isqrt(len(puzzle)), [puzzle], 0
    for cell in (cell for cell, given in enumerate(puzzle) if given == "."):
        grids = [g[:cell] + digit + g[cell + 1 :] for g in grids for digit in legal(g, cell)]
        nodes += len(grids)
    return [[[SYMBOLS.index(c) for c in row] for row in rows(grid, side)] for grid in grids], nodes


def rows(puzzle, width=9):
    return [puzzle[start : start + width] for start in range(0, len(puzzle), width)]
