"""Claims and commits, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from tests.slicing import new_process
from vuelta.service import Client, InputError
from vuelta.service.contract.tree import SLICE_OVER, allow
from vuelta.service.jobs.records import Remainder, SliceResult, Tally
from vuelta.service.store import tables
from vuelta.service.store.queue import commits, leases, lifecycle, pieces

pytestmark = [pytest.mark.plugins("troubles"), pytest.mark.usefixtures("db")]


def commit(process, lease, count, finished=True):
    result = SliceResult(
        [] if finished else [lease.remainder], {lease.remainder.start[0]: Tally(count)}
    )
    return commits.commit_if_held(process.database, lease, process.id, result)


def let_expire(process, lease):
    leases.renew_if_held(process.database, lease, -1)
    leases.expire(process.database)


def test_a_commit_sent_twice_counts_once(client):
    job, process = client.submit("orders", n=1), new_process(client)
    lease = process.claim()
    assert [commit(process, lease, 5, finished=False) for _ in range(2)] == [True, False]
    assert job.result["count"] == 5


def test_a_stale_worker_changes_nothing(client):
    job, process = client.submit("orders", n=1), new_process(client)
    stale = process.claim()
    let_expire(process, stale)
    fresh = process.claim()
    assert not commit(process, stale, 100)
    assert commit(process, fresh, 1)
    assert (job.result["count"], job.status()["stats"]["retries"]) == (1, 1)


def test_a_renewed_lease_is_kept(client):
    client.submit("orders", n=1)
    process = new_process(client)
    lease = process.claim()
    leases.renew_if_held(process.database, lease, -1)
    leases.renew_if_held(process.database, lease, 100)
    leases.expire(process.database)
    assert process.claim() is None
    assert commit(process, lease, 1)


def test_no_piece_is_claimed_twice(client):
    client.submit("orders", n=30)
    processes = [new_process(Client()) for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        claims = threads.map(
            lambda process: [each.piece for each in iter(process.claim, None)], processes
        )
        claimed = [piece for some in claims for piece in some]
    assert len(claimed) == len(set(claimed)) == 30


def test_priority_comes_first_and_then_fairness(client):
    first, second = (client.submit("orders", n=5).id for _ in range(2))
    urgent = client.submit("orders", n=2, priority=1).id
    process = new_process(client)
    assert [process.claim().job for _ in range(6)] == [urgent, urgent, first, second, first, second]


def test_a_small_job_behind_a_huge_one_has_the_next_slice(client):
    huge, process = client.submit("orders", n=20), new_process(client)
    lease = process.claim()
    small = client.submit("orders", n=2)
    commit(process, lease, 0, finished=False)
    assert (lease.job, process.claim().job) == (huge.id, small.id)


def test_one_of_many_processes_keeps_to_its_job_but_heeds_a_pause(client, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda least, most: 3600)
    huge, process = client.submit("orders", n=20), new_process(client, processes=101)
    with client._database.write() as connection:
        pieces.add(
            connection, huge.id, [Remainder((0, at), (0, at + 1), 1, 1) for at in range(101)]
        )
    process.monitor.allowance = allow(SLICE_OVER)
    process.commit(lease := process.claim(), process.run_slice(lease))
    small = client.submit("orders", n=2)
    assert process.claim().job == huge.id
    huge.pause()
    assert process.claim().job == small.id


@pytest.mark.parametrize(("processes", "expected"), [(1, 1), (4, 5)])
def test_work_is_divided_on_demand_and_otherwise_checkpointed(client, processes, expected):
    job, process = (
        client.submit("orders", n=12, one_first_move=True),
        new_process(client, processes),
    )
    for _ in range(8):
        lease = process.claim()
        process.monitor.allowance = allow(SLICE_OVER)
        process.commit(lease, process.run_slice(lease))
    assert job.status()["stats"]["pieces"] == expected


def test_failures_in_a_row_fail_the_job_and_a_commit_resets_them(client):
    job, process = client.submit("orders", n=1), new_process(client)
    for _ in range(2):
        for _ in range(leases.MOST_FAILURES - 1):
            let_expire(process, process.claim())
        commit(process, process.claim(), 0, finished=False)
    assert job.state == "running"
    for _ in range(leases.MOST_FAILURES):
        let_expire(process, process.claim())
    assert job.state == "failed"
    assert "fell silent" in job.status()["error"]
    job.resume()
    let_expire(process, process.claim())
    assert job.state == "running"


def test_the_timer_ends_a_job_whose_last_worker_died_after_committing(client):
    job, process = client.submit("orders", n=1), new_process(client)
    commit(process, process.claim(), 1)
    assert job.state == "running"
    lifecycle.finish_some(process.database, after=0)
    assert (job.state, job.result["exact"]) == ("done", True)


def test_a_paused_job_takes_commits_and_gives_no_claims(client):
    job, process = client.submit("orders", n=3), new_process(client)
    lease = process.claim()
    job.pause()
    assert commit(process, lease, 2)
    assert process.claim() is None
    job.resume()
    process.drain()
    assert job.result["count"] == 6


def test_a_cancelled_job_keeps_a_lower_bound(client):
    job, process = client.submit("orders", n=3), new_process(client)
    commit(process, process.claim(), 2)
    late = process.claim()
    job.cancel()
    assert not commit(process, late, 2)
    assert (job.result["count"], job.result["exact"]) == (2, False)
    assert [row["exact"] for row in job.results()] == [True, False, False]
    with pytest.raises(InputError, match="cancelled"):
        job.resume()


def test_deleting_leaves_nothing_and_frees_no_id(client):
    job, process = client.submit("orders", n=3, find="all"), new_process(client)
    process.work(process.claim())
    late = process.claim()
    job.delete()
    process.work(late)
    with client._database.read() as connection:
        for table in set(tables.metadata.tables.values()) - {tables.installation, tables.worker}:
            assert connection.execute(select(func.count()).select_from(table)).scalar() == 0
    assert client.submit("orders", n=1).id == job.id + 1


def test_a_commit_does_not_wait_for_the_jobs_row(client):
    if client._database.is_sqlite:
        pytest.skip("SQLite has one writer at a time")
    client.submit("orders", n=3, find="all")
    process = new_process(client)
    process.work(process.claim())  # Only the first slice of a plug-in's job writes to that row.
    with ThreadPoolExecutor(1) as thread, Client()._database.write() as other:
        other.execute(select(tables.job).with_for_update())
        thread.submit(lambda: process.work(process.claim())).result(timeout=20)
    assert client.job("last").result["stored"] == 4


@pytest.mark.parametrize("count", [29363495934315694, 267426031403733462626])
def test_large_counts_are_unchanged(client, vuelta, count):
    job, process = client.submit("orders", n=1), new_process(client)
    commit(process, process.claim(), count - 1, finished=False)
    commit(process, process.claim(), 1)
    lifecycle.finish_some(process.database, after=0)
    assert vuelta.json("status", job.id)["result"]["count"] == count
    assert (
        vuelta("results", job.id, "--format", "csv")
        .stdout.splitlines()[1]
        .startswith(f"1,{count},")
    )
    with client._database.read() as connection:
        number, text = connection.exec_driver_sql("SELECT count, count_text FROM jobs").one()
    assert text == str(count)
    assert number == (None if client._database.is_sqlite and count >= 2**63 else count)
