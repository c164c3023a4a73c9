"""A slow statement is waited for, however little the server shows. One given up is ended there."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from tests.conftest import require
from tests.proxy import Proxy
from tests.servers import PASSWORD, PgBouncer, until
from vuelta.service import Client, UnreachableError
from vuelta.service.store.database import transactions, watchdog

SLOW = "SELECT 1 FROM pg_sleep(1.2)"


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(transactions, "LONGEST_SILENT_SECONDS", 0.1)
    monkeypatch.setattr(watchdog, "LAST_WAIT_SECONDS", 0.1)


@pytest.fixture
def url_after(postgres):
    """Return a function that runs a statement about a new user, and gives that user's URL."""

    def prepare(statement):
        name = postgres.new_database().rpartition("/")[2]
        with psycopg.connect(postgres.url(name), autocommit=True) as connection:
            connection.execute(f"CREATE ROLE {name}_group")
            connection.execute(f"CREATE USER {name} PASSWORD '{PASSWORD}' IN ROLE {name}_group")
            connection.execute(f"GRANT ALL ON SCHEMA public TO {name}_group")
            connection.execute(statement.format(user=name))
        return postgres.url(name).replace("//vuelta:", f"//{name}:")

    return prepare


def run(url, statement):
    with closing(Client(url)) as client, client._database.single() as connection:
        return connection.exec_driver_sql(statement).scalar()


def sessions(postgres, url):
    name = url.partition("?")[0].rpartition("/")[2]
    return postgres.ask(f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{name}'")


STILL_VISIBLE = [
    ("SELECT", ""),
    ("ALTER ROLE {user} SET role = {user}_group", ""),
    ("ALTER ROLE {user} SET track_activities = off", ""),
    ("SELECT", "?application_name=" + "año" * 20),
]


@pytest.mark.parametrize(("statement", "options"), STILL_VISIBLE)
def test_a_slow_statement_is_seen_to_run(url_after, statement, options, monkeypatch):
    monkeypatch.setattr(watchdog, "UNKNOWN_SECONDS", 0)
    assert run(url_after(statement) + options, SLOW) == 1


@pytest.mark.parametrize(("statement", "options"), STILL_VISIBLE)
def test_a_silent_session_is_given_up_and_ended(postgres, url_after, statement, options):
    url = url_after(statement) + options
    with Proxy(postgres) as proxy, closing(Client(proxy.in_front_of(url))) as client:
        with pytest.raises(UnreachableError, match="silent"), client._database.read() as connection:
            proxy.silence()
            connection.exec_driver_sql("SELECT 1")
        until(lambda: not sessions(postgres, url), 30)


def test_with_no_room_for_a_second_connection_it_waits(url_after):
    assert run(url_after("ALTER ROLE {user} CONNECTION LIMIT 1"), SLOW) == 1


def test_past_the_bound_the_statement_is_cancelled(postgres, url_after, monkeypatch):
    monkeypatch.setattr(watchdog, "UNKNOWN_SECONDS", 0.5)
    url = url_after("ALTER ROLE {user} CONNECTION LIMIT 1")
    with pytest.raises(UnreachableError, match="cannot tell"):
        run(url, "SELECT pg_sleep(600)")
    until(lambda: not sessions(postgres, url), 30)


def test_behind_a_full_pooler_both_the_running_and_the_queued_wait(postgres, monkeypatch):
    require(PgBouncer.program, "pgbouncer")
    monkeypatch.setattr(watchdog, "ANSWER_SECONDS", 0.1)
    with PgBouncer(postgres) as pooler, ThreadPoolExecutor() as threads:
        url = pooler.url(postgres.new_database().rpartition("/")[2])
        run(url, "SELECT 1")
        assert list(threads.map(run, [url, url], [SLOW, SLOW])) == [1, 1]
