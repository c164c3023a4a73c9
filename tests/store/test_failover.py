"""A failover to a standby that lags loses commits, so ids and counters are given out again."""

import pytest

from tests.conftest import require
from tests.proxy import Proxy
from tests.replication import Pair
from tests.servers import Postgres, until
from tests.slicing import new_process
from vuelta.service import Client, NoSuchJobError, RefusedError
from vuelta.service.contract.tree import allow
from vuelta.service.store.queue import commits, lifecycle


@pytest.fixture(scope="module")
def servers():
    require(Postgres.initdb, "PostgreSQL server (initdb)")
    with Pair("fsync=off") as pair:
        yield pair


@pytest.fixture
def pair(servers, monkeypatch):
    """Yield a primary and its standby. VUELTA_DB names both, and both have its tables."""
    servers.database = servers.primary.new_database().rpartition("/")[2]
    monkeypatch.setenv("VUELTA_DB", servers.url(servers.database))
    Client().jobs()
    servers.catch_up()
    yield servers
    if servers.standby.process.poll() is not None:
        servers.rebuild_standby()


def start_lagging(pair):
    pair.catch_up()
    pair.lag()


def give_the_next_job_id(pair, job_id):
    """Make the next job get this id. A sequence repeats only if its last jump ahead is lost."""
    pair.primary.ask(f"SELECT setval('job_id_seq', {job_id}, false)", pair.database)


def short_slice(process):
    lease, process.monitor.allowance = process.claim(), allow(0)
    return lease, process.run_slice(lease)


def test_a_commit_under_a_lease_that_was_lost_changes_nothing(pair, client):
    job = client.submit("queens", n=10, strategy="textbook")
    early, late = new_process(client), new_process(client)
    start_lagging(pair)
    early.commit(*short_slice(early))
    stale_lease = early.claim()
    early.monitor.allowance = allow()
    stale_result = early.run_slice(stale_lease)

    pair.fail_over()
    late.monitor.allowance = allow()
    late.commit(*short_slice(late))
    again = late.claim()  # The piece has now changed as often as under the stale lease.
    assert again.piece == stale_lease.piece
    assert not commits.commit_if_held(client._database, stale_lease, early.id, stale_result)
    late.work(again)
    late.drain()
    assert (job.result["count"], job.result["exact"]) == (724, True)


def test_a_job_that_gets_a_lost_ones_id_is_not_taken_for_it(pair, client):
    process = new_process(client)
    start_lagging(pair)
    lost = client.submit("queens", n=8, find="first", strategy="textbook")
    lease = process.claim()
    its_spec = process.runners[lease].runner.spec

    pair.fail_over()
    give_the_next_job_id(pair, lost.id)
    job = client.submit("queens", n=7, strategy="textbook")
    while not job.result["count"]:
        process.commit(*short_slice(process))
    lifecycle.close_needless(client._database, lease, its_spec)
    process.drain()
    assert (job.id, job.result["count"]) == (lost.id, 40)


@pytest.mark.plugins("troubles")
def test_a_wait_does_not_return_the_job_that_got_the_id(pair, client):
    start_lagging(pair)
    lost = client.submit("orders", n=3)

    def fail_over_once(status):
        if pair.standby.process.poll() is None:
            pair.fail_over()
            give_the_next_job_id(pair, lost.id)
            client.submit("orders", n=2).cancel()

    with client.on_progress(fail_over_once), pytest.raises(NoSuchJobError, match="submit it again"):
        lost.wait(60)


@pytest.mark.plugins("troubles")
def test_a_worker_whose_row_was_lost_claims_only_under_a_new_id(pair, client, vuelta):
    start_lagging(pair)
    forgotten = new_process(client)
    worker = vuelta.start_warm("worker", "-j", 1)
    until(lambda: "is ready" in worker.output())

    pair.fail_over()
    job = client.submit("orders", n=4)
    assert forgotten.claim() is None
    assert job.wait(120).result["count"] == 24
    assert "the database has lost worker" in worker.output()
    until(lambda: [each["plugins"] is not None for each in client.workers()] == [True])
    assert "mismatch" not in [check["outcome"] for check in job.verify()]


@pytest.mark.plugins("troubles")
def test_nobody_stays_on_a_standby_that_one_address_led_to(pair, client, vuelta):
    with Proxy(pair.standby) as address:
        url = address.in_front_of(pair.standby.url(pair.database))
        address.point_at(pair.primary)
        worker = vuelta.start_warm("worker", "-j", 1, VUELTA_DB=url)
        assert client.submit("orders", n=3).wait(120).state == "done"

        pair.catch_up()  # The job is read from the standby below.
        address.point_at(pair.standby)
        pair.primary.stop()
        pair.primary.start()
        until(lambda: "read-only" in worker.output())
        writer = Client(url)
        assert writer.jobs()  # Reading a standby is allowed.
        with pytest.raises(RefusedError, match="read-only"):
            writer.submit("orders", n=4)

        address.point_at(pair.primary)
        assert writer.submit("orders", n=4).wait(120).result["count"] == 24
