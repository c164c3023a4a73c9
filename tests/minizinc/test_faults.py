"""A model's job on real workers, which are paused and killed while the solver runs."""

from contextlib import suppress
from pathlib import Path

import psutil

from tests.cluster import busy, descendants, is_running, kill_whole, stats
from tests.minizinc.models import QUEENS
from tests.servers import until


def solvers_of(worker):
    found = []
    for pid in descendants(worker.pid):
        with suppress(psutil.Error):
            found += [pid] * (psutil.Process(pid).name() == "fzn-gecode")
    return found


def test_a_pause_and_a_killed_worker_lose_and_repeat_nothing(db, client, vuelta, monkeypatch):
    monkeypatch.setenv("VUELTA_SLICE_SECONDS", "0.2")
    monkeypatch.setenv("VUELTA_LEASE_SECONDS", "3")
    Path("model.mzn").write_text(QUEENS)
    job = client.submit("minizinc", model="model.mzn", D={"n": 13}, find="all")
    worker = vuelta.start("worker", "-j", 1)
    until(lambda: job.result["count"] and solvers_of(worker))

    job.pause()
    until(lambda: not busy(client) and not solvers_of(worker))
    assert not job.result["exact"]
    slices = stats(job)["slices"]
    job.resume()

    solvers = until(lambda: stats(job)["slices"] > slices and solvers_of(worker))
    kill_whole(worker)
    until(lambda: not any(map(is_running, solvers)))
    assert job.state == "running"

    vuelta.start_warm("worker", "-j", 2)
    assert job.wait(120).result["count"] == 73_712
    assert len({tuple(each["solution"]) for each in job.solutions()}) == 73_712
