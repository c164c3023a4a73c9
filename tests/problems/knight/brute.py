"""Every tour of a small board, by the plainest search that is quick enough."""

from functools import cache
from itertools import product


@cache
def paths(rows, columns):
    """Return each directed path, as a tuple of cells."""
    cells = list(product(range(rows), range(columns)))
    jumps = {a: {b for b in cells if abs((a[0] - b[0]) * (a[1] - b[1])) == 2} for a in cells}

    def extend(path, left):
        if not left:
            yield path
        # Only the next square and the last can do with fewer than two unvisited neighbours.
        elif sum(len(jumps[cell] & left) < 2 for cell in left) <= 2:
            for cell in jumps[path[-1]] & left:
                yield from extend((*path, cell), left - {cell})

    return [path for cell in cells for path in extend((cell,), set(cells) - {cell})]


def grid(path, rows, columns):
    return [[path.index((r, c)) + 1 for c in range(columns)] for r in range(rows)]
