"""The recipes in docs/operations/ that need a PostgreSQL server of their own."""

import os
import subprocess
from contextlib import closing

import pytest

from tests.conftest import require
from tests.docs import pages
from tests.servers import PASSWORD, PgBouncer, Postgres, free_port
from tests.slicing import solve
from vuelta.service import Client

pytestmark = pytest.mark.plugins("troubles")


def recipe(page, word):
    """Return the page's only `bash` block that contains the word."""
    blocks = pages.blocks(pages.ROOT / "docs/operations" / page, "bash")
    (found,) = [body for _, body in blocks if word in body]
    return found


def bash(script, postgres, **variables):
    """Run the script as the server's user, who is never root, with its folder as the home."""
    path = os.pathsep.join([str(Postgres.program("initdb").parent), os.defpath])
    environment = {"PATH": path, "HOME": str(postgres.folder), **variables}
    done = subprocess.run(
        ["bash", "-ec", script], env=environment, capture_output=True, text=True, **postgres.run_as
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_ordinary_user_can_run_postgresql(postgres, monkeypatch):
    chosen = {"SERVER": "127.0.0.1", "PORT": str(free_port()), "DATA": f"{postgres.folder}/own"}
    try:
        printed = bash(recipe("cluster.md", "initdb") + 'echo "$VUELTA_DB"', postgres, **chosen)
        monkeypatch.setenv("PGPASSFILE", str(postgres.folder / ".pgpass"))
        with closing(Client(printed.splitlines()[-1])) as client:
            assert solve(client, "orders", n=3).result["count"] == 6
    finally:
        bash('pg_ctl --pgdata "$DATA" stop', postgres, **chosen)


@pytest.mark.parametrize("options", ["", "?pooled=true", "?pooled=true&sslmode=disable"])
def test_a_backup_can_be_restored_and_leaves_the_pooler_alone(postgres, options):
    require(PgBouncer.program, "pgbouncer")
    url, restored = postgres.new_database(), postgres.new_database()
    with PgBouncer(postgres) as pooler:
        if options:
            url = pooler.url(url.rpartition("/")[2]).partition("?")[0] + options
        job = solve(Client(url), "orders", n=3)
        dump = recipe("backup-and-upgrade.md", "pg_dump").splitlines()[0]
        dump = dump.replace("5432", str(postgres.port))
        restore = f"pg_restore --dbname {restored} vuelta.dump"
        bash(f"{dump}; {restore}", postgres, VUELTA_DB=url, PGPASSWORD=PASSWORD)
        assert Client(restored).job(job.id).status() == job.status()
