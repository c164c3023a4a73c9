"""Two exact covers: one with the hooks for solutions, and one with colours and multiplicities."""

from itertools import product

from vuelta.service.plugins import Board, ExactCover, Field, Options, solution_property


class Size(Options):
    n: int = Field(ge=1, le=20)


class Dominoes(ExactCover):
    """Tile a square board with dominoes."""

    name = "dominoes"
    options = Size

    def items(self, options):
        return product(range(options.n), repeat=2)

    def cover_options(self, options):
        for line, at in product(range(options.n), range(options.n - 1)):
            yield (line, at), (line, at + 1)
            yield (at, line), (at + 1, line)

    def images(self, options, solution):
        yield [tuple((column, row) for row, column in domino) for domino in solution]

    def picture(self, options, solution):
        rows = [[None] * options.n for _ in range(options.n)]
        for number, domino in enumerate(solution, 1):
            for row, column in domino:
                rows[row][column] = number
        return Board(rows, coloured=True)

    @solution_property
    def level(self, options, solution):
        return all(one[0] == other[0] for one, other in solution)


class Rota(ExactCover):
    """Share out the shifts of n days, with both of a day's in one room."""

    name = "rota"
    options = Size

    def items(self, options):
        shifts = dict.fromkeys(product(range(options.n), ("early", "late")), 1)
        return shifts | {"Ann Lee": 2, "Bob": (1, 2 * options.n)}

    def secondary_items(self, options):
        return [("room", day) for day in range(options.n)]

    def cover_options(self, options):
        for day, time in product(range(options.n), ("early", "late")):
            for person, room in ("Ann Lee", "east"), ("Bob", "east"), ("Bob", "west"):
                yield {(day, time): None, person: None, ("room", day): room}
