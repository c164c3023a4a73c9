"""Whatever a plug-in does fails at most its own job."""

import os
import threading

import pytest
from sqlalchemy import event

from tests.cluster import is_running
from tests.servers import until
from tests.slicing import new_process, solve
from vuelta.service.jobs.kinds.moves import ByFirstMove

pytestmark = pytest.mark.plugins("troubles", "wild")

FATAL_ACTS = {
    "close the output": "ValueError: closed",
    "exit": "SystemExit",
    "exit at once": "crashed or was killed (exit status 0)",
    "interrupt": "KeyboardInterrupt",
    "segfault": "Segmentation fault",
    "kill its group": "Killed",
    "fill the memory": "ran out of memory",
    "raise much": "ValueError: \ufffd",
    "raise unprintably": "Unprintable",
    "return too many evaluations": "",
    "return an object": "not finite numbers or rows",
}


@pytest.mark.parametrize(
    ("db", "driver"), [("sqlite", "local"), ("postgres", "celery")], indirect=True
)
def test_each_act_fails_only_its_own_job(db, driver, vuelta, client):
    worker = vuelta.start_warm("worker", "-j", 2)
    doomed = {act: client.submit("wild", act=act, seeds=1) for act in FATAL_ACTS}
    for act, job in doomed.items():
        assert job.wait(120).state == "failed", act
        assert FATAL_ACTS[act] in job.status()["error"]
        assert len(job.status()["error"]) < 30_000
    for act in ("print", "terminate a fork"):
        assert client.submit("wild", act=act, seeds=1).wait(120).state == "done"
    assert client.submit("orders", n=5).wait(120).result["count"] == 120
    assert worker.poll() is None


def test_labels_that_cannot_be_stored_are_mended(db, client):
    cancelled = client.submit("labels")
    cancelled.cancel()
    assert solve(client, "labels").result["count"] == 2
    with client._database.read() as connection:
        labels = connection.exec_driver_sql("SELECT branch FROM results").scalars()
        assert sorted(labels) == ["b\ufffd", "b\ufffd", "\ufffd", "\ufffd"]


def test_a_job_that_cannot_be_added_up_fails_alone(client, monkeypatch):
    broken, other = client.submit("orders", n=2), client.submit("dice", seeds=1)
    with monkeypatch.context() as patch:
        patch.setattr(ByFirstMove, "add_up", lambda *arguments: 1 / 0)
        new_process(client).drain()
    assert (broken.state, other.state) == ("failed", "done")
    assert "ZeroDivisionError" in broken.status()["error"]
    assert broken.resume(here=True, processes=1).result["count"] == 2


def test_a_cancel_frees_a_hung_process_and_ends_its_children(vuelta, client, pids):
    vuelta.start_warm("worker", "-j", 1, VUELTA_LEASE_SECONDS="2")
    job = client.submit("wild", act="hang", seeds=1)
    until(pids)
    job.cancel()
    assert client.submit("orders", n=3).wait(60).result["count"] == 6
    until(lambda: not any(map(is_running, pids())), 30)  # Nothing waits for its children to die.


def test_holding_the_gil_for_longer_than_a_lease_is_no_fault(vuelta, client):
    vuelta.start_warm("worker", "-j", 1, VUELTA_LEASE_SECONDS="2")
    job = client.submit("wild", act="hold the GIL", seeds=1).wait(120)
    assert (job.state, job.status()["stats"]["retries"]) == ("done", 0)


def test_no_query_runs_beside_a_slice(client):
    """A plug-in that holds the GIL would stop such a query half-way, with SQLite's lock taken."""
    job, threads = client.submit("wild", act="sleep", seeds=1), set()
    event.listen(
        client._database._engine,
        "before_cursor_execute",
        lambda *arguments: threads.add(threading.current_thread()),
    )
    new_process(client).drain()
    assert (job.state, threads) == ("done", {threading.current_thread()})


def test_a_plug_in_that_crashes_as_it_is_imported_is_left_out(vuelta, client, tmp_path):
    (tmp_path / "bomb.py").write_text("import os; os._exit(3)")
    plugins = f"bomb.py{os.pathsep}{os.environ['VUELTA_PLUGINS']}"
    worker = vuelta.start_warm("worker", "-j", 1, VUELTA_PLUGINS=plugins)
    assert client.submit("orders", n=3).wait(120).result["count"] == 6
    until(lambda: "bomb.py is not loaded: the plug-in has crashed" in worker.output())


def test_stored_code_that_crashes_a_worker_as_it_is_imported_fails_its_job(
    vuelta, client, tmp_path
):
    (file := tmp_path / "bomb.py").write_text(
        "import os\nfrom vuelta.service.plugins import Trial\n"
        "os.environ.get('ON_A_WORKER') and os._exit(3)\n"
        "class Bomb(Trial):\n    name, trial = 'bomb', lambda self, options, seed: 1"
    )
    vuelta.start_warm("worker", "-j", 1, ON_A_WORKER="1")
    assert "exit status 3" in client.submit(file, seeds=1).wait(120).status()["error"]
    assert client.submit("orders", n=3).wait(120).result["count"] == 6
