import random

import pytest

from tests.problems.searching import solve
from tests.problems.sudoku.puzzles import EASY, NO_WAY, SMALL, TWO_WAYS, random_puzzle
from vuelta.service.contract.tree import UNLIMITED, Request, allow
from vuelta.service.problems.sudoku.definition import FAST, Sudoku

SUDOKU = Sudoku()


def solve_many(puzzles, room=10**6, limit=UNLIMITED, nodes=UNLIMITED):
    return SUDOKU.solve_many(FAST, {}, puzzles, Request(allow(nodes), room, limit))


@pytest.mark.parametrize(("side", "blanks"), [(4, 12), (9, 52), (16, 115)])
@pytest.mark.parametrize(("find", "limit"), [("first", 1), ("all", UNLIMITED)])
def test_a_batch_gives_what_the_trees_give(side, blanks, find, limit):
    rng = random.Random(side)
    puzzles = [random_puzzle(rng, side, blanks, spoilt=index % 3 == 0) for index in range(70)]
    batch = solve_many(puzzles, limit=limit)
    for index, puzzle in enumerate(puzzles):
        totals = solve(SUDOKU, find, puzzle=puzzle)
        assert (batch.counts[index], batch.nodes[index]) == (totals.count, totals.nodes)
        assert batch.solutions[batch.instance_of == index].tolist() == totals.solutions


def test_a_limit_of_two_checks_uniqueness():
    batch = solve_many([EASY, NO_WAY, TWO_WAYS, "." * 81], room=0, limit=2)
    assert batch.counts.tolist() == [1, 0, 2, 2]
    assert len(batch.solutions) == 0


@pytest.mark.parametrize("room", [0, 10**6])
def test_it_stops_before_a_long_puzzle(room):
    batch = solve_many([EASY, TWO_WAYS, "." * 81, EASY], room)
    assert batch.counts.tolist() == [1, 2]
    assert batch.instance_of.tolist() == ([0, 1, 1] if room else [])


def test_it_stops_before_the_room_overflows():
    batch = solve_many([TWO_WAYS] * 5, room=5)
    assert (batch.counts.tolist(), len(batch.solutions)) == ([2, 2], 4)


def test_it_stops_before_another_size():
    assert solve_many([SMALL, SMALL, EASY, SMALL]).solutions.shape[1:] == (4, 4)
    assert len(solve_many([EASY, SMALL]).counts) == 1


def test_it_stops_when_the_slice_ends():
    assert 0 < len(solve_many([EASY] * 10_000, nodes=0).counts) < 10_000
