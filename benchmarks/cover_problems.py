"""Exact covers of many kinds, as `.dlx` text, so that no method is judged by a few files."""

import random
from itertools import chain, combinations, pairwise, permutations, product

from examples.polyominoes import PENTOMINOES, marks

FEW_CLUES = ".........4.........2...........5.4.7..8...3....1.9....3..4..2...5.1........8.6..."


def dlx(items, options, secondary=()):
    """An item is a tuple, whose parts are run together. Knuth's programs take eight letters."""

    def line(words):
        return " ".join(word if isinstance(word, str) else name(*word) for word in words)

    return "\n".join(
        [line([*items, *["|"] * bool(secondary), *secondary]), *map(line, options), ""]
    )


def name(*parts):
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return "".join(part if isinstance(part, str) else digits[part] for part in parts)


def placements(cells, board):
    """Of a piece in a board of two or three dimensions, turned and flipped in every way."""
    size = len(next(iter(board)))
    cells, found = [(*cell, 0)[:size] for cell in cells], set()
    for axes, signs in product(permutations(range(size)), product((1, -1), repeat=size)):
        turned = [[cell[axis] * sign for axis, sign in zip(axes, signs)] for cell in cells]  # noqa: B905
        for corner in board:
            shift = [to - at for to, at in zip(corner, turned[0], strict=True)]
            moved = {tuple(map(sum, zip(cell, shift, strict=True))) for cell in turned}
            found |= {tuple(sorted(moved))} if moved <= board else set()
    return sorted(found)


def box(*sides):
    return set(product(*map(range, sides)))


def pentominoes(board, is_allowed=lambda piece, cells: True):
    drawn = marks(PENTOMINOES)
    pieces = sorted(set(drawn.values()))
    options = (
        (piece, *cells)
        for piece in pieces
        for cells in placements([cell for cell in drawn if drawn[cell] == piece], board)
        if is_allowed(piece, cells)
    )
    return dlx([*pieces, *sorted(board)], options)


def tiling(piece, board):
    return dlx(sorted(board), placements(piece, board))


def latin(n, is_allowed, has_diagonals=False):
    items = [*product("prc", range(n), range(n)), *product("de" * has_diagonals, range(n))]
    options = (
        [("p", r, c), ("r", r, k), ("c", c, k)]
        + [("d", k)] * (has_diagonals and r == c)
        + [("e", k)] * (has_diagonals and r + c == n - 1)
        for r, c, k in product(range(n), repeat=3)
        if is_allowed(r, c, k)
    )
    return dlx(items, options)


def sudoku(puzzle):
    options = (
        [("p", r, c), ("r", r, k), ("c", c, k), ("b", r // 3 * 3 + c // 3, k)]
        for r, c, k in product(range(9), repeat=3)
        if puzzle[9 * r + c] in (".", str(k + 1))
    )
    return dlx(product("prcb", range(9), range(9)), options)


def steiner_triples(n, *more):
    """With the triples through point 0 fixed, and some more."""
    fixed = [*((0, at, at + 1) for at in range(1, n, 2)), (1, 3, 5), *more]
    pairs = set(combinations(range(n), 2)) - {
        pair for each in fixed for pair in combinations(each, 2)
    }
    triples = (list(combinations(each, 2)) for each in combinations(range(n), 3))
    return dlx(sorted(pairs), filter(pairs.issuperset, triples))


def grid_colourings(rows, columns):
    """In three colours. An option colours one edge's two ends."""
    edges = placements([(0, 0), (0, 1)], box(rows, columns))
    options = (
        [name(*one, *other), f"{name(*one)}:{a}", f"{name(*other)}:{b}"]
        for one, other in edges
        for a, b in permutations("rgb", 2)
    )
    return dlx([(*one, *other) for one, other in edges], options, sorted(box(rows, columns)))


def rota(people, days):
    """Two people a day, each on three or four days, and never on two days running."""
    items = [*(f"2|d{day}" for day in range(days)), *(f"3:4|p{who}" for who in range(people))]
    nights = [("n", who, day) for who in range(people) for day in range(days + 1)]
    options = (
        [f"d{day}", f"p{who}", ("n", who, day), ("n", who, day + 1)]
        for who, day in product(range(people), range(days))
    )
    return dlx(items, options, nights)


def random_sets(items, options, size):
    rng, names = random.Random(1), [f"i{at}" for at in range(items)]
    return dlx(names, (rng.sample(names, size) for _ in range(options)))


def all_of_them():
    hole = {(3, 3), (3, 4), (4, 3), (4, 4)}
    x_in_a_corner = lambda piece, cells: piece != "X" or cells[2] in box(2, 2, 3)  # noqa: E731
    return {
        "pentominoes-3x20": pentominoes(box(3, 20)),
        "pentominoes-8x8-hole": pentominoes(box(8, 8) - hole),
        "pentominoes-2x5x6": pentominoes(box(2, 5, 6), x_in_a_corner),
        "trominoes-6x15": tiling([(0, 0), (0, 1), (1, 0)], box(15, 6)),
        "t-tetrominoes-12x12": tiling([(0, 0), (0, 1), (0, 2), (1, 1)], box(12, 12)),
        "latin-6-first-row": latin(6, lambda r, c, k: r or c == k),
        "diagonal-latin-7": latin(7, lambda r, c, k: r or c == k, has_diagonals=True),
        "sudoku-16-clues": sudoku(FEW_CLUES),
        "steiner-13": steiner_triples(13),
        "steiner-15": steiner_triples(15, (1, 4, 7), (1, 6, 9)),
        "grid-colourings-5x7": grid_colourings(5, 7),
        "rota-5x9": rota(5, 9),
        "random-48x900": random_sets(48, 900, 6),
        "random-100x330": random_sets(100, 330, 4),
    }


def product_of_items(items, options):
    """Items that share no option, so the count is a power."""
    names = [f"i{at}" for at in range(items)]
    return dlx(names, ([each] for each in names for _ in range(options)))


def dominoes(side):
    cell = [[f"{row:x}.{column:x}" for column in range(side)] for row in range(side)]
    lines = [*cell, *zip(*cell, strict=True)]
    return dlx(chain(*cell), (pair for line in lines for pair in pairwise(line)))


def planted(items, size, further):
    """One random partition into sets of this size, hidden among further random sets."""
    rng, names = random.Random(1), [f"i{at}" for at in range(items)]
    shuffled = rng.sample(names, items)
    options = [shuffled[at : at + size] for at in range(0, items, size)]
    options += (rng.sample(names, size) for _ in range(further))
    return dlx(names, rng.sample(options, len(options)))


def large_ones():
    """Each problem's text, and what to find in it."""
    return {
        "product-10x100000": (product_of_items(10, 100_000), "count"),
        "dominoes-708x708": (dominoes(708), "first"),
        "planted-60-items": (planted(60, 6, 1_000_000), "first"),
        "planted-999-items": (planted(999, 3, 1_000_000), "first"),
        "planted-30000-items": (planted(30_000, 3, 20_000), "first"),
        "planted-999999-items": (planted(999_999, 3, 666_667), "first"),
    }
