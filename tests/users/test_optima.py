"""`--find best` for a user's search."""

import random
from functools import reduce
from itertools import pairwise, permutations
from operator import add

import pytest

from tests.slicing import solve, work_at_random
from vuelta.service import InputError

pytestmark = pytest.mark.plugins("golomb")

TOUR = """
    import random

    class Mine(Backtracking):
        name, options, compiled, minimize = "mine", Size, COMPILED, MINIMIZE

        def tables(self, options):
            rng = random.Random(options.n)
            return {"costs": [[SCALE * rng.randint(1, 99) for _ in range(6)] for _ in range(6)]}

        def root(self, options):  # How many are visited, and the route.
            return [1] + [0] * 6

        @staticmethod
        def moves(state):
            for city in range(1, 6):
                if city not in state[1:]:
                    yield city

        @staticmethod
        def play(state, move):
            state[1 + state[0]] = move
            state[0] += 1

        @staticmethod
        def is_solution(state):
            return state[0] == 6

        @staticmethod
        def value(state, costs):
            total = 0
            for at in range(1, state[0]):
                total += costs[state[at]][state[at + 1]]
            return total

        @staticmethod
        def bound(state, costs):
            return Mine.value(state, costs) + (0 if Mine.minimize else 99 * SCALE * (6 - state[0]))
"""


@pytest.mark.parametrize(
    ("compiled", "minimize", "scale"),
    [
        (False, True, 1),
        (False, False, 0.1),
        (False, False, 10**30),
        (True, True, 0.1),
        (True, False, 2**50),
    ],
)
def test_the_optimum_is_that_of_brute_force(plugin, client, compiled, minimize, scale):
    source = TOUR.replace("COMPILED", str(compiled)).replace("MINIMIZE", str(minimize))
    plugin.write(source.replace("SCALE", str(scale)))
    for seed in range(3):
        rng = random.Random(seed)
        costs = [[scale * rng.randint(1, 99) for _ in range(6)] for _ in range(6)]
        totals = {  # From Python 3.12, `sum` rounds floats better than the plug-in's `+=`.
            p: reduce(add, (costs[a][b] for a, b in pairwise((0, *p))))
            for p in permutations(range(1, 6))
        }
        best = (min if minimize else max)(totals.values())
        job = client.submit("mine", n=seed, find="best")
        work_at_random(client, seed, nodes=10)
        assert job.result == {
            "count": None,
            "distinct": None,
            "exact": True,
            "stored": 1,
            "value": best,
            "bound": best,
        }
        assert totals[tuple(job.solutions()[0]["solution"][2:])] == best
        assert job.status()["stats"]["nodes"] < 325  # The whole tree.
        assert all(each["outcome"] != "mismatch" for each in job.verify())


def test_golomb_rulers(db, client):
    assert [solve(client, "golomb", marks=n, find="best").result["value"] for n in range(2, 8)] == [
        1,
        3,
        6,
        11,
        17,
        25,
    ]


def test_the_best_so_far_and_its_bound_enclose_the_optimum(client):
    job, bounds = client.submit("golomb", marks=6, find="best"), []
    while job.state != "done":
        result = job.result
        assert not result["exact"] or result["value"] == 17
        assert result["bound"] <= 17 <= (result["value"] or 17)
        bounds.append(result["bound"])
        work_at_random(client, len(bounds), nodes=100, slices=15)
    assert bounds[0] == 11 < bounds[-1]


def test_a_cancelled_search_keeps_its_best(client):
    job = client.submit("golomb", marks=9, find="best")
    work_at_random(client, 1, slices=3)
    job.cancel()
    assert not job.result["exact"]
    assert job.solutions(partial=True)[0]["solution"][-1] == job.result["value"] > 44


def test_without_a_bound_or_a_solution(plugin, client, vuelta):
    with pytest.raises(InputError, match="no --find best"):
        client.submit("mine", n=3, find="best")
    plugin.add("def value(self, state): return state[0] * state[1]")
    assert solve(client, "mine", n=5, find="best").result["value"] == 20
    assert solve(client, "mine", n=1, find="best").result["value"] is None
    assert "No solution exists" in vuelta("status", "last").stdout


def test_check_problem_finds_a_bound_that_is_too_tight(plugin, client):
    plugin.add("def value(self, state): return state[-1]\ndef bound(self, state): return 3")
    asked, unasked = (
        {each["check"]: each for each in client.check_problem("mine", n=5, find=find)}
        for find in ("best", None)
    )
    assert asked["bound"]["outcome"] == "mismatch"
    assert "which leads to 4" in asked["bound"]["detail"]
    assert "bound" not in unasked and unasked["value"]["outcome"] == "skipped"
    assert "--find best" in unasked["value"]["detail"]


def test_check_problem_shows_the_users_own_value(client):
    assert client.check_problem("golomb", marks=4, find="best")[0]["detail"] == "value 6"
