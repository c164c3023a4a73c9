"""Throughput over time, the workers' speeds, and the disk."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.slicing import new_process, solve, work_at_random
from vuelta.service.jobs.code import runnable
from vuelta.service.jobs.results import timeline
from vuelta.service.store.database import bulk
from vuelta.service.store.queue import workers
from vuelta.service.store.results import solutions

SLICES = st.tuples(st.floats(1e9, 1e9 + 1e6), st.floats(0, 5000), st.integers(0, 10**9))


@given(st.lists(SLICES, min_size=1, max_size=30))
def test_a_timeline_stays_small_and_loses_no_work(slices):
    each = [timeline.of_slice(ended, seconds, nodes, seconds) for ended, seconds, nodes in slices]
    stepwise = each[0]
    for one in each[1:]:
        stepwise = timeline.combined([stepwise, one])
    assert len(stepwise.nodes) <= timeline.MOST_PERIODS
    assert stepwise.nodes == pytest.approx(timeline.combined(each).nodes, abs=1)
    assert sum(stepwise.nodes) == pytest.approx(sum(nodes for *_, nodes in slices), rel=1e-3, abs=1)


def test_steady_work_gives_a_level_rate_however_it_is_sliced():
    slices = [timeline.of_slice(1000.3 + 3 * at, 3, 3000, 3) for at in range(100)]
    rates = [nodes / (end - start) for start, end, nodes, _ in timeline.combined(slices).spans()]
    assert rates == pytest.approx([1000] * len(rates), rel=1e-3) and len(rates) > 30


@pytest.mark.plugins("troubles")
def test_throughput_is_that_of_the_committed_work(db, client, monkeypatch):
    monkeypatch.setattr("vuelta.service.store.jobs.activity.SHORTEST_SHARE", 1e-9)
    job = client.submit("orders", n=7)
    assert job.throughput() == []
    work_at_random(client, seed=1, nodes=2000)
    nodes = sum(each["nodes_per_second"] * each["seconds"] for each in job.throughput())
    assert nodes == pytest.approx(job.status()["stats"]["nodes"], rel=0.05)


@pytest.mark.plugins("troubles")
def test_a_worker_shows_its_jobs_its_speed_and_its_plugins(db, client):
    job, process = client.submit("orders", n=4), new_process(client)
    trees = [("orders", "plain-1", "abc"), ("queens", "rows-1", "")]
    workers.announce(client._database, process.worker, runnable.Abilities(runnable.listing(trees)))
    process.work(process.claim())
    (idle,) = client.workers()
    process.claim()
    (busy,) = client.workers()
    assert (idle["jobs"], idle["nodes_per_second"], idle["plugins"]) == ([], None, ["orders@abc"])
    assert (busy["jobs"], busy["busy"]) == ([job.id], 1) and busy["nodes_per_second"] > 0


def test_a_jobs_size_is_about_what_deleting_it_gives_back(db, client, vuelta):
    kept, doomed = (
        solve(client, "queens", n=6, find="all"),
        solve(client, "queens", n=12, find="all"),
    )
    client.compact()
    small, large = vuelta.json("disk")
    assert small["bytes"] < large["solution_bytes"] / 20
    doomed.delete()
    sizes = vuelta.json("compact")
    assert sizes["before"] - sizes["after"] == pytest.approx(large["bytes"], rel=0.3)
    assert "mismatch" not in [row["outcome"] for row in kept.verify()]


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize("rows", [1, 7, 24])
def test_a_filter_gives_the_same_in_short_scans(client, monkeypatch, rows):
    job = solve(client, "orders", n=4, find="all")
    wanted = [each for each in job.solutions() if each["solution"][1] > 2]
    monkeypatch.setattr(bulk, "FIRST_PAGE", rows)
    monkeypatch.setattr(solutions, "MOST_PER_CHUNK", rows)
    assert job.count_solutions("x2>2") == len(wanted)
    for offset in range(len(wanted) + 2):
        assert job.solutions("x2>2", offset=offset) == wanted[offset:]
