"""Running and timing commands."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.cluster import PROGRAM
from tests.servers import Postgres

ROOT = Path(__file__).parents[1]
PUZZLE = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
REPEATS = 3


class Measure(NamedTuple):
    output: str
    wall: float
    cpu: float
    """Of the command and all its processes."""
    megabytes: float
    """The peak of its largest process."""


def measure(command, output=subprocess.PIPE):
    began = time.perf_counter()
    words = command if isinstance(command, str) else list(map(str, command))
    with subprocess.Popen(
        words, shell=isinstance(command, str), stdout=output, text=True
    ) as process:
        text = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    cpu = usage.ru_utime + usage.ru_stime
    return Measure(text, time.perf_counter() - began, cpu, usage.ru_maxrss / 1024)


def typical(action, repeats=REPEATS):
    return median(action() for _ in range(repeats))


def row(*cells):
    print(
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        flush=True,
    )


class Bench:
    def __init__(self, folder, peers):
        self.folder, self.peers = folder, peers
        self.corpus = Path(os.environ["VUELTA_CORPUS"]) if os.environ.get("VUELTA_CORPUS") else None
        os.environ["VUELTA_DB"] = str(folder / "vuelta.db")
        os.environ.pop("VUELTA_PLUGINS", None)
        os.environ.pop("VUELTA_BROKER", None)

    def vuelta(self, *words, **options):
        return measure([PROGRAM, *words], **options)

    def job(self, *words):
        return json.loads(self.vuelta("run", *words, "--json").output)

    def in_slices(self, *words, repeats=REPEATS):
        """The CPU time of a job inside its slices. Its result must pass the audit."""
        seconds = typical(lambda: self.job(*words, "-j", 1)["stats"]["cpu_seconds"], repeats)
        self.vuelta("verify", "last")
        return seconds

    def peer(self, name, seconds=lambda measured: measured.cpu, repeats=REPEATS, **fields):
        """The time of the quickest peer of this name that can do the work, or None."""
        times = []
        for template in self.peers[name]:
            try:
                times.append(
                    typical(lambda t=template: seconds(measure(t.format(**fields))), repeats)
                )
            except subprocess.CalledProcessError:
                continue
        return min(times, default=None)

    @contextmanager
    def postgres(self, *settings):
        server = Postgres(*settings).start()
        try:
            yield server
        finally:
            server.remove()

    def databases(self):
        """Makes each database in turn the one in use."""
        yield "SQLite"
        if Postgres.initdb:
            with self.postgres() as server:
                os.environ["VUELTA_DB"] = server.new_database()
                yield "PostgreSQL"


def beside(ours, theirs):
    return ("-", "-") if theirs is None else (theirs, ours / theirs)
