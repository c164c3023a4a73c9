import numpy as np
import pytest

from tests.problems.searching import build, solve
from vuelta.service.errors import InputError
from vuelta.service.problems.knight.definition import Knight

KNIGHT = Knight()
TOUR = [[1, 4, 7, 10], [8, 11, 2, 5], [3, 6, 9, 12]]


def read(**options):
    return KNIGHT.read(KNIGHT.options(**options))


@pytest.mark.parametrize(
    ("options", "params"),
    [
        ({"n": 6}, {"board": "6x6"}),
        ({"board": " 5 X 6 "}, {"board": "5x6"}),
        ({"board": (5, 6), "closed": True}, {"board": "5x6", "closed": True}),
        ({"board": "8", "start": "a8"}, {"board": "8x8", "start": "r1c1"}),
        ({"board": "5×6", "start": "F1"}, {"board": "5x6", "start": "r5c6"}),
        ({"board": 20, "start": "r2"}, {"board": "20x20", "start": "r19c18"}),
    ],
)
def test_stored_parameters_are_valid_options(options, params):
    assert read(**options).params == read(**params).params == params


def test_notes_say_what_is_counted():
    assert "directed paths from r1c1" in read(board=8, start="a8").notes[0]
    assert "undirected cycles" in read(board=8, closed=True).notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "0"}, "at least one row"),
        ({"board": -3}, "not a board"),
        ({"board": "5x6x7"}, "not a board"),
        ({"board": "3x1001"}, "too large"),
        ({"board": 501}, "too large"),
        ({"board": 8, "start": "i1"}, "off the 8×8 board"),
        ({"board": 8, "start": "a0"}, "off the 8×8 board"),
        ({"board": 8, "start": "r9c1"}, "off the 8×8 board"),
        ({"board": 8, "start": "1,1"}, "not a cell"),
        ({"board": 100}, "give --start"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        build(KNIGHT, **options)


def test_a_board_has_one_name_at_a_time():
    with pytest.raises(ValueError, match="only one"):
        read(n=5, board=6)


@pytest.mark.parametrize(
    ("options", "grid", "fault"),
    [
        ({}, TOUR[:2], "not 3 rows of 4"),
        ({}, [*TOUR[:2], [3, 6, 9, 9]], "each step"),
        ({}, [*TOUR[:2], [3, 6, 12, 9]], "not a knight's move"),
        ({"start": "r1c4"}, TOUR, "starts on r1c1"),
        ({"closed": True}, TOUR, "not closed"),
    ],
)
def test_the_checker_names_the_fault(options, grid, fault):
    assert fault in KNIGHT.check(read(board="3x4", **options).params, None, grid)


@pytest.mark.parametrize(
    "options",
    [
        {"board": 1},
        {"board": 5},
        {"board": 5, "start": "r1c3"},
        {"board": "5x6", "closed": True},
        {"board": 6, "closed": True, "start": "r3c4"},
    ],
)
def test_images_sort_tours_into_the_classes_that_the_search_counts(options):
    totals = solve(KNIGHT, "all", **options)
    images = KNIGHT.images(read(**options).params, np.array(totals.solutions, np.uint8))
    least = {min(grid.tobytes() for grid in grids) for grids in zip(*images, strict=True)}
    assert len(least) == totals.distinct


def test_each_cycle_is_two_closed_paths_from_a_square():
    options = {"board": "5x6", "start": "r2c2"}
    block = np.array(solve(KNIGHT, "all", **options).solutions)
    assert KNIGHT.properties(read(**options).params, block)["closed"].sum() == 2 * 8


def test_pictures_follow_the_route():
    picture = KNIGHT.picture({"board": "3x4", "start": "r1c1"}, None, TOUR)
    assert (picture.route[:2], len(picture.route)) == (((0, 0), (1, 2)), 12)
    assert picture.givens == {(0, 0)}
    (cycle,) = solve(KNIGHT, "first", board=6, closed=True).solutions
    route = KNIGHT.picture({"board": "6x6", "closed": True}, None, cycle).route
    assert (len(route), route[-1]) == (37, route[0])


def test_a_condition_may_name_a_chess_square():
    assert KNIGHT.entry({"board": "5x6"}, None, "b5").at == (0, 1)
