"""A PostgreSQL primary with a real standby, which can be promoted while it lags."""

import shutil
import subprocess

from tests.proxy import Proxy
from tests.servers import Postgres, until


class Pair:
    """A primary and its standby. A failover swaps them, and leaves the standby to be rebuilt."""

    def __init__(self, *settings):
        settings += "wal_keep_size=512MB", "wal_retrieve_retry_interval=100ms"
        self.primary = Postgres(*settings).start()
        self.standby = Postgres(*settings)
        self.rebuild_standby()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._link.close()
        self.primary.remove()
        self.standby.remove()

    def url(self, database):
        """Name both servers, the standby first."""
        both = f"127.0.0.1:{self.standby.port},127.0.0.1:{self.primary.port}"
        return self.primary.url(database).replace(f"127.0.0.1:{self.primary.port}", both)

    def catch_up(self):
        written = self.primary.ask("SELECT pg_current_wal_insert_lsn()")
        self.primary.ask("SELECT txid_current()")  # A commit makes it send all before.
        until(lambda: self.standby.ask(f"SELECT pg_last_wal_replay_lsn() >= '{written}'"))

    def lag(self):
        """Let no more commits reach the standby."""
        self._link.close()

    def fail_over(self):
        self.primary.stop()
        self._link.close()
        assert self.standby.ask("SELECT pg_promote()")
        self.primary, self.standby = self.standby, self.primary

    def rebuild_standby(self):
        self._link = Proxy(self.primary)
        shutil.rmtree(self.standby.folder / "data")
        source = self._link.in_front_of(self.primary.url("postgres"))
        options = "-D data --write-recovery-conf --checkpoint fast --no-sync --dbname"
        command = [Postgres.program("pg_basebackup"), *options.split(), source]
        subprocess.run(command, check=True, capture_output=True, **self.standby.run_as)
        self.standby.start()
