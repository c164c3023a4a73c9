"""Fitness is compared only where it is on one scale."""

import json

import pytest

from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.render import study_plot

PUZZLES = [
    ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485",
    "..6..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485",
]
ONES = """
    class Settings(Options):
        n: int
        weight: int = 1
        unread: int = 0

    class Mine(Evolution):
        name, options = "mine", Settings

        def size(self, config):
            return config["n"]

        def fitness(self, config, solution):
            return config["weight"] * sum(solution)
"""
WALK = """
    class Settings(Options):
        n: int
        weight: int = 1
        start: int = 0

    class Mine(Trial):
        name, options = "mine", Settings

        def trial(self, options, seed):
            spot = options.start + seed
            return {"solution": [spot], "fitness": options.weight * spot}
"""
BRIEFLY = {"generations": 1, "population": 10, "seeds": "1-5"}


def reasons(client, *jobs, **options):
    rows = client.compare(*jobs, **options)
    assert all((row["fitness_p"] is None) == bool(row["fitness_not_compared"]) for row in rows)
    return [row["fitness_not_compared"] for row in rows]


def test_sudokus_fitness_functions_are_judged_by_success_and_cost(client, vuelta, tmp_path):
    sweep = {"puzzle": PUZZLES, "fitness": "weighted,rows-boxes,rows-cols"}
    job = solve(client, "ga-sudoku", seeds="1-20", **sweep)
    assert reasons(client, job, same_scale=True) == ["the fitness functions differ"] * 6
    ranked = client.rank(job)
    assert [row["config"]["fitness"] for row in ranked] == ["rows-cols", "weighted", "rows-boxes"]
    assert ranked[0]["ranked_by"] == "success and cost"
    assert "success and cost, because the fitness" in vuelta("rank", 1, "--format", "latex").stdout
    compared = vuelta("compare", 1).stdout
    assert "fitness is not compared" in compared and "is better" not in compared

    figure = study_plot.draw(client.study(job).run_sets)
    boxes = [axes for axes in figure.axes if axes.get_xlabel() == "configuration"]
    assert [len(axes.get_xticks()) for axes in boxes] == [1] * 6

    client.export(job, path=tmp_path / "out", format="iohprofiler")
    files = (tmp_path / "out").glob("*/*.json")
    assert len({json.loads(file.read_text())["function_id"] for file in files}) == 6


def test_presets_share_a_scale_and_boards_do_not(client):
    presets = solve(client, "ga-sudoku", puzzle=PUZZLES[0], preset="classic,strong", **BRIEFLY)
    assert reasons(client, presets) == [None]
    boards = solve(client, "warnsdorff", board="5,8", start="r1c1,random", seeds="1-3")
    assert reasons(client, boards) == [None, None]
    assert reasons(client, boards, instance="start") == ["the fitness functions differ"] * 2


def test_a_setting_changes_the_scale_if_it_changes_the_scores(plugin, client):
    plugin.write(ONES)
    assert reasons(client, solve(client, "mine", n=30, unread=[0, 1], **BRIEFLY)) == [None]
    job = solve(client, "mine", n=[30, 40], weight=[1, 2], **BRIEFLY)
    assert all("score the same solutions differently" in each for each in reasons(client, job))
    with pytest.raises(InputError, match="not on one scale"):
        client.rank(job)
    assert all(reasons(client, job, instance="weight"))  # 30 genes against 40.


def test_a_setting_that_moves_the_maximum_changes_the_scale(plugin, client):
    plugin.write(ONES)
    plugin.add("def maximum(self, config): return config['n'] + config['unread']")
    job = solve(client, "mine", n=30, unread=[0, 1], **BRIEFLY)
    assert reasons(client, job) == ["the best possible fitness is 30 for one and 31 for the other"]
    assert reasons(client, job, same_scale=True) == [None]


def test_an_edit_changes_the_scale_if_it_changes_the_scores(plugin, client, monkeypatch):
    plugin.write(ONES)
    first = solve(client, "mine", n=30, **BRIEFLY)
    plugin.edit("sum(solution)", "solution.count(1)")
    second = solve(client, "mine", n=30, **BRIEFLY)
    assert reasons(client, first, second) == [None]
    plugin.edit("solution.count(1)", "(100 + sum(solution))")
    assert all(reasons(client, first, solve(client, "mine", n=30, **BRIEFLY)))

    rates = solve(client, "mine", n=30, mutation=[0.1, 0.2], **BRIEFLY)
    monkeypatch.delenv("VUELTA_PLUGINS")
    assert reasons(client, rates) == [None]
    assert reasons(client, first, second) == [None]
    monkeypatch.setenv("VUELTA_KEY", "another key, under which none of them is signed")
    assert "not at hand" in reasons(client, first, second)[0]


def test_a_trials_fitness_measures_its_instance_unless_its_runs_show_otherwise(plugin, client):
    plugin.write(WALK)
    assert reasons(client, solve(client, "mine", n=1, start=[0, 2], seeds="1-5")) == [None]
    weights = solve(client, "mine", n=1, weight=[1, 2], seeds="1-5")
    assert reasons(client, weights) == ["the same solution has a different fitness in each"]
    sizes = solve(client, "mine", n=[1, 2], seeds="1-5")
    assert reasons(client, sizes)[0].startswith("the instances differ")
