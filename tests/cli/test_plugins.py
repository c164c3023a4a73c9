"""Plug-ins from the command line: the examples, entry points, and plug-ins that fail."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.slicing import solve, work_at_random
from vuelta.service import InputError

pytestmark = pytest.mark.plugins("langford")

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(("n", "count"), [(1, 0), (3, 1), (4, 1), (5, 0), (7, 26), (8, 150)])
def test_langford(client, n, count):
    job = solve(client, "langford", n=n, find="all")
    assert job.result["count"] == count
    for row in job.solutions():
        places = row["solution"]
        assert all(places[places.index(k) + k + 1] == k for k in range(1, n + 1))
    assert len((EXAMPLES / "langford.py").read_text().splitlines()) < 40


@pytest.mark.plugins("langford_compiled")
def test_the_compiled_twin_has_the_same_tree(client):
    plain, compiled = (
        solve(client, "langford", n=8, find="all"),
        client.submit("langford-compiled", n=8, find="all"),
    )
    work_at_random(client, seed=1, nodes=200)
    assert compiled.solutions() == plain.solutions()
    assert [row["nodes"] for row in compiled.results()] == [row["nodes"] for row in plain.results()]
    assert solve(client, "langford-compiled", n=11).result["count"] == 17792


def test_the_pandas_example(warm):
    done = subprocess.run(
        [warm / "python", EXAMPLES / "with_pandas.py"], capture_output=True, text=True, check=True
    )
    assert "724 solutions" in done.stdout
    assert "success_rate" in done.stdout


@pytest.mark.plugins("troubles")
def test_an_exception_fails_its_job_with_the_traceback(vuelta, tmp_path):
    (tmp_path / "fault").touch()
    job = vuelta.json("run", "orders", 4, "--raise-while", tmp_path / "fault", code=1)
    assert job["state"] == "failed"
    assert "troubles.py" in job["error"]
    assert job["error"].endswith("ZeroDivisionError: as ordered")
    (tmp_path / "fault").unlink()
    assert vuelta.json("resume", "last", "--here")["result"]["count"] == 24


@pytest.mark.plugins("troubles")
def test_a_solution_reached_twice_fails_its_job(vuelta):
    assert "counted twice" in vuelta.json("run", "twice", 3, "--find", "all", code=1)["error"]


def test_a_broken_plug_in_leaves_those_before_it_usable(vuelta, tmp_path, monkeypatch):
    (tmp_path / "broken.py").write_text("def (")
    monkeypatch.setenv("VUELTA_PLUGINS", f"broken.py{os.pathsep}absent.py")
    monkeypatch.setenv("VUELTA_PLUGINS", str(EXAMPLES / "langford.py"), prepend=os.pathsep)
    listed = vuelta("problems")
    assert "langford" in listed.stdout
    assert "broken.py is not loaded: SyntaxError" in listed.stderr
    assert "absent.py is not loaded" in listed.stderr
    assert vuelta.json("run", "langford", 7)["result"]["count"] == 26


@pytest.mark.parametrize("name", ["queens", "langford"])
def test_a_name_that_a_broken_plug_in_may_have_is_refused(client, tmp_path, monkeypatch, name):
    """Otherwise a slip in an edit would run the built-in problem, or a later plug-in's."""
    (broken := tmp_path / "broken.py").write_text("def (")
    monkeypatch.setenv("VUELTA_PLUGINS", str(broken), prepend=os.pathsep)
    with pytest.raises(InputError, match=r"(?s)broken\.py, which is not loaded: Syntax.*Mend"):
        client.submit(name, n=4)
    assert client.jobs() == []
    assert solve(client, EXAMPLES / "langford.py", n=4).result["count"] == 1


def test_an_entry_point_is_a_plug_in(vuelta, tmp_path, monkeypatch):
    metadata = tmp_path / "mine-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[vuelta.problems]\nlangford = langford:Langford\n")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{EXAMPLES}")
    monkeypatch.delenv("VUELTA_PLUGINS")
    assert vuelta.json("run", "langford", 7)["result"]["count"] == 26


@pytest.mark.plugins("ga_queens", "troubles")
@pytest.mark.parametrize(
    ("words", "ok"),
    [
        ("subsets 6", True),
        ("dice", True),
        ("ga-queens 6", True),
        ("queens 7", True),
        ("fickle 9", False),
        ("twice 4", False),
    ],
)
def test_check_problem(vuelta, words, ok):
    assert vuelta.json("check-problem", *words.split(), code=0 if ok else 1)["ok"] == ok
