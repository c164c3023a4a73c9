"""What can come between a worker and its database: a freeze inside a transaction, or a pooler."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from sqlalchemy import update

from tests.conftest import require
from tests.servers import PgBouncer
from tests.slicing import new_process, work_at_random
from vuelta.service import Client, UnreachableError
from vuelta.service.store.tables import piece


def lock_the_pieces(connection):
    connection.execute(update(piece).values(retries=100))


def test_postgresql_ends_a_frozen_transaction(postgres, monkeypatch):
    monkeypatch.setenv("VUELTA_LEASE_SECONDS", "1")
    frozen, other = Client(url := postgres.new_database()), Client(url)
    job = other.submit("orders", n=3)
    with pytest.raises(UnreachableError), frozen._database.write() as connection:
        lock_the_pieces(connection)
        with ThreadPoolExecutor(1) as thread:
            thread.submit(job.cancel).result(timeout=60)  # It has to wait for those locks.
    assert (job.state, job.status()["stats"]["retries"]) == ("cancelled", 0)


def test_on_sqlite_the_others_wait_for_a_frozen_transaction(client):
    job, process = client.submit("orders", n=3), new_process(Client())
    with ThreadPoolExecutor(1) as thread:
        with client._database.write() as connection:
            lock_the_pieces(connection)
            working = thread.submit(process.drain)
            assert wait([working], timeout=0.5).not_done
        working.result(timeout=60)
    assert job.result["count"] == 6


def test_a_job_runs_through_a_pooler_in_transaction_mode(postgres):
    require(PgBouncer.program, "pgbouncer")
    with PgBouncer(postgres) as pooler:
        url = pooler.url(postgres.new_database().rpartition("/")[2])
        # Two clients take turns on the one server connection, so session state would collide.
        for seed, client in enumerate([Client(url), Client(url)]):
            job = client.submit("orders", n=5, find="all")
            work_at_random(client, seed)
            assert (job.result["count"], len(job.solutions())) == (120, 120)
            assert "mismatch" not in [check["outcome"] for check in job.verify()]
