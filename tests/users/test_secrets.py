"""Nothing that a plug-in starts inherits Vuelta's secrets."""

import pytest
from sqlalchemy import make_url

from tests.servers import until
from tests.slicing import solve

COUNTING = """
    import subprocess

    NAMES = "VUELTA_DB|VUELTA_BROKER|VUELTA_TOKEN|VUELTA_KEY|PGPASSWORD|PGPASSFILE"
    WORDS = ["sh", "-c", f"env | grep -E '^({NAMES})=' | wc -l"]
"""
COMMAND = """
    class Mine(Command):
        name = "mine"
        def argv(self, options, seed): return WORDS
"""
TRIAL = """
    assert int(subprocess.check_output(WORDS)) == 0

    class Mine(Trial):
        name = "mine"
        def trial(self, options, seed): return int(subprocess.check_output(WORDS))
"""


@pytest.fixture(autouse=True)
def _secrets(monkeypatch, tmp_path):
    monkeypatch.setenv("VUELTA_TOKEN", "open-sesame")
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "passwords"))


def test_a_program_that_a_users_own_process_runs(plugin, client):
    plugin.write(COUNTING + COMMAND)
    assert solve(client, "mine", seeds=1).results()[0]["best_fitness"] == 0


def test_what_a_plugin_starts_in_a_command_or_a_worker(plugin, vuelta, client, redis):
    plugin.write(COUNTING + TRIAL)
    assert vuelta.json("check-problem", "mine")["ok"]
    job = client.job(vuelta.json("submit", "mine", "--seeds", 1)["id"])
    vuelta.start_warm("worker", "-j", 1, VUELTA_BROKER=redis.url)
    until(lambda: job.state == "done")
    assert job.results()[0]["best_fitness"] == 0


def test_a_postgres_process_reconnects_by_its_password(plugin, vuelta, postgres, monkeypatch):
    plugin.write(COUNTING + TRIAL)
    url = make_url(postgres.new_database())
    monkeypatch.setenv("PGPASSWORD", url.password)
    monkeypatch.setenv("VUELTA_DB", url._replace(password=None).render_as_string())
    vuelta.start_warm("worker", "-j", 1)
    for _ in range(2):
        assert vuelta.json("submit", "mine", "--seeds", 1, "--wait")["state"] == "done"
        assert vuelta.json("results", "last")[0]["best_fitness"] == 0
        sessions = f"pg_stat_activity WHERE datname = '{url.database}'"
        postgres.ask(f"SELECT pg_terminate_backend(pid) FROM {sessions}")
