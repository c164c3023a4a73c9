import zlib
from itertools import product

import pytest

from tests.problems.searching import build, solve
from vuelta.service.problems.knight.board import Chessboard, Tours
from vuelta.service.problems.knight.definition import Knight
from vuelta.service.problems.knight.impossibility import why_impossible
from vuelta.service.problems.knight.trees.guide import build_guide

KNIGHT = Knight()


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("board", ["8", "100", "3x200", "200x5", "6x51"])
def test_a_tour_is_found_without_backtracking(board, closed):
    totals = solve(KNIGHT, "first", board=board, closed=closed, start="r3c3")
    assert (totals.count, totals.nodes) == (1, Chessboard.parse(board).area)


@pytest.mark.parametrize(("board", "start"), [("3x1000", "r2c998"), ("1000x5", "r2c3")])
def test_a_start_near_the_end_of_a_long_board(board, start):
    assert solve(KNIGHT, "first", board=board, start=start).nodes == Chessboard.parse(board).area


def test_a_tour_from_every_square_of_6x6():
    for row, column in product(range(1, 7), repeat=2):
        assert solve(KNIGHT, "first", board=6, start=f"r{row}c{column}").count == 1


def test_only_three_starts_have_no_guide_without_a_known_reason():
    unguided = []
    for rows, columns in product(range(3, 9), range(7, 17)):
        board = Chessboard(rows, columns)
        for tours in [Tours(board, closed=True), *(Tours(board, s) for s in range(board.area))]:
            if why_impossible(tours) is None and build_guide(tours, tours.start or 0) is None:
                unguided.append((str(board), board.name(tours.start)))
    assert unguided == [("3x7", "r2c4"), ("3x8", "r2c3"), ("3x8", "r2c6")]
    for board, start in unguided:
        assert solve(KNIGHT, "first", "textbook", board=board, start=start).count == 0
        assert solve(KNIGHT, "first", board=board, start=start).count == 0


@pytest.mark.parametrize(
    ("options", "checksum"),
    [
        ({"board": 8}, 3535654043),
        ({"board": 30, "closed": True}, 3965694368),
        ({"board": "3x40", "start": "r2c17"}, 2929225935),
        ({"board": "4x25", "start": "r4c9"}, 1102271652),
    ],
)
def test_the_guide_is_pinned(options, checksum):
    """Pin the guide: stored paths are ranks along it, so a change needs a new tree."""
    solutions = solve(KNIGHT, "first", cuts=1, **options).solutions
    assert zlib.crc32(str(solutions).encode()) == checksum


@pytest.mark.parametrize("find", KNIGHT.finds)
@pytest.mark.parametrize("strategy", KNIGHT.strategies)
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"board": 7, "start": "r1c2"}, "colour"),
        ({"board": 99, "closed": True}, "colour"),
        ({"board": "4x100", "closed": True}, "Schwenk"),
        ({"board": "8x3", "closed": True}, "Schwenk"),
        ({"board": "100x4", "start": "r7c2"}, "middle line"),
        ({"board": "2x100"}, "cannot reach"),
    ],
)
def test_an_impossible_tour_is_told_with_its_reason(options, reason, find, strategy):
    tree, _, _ = build(KNIGHT, find, strategy, **options)
    assert reason in tree.impossible
    assert not tree.moves(())


def test_the_textbook_tree_can_be_traced():
    tree, _, _ = build(KNIGHT, "first", "textbook", board="3x4")
    assert [tree.label((0, move)) for move in tree.moves((0,))] == ["r2c3", "r3c2"]
    assert tree.state((0, 6)) == "r1c1 r2c3"
    assert tree.solution((0, 6)) is None
    tour = tree.solution((0, 6, 8, 1, 7, 9, 2, 4, 10, 3, 5, 11))
    assert tour == [[1, 4, 7, 10], [8, 11, 2, 5], [3, 6, 9, 12]]
    assert solve(KNIGHT, "first", "textbook", board="3x4").solutions == [tour]
