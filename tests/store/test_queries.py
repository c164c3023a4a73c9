"""Filters, classes and order, on both databases."""

import logging
from itertools import combinations, permutations

import pytest

from tests.slicing import solve
from vuelta.service import InputError

pytestmark = [pytest.mark.plugins("troubles"), pytest.mark.usefixtures("db")]


def texts(job, *where, **options):
    return [row["solution"] for row in job.solutions(where, **options)]


def test_magic_squares_of_order_4(client):
    job = solve(client, "magic", n=4, find="all")
    for where, matches, distinct in [
        ([], 7040, 880),
        (["pandiagonal"], 384, 48),
        (["Associative"], 384, 48),
        (["not pandiagonal", "!associative"], 6272, 784),
        (["r4c2=15", "R4C3 = 14"], 32, 32),
        (["r1c1=1"], 416, 208),
    ]:
        assert job.count_solutions(where) == len(job.solutions(where)) == matches
        assert job.count_solutions(where, distinct=True) == distinct
        assert len(job.solutions(where, distinct=True)) == distinct
    squares = texts(job)
    assert squares == sorted(squares)
    assert texts(job, offset=150, limit=700) == squares[150:850]
    assert texts(job, "r1c4>=14", "r4c4<r1c1", "r2c1!=3") == [
        each for each in squares if each[0][3] >= 14 and each[3][3] < each[0][0] and each[1][0] != 3
    ]


def test_a_sweep_of_boards_is_filtered(client):
    job = solve(client, "warnsdorff", board="5,8", seeds="1-20")
    assert texts(job, "r8c8>0") == [each for each in texts(job) if len(each) == 8] != []
    with pytest.raises(InputError, match="not the same place"):
        job.solutions("a1=1")


def test_a_batch_of_two_sizes_is_filtered(client):
    job = solve(client, "sudoku", puzzle=f"{'.' * 80}\n{'.' * 16}\n{'.' * 81}", limit=200)
    grids = texts(job)
    assert texts(job, "r2c1=4") == [each for each in grids if each[1][0] == 4] != []
    assert texts(job, "r9c9<r1c9") == [e for e in grids if len(e) == 9 and e[8][8] < e[0][8]]
    assert job.count_solutions(["r1c1>-1", "300>r1c1", "r1c1!=256"], partial=True) == 400


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_distinct_does_not_scan_the_job_for_each_row(client):
    job, thousands = solve(client, "magic", n=4, find="all"), []
    with client._database.read() as connection:
        connection.connection.set_progress_handler(lambda: thousands.append(1), 1000)
    assert len(job.solutions("r1c1>1", distinct=True)) == 880
    assert 0 < len(thousands) < 7040  # A scan takes SQLite over ten thousand steps.


def test_items_are_asked_for_by_name_or_by_amount(client):
    items = {"weights": [1, 2], "values": [1, 1], "names": ["map", "tent"], "copies": [2, 1]}
    job = solve(client, "knapsack", capacity=3, **items, find="all")
    assert texts(job, "tent") == texts(job, "tent>0") == [[0, 1], [1, 1]]
    assert texts(job, "map", "not item2") == [[1, 0], [2, 0]]


def test_queens_are_asked_for_by_square(client):
    job = solve(client, "queens", n=8, find="all")
    assert job.count_solutions(["r5c2", "r4c4"]) == 2
    assert texts(job, "r1c1") == texts(job, "r1=1") != []
    assert [job.count_solutions("symmetric"), job.count_solutions(distinct=True)] == [4, 12]


def test_solutions_of_any_length_and_sign_keep_their_order(client):
    job = solve(client, "subsets", n=6, find="all")
    numbers = range(-100, 500, 100)
    expected = sorted(list(each) for size in range(7) for each in combinations(numbers, size))
    assert texts(job) == expected
    assert texts(job, "x3>200") == [each for each in expected if len(each) > 2 and each[2] > 200]


@pytest.mark.parametrize("where", ["r9c1=1", "r1c1", "prime", "r1c1=x", "seed=1", "r1c1=1; --"])
def test_an_unknown_condition_is_refused(client, where):
    with pytest.raises(InputError, match="--where"):
        solve(client, "magic", n=3, find="all").solutions([where])


def test_a_query_says_when_it_covers_only_part(client, caplog):
    whole, part = (solve(client, "orders", n=4, keep=keep) for keep in (24, 5))
    with caplog.at_level(logging.WARNING):
        caplog.clear()
        assert texts(whole) == [list(each) for each in permutations(range(1, 5))]
        assert not caplog.text
        assert len(part.solutions()) == 5
        assert "kept only 5 of its 24" in caplog.text


def test_a_count_says_how_to_get_solutions(client):
    with pytest.raises(InputError, match="--find all"):
        solve(client, "orders", n=3).solutions()


def test_seeds_are_a_filter(client):
    job = solve(client, "dice", seeds="1-40", sides="2,6")
    solved = [row["seed"] for row in job.results() if row["solved"] and row["config"]["sides"] == 6]
    found = job.solutions(["instance=2", "seed>20"])
    assert [row["seed"] for row in found] == [seed for seed in solved if seed > 20]
    assert len(job.solutions(distinct=True)) == job.count_solutions(distinct=True) == 2
