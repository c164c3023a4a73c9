"""A genetic algorithm for n queens, as a plug-in.

vuelta run examples/ga_queens.py 8 --seeds 1-20
"""

from itertools import combinations

from vuelta.service.plugins import Evolution, Field, Options


class BoardSize(Options):
    n: int = Field(ge=1, description="The side of the board.")


class GaQueens(Evolution):
    """Place n queens by evolving the column of each row."""

    name = "ga-queens"
    options = BoardSize
    permutation = True

    def size(self, config):
        return config["n"]

    def values(self, config):
        return range(1, config["n"] + 1)

    def fitness(self, config, columns):
        """Count the diagonals that hold a queen. A permutation takes care of rows and columns."""
        rising = {column + row for row, column in enumerate(columns)}
        falling = {column - row for row, column in enumerate(columns)}
        return len(rising) + len(falling)

    def maximum(self, config):
        return 2 * config["n"]

    def check(self, params, instance, columns):
        if sorted(columns) != list(self.values(params)):
            return "it does not have one queen in each row and column"
        for (row, column), (later, other) in combinations(enumerate(columns, 1), 2):
            if abs(column - other) == later - row:
                return f"the queens of rows {row} and {later} attack each other"
        return None
