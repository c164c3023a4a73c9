"""What follows the first review of a study: more runs, another measure, and one run again."""

import json
import math
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.cluster import PROGRAM
from tests.slicing import new_process
from vuelta.service import InputError
from vuelta.service.render.study_plot import _box

TRIAL = """
import os, random, time

class Settings(Options):
    n: int
    rate: float = 0.5
    label: str | None = None

class Mine(Trial):
    name = "mine"
    options = Settings
    minimize = tolerate_failures = True

    def is_solution(self, options, solution):
        return solution[0] % 2 == 0

    def trial(self, options, seed):
        with open(os.environ["MADE"], "a") as made:
            print(options.n, options.rate, seed, file=made)
        if seed == 3:
            raise ValueError("three")
        x = random.Random(f"{options} {seed}").random()
        metrics = {"IGD": options.rate + x / 100, "stop": "stalled" if seed % 2 else "budget"}
        run = {"fitness": x - options.rate, "solution": [seed, options.rate]}
        return run | {"evaluations": seed, "metrics": metrics}
"""


@pytest.fixture
def made(plugin, tmp_path, monkeypatch):
    """Write the trial, and return a function that lists the runs which it has made."""
    plugin.write(TRIAL)
    monkeypatch.setenv("MADE", str(file := tmp_path / "made.txt"))
    return lambda: file.read_text().splitlines()


def timeless(rows):
    return [row | {"cpu_seconds": 0} for row in rows]


def outcomes(job, **options):
    return {row["outcome"] for row in job.verify(**options)} - {"skipped"}


def test_an_extension_repeats_no_run_and_equals_the_wider_study(db, client, made, tmp_path):
    old = client.run("mine", n=[1, 2], seeds="1-6", name="first")
    wider = old.extend(seeds="5-8", rate=0.7, n=3, here=True)
    assert len(made()) == len(set(made())) == 3 * 2 * 8
    afresh = client.run("mine", n=[1, 2, 3], rate=[0.5, 0.7], seeds="1-8")
    assert timeless(wider.results()) == timeless(afresh.results())
    assert wider.solutions() == afresh.solutions()
    assert timeless(client.stats(wider)) == timeless(client.stats(afresh))
    assert client.rank(wider) == client.rank(afresh)
    status = wider.status()
    assert status["result"] == afresh.result
    assert status["stats"]["nodes"] == afresh.status()["stats"]["nodes"]
    assert (status["name"], status["notes"]) == (
        "first",
        ["Of its runs, 12 came from the job that it extends."],
    )
    old.delete()
    client.export(wider, path=tmp_path / "wider.vuelta", with_code=True)
    assert outcomes(client.import_jobs(tmp_path / "wider.vuelta")[0]) == {"ok"}
    assert outcomes(wider, recount=True) == {"ok"}
    assert wider.resume(failed=True, here=True).result == afresh.result


def test_an_extension_keeps_the_old_code_and_finishes_what_was_left(
    client, made, plugin, half_done, caplog
):
    old = half_done(slices=2, n=1, seeds="1-8")
    plugin.edit("x - options.rate", "1000")
    wider = old.extend(label="b", here=True)
    assert "You have edited mine.py" in caplog.text
    assert [each["label"] for each in wider.configurations()] == [None, "b"]
    assert len(made()) == 16
    assert all(row["fitness_worst"] < 1 for row in client.stats(wider))


def test_a_default_that_follows_the_instance_stays_one_method(vuelta, client):
    ga = Path(__file__).parents[2] / "examples/ga_queens.py"
    vuelta("run", ga, "5,8", "--seeds", "1-3", "--generations", 5)
    assert vuelta("extend", "last", "--mutation", 0.3, "--n", 6).stdout.split() == ["2"]
    assert client.job(2).status()["progress"] == 0
    vuelta("resume", 2, "--here")
    assert len(vuelta.json("rank", 2)) == 2
    assert "--mutation default,0.3" in client.job(2).command()
    vuelta("run", ga, *client.job(2).command().split()[3:])
    assert timeless(vuelta.json("stats", 3)) == timeless(vuelta.json("stats", 2))
    assert (
        vuelta.json("extend", 2, "--mutation", 0.4, "--mutation", 0.5, "--here")["result"]["runs"]
        == 36
    )
    assert "--crossover-operator" in vuelta("extend", 2, "--help").stdout
    assert "has all that already" in vuelta("extend", 2, "--seeds", 2, "--n", 5, code=2).stderr
    assert "Give the job first" in vuelta("extend", "--seeds", 9, 2, code=2).stderr
    assert (
        "search" in vuelta("extend", client.submit("queens", n=4).id, "--seeds", 9, code=2).stderr
    )


@pytest.mark.parametrize("rates", ["default,0.125", "0.125,default"])
def test_a_value_that_happened_to_be_the_default_is_kept(client, rates):
    ga = Path(__file__).parents[2] / "examples/ga_queens.py"
    wider = client.submit(ga, n=8, mutation=rates, seeds=1).extend(n=10)
    assert wider.configurations() == client.submit(ga, n=[8, 10], mutation=rates).configurations()
    assert len(wider.configurations()) == 3


def test_an_extension_takes_the_stored_input_and_not_the_file(client, tmp_path):
    puzzle = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
    (file := tmp_path / "puzzles.txt").write_text(puzzle)
    old = client.run("ga-sudoku", puzzle=str(file), seeds="1-2", generations=3)
    file.unlink()
    assert timeless(old.extend(seeds=3, here=True).results())[:2] == timeless(old.results())


def test_a_metric_takes_the_place_of_the_fitness(client, vuelta, made, tmp_path):
    job = client.run("mine", n=[1, 2], rate=[0.1, 5], seeds="4-11")
    assert [row["config"]["rate"] for row in client.rank(job)] == [5, 0.1]
    by_igd = {"metric": "igd", "minimize": True}
    ranked = client.rank(job, **by_igd, plot=tmp_path / "ranks.png")
    assert [(row["config"]["rate"], row["ranked_by"]) for row in ranked] == [
        (0.1, "igd"),
        (5, "igd"),
    ]
    assert client.rank(job, metric="igd", maximize=True)[0]["config"]["rate"] == 5
    assert [row["fitness_effect_size"] for row in client.compare(job, **by_igd)] == [1, 1]
    row = client.stats(job, **by_igd, plot=tmp_path / "igd.png")[0]
    assert row["fitness_median"] == row["metrics"]["IGD"]["median"]
    assert row["metrics"]["stop"]["counts"] == {"budget": 4, "stalled": 4}
    assert client.stats(job, metric="evaluations", minimize=True)[0]["fitness_best"] == 4
    assert "budget: 4, stalled: 4" in vuelta("stats", 1).stdout
    assert (
        "median cpu_seconds" in vuelta("compare", 1, "--metric", "cpu_seconds", "--minimize").stdout
    )
    for words, cause in (
        ("--metric igd", "--minimize or --maximize"),
        ("--metric igd --minimize --maximize", "--minimize or --maximize"),
        ("--minimize", "go with --metric"),
        ("--metric stop --minimize", "is text"),
        ("--metric hv --maximize", "they have IGD, stop, evaluations"),
    ):
        assert cause in vuelta("stats", 1, *words.split(), code=2).stderr


def test_a_run_without_the_metric_is_counted_and_is_the_worst(client, made, plugin):
    plugin.edit("options.rate + x / 100", "None if options.rate < seed < 7 else seed")
    job = client.run("mine", n=1, rate=[1, 9], seeds="4-7")
    first, second = client.stats(job, metric="IGD", maximize=True)
    assert (first["unknown"], first["fitness_worst"], second["unknown"]) == (3, 7, 0)
    assert client.compare(job, metric="IGD", maximize=True)[0]["fitness_effect_size"] == 3.5 / 16


def test_every_configuration_has_its_row_from_the_start(client, made, vuelta):
    job = client.submit("mine", n=1, rate=[0.1, 0.2], seeds="4-5")
    assert [(row["runs"], row["missing"]) for row in client.stats(job)] == [(0, 2), (0, 2)]
    assert "0.2" in vuelta("stats", 1).stdout
    assert "no finished run" in vuelta("compare", 1).stdout
    vuelta("report", 1, "-o", "report.html")


def test_the_tables_of_a_study_come_from_one_reading(client, made, half_done):
    job = half_done(slices=3, n=1, rate=[0.1, 0.2], seeds="4-9")
    study = client.study(job)
    job.resume()
    new_process(client).drain()
    runs = [row["runs"] for row in study.stats()]
    assert sum(runs) == study.statuses[0]["result"]["runs"] == 3
    assert study.compare()[0]["runs"] == runs


def test_tables_for_a_paper_give_the_shared_settings(client, made, vuelta):
    client.run("mine", n=7, rate=[0.1, 0.2], label="50%_*", seeds="4-5")
    for command in ("stats", "compare", "results"):
        assert (
            r"Shared settings: n=7 label=50\%\_{*}"
            in vuelta(command, 1, "--format", "latex").stdout
        )
    assert vuelta("stats", 1, "--format", "markdown").stdout.endswith(
        "|\n\nShared settings: n=7 label=50%\\_\\*\n"
    )


def test_an_infinite_penalty_is_the_worst_everywhere(db, client, vuelta, made, plugin, tmp_path):
    plugin.edit("x - options.rate", "(float('inf') if seed < options.rate else seed,)")
    job = client.run("mine", n=[1, 2], rate=[0, 6, 99], seeds="4-8")
    none, some, every = client.stats(job, plot=tmp_path / "plot.png")[:3]
    figures = [some[f"fitness_{key}"] for key in ("best", "median", "worst", "mean", "sd")]
    assert figures == [6, 8, math.inf, math.inf, None]
    assert [row["infinite"] for row in (none, some, every)] == [0, 2, 5]
    assert [row["config"]["rate"] for row in client.rank(job)] == [0, 6, 99]
    for command in ("stats", "compare", "results"):
        assert "∞" in vuelta(command, 1).stdout
        json.loads(vuelta(command, 1, "--json").stdout, parse_constant=pytest.fail)
    client.report(job, path=tmp_path / "report.html")
    assert client.export(job, path=tmp_path / "ioh", format="iohprofiler") == 30
    client.export(job, path=tmp_path / "job.vuelta", with_code=True)
    (again,) = client.import_jobs(tmp_path / "job.vuelta")
    assert again.results() == job.results()
    assert outcomes(again, recount=True) == {"ok"}


def test_a_box_counts_infinite_penalties_as_the_table_does():
    box = _box(np.array([1, 2, 3, 4, 5, 6, np.inf]))
    assert [box[key] for key in ("q1", "med", "q3", "whishi")] == [2.5, 4, 5.5, 6]
    box = _box(np.array([7, np.inf]))
    assert np.isnan(box["med"])
    assert list(box["fliers"]) == [7]


@pytest.mark.parametrize(
    ("returned", "error"),
    [
        ("(2.5,)", None),
        ("numpy.array([2.5])", None),
        ("{'fitness': numpy.array([[2.5]])}", None),
        ("(2.5, 1)", "this has 2: for several objectives, see how examples/nsga2.py"),
        ("-numpy.inf", "a penalty is inf"),
    ],
)
def test_the_forms_of_a_fitness(client, made, plugin, finish, returned, error):
    plugin.edit(
        "        if seed == 3:", f"        import numpy; return {returned}\n        if seed == 3:"
    )
    plugin.edit("solution[0] % 2 == 0", "False")
    (row,) = client.run("mine", n=1, seeds=1).results()
    assert error in row["error"] if error else row["best_fitness"] == 2.5


def test_a_trial_times_out_even_if_it_swallows_that(client, made, plugin):
    stubborn = "try: time.sleep(99)\n            except: time.sleep(99)"
    plugin.edit('raise ValueError("three")', stubborn)
    plugin.add("def timeout(self, options):\n    return options.rate")
    errors = [row["error"] for row in client.run("mine", n=1, rate=1, seeds="2-4").results()]
    assert errors == [None, "the trial timed out after 1 s", None]
    with pytest.raises(InputError, match="timeout must be a number of seconds above 0"):
        client.submit("mine", n=1, rate=-1)


def test_a_time_out_can_be_added_and_taken_away(client, made, plugin):
    job = client.run("mine", n=1, seeds="2-3")
    plugin.edit('raise ValueError("three")', "time.sleep(1.5)")
    plugin.add("timeout = 0.3")
    assert "timed out" in job.resume(failed=True, here=True).results()[1]["error"]
    plugin.edit("timeout = 0.3", "")
    assert job.resume(failed=True, here=True).result["failed"] == 0


def replay(*words, typed=""):
    done = subprocess.run(
        [PROGRAM, "replay", *map(str, words)],
        input=typed,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout + done.stderr


def test_a_replay_says_whether_it_ends_as_stored(client, made, plugin, monkeypatch):
    plugin.edit("x - options.rate", "x + float(os.environ.get('NOISE', 0)) + hash('a') % 7")
    plugin.edit("        metrics = {", "        print('hello')\n        metrics = {")
    job = client.run("mine", n=[1, 2], seeds="2-3")
    assert [job.replay(seed, config=2)["same"] for seed in (2, 3)] == [True, True]
    assert replay(1, "--seed", 2) == (
        2,
        "Error: --config says which configuration of job 1: 1 (n=1), 2 (n=2)\n",
    )
    status, said = replay(1, "--seed", 2, "--config", 1)
    assert (status, said[:36]) == (0, "hello\nSeed 2 ended as stored, with f")
    monkeypatch.setenv("NOISE", "1")
    status, said = replay(1, "--seed", 2, "--config", 1)
    assert status == 1
    assert "did not end as stored.\nbest_fitness: " in said
    assert client.run("warnsdorff", board=6, seeds=5).replay(5)["same"]


def test_a_replay_has_a_debugger_and_a_worker_has_none(client, made, plugin):
    plugin.edit("        metrics = {", "        breakpoint()\n        metrics = {")
    plugin.add("timeout = 1.5")
    assert client.run("mine", n=1, seeds="2-3").result["failed"] == 1
    status, said = replay(1, "--seed", 2, typed="p seed * 21, time.sleep(2)\nc\n")
    assert status == 0
    assert "(Pdb) (42, None)" in said
    assert "was broken off" in replay(1, "--seed", 2, typed="q\n")[1]
    assert "(Pdb) 33" in replay(1, "--seed", 3, "--pdb", typed="p seed * 11\nq\n")[1]
    plugin.edit("seed == 3", "seed == 0")
    plugin.edit("breakpoint()", "pass")
    assert "You have edited" in replay(1, "--seed", 3)[1]
    status, said = replay(1, "--seed", 3, "--problem", plugin.path)
    assert status == 1
    assert "Now: fitness" in said
