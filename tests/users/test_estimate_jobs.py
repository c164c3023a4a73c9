"""Jobs that estimate a count, with `--find estimate`."""

import pytest

from tests.slicing import new_process, solve, work_at_random
from vuelta.service import InputError
from vuelta.service.contract.tree import Tree
from vuelta.service.render import text

HUGE = """
class Mine(Backtracking):
    name = "mine"
    options = Size
    def root(self, options): return [options.n]
    def moves(self, state): return range(300)
    def play(self, state, move): state[0] -= 1
    def is_solution(self, state): return state[0] == 0
"""


def holds(result, truth):
    low, high = result["estimate_interval"]
    return low <= truth <= high <= result["estimate"] * (1 + result["precision"]) + 1


def test_it_samples_until_it_is_precise_enough_and_is_never_exact(db, client):
    job = solve(client, "queens", n=15, find="estimate", precision="2%")
    result = job.result
    assert holds(result, 2_279_184) and result["precision"] == 0.02
    assert (
        result["distinct_estimate"] is None or abs(result["distinct_estimate"] / 285_053 - 1) < 0.03
    )
    assert (result["count"], result["distinct"], result["exact"]) == (None, None, False)
    assert text.outcome(job.status()).startswith("about 2,")
    assert job.command().endswith("--precision 0.02 --seed 1")
    rounds = job.results()
    assert rounds[-1]["estimate"] == result["estimate"] and rounds[0]["samples"] == 64
    assert client.terms(job) == {} and client.table(job)[0]["estimate"] == result["estimate"]
    assert {row["outcome"] for row in job.verify()} == {"ok"}


def test_it_depends_on_its_seed_alone(client, monkeypatch):
    monkeypatch.setattr(Tree, "small_subtree", 100)
    options = {"n": 12, "find": "estimate", "precision": 0.015}
    whole, other = (solve(client, "queens", **options, seed=seed).result for seed in (1, 2))
    sliced = client.submit("queens", **options)
    work_at_random(client, 1, nodes=30)
    refined = solve(client, "queens", **options | {"precision": 0.3})
    assert refined.result["samples"] < whole["samples"]
    refined.resume(precision=0.015)
    new_process(client).drain()
    assert {row["outcome"] for row in refined.verify()} == {"ok"}
    assert whole == sliced.result == refined.result and other["estimate"] != whole["estimate"]


def test_it_can_be_paused_and_shows_its_interval_so_far(plugin, client, half_done, finish):
    job = half_done(n=9, find="estimate", precision=0.05, slices=20)
    shown = job.status()
    assert shown["result"]["samples"] == 20 and shown["result"]["estimate_interval"]
    assert 0 < shown["progress"] < 1 and text.outcome(shown).endswith("so far")
    job.resume()
    assert holds(finish(job), 133_496)


def test_a_count_may_be_too_large_for_a_float(plugin, client):
    plugin.write(HUGE)
    job = solve(client, "mine", n=126, find="estimate", precision=0.1)
    assert job.result["estimate"] == 300**126
    assert "about 1.31e+312" in text.outcome(job.status())


@pytest.mark.plugins("latin")
@pytest.mark.parametrize(
    ("problem", "options", "estimate"),
    [
        ("queens", {"n": 3}, 0),
        ("queens", {"n": 6}, 4),
        ("knight", {"board": 5, "closed": True}, 0),
        ("magic", {"n": 3}, 8),
        ("sudoku", {"puzzle": "." * 16}, 288),
        ("knapsack", {"capacity": 8, "weights": [4, 3, 5, 2], "values": [1, 1, 1, 1]}, 10),
        ("latin", {"n": 3}, 12),
    ],
)
def test_a_small_search_ends_at_once(client, problem, options, estimate):
    result = solve(client, problem, **options, find="estimate").result
    assert result["estimate_interval"] == [estimate, estimate] and not result["exact"]


def test_it_gives_up_where_no_sample_meets_a_solution(plugin, client, monkeypatch):
    monkeypatch.setattr("vuelta.service.jobs.kinds.samples.MOST_WITHOUT_A_FIND", 100)
    plugin.write(HUGE.replace("state[0] == 0", "False").replace("300", "20 * bool(state[0])"))
    job = solve(client, "mine", n=4, find="estimate")
    assert (job.result["estimate"], job.result["estimate_interval"]) == (None, None)
    assert "unknown" in text.outcome(job.status())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"find": "count", "precision": 0.1}, "go with --find estimate"),
        ({"find": "estimate", "limit": 3}, "do not go with"),
        ({"precision": 5}, "less than 1"),
        ({"seed": 3}, "--seed goes with"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options(client, options, cause):
    with pytest.raises(InputError, match=cause):
        client.submit("queens", n=8, **options)


def test_only_an_estimate_is_refined(client):
    with pytest.raises(InputError, match="is for --find estimate"):
        client.submit("queens", n=8).resume(precision=0.1)


def test_a_refinement_uses_the_jobs_own_code(plugin, client, finish):
    job = solve(client, "mine", n=4, find="estimate")
    plugin.edit("k != place and ", "")
    assert finish(job.resume(precision=0.001))["estimate"] == 9


def test_tables_for_people_round_an_estimate(client, vuelta):
    job = solve(client, "queens", n=30, find="estimate", precision=0.2)
    rounded = f"{job.result['estimate']:.4e}"
    assert all(rounded in vuelta(command, job.id).stdout for command in ("table", "results"))
