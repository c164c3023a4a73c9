"""Real workers on real servers. Each fault ends with exact results, and no one steps in."""

import os
import random
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import pytest

from tests.cluster import kill_whole, signal_whole, worker_processes
from tests.conftest import require
from tests.servers import Postgres, until
from vuelta.service import Client, UnreachableError

pytestmark = pytest.mark.plugins("troubles")

N = 7


class Scene:
    """Two Celery workers, and a job that stays slow until the fault has happened."""

    def __init__(self, vuelta, *, to_be_signalled=False, once=lambda: True, **environment):
        self.vuelta, self.client = vuelta, Client()
        self.gate = vuelta.folder / "slow"
        self.gate.touch()
        start = vuelta.start if to_be_signalled else vuelta.start_warm
        self.workers = [start("worker", "-j", 1, **environment) for _ in range(2)]
        until(once)
        self.job = self.client.submit("orders", n=N, find="all", slow_while=self.gate)
        until(lambda: self.figure("workers") >= 2)

    def figure(self, name):
        with suppress(UnreachableError):
            return self.job.status()["stats"][name]
        return 0

    def goes_on(self):
        slices = until(lambda: self.figure("slices"))
        until(lambda: self.figure("slices") >= slices + 3)

    def ends_exactly(self):
        self.goes_on()
        self.gate.unlink()
        assert self.job.wait(120).state == "done", self.job.status()["error"]
        assert self.job.result["count"] == 5040
        stored = [tuple(row["solution"]) for row in self.job.solutions()]
        assert stored == list(permutations(range(1, N + 1)))
        assert "mismatch" not in [check["outcome"] for check in self.job.verify()]


@pytest.fixture(autouse=True)
def _short_slices(monkeypatch, real_redis):
    monkeypatch.setenv("VUELTA_BROKER", real_redis.url)
    monkeypatch.setenv("VUELTA_SLICE_SECONDS", "0.2")
    monkeypatch.setenv("VUELTA_LEASE_SECONDS", "3")


def test_a_process_and_then_a_whole_worker_are_killed(db, vuelta):
    scene = Scene(vuelta, to_be_signalled=True)
    os.kill(worker_processes(scene.workers[0].pid)[0], signal.SIGKILL)
    until(lambda: scene.figure("workers") == 3)
    kill_whole(scene.workers[1])
    scene.ends_exactly()


def test_a_worker_is_frozen_past_its_lease_and_thawed(db, vuelta):
    scene, rng = Scene(vuelta, to_be_signalled=True), random.Random(1)
    while not scene.figure("retries"):  # Between two slices it holds no lease to lose.
        frozen = rng.choice(scene.workers)
        thaw = subprocess.Popen(["sh", "-c", f"sleep 6; kill -CONT -{frozen.pid}"])
        signal_whole(frozen, signal.SIGSTOP)
        thaw.wait()
        scene.goes_on()
    scene.ends_exactly()


def test_redis_is_flushed_restarted_and_down_at_submit_time(db, vuelta, real_redis):
    scene = Scene(vuelta)
    real_redis.client.flushall()
    scene.goes_on()
    real_redis.stop()
    submitted = vuelta("submit", "orders", 4)
    assert "is stored" in submitted.stderr
    assert "cannot reach the broker" in submitted.stderr
    scene.ends_exactly()
    while_idle = scene.client.submit("orders", n=3)
    real_redis.start()
    assert while_idle.wait(120).result["count"] == 6
    assert scene.client.job(submitted.stdout).wait(120).result["count"] == 24
    assert [worker.poll() for worker in scene.workers] == [None, None]


def test_messages_come_twice_and_replies_to_commits_are_lost(db, vuelta):
    mischief = Path(__file__).parents[1] / "plugins/mischief"
    # A process that finds work as it starts takes no message until that work is done.
    doubled = vuelta.folder / "doubled"
    scene = Scene(vuelta, to_be_signalled=True, once=doubled.exists, PYTHONPATH=str(mischief))
    until((vuelta.folder / "unanswered").exists)
    scene.ends_exactly()


def test_postgresql_restarts(postgres, vuelta, monkeypatch):
    monkeypatch.setenv("VUELTA_DB", postgres.new_database())
    scene = Scene(vuelta)
    postgres.stop()
    try:
        until(lambda: all("waiting for it" in worker.output() for worker in scene.workers))
    finally:
        postgres.start()
    scene.ends_exactly()
    assert not any("s3cret" in worker.output() for worker in scene.workers)


@pytest.fixture
def small_disk():
    disk = Path(tempfile.mkdtemp())  # Not below tmp_path, which PostgreSQL's user cannot enter.
    mount = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk], capture_output=True
    )
    if mount.returncode:
        disk.rmdir()
        pytest.skip("no right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)
    disk.rmdir()


@pytest.fixture(params=["sqlite", "postgres"])
def db_on_small_disk(request, small_disk, monkeypatch):
    monkeypatch.setenv("VUELTA_DB", str(small_disk / "vuelta.db"))
    if request.param == "sqlite":
        yield
        return
    require(Postgres.initdb, "PostgreSQL server (initdb)")
    server = Postgres(parent=small_disk).start()
    monkeypatch.setenv("VUELTA_DB", server.new_database())
    yield
    server.remove()


def test_the_disk_is_full_for_a_while(db_on_small_disk, small_disk, vuelta):
    scene = Scene(vuelta)
    with (
        suppress(OSError),
        open("/dev/zero", "rb") as zeros,
        open(small_disk / "ballast", "wb") as ballast,
    ):
        shutil.copyfileobj(zeros, ballast)
    until(lambda: any("waiting for it" in worker.output() for worker in scene.workers))
    assert any(
        words in worker.output()
        for worker in scene.workers
        for words in ("full", "No space", "I/O")
    )
    (small_disk / "ballast").unlink()
    scene.ends_exactly()


def test_a_piece_that_kills_its_worker_fails_only_its_job(db, vuelta, client):
    poison = vuelta.folder / "poison"
    poison.touch()
    vuelta.start_warm("worker", "-j", 2)
    doomed, other = client.submit("orders", n=4, crash_while=poison), client.submit("orders", n=5)
    assert doomed.wait(120).state == "failed"
    assert "crashed or was killed" in vuelta("status", doomed.id).stdout
    assert other.wait(120).result["count"] == 120
    poison.unlink()
    vuelta("resume", doomed.id)
    assert doomed.wait(120).result["count"] == 24
