"""Jobs that take turns on one process must not keep pushing out each other's tables."""

from itertools import groupby

import pytest

from tests.slicing import new_process
from vuelta.service.contract.tree import SLICE_OVER, allow
from vuelta.workers.process import runner_cache

pytestmark = pytest.mark.plugins("troubles")


@pytest.fixture
def process(client, monkeypatch):
    """Make a process whose slices each count as one second, and that notes the runners it makes."""
    add_slice = runner_cache.CachedRunner.add_slice
    monkeypatch.setattr(
        runner_cache.CachedRunner, "add_slice", lambda it, seconds: add_slice(it, 1)
    )
    process = new_process(client)
    make, process.made = process.runners._make_runner, []

    def make_and_note(lease):
        process.made.append(lease.job)
        return make(lease)

    process.runners._make_runner = make_and_note
    return process


def run_slices(process, how_many):
    for _ in range(how_many):
        lease = process.claim()
        process.monitor.allowance = allow(SLICE_OVER)
        process.commit(lease, process.run_slice(lease))
        yield lease.job


@pytest.mark.parametrize(("jobs", "spare_bytes"), [(3, -(10**12)), (7, 10**12)])
def test_jobs_that_fit_take_turns_and_build_once(client, process, monkeypatch, jobs, spare_bytes):
    monkeypatch.setattr(runner_cache, "SPARE_BYTES", spare_bytes)
    ids = [client.submit("orders", n=9).id for _ in range(jobs)]
    assert list(run_slices(process, 3 * jobs)) == 3 * ids
    assert process.made == ids


@pytest.mark.parametrize("jobs", [4, 20])
def test_jobs_that_do_not_fit_build_seldom_and_all_get_turns(client, process, monkeypatch, jobs):
    monkeypatch.setattr(runner_cache, "SPARE_BYTES", -(10**12))
    ids = {client.submit("orders", n=9).id for _ in range(jobs)}
    assert set(run_slices(process, 10 * jobs)) == ids
    assert len(process.made) <= 10 * jobs / runner_cache.SHORTEST_STAY + runner_cache.FEWEST_KEPT


def test_a_higher_priority_does_not_wait_for_a_full_cache(client, process, monkeypatch):
    monkeypatch.setattr(runner_cache, "SPARE_BYTES", -(10**12))
    for _ in range(3):
        client.submit("orders", n=9)
    assert len(list(groupby(run_slices(process, 3)))) == 3
    urgent = client.submit("orders", n=9, priority=1)
    assert list(run_slices(process, 2)) == [urgent.id] * 2
