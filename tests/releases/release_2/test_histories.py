"""The jobs that were recounted, sampled, edited, swept or given a budget still open and finish.

Whether those of `jobs.IN_DOUBT` are exact, and what `verify` makes of that, is not pinned.
"""

from contextlib import closing

import pytest

from tests.releases.folders import EXPORT, kind
from tests.releases.reading import assert_keeps
from tests.releases.release_1.printed import passed
from tests.releases.release_2.notebook import Coins
from vuelta.service import Client

STAIRS_10, QUEENS_9_WITH_R5C2 = 89, 44
STORED_WHOLE = {"coverage", "branches", "tallies", "digest"}


@pytest.fixture(params=["database", EXPORT])
def opened(request, release, shared):
    """Gives a client, and its jobs by name."""
    db = shared(release, imported=request.param == EXPORT)
    shown = release.shown(EXPORT if request.param == EXPORT else kind(db))
    with closing(Client(db)) as client:
        yield client, {name: client.job(each["status"]["id"]) for name, each in shown.items()}


def after(jobs, name):
    """The recount or the sample of a job was stored right after it."""
    return list(jobs.values())[list(jobs).index(name) + 1]


def test_a_job_that_a_recount_or_a_sample_agrees_with_is_exact(opened):
    _, jobs = opened
    for name in ("queens, confirmed", "stairs, confirmed", "kept work, confirmed", "sample passed"):
        checks = jobs[name].verify()
        assert "mismatch" not in [check["outcome"] for check in checks], name
        assert passed(checks) >= STORED_WHOLE, name
        assert jobs[name].result["exact"] is True, name
    assert after(jobs, "sample passed").result["exact"] is False


def test_a_job_in_doubt_is_not_taken_for_a_damaged_one(opened, release):
    _, jobs = opened
    for name in release.jobs.IN_DOUBT:
        if not name.endswith("half"):
            assert passed(jobs[name].verify()) >= STORED_WHOLE, name


def test_the_recount_of_a_refuted_job_has_the_right_count(opened):
    _, jobs = opened
    for name, right in [
        ("queens, refuted", QUEENS_9_WITH_R5C2),
        ("stairs, refuted", STAIRS_10),
        ("kept work, refuted", STAIRS_10),
    ]:
        assert after(jobs, name).result["count"] == right != jobs[name].result["count"]


@pytest.mark.parametrize("name", ["harmless edit, half", "kept work, half"])
def test_a_job_of_two_versions_finishes(opened, finish, name):
    client, jobs = opened
    versions = jobs[name].status()["code_versions"]
    jobs[name].resume()
    finish(client)
    ended = {"state": "done", "result": {"count": STAIRS_10}, "code_versions": versions}
    assert_keeps(jobs[name].status(), ended)
    assert len(versions) == 2
    assert passed(jobs[name].verify()) >= STORED_WHOLE


def test_an_unfinished_recount_and_sample_finish(opened, finish):
    client, jobs = opened
    recount, sample = after(jobs, "recount unfinished"), after(jobs, "sample unfinished")
    assert recount.state == sample.state == "paused"
    client.resume(recount, sample)
    finish(client)
    assert_keeps(recount.status(), {"state": "done", "result": {"count": QUEENS_9_WITH_R5C2}})
    assert_keeps(sample.status(), {"state": "done", "result": {"exact": False}})
    assert jobs["recount unfinished"].result["exact"] is True
    assert jobs["sample unfinished"].result["exact"] is True


def test_the_same_share_and_seed_go_on_with_an_unfinished_sample(client, stored):
    sample = client.job(after(stored, "sample unfinished"))
    checks = client.job(stored["sample unfinished"]).verify(sample="50%", seed=1, processes=1)
    assert "sample" in passed(checks)
    assert (sample.state, len(client.jobs())) == ("done", len(stored))


def test_a_sweep_finishes(opened, finish):
    client, jobs = opened
    sweep = [jobs[f"sweep, half{number}"] for number in ("", " 2", " 3")]
    client.resume(sweep)
    finish(client)
    assert client.terms(sweep) == {5: 8, 9: 55, 11: 144}


def test_a_job_that_is_out_of_budget_goes_on_with_a_larger_one(opened, finish):
    client, jobs = opened
    job = jobs["out of budget"]
    assert job.wait(timeout=60).state == "paused"
    job.resume(max_cpu="2h")
    finish(client)
    ended = {"state": "done", "result": {"count": 610}, "owner": "physics", "max_cpu": 7200.0}
    assert_keeps(job.status(), ended)


def test_the_job_of_a_class_is_verified_once_the_class_is_given(opened):
    client, jobs = opened
    assert "no repeats" in passed(client.check_problem(Coins, n=2))
    assert passed(jobs["class"].verify()) >= STORED_WHOLE
    assert jobs["class"].count_solutions(["x1=1"]) == 8
