import pytest

from tests.problems.searching import build, solve
from vuelta.service.contract.tree import ABANDON, Request, allow
from vuelta.service.jobs.results.moments import Moments
from vuelta.service.jobs.searching import serial
from vuelta.service.problems.knight import published
from vuelta.service.problems.knight.board import Tours
from vuelta.service.problems.knight.definition import Knight

KNIGHT = Knight()


def halves(board, **params):
    return KNIGHT.tree("halves-1", {"board": board, **params}, None, "count")


@pytest.mark.parametrize("board", ["6x6", "6x7", "7x6", "6x8", "6x9"])
def test_cycles_agree_with_the_published_counts(board):
    expected = published.count(Tours.of({"board": board, "closed": True}))
    assert serial.solve(halves(board, closed=True), "count").count == expected


def test_paths_and_their_classes_agree_with_the_frontier_table():
    found, other = serial.solve(halves("6x6"), "count"), solve(KNIGHT, board=6)
    assert (found.count, found.distinct) == (other.count, other.distinct) == (6_637_920, 829_740)


def test_a_board_of_odd_width():
    assert solve(KNIGHT, board="8x7", closed=True).count == 34_524_432_316


def test_little_memory_gives_the_same_count_from_any_node(monkeypatch):
    roomy = halves("6x8", closed=True)
    leaf = ()
    while moves := roomy.moves(leaf):
        leaf = max(((*leaf, move) for move in moves), key=roomy.guess_cost)
    at_leaf = roomy.explore(leaf, Request(allow())).count
    monkeypatch.setenv("VUELTA_TABLE_MB", "2")
    tight = halves("6x8", closed=True)
    assert tight.explore(leaf, Request(allow())).count == at_leaf > 0
    assert any(
        tight.explore(leaf[:depth], Request(allow())).cursor is None for depth in range(1, 8)
    )
    assert serial.solve(tight, "count").count == 55_488_142


def test_abandoned_work_is_done_again():
    tree = halves("6x6", closed=True)
    first = (tree.moves(())[0],)
    assert tree.explore(first, Request(allow(ABANDON))).cursor == first
    assert serial.solve(tree, "count").count == 9862


@pytest.mark.parametrize(
    ("options", "tree"),
    [
        ({"board": 8, "closed": True}, "HalvesTree"),
        ({"board": 7}, "HalvesTree"),
        ({"board": 7, "strategy": "frontier"}, "FrontierTree"),
        ({"board": 7, "start": "a1"}, "FrontierTree"),
        ({"board": "6x10", "closed": True}, "FrontierTree"),
    ],
)
def test_only_boards_that_need_it_are_halved(options, tree):
    assert type(build(KNIGHT, **options)[0]).__name__ == tree


@pytest.mark.parametrize(
    "params",
    [{"board": "8x8", "closed": True}, {"board": "5x7"}, {"board": "6x6", "start": "r2c3"}],
)
def test_samples_are_unbiased(params):
    sample = KNIGHT.count_sampler(params).sample
    low, high = Moments.of(round(sample(seed)) for seed in range(100, 160)).interval()
    assert low < KNIGHT.published(params)[0] < high < 3 * low
    assert sample(3) == KNIGHT.count_sampler(params).sample(3)
