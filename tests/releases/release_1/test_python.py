"""A Python program that uses every documented member of Client and Job, and the errors."""

import logging
from collections.abc import Iterator
from contextlib import closing

import pytest

from tests.releases.reading import assert_keeps
from tests.releases.release_1 import printed
from vuelta.service import Client, InputError, Job, UnreachableError, VueltaError


def test_run(tmp_path):
    with closing(Client(db=tmp_path / "study.db", broker=None)) as client:
        options = {"n": 5, "tile": [1, 2, 3], "progress": True, "on_progress": "ends"}
        job = client.run(
            "cover", name="five", priority=3, processes=1, find="all", precision=0, **options
        )
        assert isinstance(job, Job)
        assert (job.id, job.state, job.result["count"]) == (1, "done", 5)
        assert_keeps(job.status(), {"name": "five", "priority": 3, "params": options})
        assert_keeps(job.solutions("x1=2"), [{"solution": [2, 5]}])
    assert (tmp_path / "study.db").exists()


def test_submit_and_steer(client, finish):
    job = client.submit("cover", name="five", priority=-1, n=5)
    assert_keeps(job.status(), {"id": 1, "name": "five", "priority": -1, "state": "queued"})
    with pytest.raises(TimeoutError):
        job.wait(timeout=0)
    job.pause()
    finish(client)
    assert job.state == "paused"
    assert job.resume(here=False).state == "queued"
    finish(client)
    assert job.wait().result["count"] == 8

    other = client.submit("cover", n=5)
    other.cancel()
    assert other.wait(60).state == "cancelled"
    other.delete()
    assert [each.id for each in client.jobs()] == [job.id]


def test_a_broker_is_told_of_a_job(redis, tmp_path):
    with closing(Client(tmp_path / "study.db", redis.url)) as client:
        client.submit("cover", n=3)
    assert redis.client.keys()


@pytest.mark.parametrize(
    ("problem", "options", "params"),
    [
        ("queens", {"n": 8, "given": "r1c1"}, {"n": 8, "given": ["r1c1"]}),
        ("magic", {"n": 3, "given": {"r2c2": 5}}, {"given": ["r2c2=5"]}),
        ("knight", {"board": (5, 6), "start": "a5"}, {"board": "5x6", "start": "r1c1"}),
        ("knight", {"n": 6}, {"board": "6x6"}),
        ("sudoku", {"puzzle": [[1, 0, 0, 0], *[[0] * 4] * 3]}, {"puzzle": "1" + "." * 15}),
        ("warnsdorff", {"n": 6, "seeds": range(1, 4)}, {"seeds": "1-3"}),
        ("warnsdorff", {"board": [6, 8], "seeds": [1, 2, 9]}, {"seeds": "1-2,9"}),
    ],
)
def test_options_as_python_values(client, problem, options, params):
    assert_keeps(client.submit(problem, **options).status()["params"], params)


def test_finding_jobs_and_workers(client, stored):
    def ids(**filters):
        return [job.id for job in client.jobs(**filters)]

    assert client.job(id=stored["queued"]).id == stored["queued"]
    assert ids(problem="rooks") == [stored["rooks, done"], stored["rooks, half"]]
    assert ids(name="rooks", state="paused") == [stored["rooks, half"]]
    assert ids(limit=2) == [stored["abandoned"], stored["queued"]]
    assert client.workers() == []
    assert_keeps(client.workers(everyone=True)[0], printed.GONE_WORKER)
    assert client.submit("queens", n=4).id == client.job(id="last").id


def test_solutions(client, stored):
    job = client.job(stored["queens listed, done"])
    second = [{"solution": [1, 6, 8, 3, 7, 4, 2, 5]}]
    page = {"where": ["r1c1"], "distinct": False, "limit": 1, "offset": 1}
    assert_keeps(job.solutions(**page), second)
    assert isinstance(job.iter_solutions(), Iterator)
    assert_keeps(list(job.iter_solutions(**page)), second)
    assert len(job.solutions(distinct=True)) == len(list(job.iter_solutions(distinct=True))) == 12
    assert job.count_solutions() == 92
    assert job.count_solutions(["r1c1"]) == 4
    assert job.count_solutions(where=["symmetric"], distinct=True) == 1
    assert printed.passed(job.verify()) >= printed.SEARCH_CHECKS


def test_experiments(client, stored):
    job = client.job(stored["darts, done"])
    assert_keeps(client.stats(job, job.id), printed.DARTS_STATS)
    assert_keeps(client.compare(job, job.id), printed.DARTS_COMPARED)
    assert_keeps(job.history(seed=1), printed.DARTS_HISTORY_OF_SEED_1)


def test_estimate(client):
    estimate = client.estimate("cover", seconds=600, n=5, precision=0, progress=False)
    assert_keeps(estimate, printed.COVER_5_ESTIMATE)


def test_errors(client, tmp_path):
    assert issubclass(InputError, VueltaError) and issubclass(InputError, ValueError)
    assert issubclass(UnreachableError, VueltaError)
    with pytest.raises(InputError):
        client.submit("queens", n=0)
    with pytest.raises(InputError):
        client.job(1)
    with pytest.raises(UnreachableError):
        Client(tmp_path / "no/such/folder.db").jobs()


def test_warnings_go_to_the_logger(client, caplog):
    client.submit("cover", n=3)  # No worker is alive.
    assert ("vuelta", logging.WARNING) in [each[:2] for each in caplog.record_tuples]
