import random
from collections import Counter
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.problems.searching import build, solve
from vuelta.service.contract.tree import SLICE_OVER, Request, allow
from vuelta.service.jobs.searching import serial
from vuelta.service.problems.magic.definition import Magic
from vuelta.service.problems.magic.trees.large_orders import WHOLE_SEARCH
from vuelta.service.problems.magic.trees.series_tree import SeriesTree, bits

MAGIC = Magic()
ORDER_5 = [
    [17, 24, 1, 8, 15],
    [23, 5, 7, 14, 16],
    [4, 6, 13, 20, 22],
    [10, 12, 19, 21, 3],
    [11, 18, 25, 2, 9],
]
seeds = st.integers(0, 10**6)


@cache
def brute_force():
    """Return every square of order 4, from three rows and what the columns then lack."""
    rows = np.array([row for row in permutations(range(1, 17), 4) if sum(row) == 34])
    sets = (1 << rows).sum(axis=1)
    squares = []
    for top, used in zip(rows, sets, strict=True):
        rest, rest_sets = rows[sets & used == 0], sets[sets & used == 0]
        # The four corners of an order 4 square add up to 34 too, which keeps this quick.
        ends = np.flatnonzero(rest[:, 0] + rest[:, 3] + top[0] + top[3] == 34)
        # The main diagonal, with the third row's number on it worked out from its column.
        upper, lower = top[0] - top[2] + rest[:, 1] - rest[:, 2], rest[ends, 3] - rest[ends, 2]
        disjoint = rest_sets[:, None] & rest_sets[ends] == 0
        seconds, bottoms = np.nonzero(disjoint & (upper[:, None] == -lower))
        second, bottom = rest[seconds], rest[ends[bottoms]]
        grids = np.stack(np.broadcast_arrays(top, second, 34 - top - second - bottom, bottom), 1)
        grids = grids[(grids.trace(0, 1, 2) == 34) & (grids[:, ::-1].trace(0, 1, 2) == 34)]
        squares += grids[(np.sort(grids.reshape(-1, 16)) == range(1, 17)).all(axis=1)].tolist()
    return sorted(squares)


def some_of(square, count, seed):
    """Pick so many of a square's cells as givens."""
    cells = random.Random(seed).sample(list(np.ndindex(len(square), len(square))), count)
    return {f"r{row + 1}c{column + 1}": square[row][column] for row, column in cells}


def having(givens):
    cells = [(int(name[1]) - 1, int(name[3]) - 1, number) for name, number in givens.items()]
    return [square for square in brute_force() if all(square[r][c] == n for r, c, n in cells)]


@pytest.mark.parametrize("find", ["count", "all"])
@pytest.mark.parametrize("strategy", ["fast", "cells"])
@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_published_counts(n, strategy, find):
    totals = solve(MAGIC, find, strategy, n=n)
    assert (totals.count, totals.distinct) == MAGIC.published({"n": n})


def test_order_5():
    totals = solve(MAGIC, n=5)
    assert (totals.count, totals.distinct) == (2202441792, 275305224)


@pytest.mark.parametrize(
    ("n", "find", "count", "nodes"),
    [(1, "all", 1, 1), (3, "first", 1, 142), (3, "all", 8, 729), (4, "first", 1, 39159)],
)
def test_textbook_nodes(n, find, count, nodes):
    for cuts in (None, 1):
        totals = solve(MAGIC, find, "textbook", n=n, cuts=cuts)
        assert (totals.count, totals.nodes) == (count, nodes)


def test_textbook_order_4():
    totals = solve(MAGIC, "count", "textbook", n=4)
    assert (totals.count, totals.distinct, totals.nodes) == (7040, 880, 160920256)


def test_textbook_can_be_traced():
    tree, _, _ = build(MAGIC, "all", "textbook", n=3)

    def below(path):
        for move in tree.moves(path):
            yield (*path, move)
            yield from below((*path, move))

    paths = list(below(()))
    squares = [square for square in map(tree.solution, paths) if square]
    assert len(paths) == 729
    assert squares == solve(MAGIC, "all", "textbook", n=3).solutions
    assert squares[0] == [[4, 9, 2], [3, 5, 7], [8, 1, 6]]
    assert (tree.label((1, 6)), tree.state((1, 6))) == ("r3c1=8", ". 9 . / . . . / 8 . .")


def test_all_has_true_subtotals():
    tree, _, _ = build(MAGIC, "all", n=4)
    totals = serial.solve(tree, "all")
    assert sorted(totals.solutions) == brute_force()
    subtotals = {tree.label((move,)): count for move, count in totals.by_first_move.items()}
    assert subtotals == Counter(f"r1c1={square[0][0]}" for square in brute_force())


def test_listing_by_series_has_true_subtotals():
    tree = SeriesTree(4, {}, counting=False)
    totals = serial.solve(tree, "all")
    assert sorted(totals.solutions) == brute_force()
    rows = [sorted(row) for square in brute_force() for row in square if 8 in row]
    subtotals = {tree.label((move,)): count for move, count in totals.by_first_move.items()}
    assert Counter(subtotals) == Counter("a row of " + "+".join(map(str, row)) for row in rows)


@pytest.mark.parametrize(("text", "count"), [("r1c1=1", 416), ("r4c2=15, r4c3=14", 32)])
def test_known_givens(text, count):
    totals = solve(MAGIC, n=4, given=text)
    assert (totals.count, totals.distinct) == (count, None)


@pytest.mark.parametrize("strategy", MAGIC.strategies)
@given(seed=seeds, size=st.integers(1, 4) | st.integers(5, 16))
def test_givens_against_brute_force(strategy, seed, size):
    size = max(size, 4) if strategy == "textbook" else size
    givens = some_of(brute_force()[seed % 7040], size, seed)
    options, expected = {"n": 4, "given": givens}, having(givens)
    listed = solve(MAGIC, "all", strategy, **options)
    assert sorted(listed.solutions) == expected
    assert solve(MAGIC, "all", strategy, cuts=seed, most=2000, **options) == listed
    assert solve(MAGIC, "count", strategy, cuts=seed, most=2000, **options).count == len(expected)
    assert solve(MAGIC, "first", strategy, cuts=seed, **options).solutions == listed.solutions[:1]


@given(seed=seeds)
def test_givens_that_may_have_no_square(seed):
    numbers = np.random.default_rng(seed).permutation(16).reshape(4, 4) + 1
    givens = some_of(numbers.tolist(), 2, seed)
    for strategy in ("fast", "cells"):
        assert solve(MAGIC, "count", strategy, n=4, given=givens).count == len(having(givens))


@pytest.mark.parametrize("strategy", ["fast", "cells"])
@pytest.mark.parametrize("n", [3, 4])
def test_symmetric_counts_survive_cuts(n, strategy):
    assert solve(MAGIC, "count", strategy, n=n, cuts=n) == solve(MAGIC, "count", strategy, n=n)


@pytest.mark.parametrize("seed", range(4))
def test_series_and_cells_list_the_same_at_order_5(seed):
    options = {"n": 5, "given": some_of(ORDER_5, 7, seed)}
    by_series = solve(MAGIC, "all", **options)
    assert ORDER_5 in by_series.solutions
    assert sorted(by_series.solutions) == sorted(solve(MAGIC, "all", "cells", **options).solutions)
    assert solve(MAGIC, "all", cuts=seed, **options) == by_series
    unlisted = serial.solve(build(MAGIC, "all", **options)[0], "count")
    assert (unlisted.count, unlisted.nodes) == (by_series.count, by_series.nodes)


def test_a_transposition_that_keeps_the_givens_is_used():
    options = {"n": 5, "given": "r1c1=1 r2c2=2 r3c3=20 r4c4=18 r5c5=24"}
    assert build(MAGIC, **options)[0].transposing
    assert solve(MAGIC, **options).count == solve(MAGIC, "count", "cells", **options).count > 0


def test_symmetric_cells_agree_with_plain_cells_at_order_5():
    """Fix both diagonals, below which each find stands for 32 shuffles and a complement."""
    tree, _, _ = build(MAGIC, "count", "cells", n=5)
    path = tuple(number - 1 for number in (12, 3, 9, 21, 20, 7, 18, 11, 17))
    givens = [tree.label(path[:depth]).split()[0] for depth in range(1, len(path) + 1)]
    plain = solve(MAGIC, "count", "cells", n=5, given=givens).count
    assert tree.explore(path, Request(allow())).count == 64 * plain > 0


def test_a_leaf_of_order_5_lists_what_it_counts():
    tree, params, _ = build(MAGIC, "all", n=5)
    first = tree.series.tolist().index(bits([1, 7, 13, 19, 25]))
    result = tree.explore((first,), Request(allow(), room=1))
    squares = np.concatenate(result.solutions)
    assert result.cursor is not None
    assert len({square.tobytes() for square in squares}) == result.count
    assert all(MAGIC.check(params, None, square) is None for square in squares[::97].tolist())


@pytest.mark.parametrize("n", [5, 6, 7, 8])
@pytest.mark.parametrize("text", ["", "r1c1=1 r1c2=2 r1c3=17", "r3c3=1 r2c5=24 r5c2=3 r4c4=9"])
def test_first_of_large_orders(n, text):
    whole = solve(MAGIC, "first", n=n, given=text)
    assert whole.count == 1
    assert solve(MAGIC, "first", n=n, given=text, cuts=n, most=5000).solutions == whole.solutions


@pytest.mark.parametrize("n", [6, 7, 8])
def test_a_few_squares_of_large_orders(n):
    tree, params, _ = build(MAGIC, "all", n=n, given="r2c3=5")
    result = tree.explore(tuple(tree.moves(())[:1]), Request(allow(10**7), room=10))
    assert result.count == 10
    assert all(MAGIC.check(params, None, s) is None for s in result.solutions[0].tolist())


def test_first_proves_that_there_is_none():
    assert solve(MAGIC, "first", n=7, given="r1c1=1 r1c2=2 r1c3=3 r1c4=4").count == 0


def test_the_whole_search_follows_the_attempts():
    square = solve(MAGIC, "first", n=6).solutions[0]
    tree, params, _ = build(MAGIC, "first", n=6, given=some_of(square, 20, seed=0))
    moves = tree.moves

    def without_attempts(path):
        return moves(path) if path else [WHOLE_SEARCH]

    tree.moves = without_attempts
    totals = serial.solve(tree, "first", allowances=[SLICE_OVER] * 10**5)
    assert MAGIC.check(params, None, totals.solutions[0]) is None
