"""Release 2's plug-ins take new jobs, and each of their hooks still has its effect."""

import pytest

from tests.releases.reading import answer, any_text, assert_keeps, read, without
from tests.releases.release_1.printed import passed
from tests.releases.release_2 import jobs

BUILT_IN = {"queens", "magic", "knight", "knapsack", "sudoku", "cover", "ga-sudoku", "warnsdorff"}
OF_PLUGINS = [name for name, (problem, _) in jobs.JOBS.items() if problem not in BUILT_IN]
OF_REAL_GENES = ["dome", "bowl"]
"""New jobs of these have a newer algorithm, as the changelog says."""


@pytest.fixture(autouse=True)
def _inputs(release, tmp_path, monkeypatch):
    release.write_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VUELTA_USER", jobs.OWNER)


@pytest.mark.parametrize("name", [name for name in OF_PLUGINS if name not in OF_REAL_GENES])
def test_a_new_job_ends_as_it_did(client, finish, release, name):
    """Its fingerprint is the same too, on any Python and in any folder."""
    problem, options = jobs.JOBS[name]
    job = client.submit(problem, options)
    finish(client)
    released = without(answer(release.shown("sqlite")[f"{name}, done"]), "version")
    assert_keeps(read(job), any_text(released, "error"))


@pytest.mark.parametrize("name", OF_REAL_GENES)
def test_a_new_job_of_real_genes_has_the_same_code(client, finish, release, name):
    job = client.submit(*jobs.JOBS[name])
    finish(client)
    status, released = job.status(), release.shown("sqlite")[f"{name}, done"]["status"]
    assert status["tree"] == released["tree"].replace("evolution-1", "evolution-2")
    assert (status["state"], status["code"]) == ("done", released["code"])


def test_properties_and_images(client, stored):
    for name, property, having, classes in [
        ("derangements", "swaps", 0, 22),
        ("lamps", "ends_lit", 12, 50),
        ("dominoes", "level", 1, 18),
    ]:
        job = client.job(stored[f"{name}, done"])
        assert job.count_solutions([property]) == having
        assert job.count_solutions([f"not {property}"]) == job.result["count"] - having
        assert job.count_solutions(distinct=True) == classes


def test_pictures_and_labels(client, stored):
    ((_, order),) = client.job(stored["derangements, done"]).iter_pictures(limit=1)
    assert [list(row).index("X") + 1 for row in order.cells] == [2, 1, 4, 5, 3]
    ((_, tiling),) = client.job(stored["dominoes, done"]).iter_pictures(["level"])
    assert all(row[0] == row[1] != row[2] == row[3] for row in tiling.cells)
    moves = [node["move"] for node in client.trace("derangements", n=2)]
    assert moves == [None, "2 in place 1", "1 in place 2"]


def test_an_option_called_limit_stays_the_plugins(cli, client):
    by_command = cli.json("submit", "walks", 3, "--limit", 1, "--vuelta-limit", 5)
    in_python = client.submit("walks", n=3, limit=1, vuelta_limit=5).status()
    assert_keeps([by_command, in_python], [{"params": {"n": 3, "limit": 1}, "limit": 5}] * 2)


def test_an_input_file_is_stored_with_its_job(cli, client, finish, tmp_path):
    cli("submit", "cheapest", "prices.txt", "--find", "best")
    (tmp_path / "prices.txt").write_text("1 2\n")
    finish(client)
    assert_keeps(client.job(1).result, {"value": 193, "bound": 193, "exact": True})
    assert "must hold a square" in cli("submit", "cheapest", "prices.txt", code=2).err


def test_check_problem_accepts_a_true_bound(cli):
    verdict = cli.json("check-problem", "cheapest", "prices.txt", "--find", "best")
    assert verdict["ok"] is True
    assert passed(verdict["checks"])


def test_failed_runs_are_made_again(client, stored, finish):
    for name, cause in ("guesses", "three is unlucky"), ("shell", "two is unlucky"):
        job = client.job(stored[f"{name}, done"])
        before = job.result
        assert job.resume(failed=True).state != "done"
        finish(client)
        assert (job.state, job.result) == ("done", before)
        errors = [row["error"] for row in job.results() if row["error"]]
        assert len(errors) == before["failed"] and all(cause in each for each in errors)
