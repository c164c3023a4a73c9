"""Workers and `run` as processes: how they share work, and which jobs they take."""

import os

import pytest

from tests.cluster import busy, stats
from tests.servers import until
from vuelta.service.errors import RefusedError

pytestmark = pytest.mark.plugins("troubles")


def test_one_first_move_keeps_every_worker_busy(db, driver, vuelta, client, slow):
    for _ in range(2):
        vuelta.start_warm("worker", "-j", 1, CELERY_BROKER_URL="memory://")
    until(lambda: len(client.workers()) == 2)
    assert {worker["driver"] for worker in vuelta.json("workers")} == {driver}
    job = client.submit("orders", n=8, one_first_move=True, slow_while=slow)
    until(lambda: stats(job)["workers"] == 2)
    slow.unlink()
    assert vuelta.json("wait", job.id)["result"]["count"] == 5040


def test_pause_and_cancel_do_not_wait_for_the_slice(vuelta, client, slow):
    vuelta.start_warm("worker", "-j", 1, VUELTA_SLICE_SECONDS="600")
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


def test_run_claims_only_its_own_job(client):
    other = client.submit("orders", n=3, priority=9)
    assert client.run("orders", n=4, processes=1).result["count"] == 24
    assert other.state == "queued"


def test_a_worker_with_another_key_leaves_a_job_unless_it_has_the_plug_in(driver, vuelta, client):
    key = "another key, which the submitter does not have"
    lacking = vuelta.start_warm("worker", "-j", 1, VUELTA_PLUGINS="", VUELTA_KEY=key)
    job = client.submit("orders", n=4)
    until(lambda: f"leaving job {job.id}" in lacking.output())
    assert (job.state, "its key" in job.status()["waiting_for"]) == ("queued", True)
    vuelta.start_warm("worker", "-j", 1, VUELTA_KEY=key)
    assert job.wait(120).result["count"] == 24


def test_a_worker_refuses_a_key_that_is_too_short(vuelta, monkeypatch):
    monkeypatch.setenv("VUELTA_KEY", "secret")
    assert "at least 32 characters" in vuelta("worker", "--time-limit", 0, code=2).stderr


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
def test_the_default_number_of_processes_is_that_of_the_usable_cores(vuelta):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        worker = vuelta.start("worker", "--time-limit", 0)
    finally:
        os.sched_setaffinity(0, cores)
    assert worker.wait(60) == 0
    assert "1 local processes" in worker.output()


def test_processes_can_start_without_a_warm_fork_as_on_macos(client, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import pathlib, vuelta.service.processes.fork_server as server\n"
        "server.WARM_UP_BEFORE_FORKING = False\n"
        "pathlib.Path(__file__).with_name('patched').touch()"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert client.run("queens", n=6, processes=1).result["count"] == 4
    assert (tmp_path / "patched").exists()  # Python only warns of an error in that file.


def test_a_refusal_in_a_local_worker_becomes_its_callers_error(client, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "from vuelta.service.errors import RefusedError\n"
        "from vuelta.service.store.queue import leases\n"
        "def claim(*arguments): raise RefusedError('no grant')\n"
        "leases.claim = claim"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(RefusedError, match="no grant; once that is mended"):
        client.run("orders", n=3, processes=1)
