PUZZLE = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
TWO_SOLUTIONS = ".36.28957.59.76832287395641693581724845267193721943568568734219914852376372619485"
UNSOLVABLE = "12345678.........9" + "." * 63
SMALL = "1....4.2..4.43.1"


def full_grid(box):
    side = box * box
    digits = (
        (box * row + row // box + column) % side for row in range(side) for column in range(side)
    )
    return "".join("123456789ABCDEFG"[digit] for digit in digits)


def with_holes(grid, holes):
    return "".join("." if cell in holes else symbol for cell, symbol in enumerate(grid))
