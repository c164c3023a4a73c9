"""Every run of a study is accounted for, and what differs is shown as different."""

import json

import pytest

from tests.slicing import solve, work_at_random
from vuelta.service import InputError

OUTSIDE = """
    import os

    class Settings(Options):
        rate: float = 0.5

    class Mine(Trial):
        name, options, minimize, tolerate_failures = "mine", Settings, True, True

        def trial(self, options, seed):
            return 1 / float(os.environ.get(f"SEED_{seed}", 1))
"""


@pytest.fixture(autouse=True)
def outside(plugin):
    plugin.write(OUTSIDE)


def test_jobs_that_disagree_on_a_seed_are_refused_in_either_order(client, monkeypatch):
    first = solve(client, "mine", seeds="1-3")
    monkeypatch.setenv("SEED_3", "4")
    second = solve(client, "mine", seeds="2-4")
    for jobs in ((first, second), (second, first)):
        with pytest.raises(InputError, match=r"1 and 2 disagree on seed 3 .* 1 in .* 0\.25 in"):
            client.stats(*jobs)


def test_repeated_and_mended_runs_are_counted(client, vuelta, monkeypatch):
    monkeypatch.setenv("SEED_3", "0")
    first = solve(client, "mine", seeds="1-3")
    monkeypatch.delenv("SEED_3")
    (row,) = client.stats(first, solve(client, "mine", seeds="2-4"))
    assert [row[key] for key in ("runs", "failed", "repeated", "mended")] == [4, 0, 1, 1]
    assert "runs  repeated  mended" in vuelta("stats", 1, 2).stdout


def test_runs_of_different_code_are_different_algorithms(plugin, client, vuelta):
    first = solve(client, "mine", seeds="1-3")
    plugin.edit("return 1 /", "return 2 /")
    second = solve(client, "mine", seeds="1-3")
    codes = [job.status()["code"] for job in (first, second)]
    rows = client.stats(first, second)
    assert [(row["code"], row["fitness_mean"]) for row in rows] == [(codes[0], 1), (codes[1], 2)]
    assert f"code={codes[0]}  code={codes[1]}" in vuelta("compare", 1, 2).stdout


def test_missing_runs_are_counted_even_where_none_has_finished(client, vuelta, tmp_path):
    done, waiting = solve(client, "mine", seeds="1-3"), client.submit("mine", rate=1, seeds="1-9")
    rows = client.stats(done, waiting, plot=tmp_path / "a.svg")
    assert [(row["runs"], row["missing"]) for row in rows] == [(3, 0), (0, 9)]
    assert "0 runs, 9 missing" in (tmp_path / "a.svg").read_text()
    assert "0 vs 9" in vuelta("compare", 1, 2).stdout
    client.report(done, waiting, path=tmp_path / "a.html")
    with pytest.raises(InputError, match="job 2 has no finished run"):
        client.export(done, waiting, path=tmp_path / "out", format="iohprofiler")
    work_at_random(client, seed=0, nodes=0, slices=2)
    client.export(done, waiting, path=tmp_path / "out", format="iohprofiler")
    (file,) = (tmp_path / "out").glob("2-*/*.json")
    assert "(provisional, " in json.loads(file.read_text())["algorithm"]["name"]


def test_a_failed_run_is_exported_as_the_worst(client, monkeypatch, tmp_path):
    import iohinspector

    monkeypatch.setenv("SEED_2", "0")
    job = solve(client, "mine", seeds="1-3")
    assert client.export(job, path=tmp_path / "out", format="iohprofiler") == 3
    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path / "out"))
    loaded = manager.load(True, True).to_pandas()
    assert sorted(loaded.groupby("data_id")["raw_y"].min()) == [1, 1, float("inf")]


def test_close_settings_are_shown_as_different(client, vuelta):
    solve(client, "mine", rate=[0.012345, 0.012346], seeds=1)
    for words in ("stats",), ("stats", "--format", "latex"), ("compare",), ("results",):
        printed = vuelta(*words, 1).stdout
        assert "0.012345" in printed and "0.012346" in printed, words


def test_verify_says_what_it_scored(client):
    def detail(job):
        return next(row["detail"] for row in job.verify() if row["check"] == "runs")

    assert detail(solve(client, "mine", seeds="1-3")) == (
        "all 3 are there; none was scored again, for want of a fitness function"
    )
    assert "of 2 score as stored" in detail(solve(client, "warnsdorff", board=5, seeds="1-2"))
