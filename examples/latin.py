"""vuelta run examples/latin.py 1-5"""

from itertools import product

from vuelta.service.plugins import ExactCover, Field, Options


class Order(Options):
    n: int = Field(ge=1, le=100, description="The side of the square.")


class Latin(ExactCover):
    """Latin squares: each of 1 to n once in every row and every column."""

    name = "latin"
    options = Order

    def items(self, options):
        numbers = range(1, options.n + 1)
        return product(("cell", "row", "column"), numbers, numbers)

    def cover_options(self, options):
        for r, c, digit in product(range(1, options.n + 1), repeat=3):
            yield ("cell", r, c), ("row", r, digit), ("column", c, digit)

    def picture(self, options, solution):
        square = [[0] * options.n for _ in range(options.n)]
        for (_, r, c), (_, _, digit), _ in solution:
            square[r - 1][c - 1] = digit
        return square
