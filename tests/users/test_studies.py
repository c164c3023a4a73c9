"""A user's experiment without a checker: its statistics, tests, ranks, tables and files."""

import json
import re
import xml.etree.ElementTree as xml

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tests.slicing import solve
from vuelta.service import InputError

NOISE = """
    import random

    class Settings(Options):
        n: int
        shift: float = 0
        tag: str = "x"

    class Mine(Trial):
        name, options, minimize = "mine", Settings, True

        def trial(self, options, seed):
            fitness = options.n + options.shift + random.Random(f"{options} {seed}").random()
            return {
                "fitness": fitness,
                "solution": [fitness / 2, 0.25],
                "evaluations": 100,
                "history": [(0, 10, 1000 * fitness), (1, 50, fitness)],
                "metrics": {"double": 2 * seed, options.tag: float("nan")},
            }

    class Far(Options):
        size: int

    class Other(Trial):
        name, options, minimize = "other", Far, True

        def trial(self, options, seed):
            return options.size + 5 + seed / 100
"""


@pytest.fixture
def noise(plugin):
    plugin.write(NOISE)
    return plugin


def finals(job, **config):
    return [row["best_fitness"] for row in job.results() if config.items() <= row["config"].items()]


def test_final_fitness_is_in_the_users_sign(db, noise, client):
    job = solve(client, "mine", n=1, shift=[0, 0.5], seeds="1-31")
    first, second = finals(job, shift=0), finals(job, shift=0.5)
    row = client.stats(job)[0]
    assert (row["fitness_best"], row["fitness_worst"]) == (min(first), max(first))
    assert row["fitness_sd"] == approx(np.std(first, ddof=1))
    assert (row["metrics"]["double"]["mean"], row["metrics"]["x"]["runs"]) == (32, 0)
    (pair,) = client.compare(job)
    expected = stats.mannwhitneyu(second, first, method="exact")
    assert pair["fitness_p"] == pair["fitness_p_holm"] == approx(expected.pvalue)
    assert pair["fitness_effect_size"] == approx(expected.statistic / 31**2)
    assert job.results()[0]["best"] == [first[0] / 2, 0.25]
    with client._database.read() as connection:
        query = "SELECT solved, metrics ->> 'double' FROM runs WHERE seed = 4 AND instance = 1"
        solved, double = connection.exec_driver_sql(query).one()
    assert (solved, int(double)) == (None, 8)
    assert {row["outcome"] for row in job.verify()} == {"ok"}


def test_without_a_checker_nothing_speaks_of_solved(noise, client, vuelta, tmp_path):
    job = solve(client, "mine", n=[1, 2], shift=[0, 1], seeds="1-200")
    commands = "status", "results", "stats", "compare", "rank"
    printed = [vuelta(each, job.id).stdout for each in commands] + [vuelta("jobs").stdout]
    client.report(job, path=tmp_path / "a.html")
    page = re.sub(r"data:image[^\"]*", "", (tmp_path / "a.html").read_text())
    assert not re.search("solved|success|ERT", "".join(printed) + page)
    assert all(each in page for each in ("best fitness", "P(first is better)", "mean rank"))
    assert (job.result["solved"], client.stats(job)[0]["success_rate"]) == (None, None)


def test_real_solutions_that_a_checker_accepts_are_stored(db, noise, client):
    noise.edit(
        "Settings, True\n", "Settings, True\n    def is_solution(_, o, x): return x[0] < 0.75\n"
    )
    job = solve(client, "mine", n=1, seeds="1-20")
    solved = [row["best"] for row in job.results() if row["best_fitness"] < 1.5]
    assert [row["solution"] for row in job.solutions("x1>x2")] == solved != []
    assert {row["outcome"] for row in job.verify()} == {"ok"}


def test_whole_fitness_stays_exact(db, noise, client, vuelta):
    noise.edit("options.size + 5 + seed / 100", "2**70 + 10 * options.size + seed")
    job = solve(client, "other", size=[0, 1], seeds="1-5")
    assert finals(job, size=0) == [2**70 + seed for seed in range(1, 6)]
    row = vuelta.json("stats", job.id)[0]
    figures = [row[f"fitness_{key}"] for key in ("best", "worst", "mean", "median")]
    assert figures == [2**70 + each for each in (1, 5, 3, 3)]
    assert row["fitness_sd"] == approx(2.5**0.5)
    assert client.compare(job, same_scale=True)[0]["fitness_effect_size"] == 1
    with client._database.read() as connection:
        assert connection.exec_driver_sql(
            "SELECT min(best_fitness_text) FROM runs"
        ).scalar() == str(2**70 + 1)


def test_problems_are_paired_and_ranked_by_instance(noise, client, tmp_path):
    mine = solve(client, "mine", n=[1, 2, 3], shift=[2, 0], seeds="1-5")
    other = solve(client, "other", size=[3, 2, 1], seeds="1-5")
    with pytest.raises(InputError, match=r"read no common file.*--same-scale"):
        client.rank(mine, other)
    pairs = [row for row in client.compare(mine, other) if row["problems"] == ["mine", "other"]]
    assert [(row["first"]["n"], row["second"]["size"]) for row in pairs] == [
        (n, n) for n in (1, 1, 2, 2, 3, 3)
    ]
    rows = client.rank(mine, other, plot=tmp_path / "ranks.pdf", same_scale=True)
    assert [(row["config"].get("shift"), row["mean_rank"]) for row in rows] == [
        (0, 1),
        (2, 2),
        (None, 3),
    ]
    assert rows[0]["friedman_p"] == approx(
        stats.friedmanchisquare(*[[k] * 3 for k in range(3)]).pvalue
    )
    assert (tmp_path / "ranks.pdf").read_bytes().startswith(b"%PDF")
    assert [row["config"]["n"] for row in client.rank(mine, instance="shift")] == [1, 2, 3]
    with pytest.raises(InputError, match="size=4 has none of mine"):
        client.rank(mine, other, solve(client, "other", size=4, seeds=1))


def test_opposite_directions_are_not_compared(noise, client):
    noise.edit("Far, True", "Far, False")
    jobs = solve(client, "mine", n=[1, 2], seeds=1), solve(client, "other", size=[1, 2], seeds=1)
    row = client.compare(*jobs, same_scale=True)[0]
    assert (row["fitness_p"], row["fitness_medians"]) == (None, [None, None])
    assert row["fitness_not_compared"] == "one minimizes and the other maximizes"
    with pytest.raises(InputError, match="cannot be ranked"):
        client.rank(*jobs)


def test_users_text_stays_text_in_tables_and_plots(noise, client, vuelta, tmp_path):
    job = solve(client, "mine", n=1, tag=[r"[a|b_c] $\x{&} 5%--", "*<i>"], seeds="1-2")
    latex = vuelta("stats", job.id, "--format", "latex").stdout
    assert r"{[}a\textbar{}b\_c] \$\textbackslash{}x\{\&\} 5\%-{}- & 2 &" in latex
    assert latex.startswith(r"\begin{tabular}")
    markdown = vuelta("compare", job.id, "--format", "markdown").stdout.splitlines()
    assert r"| tag=\[a\|b_c\] \$\\x{\&} 5%-- | tag=\*\<i\> |" in markdown[2]
    client.plot(job, path=tmp_path / "a.svg")
    xml.parse(tmp_path / "a.svg")
    assert "Final fitness" in (tmp_path / "a.svg").read_text()
    assert "mathdefault" not in (tmp_path / "a.svg").read_text()


def test_an_export_loads_in_iohinspector(noise, client, vuelta, tmp_path):
    import iohinspector

    mine = solve(client, "mine", n=[1, 2], tag=["../a.dat", "exit()"], seeds=f"1-2,{2**40}")
    other = solve(client, "other", size=1, seeds="1-3")
    words = "--format", "iohprofiler", "--same-scale", "-o", tmp_path / "out"
    vuelta("export", mine.id, other.id, *words)
    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path / "out"))
    loaded = manager.load(True, True).to_pandas()
    assert sorted(loaded.groupby("data_id")["raw_y"].min()) == approx(
        sorted(finals(mine) + finals(other))
    )
    assert (loaded["algorithm_name"].nunique(), loaded["function_id"].nunique()) == (3, 2)
    description = json.loads(next((tmp_path / "out").glob("1-*/*.json")).read_text())
    assert description["maximization"] is False
    assert description["scenarios"][0]["runs"][-1]["seed"] == 2**40
    with pytest.raises(InputError, match="not empty"):
        client.export(mine, path=tmp_path / "out", format="iohprofiler")


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        ("None", "has no fitness"),
        ("{'fitness': 1, 'time': 2}", "inside metrics"),
        ("{'fitness': 1, 'metrics': {'a': [1]}}", "the metric a"),
        ("{'fitness': 1, 'evaluations': 2**70}", "the evaluations"),
        ("-float('inf')", "the fitness -inf"),
    ],
)
def test_what_is_no_outcome_is_named(noise, client, finish, outcome, cause):
    noise.edit("options.size + 5 + seed / 100", outcome)
    finish(job := client.submit("other", size=1, seeds=7))
    assert cause in job.status()["error"]
    assert "seed 7" in job.status()["error"]


def test_an_edited_default_is_not_taken_to_follow_the_instance(noise, client):
    first = solve(client, "mine", n=1, seeds=1)
    noise.edit("shift: float = 0", "shift: float = 9")
    noise.edit("size: int", "size: float")
    jobs = first, solve(client, "mine", n=2, seeds=1), solve(client, "other", size=[1, 2], seeds=1)
    assert len(client.compare(*jobs)) == 2
    with pytest.raises(InputError, match="has none of mine with shift=9"):
        client.rank(*jobs)


def test_a_table_shows_the_digits_that_differ(noise, client, vuelta):
    noise.edit("options.size + 5 + seed / 100", "100 + seed / 10**9")
    solve(client, "other", size=1, seeds="1-3")
    assert "100.000000001  100.000000003" in vuelta("stats", "last").stdout
