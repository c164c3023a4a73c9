"""However a worker is stopped, its job is not to blame, and no process is left behind."""

import os
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.cluster import descendants, is_running, signal_each, stats, worker_processes
from tests.servers import until
from vuelta.service.store.jobs import job_rows

pytestmark = pytest.mark.plugins("troubles")


def all_end(pids):
    return until(lambda: not any(map(is_running, pids)), 30)


@pytest.mark.parametrize(
    ("driver", "number", "to_each"),
    [
        ("local", signal.SIGHUP, False),
        ("local", signal.SIGTERM, True),
        ("celery", signal.SIGTERM, False),
        ("celery", signal.SIGHUP, True),
    ],
    indirect=["driver"],
)
def test_a_stop_commits_and_leaves(driver, vuelta, client, slow, number, to_each):
    worker = vuelta.start("worker", "-j", 1, VUELTA_SLICE_SECONDS="600")
    job = client.submit("orders", n=8, slow_while=slow)
    until(lambda: "working on" in worker.output())
    # The server that looks at its plug-ins notices the worker's end only once it has started.
    until(lambda: [each["plugins"] is not None for each in client.workers()] == [True])
    family = descendants(worker.pid)
    signal_each([*family, worker.pid] if to_each else [-worker.pid], number)
    assert worker.wait(60) == 0, worker.output()
    assert not any(map(is_running, family))
    assert (job.state, stats(job)["slices"], stats(job)["retries"]) == ("running", 1, 0)
    assert client.workers() == []


@pytest.mark.plugins("wild")
@pytest.mark.parametrize("act", ["hang", "wait for a child"])
def test_a_slice_that_a_stop_breaks_off_is_no_failure(vuelta, client, pids, act):
    worker = vuelta.start("worker", "-j", 1)
    job = client.submit("wild", act=act, seeds=1)
    until(pids)
    signal_each([worker.pid] if act == "hang" else [*pids()[::-1], worker.pid], signal.SIGTERM)
    assert worker.wait(60) == 0, worker.output()
    assert all_end(pids())
    with client._database.read() as connection:
        assert connection.exec_driver_sql("SELECT state, failures FROM piece").all() == [
            ("ready", 0)
        ]
    assert job.state == "running"


@pytest.mark.plugins("wild")
@pytest.mark.parametrize("whole_group", [False, True])
def test_no_process_outlives_a_killed_worker(vuelta, client, pids, whole_group):
    worker = vuelta.start("worker", "-j", 2)
    client.submit("wild", act="hang", seeds=1)
    until(pids)
    family = descendants(worker.pid)
    assert set(pids()) < set(family)
    os.kill(-worker.pid if whole_group else worker.pid, signal.SIGKILL)
    assert all_end(family)


@pytest.mark.plugins("wild")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a process with its parent")
def test_a_hung_process_ends_even_if_both_above_it_are_killed(vuelta, client, pids):
    worker = vuelta.start("worker", "-j", 1)
    client.submit("wild", act="hang with a child", seeds=1)
    process, its_child = until(pids)
    above = [worker.pid, descendants(worker.pid)[0]]
    signal_each(above, signal.SIGSTOP)
    signal_each([*above, its_child], signal.SIGKILL)
    assert all_end([process])


@pytest.mark.parametrize("db", ["postgres"], indirect=True)  # On SQLite, it might hold the lock.
def test_a_suspended_process_loses_its_lease_and_a_dead_fork_server_is_replaced(
    db, vuelta, client, slow
):
    worker = vuelta.start("worker", "-j", 1, VUELTA_LEASE_SECONDS="1", VUELTA_SLICE_SECONDS="600")
    job = client.submit("orders", n=7, slow_while=slow)
    until(lambda: "working on" in worker.output())
    (process,) = worker_processes(worker.pid)
    os.kill(process, signal.SIGSTOP)
    until(lambda: stats(job)["retries"])
    os.kill(descendants(worker.pid)[0], signal.SIGKILL)
    assert all_end([process])
    slow.unlink()
    assert job.wait(120).result["count"] == 5040


def test_a_crash_of_the_supervisor_is_not_exit_status_0(vuelta, client):
    job = client.submit("orders", n=3)
    with closing(sqlite3.connect(os.environ["VUELTA_DB"])) as connection, connection:
        connection.execute(
            "CREATE TRIGGER t BEFORE UPDATE ON worker BEGIN SELECT RAISE(FAIL, 'no'); END"
        )
    assert "cannot store a value" in vuelta("worker", "-j", 1, code=1).stderr
    assert job.state != "failed"


def test_a_worker_that_waits_for_the_database_at_its_start_can_be_stopped(vuelta, client):
    client.jobs()
    with closing(sqlite3.connect(os.environ["VUELTA_DB"])) as connection:
        connection.execute("BEGIN IMMEDIATE")
        worker = vuelta.start("worker", "-j", 1)
        until(lambda: descendants(worker.pid))
        worker.terminate()
        assert worker.wait(30) == 0


def test_a_worker_leaves_when_idle_or_out_of_time(driver, vuelta, client, slow):
    quick = client.submit("orders", n=4)
    assert "no work for 0.006 s" in vuelta("worker", "-j", 1, "--idle-exit", "0.0001m").stderr
    assert quick.result["count"] == 24
    # The limit includes the start, and a first claim that it cuts short counts as a retry.
    for seconds in (2, 4, 8, 16, 32):
        endless = client.submit("orders", n=9, slow_while=slow)
        left = vuelta("worker", "-j", 1, "--time-limit", seconds, "--idle-exit", "1d")
        assert "time limit" in left.stderr
        assert client.workers() == []
        if stats(endless)["slices"]:
            break
        endless.cancel()
    assert (endless.state, stats(endless)["retries"]) == ("running", 0)
    assert "90m" in vuelta("worker", "--idle-exit", "soon", code=2).stderr


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_run_is_stopped_and_goes_on_from_its_checkpoint(vuelta, client, slow, blow):
    run = vuelta.start(
        "run", "orders", 7, "--slow-while", slow, "-j", 2, VUELTA_SLICE_SECONDS="0.2"
    )
    job = until(client.jobs)[0]
    until(lambda: job.result["count"])
    family = descendants(run.pid)
    os.killpg(run.pid, blow)
    if blow == signal.SIGINT:
        assert run.wait(60) == 130
        assert f"vuelta resume {job.id} --here" in run.output()
        assert job.state == "paused"
    assert all_end(family)
    slow.unlink()
    done = vuelta.json("resume", job.id, "--here")
    assert (done["result"]["count"], done["stats"]["nodes"]) == (5040, 13699)


def test_ctrl_c_in_the_middle_of_a_query_waits_for_its_end(client, monkeypatch):
    """An interrupt inside the query would leave SQLite's read lock behind, and block the pause."""
    job, fetch, reached = client.submit("orders", n=3), job_rows.fetch, []

    def interrupted_fetch(*arguments):
        if len(reached) == 1:
            signal.raise_signal(signal.SIGINT)
        reached.append(fetch(*arguments))
        return reached[-1]

    monkeypatch.setattr(job_rows, "fetch", interrupted_fetch)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        job.wait()
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert len(reached) == 2


def test_interrupting_wait_leaves_the_job_alone(vuelta, client):
    job = client.submit("orders", n=3)
    job.pause()
    waiting = vuelta.start("wait", job.id)
    until(waiting.output)
    job.resume()
    waiting.send_signal(signal.SIGINT)
    assert (waiting.wait(60), job.state) == (130, "queued")
    assert "still queued" in vuelta("wait", job.id, "--timeout", 0, code=1).stderr
