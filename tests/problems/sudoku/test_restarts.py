"""Sparse 16×16 puzzles, on which the plain search may stall."""

import random

import pytest

from tests.problems.sudoku.puzzles import random_puzzle
from vuelta.service.contract.tree import allow
from vuelta.service.jobs.searching import serial
from vuelta.service.problems.sudoku.definition import FAST, WITHOUT_RESTARTS, Sudoku
from vuelta.service.problems.sudoku.trees import restarts

STALLS = (
    "F..5..8..27..1.E........F.....8.89....FD.1....G......A.1.....D.."
    "...9........7..5...B.9..2.57....1.8........B.........E......B..."
    ".D.F.8..9C.G4A.....4.G..7.D...............1..C....C.........F57."
    ".............E.8.......E..G.DB..A8E............G3.....5.A...2.C."
)
FIRST_ROW = [15, 10, 13, 5, 9, 12, 8, 11, 16, 2, 7, 3, 6, 1, 4, 14]


def search(puzzle, tree=FAST, limit=1, nodes=1000):
    found = Sudoku().tree(tree, {}, puzzle, "all")
    return serial.walk(found, "all", True, [allow(nodes)], limit)


@pytest.mark.parametrize("limit", [1, 5])
def test_a_stalled_search_ends_with_valid_solutions(limit):
    assert not search(STALLS, WITHOUT_RESTARTS, limit, 2 * restarts.PLAIN_NODES).finished
    found = search(STALLS, limit=limit)
    assert found.finished
    assert len({str(each) for each in found.solutions}) == limit
    assert not any(Sudoku().check({}, STALLS, each) for each in found.solutions)


def test_the_solution_is_the_same_on_every_processor():
    assert search(STALLS, nodes=0).solutions[0][0] == FIRST_ROW


@pytest.mark.parametrize("seed", range(5))
def test_others_keep_their_first_solution(seed):
    puzzle = random_puzzle(random.Random(seed), 16, 200)
    assert search(puzzle).solutions == search(puzzle, WITHOUT_RESTARTS, nodes=10**5).solutions != []
