"""What `verify --recount` says before it starts."""

import re
from dataclasses import replace
from pathlib import Path
from sys import modules

import pytest

from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.catalogue import registry
from vuelta.service.store.results.result_rows import StoredJob
from vuelta.service.verify import rechecking, recount


class Stop(Exception):
    pass


def announcement(client, job, caplog, monkeypatch):
    def refuse(*arguments):
        raise Stop

    monkeypatch.setattr(client._backend, "store", refuse)
    caplog.clear()
    with pytest.raises(Stop):
        job.verify(recount=True, processes=1)
    return caplog.text


def test_the_command_says_it_apart_from_its_json(vuelta, client):
    solve(client, "queens", n=8)
    done = vuelta("verify", 1, "--recount", "--json", "-j", 1)
    assert re.match(
        r"The recount by rows-1 will take about .* of CPU time\. Job 1 took", done.stderr
    )
    assert "mirror-1 and rows-1 have separate kernels, but share the moves" in done.stderr
    assert "gives the same result, with another kernel" in done.stdout
    assert "will take" not in done.stdout


@pytest.mark.parametrize(
    ("seconds", "interval", "words"),
    [
        (600, [300, 1200], "about 10 min (5 min to 20 min)"),
        (None, [300, 1200], "5 min to 20 min"),
        (None, [300, None], "at least 5 min"),
        (None, None, "an unknown amount"),
        (InputError, None, "an unknown amount"),
    ],
)
def test_the_cost_comes_before_anything_is_stored(
    client, caplog, monkeypatch, seconds, interval, words
):
    def estimate(plan, limit):
        if seconds is InputError:
            raise InputError("it cannot be foreseen")
        return {"cpu_seconds": seconds, "cpu_seconds_interval": interval}

    monkeypatch.setattr(rechecking, "estimate", estimate)
    said = announcement(client, solve(client, "queens", n=6), caplog, monkeypatch)
    assert f"will take {words} of CPU time" in said


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize(
    ("problem", "options", "words"),
    [
        ("dice", {"seeds": "1-3"}, "The same code repeats the runs"),
        ("orders", {"n": 3}, "The same tree counts again"),
        ("knight", {"board": "3x4", "strategy": "guided", "find": "all"}, "have separate kernels"),
        ("knight", {"board": "3x4", "find": "all"}, "guided-1 and reachable-1 run one kernel"),
    ],
)
def test_it_says_what_is_shared(client, caplog, monkeypatch, problem, options, words):
    assert words in announcement(client, solve(client, problem, **options), caplog, monkeypatch)


@pytest.mark.plugins("troubles")
def test_the_trees_of_a_plug_in_share_its_rules(client):
    job = StoredJob(client._database, solve(client, "orders", n=3).id)
    assert "the plug-in's own rules" in recount.shared_code(
        job, replace(job.spec, tree="compiled-1")
    )


@pytest.mark.parametrize("name", ["queens", "magic", "knight", "knapsack", "sudoku", "cover"])
def test_what_is_declared_exists(name):
    problem = registry.built_in(name)
    declaring = next(each for each in type(problem).__mro__ if "shared_code" in vars(each))
    folder = Path(modules[declaring.__module__].__file__).parent
    for what, trees in problem.shared_code:
        assert set(trees) <= set(problem.trees)
        assert all(any(folder.rglob(file)) for file in re.findall(r"\w+\.py", what))
    assert problem.shared_code
