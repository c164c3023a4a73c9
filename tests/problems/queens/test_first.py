import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.problems.queens.reference import QUEENS, completions, names, scatter
from tests.problems.searching import build, solve
from vuelta.service.contract.spans import END, following
from vuelta.service.contract.tree import Request, allow
from vuelta.service.problems.queens.definition import LARGEST
from vuelta.service.problems.queens.trees.tightest import EXHAUSTIVE, RESTARTS


@pytest.mark.parametrize("cuts", [None, 1])
@pytest.mark.parametrize(
    ("n", "solution", "nodes"), [(4, [2, 4, 1, 3], 19), (8, [1, 5, 8, 6, 3, 7, 2, 4], 25943)]
)
def test_textbook_takes_the_nodes_of_the_literature(n, solution, nodes, cuts):
    totals = solve(QUEENS, "first", "textbook", n=n, cuts=cuts)
    assert (totals.solutions, totals.nodes) == ([solution], nodes)


@pytest.mark.parametrize(("find", "nodes"), [("first", 19), ("count", 8)])
def test_a_trace_meets_the_solution_of_the_kernel(find, nodes):
    tree, _, _ = build(QUEENS, find, "textbook", n=4)
    path, visited = (), 0
    while tree.solution(path) is None:
        moves = tree.moves(path)
        path, visited = (*path, moves[0]) if moves else following(tree.moves, path), visited + 1
    assert (visited, tree.solution(path)) == (nodes, [2, 4, 1, 3])
    assert tree.state(path) == "r1c2 r2c4 r3c1 r4c3"


def test_short_attempts_solve_boards_of_every_size():
    for n in [1, *range(4, 260), *range(260, LARGEST, 37), LARGEST]:
        assert solve(QUEENS, "first", n=n).by_first_move == {RESTARTS: 1}


@pytest.mark.parametrize("most", [1, 50, 100, 140])
def test_a_large_board_with_givens(most):
    assert solve(QUEENS, "first", n=200, given=names(scatter(200, most, seed=most))).count == 1


@pytest.mark.parametrize("strategy", ["fast", "textbook"])
@given(n=st.integers(1, 7), share=st.floats(0, 1), seed=st.integers(0, 10**6))
def test_one_is_found_exactly_when_there_is_one(strategy, n, share, seed):
    queens = scatter(n, round(n * share), seed)
    totals = solve(QUEENS, "first", strategy, n=n, given=names(queens))
    assert totals.count == any(completions(n, queens))
    assert solve(QUEENS, "first", strategy, n=n, given=names(queens), cuts=seed, most=5) == totals


@given(n=st.integers(4, 8), most=st.integers(0, 2), seed=st.integers(0, 10**6))
def test_the_exhaustive_search_holds_every_solution(n, most, seed):
    queens = scatter(n, most, seed)
    tree, _, _ = build(QUEENS, "first", n=n, given=names(queens))
    path, found = (EXHAUSTIVE,), []
    while path != END:
        result = tree.explore(path, Request(allow(0), room=1, limit=1))
        found += [block[0].tolist() for block in result.solutions]
        path = result.cursor or following(tree.moves, path, top=1)
    assert sorted(found) == list(completions(n, queens))


@pytest.mark.parametrize("strategy", ["fast", "textbook"])
def test_a_full_board_is_its_own_solution(strategy):
    totals = solve(QUEENS, "first", strategy, n=4, given="r1c2 r2c4 r3c1 r4c3")
    assert totals.solutions == [[2, 4, 1, 3]]
