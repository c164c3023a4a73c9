import random
import subprocess
import sys

import pytest

from tests.problems.searching import build, solve
from tests.problems.sudoku.puzzles import EASY, NO_WAY, TWO_WAYS, brute_force, random_puzzle
from vuelta.service.contract.spans import END, Span, divide
from vuelta.service.contract.tree import Request, allow
from vuelta.service.problems.sudoku.definition import Sudoku

SUDOKU = Sudoku()
both_strategies = pytest.mark.parametrize("strategy", SUDOKU.strategies)
SPARSE = random_puzzle(random.Random(1), 9, 57)


@both_strategies
@pytest.mark.parametrize(("puzzle", "count"), [(EASY, 1), (TWO_WAYS, 2), ("." * 16, 288)])
def test_counts(strategy, puzzle, count):
    assert solve(SUDOKU, "count", strategy, puzzle=puzzle).count == count


@both_strategies
def test_no_solution_is_a_normal_result(strategy):
    totals = solve(SUDOKU, "first", strategy, puzzle=NO_WAY)
    assert (totals.count, totals.solutions) == (0, [])


@both_strategies
def test_a_full_grid_is_its_own_solution(strategy):
    [rows] = solve(SUDOKU, "first", puzzle=EASY).solutions
    assert solve(SUDOKU, "all", strategy, puzzle=rows).solutions == [rows]


@both_strategies
def test_an_empty_grid_has_two_solutions_at_once(strategy):
    tree, *_ = build(SUDOKU, "count", strategy, puzzle="." * 81)
    result = tree.explore((), Request(allow(), limit=2))
    assert result.count == 2
    assert result.nodes < 1000
    assert result.cursor


def test_an_empty_16_by_16_grid_is_filled():
    assert solve(SUDOKU, "first", puzzle="." * 256).count == 1


@pytest.mark.parametrize(("side", "blanks"), [(4, 13), (9, 44), (16, 88)])
@pytest.mark.parametrize("seed", range(12))
def test_strategies_match_brute_force(side, blanks, seed):
    puzzle = random_puzzle(random.Random(seed), side, blanks, spoilt=seed % 3 == 0)
    solutions, nodes = brute_force(puzzle)
    textbook = solve(SUDOKU, "all", "textbook", cuts=seed, puzzle=puzzle)
    assert (textbook.solutions, textbook.nodes) == (solutions, nodes)
    assert sorted(solve(SUDOKU, "all", cuts=seed, most=3, puzzle=puzzle).solutions) == solutions


@pytest.mark.parametrize(("side", "blanks"), [(9, 54), (16, 122)])
@pytest.mark.parametrize("seed", range(10))
def test_cuts_change_nothing(side, blanks, seed):
    puzzle = random_puzzle(random.Random(seed), side, blanks, spoilt=seed % 2)
    whole = solve(SUDOKU, "all", puzzle=puzzle)
    for most in 3, 2000:
        assert solve(SUDOKU, "all", cuts=seed, most=most, puzzle=puzzle) == whole
    counted = solve(SUDOKU, "count", puzzle=puzzle)
    assert (counted.count, counted.nodes) == (whole.count, whole.nodes)
    first = solve(SUDOKU, "first", cuts=seed, most=2, puzzle=puzzle)
    assert first.solutions == whole.solutions[:1]


def test_a_sparse_count_agrees_with_the_textbook():
    count = solve(SUDOKU, "count", "textbook", puzzle=SPARSE).count
    assert count > 2000
    assert solve(SUDOKU, "count", cuts=0, most=3000, puzzle=SPARSE).count == count


@both_strategies
def test_moves_span_the_tree_that_explore_walks(strategy):
    puzzle = random_puzzle(random.Random(2), 9, 52)
    tree, *_ = build(SUDOKU, "count", strategy, puzzle=puzzle)

    def size(path):
        return sum(1 + size((*path, move)) for move in tree.moves(path))

    assert size(()) == solve(SUDOKU, "count", strategy, puzzle=puzzle).nodes


@pytest.mark.parametrize("cells", [81, 256])
def test_a_long_count_returns_a_cursor_and_can_be_divided(cells):
    tree, *_ = build(SUDOKU, puzzle="." * cells)
    result = tree.explore((), Request(allow(5000)))
    assert result.count > 0
    assert len(divide(tree.moves, Span(result.cursor, END), 8)) == 8


def test_the_textbook_tree_can_be_traced():
    tree, *_ = build(SUDOKU, "all", "textbook", puzzle="..34341221434321")
    [first] = tree.moves(())
    [second] = tree.moves((first,))
    assert (tree.label((first,)), tree.state((first,))) == ("r1c1=1", "1.34341221434321")
    assert tree.solution((first,)) is None
    assert tree.solution((first, second))[0] == [1, 2, 3, 4]


def test_the_definition_does_not_import_numba():
    code = f"import sys, {Sudoku.__module__}; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
