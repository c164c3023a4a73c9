import random
from itertools import product
from math import comb
from operator import mul

import numpy as np
import pytest

from tests.problems.searching import build, solve
from vuelta.service.contract.spans import END, following
from vuelta.service.contract.tree import ABANDON, Request, allow
from vuelta.service.errors import InputError
from vuelta.service.problems.knapsack.definition import Knapsack
from vuelta.service.problems.knapsack.trees import best, counts, unlimited

KNAPSACK = Knapsack()
SMALL = {"capacity": 8, "weights": "4,3,5,2", "values": "10,40,30,20"}
STRATEGIES = pytest.mark.parametrize("strategy", KNAPSACK.strategies)


def result(strategy="fast", **options):
    _, params, instance = build(KNAPSACK, "best", strategy, **options)
    totals = solve(KNAPSACK, "best", strategy, **options)
    return KNAPSACK.describe(params, instance, totals.solutions[0], totals.value)


def worth(filling, amounts):
    return sum(map(mul, filling, amounts))


def small_instance(rng):
    """Draw an instance in which weightless, worthless, absent and oversized items all occur."""
    size, scale = rng.randint(1, 6), rng.choice([1, 1, 3, 10**15])
    weights = [rng.randint(0, 12) * scale + rng.randrange(scale) // 2 for _ in range(size)]
    values = [rng.randint(0, 9) * scale + rng.randrange(scale) for _ in range(size)]
    copies = [rng.choice([0, 1, 1, 2, 3, "unlimited" if w > 2 * scale else 1]) for w in weights]
    capacity = rng.randint(0, 25 * scale)
    return {"capacity": capacity, "weights": weights, "values": values, "copies": copies}


def brute_force(capacity, weights, values, copies):
    limits = [
        capacity // w if k == "unlimited" else k for w, k in zip(weights, copies, strict=True)
    ]
    fillings = product(*(range(limit + 1) for limit in limits))
    return [list(filling) for filling in fillings if worth(filling, weights) <= capacity]


def correlated_instance(rng, size, copies):
    weights = [rng.randint(20, 120) for _ in range(size)]
    bonus, noise = rng.choice([(0, 0), (10, 0), (-10, 0), (10, 2), (0, 15)])
    values = [w + bonus + rng.randint(-noise, noise) for w in weights]
    capacity = rng.randint(100, 100 + min(40 * size, 1500))
    return {"capacity": capacity, "weights": weights, "values": values, "copies": copies}


def bellman(capacity, weights, values, copies):
    """Find the best value by the plain table over capacities, adding one copy at a time."""
    table = np.zeros(capacity + 1, np.int64)
    for weight, value in zip(weights, values, strict=True):
        for _ in range(capacity // weight if copies == "unlimited" else copies):
            table[weight:] = np.maximum(table[weight:], table[:-weight] + value)
    return table[capacity]


def subset_sum(size, digits):
    """Draw an instance that can be filled exactly, with too many weights for the table."""
    rng = random.Random(size)
    weights = [rng.randrange(10 ** (digits - 1), 10**digits) for _ in range(size)]
    return {"capacity": sum(weights[::2]), "weights": weights, "values": weights}


@STRATEGIES
def test_the_small_knapsack(strategy):
    assert result(strategy, **SMALL)["value"] == 70
    assert result(strategy, **SMALL, copies="unlimited") == {
        "value": 100,
        "weight": 8,
        "copies": [0, 2, 0, 1],
        "bound": 100,
    }
    assert solve(KNAPSACK, "count", strategy, **SMALL, copies="unlimited").count == 18


@pytest.mark.parametrize("find", KNAPSACK.finds)
def test_textbook_visits_the_whole_tree(find):
    assert solve(KNAPSACK, find, "textbook", **SMALL, copies="unlimited").nodes == 17


def test_textbook_tells_its_nodes():
    tree, *_ = build(KNAPSACK, "best", "textbook", **SMALL, copies=2, names="a,b,c,d")
    assert [tree.moves(path) for path in [(), (1,), (1, 1), (3, 3)]] == [
        [0, 1, 2, 3],
        [1, 2, 3],
        [3],
        [],
    ]
    assert tree.label((1, 3)) == "d"
    assert tree.state((1, 1, 3)) == "copies 0,2,0,1  weight 8  value 100"


def test_textbook_refuses_a_path_too_long_to_store():
    with pytest.raises(InputError, match="--strategy fast"):
        build(KNAPSACK, "best", "textbook", capacity=10**6, weights=1, values=1, copies="unlimited")


@STRATEGIES
@pytest.mark.parametrize(
    ("capacity", "weights", "values", "value"),
    [
        (10, "6,5,5", "100001,50001,50001", 100002),
        (4, "0,4,5", "3,5,6", 8),
        ("0.3", "0.1,0.2", "1,1", 2),
        (0.3, [0.1, 0.2], [0.1, 0.2], "0.3"),
        (1, "2,3", "5,5", 0),
        (2, "1,1,1", [10**17 + 1, 10**17 + 2, 10**17], 2 * 10**17 + 3),
    ],
)
def test_cases_that_other_solvers_got_wrong(strategy, capacity, weights, values, value):
    assert result(strategy, capacity=capacity, weights=weights, values=values)["value"] == value


def test_equal_items_need_no_search():
    totals = solve(KNAPSACK, "best", capacity=61, weights=[2] * 60, values=[2] * 60)
    assert (totals.value, totals.nodes) == (60, 0)


@STRATEGIES
def test_small_instances_match_brute_force(strategy):
    for seed in range(150):
        options = small_instance(random.Random(seed))
        fillings = brute_force(**options)
        cuts = {"cuts": seed, "most": 5}
        listed = solve(KNAPSACK, "all", strategy, **cuts, **options)
        assert sorted(listed.solutions) == fillings
        assert listed == solve(KNAPSACK, "all", strategy, **options)
        assert solve(KNAPSACK, "count", strategy, **cuts, **options).count == len(fillings)
        found = solve(KNAPSACK, "best", strategy, **cuts, **options)
        optimum = max(worth(filling, options["values"]) for filling in fillings)
        assert found.value == worth(found.solutions[0], options["values"]) == optimum
        assert build(KNAPSACK, "best", strategy, **options)[0].bound(()) >= optimum


@pytest.mark.parametrize("limbs", [0, counts.MOST_LIMBS])
@pytest.mark.parametrize("sums", [1, 8])
def test_counts_agree_with_every_table_cut_and_room(monkeypatch, limbs, sums):
    monkeypatch.setattr(counts, "MOST_LIMBS", limbs)
    monkeypatch.setattr(counts, "MOST_SUMS", sums)
    for seed in range(100):
        rng = random.Random(seed)
        options = small_instance(rng)
        expected = len(brute_force(**options))
        whole = solve(KNAPSACK, "count", **options)
        assert whole.count == expected
        assert whole == solve(KNAPSACK, "count", cuts=seed, most=2, **options)

        tree, *_ = build(KNAPSACK, "all", **options)
        path, count, nodes = (), 0, 0
        while path != END:
            result = tree.explore(path, Request(allow(rng.randint(0, 4)), rng.choice([0, 0, 3])))
            count, nodes = count + result.count, nodes + result.nodes
            path = following(tree.moves, path) if result.cursor is None else result.cursor
        assert (count, nodes) == (expected, expected - 1)


@pytest.mark.parametrize(
    ("capacity", "weights", "copies", "count"),
    [
        (150, [1] * 300, 1, sum(comb(300, taken) for taken in range(151))),
        (500, [1] * 40, "unlimited", comb(540, 40)),
        (
            199,
            [2] * 100,
            2,
            (3**100 - sum(comb(100, k) * comb(100 - k, k) for k in range(51))) // 2,
        ),
        (10**15, [10**12] * 200, 3, 4**200),
        (15 * 10**12 + 9999, range(10**12, 10**12 + 31), 1, 2**30),
        (10**17, [1], "unlimited", 10**17 + 1),
    ],
    ids=["table", "unlimited", "two copies", "all fit", "sums", "division"],
)
def test_counts_are_exact_at_any_size(capacity, weights, copies, count):
    options = {"capacity": capacity, "weights": weights, "values": weights, "copies": copies}
    assert solve(KNAPSACK, "count", **options).count == count


@pytest.mark.parametrize("copies", [1, 3, "unlimited"])
@pytest.mark.parametrize(("few", "most"), [(512, 2**21), (2, 2**21), (2, 2), (2, 40)])
def test_every_way_to_the_best_agrees_with_bellman(monkeypatch, copies, few, most):
    monkeypatch.setattr(best, "FIRST_TRY", (few, 10**6))
    monkeypatch.setattr(best, "FULL_TRY", (most, 10**6))
    if most < 100:
        monkeypatch.setattr(unlimited, "MOST_CAPACITY", 0)
    for seed in range(40):
        rng = random.Random(seed)
        size = rng.randint(2, 80 if most > 100 else 16 if copies == 1 else 6)
        options = correlated_instance(rng, size, copies)
        found = solve(KNAPSACK, "best", cuts=seed, **options)
        assert found.value == worth(found.solutions[0], options["values"]) == bellman(**options)
        assert build(KNAPSACK, "best", **options)[0].bound(()) >= found.value


def test_branch_and_bound_alone_matches_brute_force(monkeypatch):
    monkeypatch.setattr(best, "FIRST_TRY", (1, 0))
    monkeypatch.setattr(best, "FULL_TRY", (1, 0))
    for seed in range(400):
        options = small_instance(random.Random(seed))
        optimum = max(worth(filling, options["values"]) for filling in brute_force(**options))
        found = solve(KNAPSACK, "best", cuts=seed, most=2, **options)
        assert found.value == worth(found.solutions[0], options["values"]) == optimum


def test_workers_can_each_begin_at_any_subtree(monkeypatch):
    monkeypatch.setattr(best, "FIRST_TRY", (2, 0))
    monkeypatch.setattr(best, "FULL_TRY", (4096, 100))
    options = subset_sum(18, 9)
    root, params, instance = build(KNAPSACK, "best", **options)
    begun = root.explore((), Request(allow()))
    assert begun.cursor and begun.value < options["capacity"]
    assert len(root.moves(())) == 18
    values = []
    for move in reversed(root.moves(())):
        tree, *_ = build(KNAPSACK, "best", **options)
        result = tree.explore((move,), Request(allow(), floor=begun.value))
        assert result.cursor is None
        for block in result.solutions:
            assert KNAPSACK.check(params, instance, block[0].tolist()) is None
            assert worth(block[0].tolist(), options["values"]) == result.value
            values.append(result.value)
    assert max(values) == options["capacity"]


def test_an_instance_beyond_the_table_is_solved():
    options = subset_sum(38, 13)
    found = solve(KNAPSACK, "best", **options)
    assert found.nodes and found.value == options["capacity"]


def test_only_a_value_above_the_floor_is_reported():
    tree, *_ = build(KNAPSACK, "best", **SMALL)
    assert tree.explore((), Request(allow(), floor=69)).value == 70
    assert tree.explore((), Request(allow(), floor=70)).value is None


@pytest.mark.parametrize("find", ["best", "count"])
def test_an_abandoned_table_can_be_begun_again(find):
    options = subset_sum(25, 4)
    tree, *_ = build(KNAPSACK, find, **options)
    assert tree.explore((), Request(allow(ABANDON))).cursor == ()
    result, expected = tree.explore((), Request(allow(0))), solve(KNAPSACK, find, **options)
    assert (result.cursor, result.value, result.count) == (None, expected.value, expected.count)


@pytest.mark.parametrize("bonus", [100, -100])
def test_the_bound_is_tight_for_correlated_items(bonus):
    rng = random.Random(1)
    weights = [rng.randint(101, 1000) for _ in range(2000)]
    options = {"capacity": 200_000, "weights": weights, "values": [w + bonus for w in weights]}
    tree, *_ = build(KNAPSACK, "best", **options)
    assert tree.bound(()) == solve(KNAPSACK, "best", **options).value
