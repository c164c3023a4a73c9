"""The folder of one release: its plug-ins, its databases and what it showed of their jobs."""

import gzip
import json
import os
import shutil
from functools import cache
from importlib import import_module
from pathlib import Path

import psycopg

DATABASES = ("sqlite", "postgres")


class Release:
    def __init__(self, name):
        self.name = name
        self.folder = Path(__file__).with_name(name)
        self.jobs = import_module(f"tests.releases.{name}.jobs")
        self.plugins = os.pathsep.join(map(str, sorted(self.folder.glob("plugins/*.py"))))
        self.sqlite = self.folder / "sqlite.db"
        self.dump = self.folder / "postgres.sql"

    def record(self, database):
        return self.folder / f"{database}.json.gz"

    def shown(self, database):
        """By job name, what the release read of the job."""
        return _load(self.record(database))

    def restore(self, db):
        """Into an empty database: a file's name or a PostgreSQL URL."""
        if "://" not in db:
            shutil.copy(self.sqlite, db)
            return
        with psycopg.connect(db) as connection:
            connection.execute(self.dump.read_bytes())


def releases():
    return [Release(folder.name) for folder in sorted(Path(__file__).parent.glob("release_*"))]


def kind(db):
    return "postgres" if "://" in db else "sqlite"


@cache
def _load(file):
    return json.loads(gzip.decompress(file.read_bytes()))
