"""The folder of one release: its plug-ins, its databases, its export and what it showed of them."""

import gzip
import json
import os
from functools import cache
from importlib import import_module
from pathlib import Path

import psycopg

DATABASES = ("sqlite", "postgres")
EXPORT = "export"
"""Names the record of the export's jobs, as the release showed them after importing them."""


class Release:
    def __init__(self, name):
        self.name = name
        self.folder = Path(__file__).with_name(name)
        self.jobs = import_module(f"tests.releases.{name}.jobs")
        plugins = self.folder.glob("plugins/[!_]*.py")  # The others are helper modules.
        self.plugins = os.pathsep.join(map(str, sorted(plugins)))
        self.sqlite = self._plain_or_packed("sqlite.db")
        self.dump = self._plain_or_packed("postgres.sql")
        self.export = self.folder / "jobs.vuelta"

    def record(self, source):
        return self.folder / f"{source}.json.gz"

    def shown(self, source):
        """By job name, what the release read of the job, in a database or from its export."""
        return _load(self.record(source))

    def restore(self, db):
        """Into an empty database: a file's name or a PostgreSQL URL."""
        if "://" not in db:
            Path(db).write_bytes(unpacked(self.sqlite))
            return
        with psycopg.connect(db) as connection:
            connection.execute(unpacked(self.dump))

    def write_inputs(self, folder):
        """Write the files that the options of its jobs name."""
        for name, text in getattr(self.jobs, "FILES", {}).items():
            Path(folder, name).write_text(text, encoding="utf-8")

    def _plain_or_packed(self, name):
        """Only release 1's databases are not gzipped."""
        plain = self.folder / name
        return plain if plain.exists() else self.folder / f"{name}.gz"


def releases():
    return [Release(folder.name) for folder in sorted(Path(__file__).parent.glob("release_*"))]


def kind(db):
    return "postgres" if "://" in db else "sqlite"


def unpacked(file):
    data = file.read_bytes()
    return gzip.decompress(data) if file.suffix in (".gz", ".vuelta") else data


@cache
def _load(file):
    return json.loads(unpacked(file))
