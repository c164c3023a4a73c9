from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.problems.queens.reference import QUEENS, completions, names, scatter, solutions
from tests.problems.searching import build, solve
from vuelta.service.contract.tree import Request, allow

SEEDS = st.integers(0, 10**6)


@pytest.mark.parametrize("strategy", QUEENS.strategies)
@pytest.mark.parametrize("find", ["count", "all"])
@pytest.mark.parametrize("n", range(1, 11))
def test_counts_are_the_published_ones(n, find, strategy):
    totals = solve(QUEENS, find, strategy, n=n)
    assert (totals.count, totals.distinct) == QUEENS.published({"n": n})
    assert totals.solutions == (solutions(n) if find == "all" else [])


@pytest.mark.parametrize("strategy", ["fast", "vector"])
@pytest.mark.parametrize("n", range(11, 16))
def test_larger_counts_are_the_same_however_they_are_cut(n, strategy):
    totals = solve(QUEENS, "count", strategy, n=n)
    assert (totals.count, totals.distinct) == QUEENS.published({"n": n})
    assert solve(QUEENS, "count", strategy, n=n, cuts=n, most=10**5) == totals


@pytest.mark.parametrize(("find", "strategy"), [("all", "fast"), ("count", "textbook")])
def test_subtotals_are_the_true_ones(find, strategy):
    totals = solve(QUEENS, find, strategy, n=8)
    assert list(totals.by_first_move.values()) == [4, 8, 16, 18, 18, 16, 8, 4]
    assert totals.nodes == 2056


def test_mirrored_first_moves_say_so():
    tree, _, _ = build(QUEENS, n=5)
    assert [tree.label((move,)) for move in tree.moves(())] == [
        "r1c1 or r1c5",
        "r1c2 or r1c4",
        "r1c3",
    ]
    assert list(solve(QUEENS, n=5).by_first_move.values()) == [4, 4, 2]


@pytest.mark.parametrize("strategy", QUEENS.strategies)
def test_givens(strategy):
    totals = solve(QUEENS, "count", strategy, n=8, given=["r5c2", "r4c4"])
    assert (totals.count, totals.distinct) == (2, None)


@given(n=st.integers(1, 9), share=st.floats(0, 0.5), seed=SEEDS)
def test_any_givens_and_cuts_agree_with_brute_force(n, share, seed):
    queens = scatter(n, round(n * share), seed)
    expected = list(completions(n, queens))
    vector = solve(QUEENS, "all", n=n, given=names(queens), cuts=seed)
    assert vector.solutions == expected
    assert +vector.by_first_move == Counter(solution[0] - 1 for solution in expected)
    assert solve(QUEENS, "all", "textbook", n=n, given=names(queens), cuts=seed, most=9) == vector
    assert solve(QUEENS, "count", n=n, given=names(queens)).count == len(expected)


@pytest.mark.parametrize("missing", [0, 1, 13])
@pytest.mark.parametrize("n", [31, 32])
def test_the_widest_boards(n, missing):
    [solution] = solve(QUEENS, "first", n=n).solutions
    queens = sorted(enumerate(solution, 1), key=lambda queen: queen[0] * 7 % n)[missing:]
    vector = solve(QUEENS, "all", n=n, given=names(queens), cuts=n)
    assert solution in vector.solutions
    assert solve(QUEENS, "all", "textbook", n=n, given=names(queens)) == vector


def test_room_changes_neither_counts_nor_nodes():
    tree, _, _ = build(QUEENS, "all", n=13)
    listed = tree.explore((6,), Request(allow(), room=10**6))
    counted = tree.explore((6,), Request(allow()))
    assert sum(map(len, listed.solutions)) == listed.count == 8070
    listed.solutions = []
    assert listed == counted


@pytest.mark.parametrize("strategy", ["fast", "textbook"])
def test_a_limit_stops_a_huge_search(strategy):
    tree, params, _ = build(QUEENS, "all", strategy, n=27)
    result = tree.explore((0,), Request(allow(), room=5, limit=5))
    assert result.count >= 5
    assert result.cursor is not None
    assert QUEENS.check(params, None, result.solutions[0][0].tolist()) is None


@pytest.mark.parametrize("strategy", QUEENS.strategies)
@pytest.mark.parametrize("n", [20, 23, 32])
def test_a_spent_allowance_visits_one_node(n, strategy):
    tree, _, _ = build(QUEENS, "count", strategy, n=n)
    path = (tree.moves(())[1],)
    result = tree.explore(path, Request(allow(0)))
    assert (result.nodes, result.cursor) == (1, (*path, tree.moves(path)[0]))
