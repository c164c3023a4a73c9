"""Claims and commits, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from tests.cutting import new_slot
from vuelta.service import Client, InputError
from vuelta.service.jobs.records import Gains, Part, Tally
from vuelta.service.problems.tree import SLICE_OVER, allow
from vuelta.service.store import commits, pieces, tables, transitions

pytestmark = pytest.mark.usefixtures("db")


def commit(slot, lease, count, finished=True):
    gains = Gains([] if finished else [lease.part], {lease.part.start[0]: Tally(count)})
    return commits.commit_if_held(slot.database, lease, slot.holder, gains)


def let_expire(slot, lease):
    pieces.renew_if_held(slot.database, lease, -1)
    pieces.expire(slot.database)


def test_a_commit_sent_twice_counts_once(client):
    job, slot = client.submit("orders", n=1), new_slot(client)
    lease = slot.claim()
    assert [commit(slot, lease, 5, finished=False) for _ in range(2)] == [True, False]
    assert job.result["count"] == 5


def test_a_stale_worker_changes_nothing(client):
    job, slot = client.submit("orders", n=1), new_slot(client)
    stale = slot.claim()
    let_expire(slot, stale)
    fresh = slot.claim()
    assert not commit(slot, stale, 100)
    assert commit(slot, fresh, 1)
    assert (job.result["count"], job.status()["stats"]["retries"]) == (1, 1)


def test_a_renewed_lease_is_kept(client):
    client.submit("orders", n=1)
    slot = new_slot(client)
    lease = slot.claim()
    pieces.renew_if_held(slot.database, lease, -1)
    pieces.renew_if_held(slot.database, lease, 100)
    pieces.expire(slot.database)
    assert slot.claim() is None
    assert commit(slot, lease, 1)


def test_no_piece_is_claimed_twice(client):
    client.submit("orders", n=30)
    slots = [new_slot(Client()) for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        claims = threads.map(lambda slot: [each.piece for each in iter(slot.claim, None)], slots)
        claimed = [piece for some in claims for piece in some]
    assert len(claimed) == len(set(claimed)) == 30


def test_priority_comes_first_and_then_fairness(client):
    first, second = (client.submit("orders", n=5).id for _ in range(2))
    urgent = client.submit("orders", n=2, priority=1).id
    slot = new_slot(client)
    assert [slot.claim().job for _ in range(6)] == [urgent, urgent, first, second, first, second]


def test_a_small_job_behind_a_huge_one_has_the_next_slice(client):
    huge, slot = client.submit("orders", n=20), new_slot(client)
    lease = slot.claim()
    small = client.submit("orders", n=2)
    commit(slot, lease, 0, finished=False)
    assert (lease.job, slot.claim().job) == (huge.id, small.id)


def test_one_of_a_crowd_stays_with_its_job_unasking_but_heeds_a_pause(client, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda least, most: 3600)
    huge, slot = client.submit("orders", n=20), new_slot(client, slots=101)
    with client._database.write() as connection:
        pieces.add(connection, huge.id, [Part((0, at), (0, at + 1), 1, 1) for at in range(101)])
    slot.watcher.allowance = allow(SLICE_OVER)
    slot.commit(lease := slot.claim(), slot.advance(lease)[0])
    small = client.submit("orders", n=2)
    assert slot.claim().job == huge.id
    huge.pause()
    assert slot.claim().job == small.id


@pytest.mark.parametrize(("slots", "expected"), [(1, 1), (4, 5)])
def test_work_is_divided_on_demand_and_otherwise_checkpointed(client, slots, expected):
    job, slot = client.submit("orders", n=12, one_first_move=True), new_slot(client, slots)
    for _ in range(8):
        lease = slot.claim()
        slot.watcher.allowance = allow(SLICE_OVER)
        slot.commit(lease, slot.advance(lease)[0])
    assert job.status()["stats"]["pieces"] == expected


def test_failures_in_a_row_fail_the_job_and_a_commit_resets_them(client):
    job, slot = client.submit("orders", n=1), new_slot(client)
    for _ in range(2):
        for _ in range(pieces.MOST_FAILURES - 1):
            let_expire(slot, slot.claim())
        commit(slot, slot.claim(), 0, finished=False)
    assert job.state == "running"
    for _ in range(pieces.MOST_FAILURES):
        let_expire(slot, slot.claim())
    assert job.state == "failed"
    assert "fell silent" in job.status()["error"]
    job.resume()
    let_expire(slot, slot.claim())
    assert job.state == "running"


def test_the_timer_ends_a_job_whose_last_worker_died_after_committing(client):
    job, slot = client.submit("orders", n=1), new_slot(client)
    commit(slot, slot.claim(), 1)
    assert job.state == "running"
    transitions.finish_if_complete(slot.database)
    assert (job.state, job.result["exact"]) == ("done", True)


def test_a_paused_job_takes_commits_and_gives_no_claims(client):
    job, slot = client.submit("orders", n=3), new_slot(client)
    lease = slot.claim()
    job.pause()
    assert commit(slot, lease, 2)
    assert slot.claim() is None
    job.resume()
    slot.drain()
    assert job.result["count"] == 6


def test_a_cancelled_job_keeps_a_lower_bound(client):
    job, slot = client.submit("orders", n=3), new_slot(client)
    commit(slot, slot.claim(), 2)
    late = slot.claim()
    job.cancel()
    assert not commit(slot, late, 2)
    assert (job.result["count"], job.result["exact"]) == (2, False)
    assert [row["exact"] for row in job.results()] == [True, False, False]
    with pytest.raises(InputError, match="cancelled"):
        job.resume()


def test_deleting_leaves_nothing_and_frees_no_id(client):
    job, slot = client.submit("orders", n=3, find="all"), new_slot(client)
    slot.work(slot.claim())
    late = slot.claim()
    job.delete()
    slot.work(late)
    with client._database.read() as connection:
        for table in set(tables.metadata.tables.values()) - {tables.installation, tables.worker}:
            assert connection.execute(select(func.count()).select_from(table)).scalar() == 0
    assert client.submit("orders", n=1).id == job.id + 1


def test_a_commit_does_not_wait_for_the_jobs_row(client):
    if client._database.is_sqlite:
        pytest.skip("SQLite has one writer at a time")
    client.submit("orders", n=3, find="all")
    slot = new_slot(client)
    slot.claim()
    with ThreadPoolExecutor(1) as thread, Client()._database.write() as other:
        other.execute(select(tables.job).with_for_update())
        thread.submit(lambda: slot.work(slot.claim())).result(timeout=20)
    assert client.job("last").result["stored"] == 2


@pytest.mark.parametrize("count", [29363495934315694, 267426031403733462626])
def test_large_counts_are_unchanged(client, vuelta, count):
    job, slot = client.submit("orders", n=1), new_slot(client)
    commit(slot, slot.claim(), count - 1, finished=False)
    commit(slot, slot.claim(), 1)
    transitions.finish_if_complete(slot.database)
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
