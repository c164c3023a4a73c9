"""The statistics of runs, against worked examples and at the extremes of floats."""

import logging

import numpy as np
import pytest
from pytest import approx

from tests.slicing import solve, work_at_random
from vuelta.service import InputError
from vuelta.service.stats import comparisons, summary
from vuelta.service.stats.descriptive import describe
from vuelta.service.stats.rescoring import is_as_stored

INF = np.inf


def test_wilson():
    assert summary.wilson(0, 30) == approx([0, 0.1135], abs=5e-5)
    assert summary.wilson(10, 100) == approx([0.0552, 0.1744], abs=5e-5)


def test_ert_counts_the_failures():
    evaluations, solved = np.array([100, 200, 1000, 1000]), np.array([True, True, False, False])
    assert summary.ert(evaluations, solved) == 1150
    low, high = summary.ert_interval(evaluations, solved)
    assert 100 <= low <= 200
    assert high is None  # A sixteenth of the resamples have no success.


@pytest.mark.parametrize(
    ("costs", "median"),
    [([1, 2, 3, 4], 2.5), ([100, 200, INF, INF], 200), ([100, INF, INF], None), ([5, 1, INF], 5)],
)
def test_no_median_under_half_solved(costs, median):
    assert summary.for_json(summary.median(np.array(costs))) == median


def test_the_tests():
    assert comparisons.fisher([5, 0], [15, 15]) == approx(0.0421, abs=5e-5)
    assert comparisons.mann_whitney([1, 2, 3], [2, 3, 4])[1] == approx(7 / 9)
    assert comparisons.mann_whitney([1, INF], [INF, INF])[1] == 0.75
    assert comparisons.mann_whitney([INF, INF], [INF]) == (1, 0.5)
    assert comparisons.holm([0.01, 0.04, 0.03]) == approx([0.03, 0.06, 0.06])


@pytest.mark.plugins("troubles")
def test_jobs_are_pooled_and_a_repeated_seed_counts_once(db, client):
    whole = solve(client, "dice", seeds="1-60", sides="6,20")
    parts = [solve(client, "dice", seeds=seeds, sides=[6, 20]) for seeds in ("1-40", range(30, 61))]

    def timeless(rows):
        return [row | {"cpu_seconds": 0, "repeated": 0} for row in rows]

    assert timeless(client.stats(*parts)) == timeless(client.stats(whole))
    six, twenty = client.stats(whole)
    runs = [row for row in whole.results() if row["config"] == six["config"]]
    assert (six["runs"], six["solved"]) == (60, sum(row["solved"] for row in runs))
    assert six["ert"] == approx(sum(row["evaluations"] for row in runs) / six["solved"])
    (pair,) = client.compare(*parts)
    assert (pair["first"], pair["second"]) == (six["config"], twenty["config"])
    assert pair["effect_size"] > 0.6


@pytest.mark.plugins("troubles")
def test_an_unfinished_job_is_provisional(client, caplog):
    job = client.submit("dice", seeds="1-100")
    work_at_random(client, seed=0, nodes=0, slices=2)
    with caplog.at_level(logging.WARNING):
        assert client.stats(job)[0]["provisional"]
    assert "provisional" in caplog.text


def test_false_optima_are_not_successes(client):
    puzzle = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
    job = solve(client, "ga-sudoku", puzzle=puzzle, fitness="rows-boxes", seeds="1-10")
    (row,) = client.stats(job)
    assert (row["solved"], row["false_optima"], row["ert"], row["median_evaluations"]) == (
        0,
        10,
        None,
        None,
    )
    last = job.history(1)[-1]
    assert last["fitness"] == last["rows"] + last["boxes"] == 162


@pytest.mark.plugins("troubles")
def test_a_search_has_no_statistics(client):
    with pytest.raises(InputError, match="no seeds"):
        client.stats(solve(client, "orders", n=2))


@pytest.mark.parametrize(
    ("values", "mean", "sd"),
    [
        ([0.1] * 31, 0.1, 0),
        ([2.0**-700, 2.0**-699, 3 * 2.0**-700], 2.0**-699, 2.0**-700),
        ([2.0**1021, 2.0**1022, 3 * 2.0**1021], 2.0**1022, 2.0**1021),
        ([1e15, 0.1, -1e15], 0.1 / 3, 1e15),
    ],
)
def test_figures_are_exact_at_any_size(values, mean, sd):
    figures = describe(np.array(values))
    assert (figures["mean"], figures["sd"]) == (mean, sd)


def test_sums_past_the_largest_number_do_not_wrap():
    assert describe(np.array([-1.5e308, 1.5e308]))["sd"] // 10**305 == 2121
    assert summary.ert(np.full(4, 2**62), np.full(4, True)) == 2**62


def test_rounding_is_allowed_for_only_at_the_size_of_the_runs_own_values():
    assert not is_as_stored(2e-200, {"best_fitness": 1e-200, "history": [[0, 1, 5e-200]]})
    assert is_as_stored(2e-15, {"best_fitness": 0, "history": [[0, 1, 30.5]]})
    assert not is_as_stored(10**12 + 1, {"best_fitness": 10**12, "history": []})
