"""What can come between a worker and its database: a freeze, a pooler, silence or a refusal."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from sqlalchemy import update

from tests.conftest import require
from tests.proxy import Proxy
from tests.servers import PASSWORD, PgBouncer, until
from tests.slicing import new_process, work_at_random
from vuelta.service import Client, InputError, RefusedError, UnreachableError, VueltaError
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.queue import leases
from vuelta.service.store.tables import piece

pytestmark = pytest.mark.plugins("troubles")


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


@pytest.fixture
def proxy(postgres, monkeypatch):
    """Lead VUELTA_DB through a proxy, with a lease that lets a call be silent for two seconds."""
    monkeypatch.setenv("VUELTA_LEASE_SECONDS", "4")
    with Proxy(postgres) as proxy:
        monkeypatch.setenv("VUELTA_DB", proxy.in_front_of(postgres.new_database()))
        yield proxy


def test_a_worker_and_a_client_recover_from_silent_connections(proxy, vuelta, client, tmp_path):
    (slow := tmp_path / "slow").touch()
    worker = vuelta.start_warm("worker", "-j", 1, VUELTA_SLICE_SECONDS="0.2")
    job = client.submit("orders", n=6, find="all", slow_while=slow)
    until(lambda: job.result["count"])
    proxy.silence()
    slow.unlink()
    assert job.wait(120).result["count"] == 720
    until(lambda: "fallen silent" in worker.output())


def test_a_long_statement_is_not_taken_for_silence(proxy, client):
    with client._database.single() as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(3.5)").scalar() == 1


def test_the_first_call_after_a_restart_works(postgres):
    client = Client(postgres.new_database())
    job = client.submit("orders", n=3)
    postgres.stop()
    postgres.start()
    assert job.state == "queued"


@pytest.fixture
def grant(postgres, monkeypatch):
    """Set VUELTA_DB to a user who may not write tallies. Return a function that allows it."""
    owner = Client(url := postgres.new_database())
    user = f"user_{url.rpartition('/')[2]}"

    def execute(statement):
        with owner._database.write() as connection:
            connection.exec_driver_sql(statement)

    execute(f"CREATE USER {user} PASSWORD '{PASSWORD}'")
    execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {user}")
    execute(f"GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {user}")
    execute(f"REVOKE INSERT ON tally FROM {user}")
    monkeypatch.setenv("VUELTA_DB", url.replace("//vuelta:", f"//{user}:"))
    return lambda: execute(f"GRANT INSERT ON tally TO {user}")


def test_a_refusal_ends_a_command_with_its_cause(grant, vuelta):
    (line,) = vuelta("run", "orders", 3, code=1).stderr.splitlines()
    assert "permission denied for table tally" in line
    grant()
    assert vuelta.json("resume", 1, "--here")["result"]["count"] == 6


def test_a_worker_logs_a_refusal_and_keeps_trying(grant, vuelta, client):
    worker = vuelta.start_warm("worker", "-j", 1, VUELTA_LEASE_SECONDS="0.5")
    job = client.submit("orders", n=1)
    until(lambda: job.status()["stats"]["retries"] > leases.MOST_FAILURES)
    assert "permission denied for table tally" in worker.output()
    grant()
    assert job.wait(120).result["count"] == 1


def test_a_wrong_password_is_a_refusal(postgres):
    with pytest.raises(RefusedError, match="authentication failed"):
        Client(postgres.url("postgres").replace(PASSWORD, "wrong")).jobs()


def test_a_database_that_is_not_utf_8_is_refused_only_when_new(postgres, caplog, monkeypatch):
    url = postgres.new_database("ENCODING 'SQL_ASCII' TEMPLATE template0")
    with pytest.raises(InputError, match="SQL_ASCII, not UTF-8"):
        Client(url).jobs()
    with monkeypatch.context() as patch:
        patch.setattr(Database, "_check_encoding", lambda *arguments, is_new: None)
        Client(url).submit("orders", n=1, name="ñ")
    assert Client(url).job(1).status()["name"] == "ñ"
    assert "not UTF-8" in caplog.text


def test_an_old_sqlite_is_refused(client, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(VueltaError, match=r"SQLite 3\.34\.1, and Vuelta needs 3\.35"):
        client.jobs()


def test_an_sqlite_with_the_race_leaves_the_write_ahead_log(monkeypatch):
    def journal_mode(version):
        monkeypatch.setattr("sqlite3.sqlite_version_info", version)
        with closing(Client()) as client, client._database.read() as connection:
            return connection.exec_driver_sql("PRAGMA journal_mode").scalar()

    assert [journal_mode((3, 51, 3)), journal_mode((3, 51, 2))] == ["wal", "delete"]
