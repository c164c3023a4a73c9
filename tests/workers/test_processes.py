"""Workers and `run` as processes: sharing work, signals and plug-ins."""

import os
import signal

import pytest

from tests.cluster import children, is_running
from tests.servers import until


@pytest.fixture
def slow(tmp_path):
    (tmp_path / "slow").touch()
    return tmp_path / "slow"


@pytest.fixture(params=["local", "celery"])
def driver(request, monkeypatch):
    if request.param == "celery":
        monkeypatch.setenv("VUELTA_BROKER", request.getfixturevalue("redis").url)
    return request.param


def stats(job):
    return job.status()["stats"]


def busy(client):
    return sum(worker["busy"] for worker in client.workers())


def test_one_first_move_keeps_every_worker_busy(db, driver, vuelta, client, slow):
    for _ in range(2):
        vuelta.start("worker", "-j", 1, CELERY_BROKER_URL="memory://")
    until(lambda: len(client.workers()) == 2)
    assert {worker["driver"] for worker in vuelta.json("workers")} == {driver}
    job = client.submit("orders", n=8, one_first_move=True, slow_while=slow)
    until(lambda: stats(job)["workers"] == 2)
    slow.unlink()
    assert vuelta.json("wait", job.id)["result"]["count"] == 5040


def test_sigterm_makes_a_worker_commit_and_leave(driver, vuelta, client, slow):
    worker = vuelta.start("worker", "-j", 1, VUELTA_SLICE_SECONDS="600")
    job = client.submit("orders", n=8, slow_while=slow)
    until(lambda: busy(client))
    worker.terminate()
    assert worker.wait(60) == 0, worker.output()
    assert (stats(job)["slices"], stats(job)["retries"], client.workers()) == (1, 0, [])


def test_pause_and_cancel_do_not_wait_for_the_slice(vuelta, client, slow):
    vuelta.start("worker", "-j", 1, VUELTA_SLICE_SECONDS="600")
    job = client.submit("orders", n=9, slow_while=slow)
    until(lambda: busy(client))
    assert vuelta.json("pause", job.id)["state"] == "paused"
    until(lambda: not busy(client))
    assert stats(job)["nodes"] > 0
    vuelta("resume", job.id)
    until(lambda: busy(client))
    vuelta("cancel", job.id)
    assert vuelta.json("wait", job.id, code=1)["state"] == "cancelled"
    assert client.submit("orders", n=3).wait(60).result["count"] == 6


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_run_is_stopped_and_goes_on_from_its_checkpoint(vuelta, client, slow, blow):
    run = vuelta.start(
        "run", "orders", 7, "--slow-while", slow, "-j", 2, VUELTA_SLICE_SECONDS="0.2"
    )
    job = until(client.jobs)[0]
    until(lambda: job.result["count"])
    (parent,) = children(run.pid)
    family = [parent, *children(parent)]
    os.killpg(run.pid, blow)
    if blow == signal.SIGINT:
        assert run.wait(60) == 130
        assert f"vuelta resume {job.id} --here" in run.output()
        assert job.state == "paused"
    until(lambda: not any(map(is_running, family)))
    slow.unlink()
    done = vuelta.json("resume", job.id, "--here")
    assert (done["result"]["count"], done["stats"]["nodes"]) == (5040, 13699)


def test_interrupting_wait_leaves_the_job_alone(vuelta, client):
    job = client.submit("orders", n=3)
    job.pause()
    waiting = vuelta.start("wait", job.id)
    until(waiting.output)
    job.resume()
    waiting.send_signal(signal.SIGINT)
    assert (waiting.wait(60), job.state) == (130, "queued")
    assert "still queued" in vuelta("wait", job.id, "--timeout", 0, code=1).stderr


def test_run_claims_only_its_own_job(client):
    other = client.submit("orders", n=3, priority=9)
    assert client.run("orders", n=4, processes=1).result["count"] == 24
    assert other.state == "queued"


def test_a_worker_without_the_plug_in_leaves_its_jobs(driver, vuelta, client):
    lacking = vuelta.start("worker", "-j", 1, VUELTA_PLUGINS="")
    job = client.submit("orders", n=4)
    until(lambda: f"leaving job {job.id}" in lacking.output())
    assert job.state == "queued"
    vuelta.start("worker", "-j", 1)
    assert job.wait(120).result["count"] == 24
