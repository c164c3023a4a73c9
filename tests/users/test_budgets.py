"""Pausing a job that has used the CPU time of its `--max-cpu`."""

from datetime import timedelta

import pytest

from tests.slicing import new_process
from vuelta.service import InputError
from vuelta.service.plugins import Options, Trial

pytestmark = pytest.mark.plugins("troubles")


def spend(client, seconds):
    """Commit one slice that is said to have taken so long. Tell whether there was one to claim."""
    process = new_process(client)
    if lease := process.claim():
        result = process.run_slice(lease)
        result.effort.cpu_seconds = seconds
        process.commit(lease, result)
    return bool(lease)


def test_each_resume_grants_as_much_again(db, client):
    job, slices = client.submit("subsets", n=12, max_cpu="1m"), []
    for budget in (None, None, 20):
        slices.append(len(list(iter(lambda: spend(client, 25), False))))
        assert job.wait().state == "paused" and "used its budget" in job.status()["waiting_for"]
        job.resume(max_cpu=budget)
    assert spend(client, 25) and job.state == "paused"
    assert (slices, job.status()["max_cpu"]) == ([3, 3, 3], 20)
    job.resume(max_cpu=timedelta(hours=1))
    job.pause()
    assert job.status()["waiting_for"] is None
    job.resume()
    new_process(client).drain()
    assert job.result["count"] == 2**12


def test_a_job_that_ends_on_its_budget_is_done(client):
    job = client.submit("orders", n=1, max_cpu=1)
    assert spend(client, 5) and job.state == "done"


def test_a_run_stops_near_its_budget_and_says_how_to_go_on(vuelta, monkeypatch):
    monkeypatch.setenv("VUELTA_SLICE_SECONDS", "1000")
    done = vuelta("run", "orders", 15, "--max-cpu", "0.5", "-j", 2, code=1)
    assert "`vuelta resume 1` grants as much again" in done.stdout
    first = vuelta.json("status", 1)["stats"]["cpu_seconds"]
    second = vuelta.json("resume", 1, "--here", code=1)["stats"]["cpu_seconds"]
    assert first >= 0.5 and second >= first + 0.5


@pytest.mark.parametrize("given", [0, -1, "soon", float("nan"), float("inf"), True])
def test_a_bad_budget_is_refused(client, given):
    with pytest.raises(InputError, match=r"more than 0|such as 90m"):
        client.submit("orders", n=3, max_cpu=given)
    assert client.jobs() == []


def test_a_plugins_own_option_of_that_name_wins(client):
    class Own(Trial):
        name = "own"

        class options(Options):
            max_cpu: int = 0

        def trial(self, options, seed):
            return {"solution": [1], "fitness": options.max_cpu, "evaluations": 1}

    job = client.run(Own, max_cpu=7, vuelta_max_cpu="2h", seeds=1, processes=1)
    assert (job.results()[0]["best_fitness"], job.status()["max_cpu"]) == (7, 7200)
