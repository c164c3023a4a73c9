"""The migrations, and the tables that they make."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, inspect

from tests.releases.folders import Release
from tests.slicing import new_process, solve
from vuelta.service import Client, VueltaError
from vuelta.service.store import tables
from vuelta.service.store.database import schema

ROOT = Path(__file__).parents[2]


def test_the_migrations_make_the_declared_schema(db, client):
    with client._database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        for table in tables.metadata.tables.values():
            made = {each["name"] for each in inspect(connection).get_check_constraints(table.name)}
            assert made == {
                each.name for each in table.constraints if isinstance(each, CheckConstraint)
            }


def test_every_revision_is_listed():
    revisions = [each.revision for each in ScriptDirectory(ROOT / "migrations").walk_revisions()]
    assert tuple(reversed(revisions)) == schema.REVISIONS


def test_eight_processes_start_at_once_on_a_new_database(db, vuelta, client):
    starts = [vuelta.start_warm("submit", "queens", 6) for _ in range(8)]
    assert [process.wait() for process in starts] == [0] * 8, [each.output() for each in starts]
    new_process(client).drain()
    assert [job.result["count"] for job in client.jobs()] == [4] * 8


@pytest.mark.plugins("troubles")
def test_a_database_from_a_newer_release_is_refused_untouched(client, tmp_path):
    client.jobs()
    with closing(sqlite3.connect(tmp_path / "vuelta.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    client.close()
    before = (tmp_path / "vuelta.db").read_bytes()
    with pytest.raises(VueltaError, match="newer release"):
        Client().submit("orders", n=3)
    assert (tmp_path / "vuelta.db").read_bytes() == before


@pytest.mark.plugins("troubles")
def test_users_text_stays_text(db, client):
    name = "'; DROP TABLE job; -- 100% _\0"
    job = solve(client, "orders", n=2, name=name)
    assert job.status()["name"] == name.replace("\0", "\ufffd")
    assert [len(client.jobs(name=part)) for part in ("0% _", "drop", "1%0")] == [1, 1, 0]


def test_an_upgrade_carries_grants_over_to_new_tables(postgres):
    url, user = postgres.new_database(), "Worker: one"
    Release("release_1").restore(url)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f'CREATE ROLE "{user}"')
        connection.execute(f'GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO "{user}"')
        Client(url).jobs()
        asked = [("deletion", "INSERT"), ("demand", "SELECT"), ("deletion", "TRUNCATE")]
        query = "SELECT has_table_privilege(%s, %s, %s)"
        held = [connection.execute(query, [user, *each]).fetchone()[0] for each in asked]
    assert held == [True, True, False]
