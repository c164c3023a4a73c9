"""Who may migrate a database, and what becomes of the programs that were using it."""

import os
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from tests.releases.folders import Release
from tests.releases.make import sql
from tests.servers import PASSWORD, until
from tests.slicing import new_process, solve
from vuelta.service import Client, RefusedError
from vuelta.service.processes.machine import pid_space
from vuelta.service.store.database import schema, transactions

pytestmark = pytest.mark.plugins("troubles")


def revision(db):
    return sql(db, "SELECT version_num FROM alembic_version")[0][0]


@pytest.fixture
def older(db):
    Release("release_1").restore(db)
    return db


def test_no_command_migrates_under_a_live_worker(older, vuelta):
    here = f"host = '{socket.gethostname()}', pid_space = '{pid_space()}'"
    sql(older, f"UPDATE worker SET alive_until = 1e12, {here} WHERE id = 1")
    for command in (["status", 1], ["worker"], ["run", "orders", 3]):
        (line,) = vuelta(*command, code=1).stderr.splitlines()
        assert f"worker 1 on {socket.gethostname()} (pid 7, Vuelta 0.1.0)" in line
    assert revision(older) == "0001"
    sql(older, "UPDATE worker SET alive_until = 0")
    vuelta("status", 1)
    assert revision(older) == schema.CURRENT


def test_a_read_only_server_never_migrates(older, vuelta, tmp_path):
    assert "older release" in vuelta("serve", "--read-only", "--port", 0, code=1).stderr
    assert revision(older) == "0001"
    with pytest.raises(RefusedError, match="no tables yet"):
        Client(tmp_path / "mistyped.db", migrate=False).jobs()
    assert not (tmp_path / "mistyped.db").exists()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE piece SET state = 'leased', lease_until = 1 WHERE state = 'ready'",
        "UPDATE piece SET state = 'ready', lease_until = NULL WHERE state = 'leased'",
    ],
)
def test_an_older_worker_that_slept_through_it_can_neither_claim_nor_commit(older, statement):
    Client().jobs()
    with pytest.raises((sqlite3.IntegrityError, psycopg.IntegrityError), match="piece_token"):
        sql(older, statement)


def test_a_worker_that_finds_a_newer_schema_leaves_and_says_why(db, vuelta, client, redis):
    workers = [vuelta.start_warm("worker", "-j", 1, VUELTA_BROKER=url) for url in ("", redis.url)]
    until(lambda: [each["plugins"] is not None for each in client.workers()] == [True, True])
    sql(db, "UPDATE alembic_version SET version_num = '9999'")
    for worker in workers:
        assert worker.wait(60) == 1
        assert "newer release" in worker.output().splitlines()[-1]
        assert "Traceback" not in worker.output()


def test_nothing_is_claimed_even_before_the_newer_schema_is_noticed(db, client, monkeypatch):
    client.submit("orders", n=3)
    process = new_process(client)
    monkeypatch.setattr(transactions, "RECHECK_SECONDS", 3600)
    sql(db, "UPDATE alembic_version SET version_num = '9999'")
    assert process.claim() is None
    monkeypatch.setattr(transactions, "RECHECK_SECONDS", 0)
    with pytest.raises(RefusedError, match="newer release"):
        client.jobs()


def test_threads_can_open_new_databases_at_once(tmp_path):
    def open_new(number):
        with closing(Client(tmp_path / f"{number}.db")) as client:
            return client.submit("queens", n=4).id

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(open_new, range(8))) == [1] * 8


OTHER_PROGRAM = "CREATE TABLE {}alembic_version AS SELECT '0001' AS version_num"


def test_another_programs_migrations_are_not_taken_for_ours(db):
    sql(db, OTHER_PROGRAM.format(""))
    with pytest.raises(RefusedError, match="another program's alembic_version"):
        Client().jobs()


@pytest.fixture
def with_own_schema(postgres):
    """Return the URLs of a database's owner, and of a user whose schema comes before `public`."""
    url = postgres.new_database()
    user = f"own_{url.rpartition('/')[2]}"
    sql(url, f"CREATE USER {user} SUPERUSER PASSWORD '{PASSWORD}'; CREATE SCHEMA {user}")
    return url, url.replace("//vuelta:", f"//{user}:")


def test_another_programs_table_further_down_the_path_blocks_nobody(with_own_schema):
    owner, user = with_own_schema
    sql(owner, OTHER_PROGRAM.format("public."))
    assert solve(Client(user), "orders", n=3).result["count"] == 6
    assert revision(owner) == "0001"


def test_shared_tables_are_found_and_upgraded_behind_a_users_own(with_own_schema):
    owner, user = with_own_schema
    Release("release_1").restore(owner)
    sql(user, OTHER_PROGRAM.format(""))
    job = solve(Client(user), "orders", n=3)
    assert (revision(owner), revision(user)) == (schema.CURRENT, "0001")
    assert Client(owner).job(job.id).result["count"] == 6


@pytest.mark.parametrize(
    "elsewhere", ["host = 'node7'", f"pid_space = '{socket.gethostname()} another-boot pid:[1]'"]
)
def test_sqlite_is_refused_while_another_host_has_a_worker(elsewhere, client, vuelta):
    new_process(client)
    sql(db := os.environ["VUELTA_DB"], f"UPDATE worker SET {elsewhere}")
    for command in ("jobs", "worker"):
        assert "in use on another host, by worker 1" in vuelta(command, code=1).stderr
    with pytest.raises(RefusedError, match="another host"):
        new_process(client)
    sql(db, "UPDATE worker SET alive_until = 0")
    vuelta("jobs")
