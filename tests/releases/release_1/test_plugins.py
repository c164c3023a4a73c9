"""Release 1's plug-ins take new jobs, with their own meaning for every option and helper."""

import os

import pytest

from tests.releases.reading import answer, assert_keeps, read, without

LINES = {
    "cover": "cover 7 --precision 1 --on-progress ends --find all",
    "rooks": "rooks 6 --precision 2 --find all",
    "darts": "darts --precision 2,12 --seeds 1-6",
    "ramp": "ramp 5 --progress 2 --precision 1 --generations 40 --seeds 1-3",
}
"""`seating` is not here. It says `minimize = True`, which is now a flag, so only the jobs that it
had stored go on maximizing."""


@pytest.mark.parametrize("name", ["darts", "ramp"])
def test_a_new_job_names_the_helper_to_rename(cli, name):
    assert "minimize must be" in cli("submit", *LINES[name].split(), code=2).err


@pytest.mark.parametrize("name", LINES)
def test_a_new_job_ends_as_it_did(cli, client, finish, release, upgraded, name):
    job = client.job(cli.json("submit", *LINES[name].split())["id"])
    finish(client)
    # A seeded job's params are as they were spelt, and the stored one came from Python.
    released = without(answer(release.shown("sqlite")[f"{name}, done"]), "version", "params")
    assert_keeps(read(job), released)


def test_flags_and_repeated_options(cli, client, finish, upgraded):
    cli("submit", "cover", 5, "--tile", 2, "--tile", 3, "--progress", "--find", "first")
    cli("submit", "darts", "--no-progress", "--on-progress", "go", "--seeds", 1)
    cli("submit", "rooks", 4, "--strategy", "textbook")
    finish(client)
    cover, darts, rooks = client.jobs()
    assert_keeps(cover.solutions(), [{"solution": [2, 3]}])
    assert_keeps(darts.results(), [{"generations": 0, "evaluations": 20, "best_fitness": -1}])
    assert_keeps(rooks.status(), {"find": "count", "tree": "plain-1", "result": {"count": 9}})


def test_an_entry_point(vuelta, release, tmp_path, monkeypatch):
    installed = tmp_path / "site" / "tiles-1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: tiles\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[vuelta.problems]\ncover = cover:Cover\n")
    for folder in (installed.parent, release.folder / "plugins"):
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.delenv("VUELTA_PLUGINS")
    assert [node["move"] for node in vuelta.json("trace", "cover", 2)] == [None, "1", "1", "2"]
