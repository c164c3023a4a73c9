"""Redis, PostgreSQL and PgBouncer servers of the tests' own, on free loopback ports."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from glob import glob
from itertools import count
from pathlib import Path

import psycopg
import redis

PASSWORD = "s3cret-word"


def until(condition, seconds=120):
    """Wait for a condition. The limit only ends a test that would otherwise hang."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return answer


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Redis:
    """A Redis server: the real one where it is installed, and fakeredis elsewhere."""

    program = shutil.which("redis-server")

    def __init__(self, *options):
        self.port, self.options = free_port(), options
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis("127.0.0.1", self.port, retry=None)
        self.process = None

    def start(self):
        real = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        fake = (
            f"import fakeredis; fakeredis.TcpFakeServer(('127.0.0.1', {self.port})).serve_forever()"
        )
        command = [*real, *self.options] if self.program else [sys.executable, "-c", fake]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(self._answers)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


class Postgres:
    folders = sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *folders]))
    _numbers = count(1)

    def __init__(self, *settings, parent=None):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="vuelta-postgres-", dir=parent))
        self.settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        self.process = None
        self.run_as = {"cwd": self.folder}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "nobody")
            self.run_as["user"] = "nobody"
        self._make_data()

    def _make_data(self):
        options = (
            "-D data -U vuelta -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync"
        )
        subprocess.run(
            [self.initdb, *options.split()], check=True, capture_output=True, **self.run_as
        )

    @classmethod
    def program(cls, name):
        return Path(cls.initdb).resolve().with_name(name)

    def url(self, database):
        return f"postgresql://vuelta:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def ask(self, query, database="postgres"):
        """Run a query, and return the first value of its answer."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            return connection.execute(query).fetchone()[0]

    def start(self):
        command = [self.program("postgres"), "-D", "data", "-p", str(self.port)]
        command += [f"--{setting}" for setting in self.settings]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(command, stderr=log, **self.run_as)
        until(self._answers)
        return self

    def stop(self):
        """Stop without a checkpoint, so that the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, options=""):
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop_database(self, url):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            psycopg.connect(self.url("postgres"), connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True


class PgBouncer:
    """A pooler that puts all its clients' transactions on one connection to each database."""

    program = shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))

    def __init__(self, postgres, *settings):
        self.postgres, self.port, self.settings = postgres, free_port(), settings

    def url(self, database):
        return f"postgresql://vuelta@127.0.0.1:{self.port}/{database}?pooled=true"

    def __enter__(self):
        settings = self.postgres.folder / "pgbouncer.ini"
        settings.write_text(
            "[databases]\n"
            f"* = host=127.0.0.1 port={self.postgres.port} user=vuelta password={PASSWORD}\n"
            "[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
            + "\n".join(self.settings)
        )
        self.process = subprocess.Popen([self.program, "-q", settings], **self.postgres.run_as)
        until(lambda: listens(self.port))
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
