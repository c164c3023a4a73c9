"""A result in doubt is not exact for any reader, until something settles it."""

import json

import pytest

from tests.releases.folders import Release
from tests.releases.make import sql
from tests.slicing import miscounting, new_process, solve
from vuelta.service import Client
from vuelta.service.render import text

REFUTED = "a second count differs"


@pytest.fixture(autouse=True)
def _count_again_in_this_process(client, monkeypatch):
    """Run second counts here. `client.faults` says, for each in turn, whether it is miscounted."""
    client.faults = []

    def solve_here(prepare, processes):
        ids, process = prepare(), new_process(client)
        if client.faults and client.faults.pop(0):
            miscounting(process)
        process.drain()
        return ids

    monkeypatch.setattr(client._backend, "solve_here", solve_here)


@pytest.fixture
def client(db, client):
    return client


def mismatches(checks):
    return [each["check"] for each in checks if each["outcome"] == "mismatch"]


def says_exact(client, job, db):
    """Tell whether the job is exact, and assert that all its readers agree on that."""
    ((result, exact),) = sql(db, f"SELECT result, exact FROM jobs WHERE id = {job.id}")
    (answer,) = {
        job.result["exact"],
        next(each for each in client.iter_statuses() if each["id"] == job.id)["result"]["exact"],
        client.table(job)[0]["exact"],
        bool(client.terms(job)),
        "not exact" not in text.outcome(job.status()),
        (json.loads(result) if isinstance(result, str) else result)["exact"],
        bool(exact),
        *(row["exact"] for row in job.results()),
        *(bool(row[0]) for row in sql(db, f"SELECT exact FROM results WHERE job_id = {job.id}")),
    }
    return answer


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize("how", [{"recount": True}, {"sample": 1}])
def test_a_refuted_result_is_exact_nowhere(client, db, how, tmp_path):
    job = client.submit("orders", n=4)
    miscounting(new_process(client)).drain()
    assert says_exact(client, job, db)
    assert mismatches(job.verify(**how)) == ["history", *how]
    assert (says_exact(client, job, db), job.status()["doubt"]) == (False, REFUTED)
    assert client.job("last").status()["doubt"] == REFUTED
    assert "at least" not in text.outcome(job.status())
    assert mismatches(job.verify()) == ["history"]

    client.report(job, path=tmp_path / "report.html")
    assert f"not exact, as {REFUTED}" in (tmp_path / "report.html").read_text()
    client.export(job, path=tmp_path / "job.vuelta")
    other = str(tmp_path / "other.db")
    (copy,) = Client(other).import_jobs(tmp_path / "job.vuelta")
    assert not says_exact(Client(other), copy, other)


def test_only_a_recount_that_agrees_settles_it(client, db):
    job = solve(client, "queens", n=5, strategy="textbook")
    client.faults = [True]
    job.verify(recount=True)
    wrong_recount = client.job("last")
    assert [each.status()["doubt"] for each in (job, wrong_recount)] == [REFUTED, REFUTED]
    assert mismatches(job.verify(sample=1)) == ["history"]
    assert mismatches(job.verify(recount=True)) == []
    assert (says_exact(client, job, db), says_exact(client, wrong_recount, db)) == (True, False)


@pytest.mark.plugins("troubles")
def test_a_mismatch_of_plain_verify_stands_until_it_passes(client, db):
    job = solve(client, "orders", n=3)
    sql(db, "UPDATE job SET count = '7'")
    assert mismatches(job.verify())
    assert not says_exact(client, job, db)
    sql(db, "UPDATE job SET count = '6'")
    assert mismatches(job.verify()) == []
    assert says_exact(client, job, db)


@pytest.mark.plugins("golomb")
def test_an_optimum_in_doubt_is_not_called_optimal(client, db):
    job = solve(client, "golomb", marks=4, find="best")
    sql(db, f"UPDATE job SET doubt = '{REFUTED}'")
    assert text.outcome(job.status()) == f"not exact, as {REFUTED}: value 6"


def test_a_result_from_rounded_numbers_is_not_exact(client, db):
    weights = [1 / 3, 2e9 / 3, 1e-9 / 7]
    job = solve(client, "knapsack", capacity=1e9 / 7, weights=weights, values=[1, 2, 3])
    assert (job.result["exact"], job.status()["doubt"]) == (False, "its numbers were rounded")
    assert mismatches(job.verify(recount=True)) == []
    assert not job.result["exact"]


@pytest.mark.plugins("troubles")
def test_statistics_say_that_their_runs_are_in_doubt(client, db):
    job = solve(client, "dice", seeds="1-3")
    sql(db, f"UPDATE job SET doubt = '{REFUTED}'")
    assert client.stats(job)[0]["doubts"] == [f"Job 1 is not exact, as {REFUTED}."]


@pytest.mark.parametrize("is_imported", [False, True])
def test_what_format_2_had_in_doubt_is_not_exact(client, db, is_imported, monkeypatch):
    release = Release("release_2")
    monkeypatch.setenv("VUELTA_PLUGINS", release.plugins)
    if is_imported:
        client.import_jobs(release.export)
    else:
        release.restore(db)
    not_noted = {"sample failed", "queens, refuted"} if is_imported else {"sample failed"}
    for name in release.jobs.IN_DOUBT:
        (job,) = (each for each in client.jobs(name=name) if each.status()["name"] == name)
        if name in not_noted:
            assert mismatches(job.verify()) == ["history"]
        assert job.status()["doubt"] and not job.result["exact"], name
