"""What the service costs around the kernels."""

import os
import subprocess
import sys
import time

import psutil

from tests.cluster import Command
from tests.servers import Redis, until
from vuelta.service import Client

from .bench import PUZZLE, measure, row, typical

MINUTE_JOB = {"n": 20}
BARE_KERNEL = f"""
from vuelta.service.jobs.searching import serial
from vuelta.service.catalogue import registry
tree = registry.built_in("queens").tree("halves-1", {MINUTE_JOB}, None, "count")
print(serial.solve(tree, "count").cpu_seconds)
"""


def startup(bench):
    bench.job("queens", 8)
    for words in ("--help", "status last", "run queens 8"):
        row(words, typical(lambda words=words: bench.vuelta(*words.split()).wall, 7), "s")


def scaling(bench):
    """Celery workers on Redis and PostgreSQL, from the submission to the end of the job."""
    bare = float(measure([sys.executable, "-c", BARE_KERNEL]).output)
    row("queens 20", "wall", "workers' CPU", "in slices", "wall over that", "pieces", "MB each")
    row("bare kernel", "-", bare)
    redis, command, walls = Redis().start(), Command(bench.folder), []
    try:
        with bench.postgres() as server:
            os.environ.update(VUELTA_DB=server.new_database(), VUELTA_BROKER=redis.url)
            client = Client()
            for count in (1, 2):
                command.start("worker", "-j", 1)
                until(lambda count=count: len(client.workers()) == count)
                client.submit("queens", n=17).wait()
                family = [psutil.Process(each.pid) for each in command.started]
                family += [child for each in family for child in each.children(recursive=True)]
                cpu, began = _cpu(family), time.perf_counter()
                stats = client.submit("queens", **MINUTE_JOB).wait().status()["stats"]
                walls.append(time.perf_counter() - began)
                # Forks share memory. This measure divides each page among those that share it.
                megabytes = sum(each.memory_full_info().pss for each in family) / count / 2**20
                row(
                    f"{count} workers",
                    walls[-1],
                    _cpu(family) - cpu,
                    stats["cpu_seconds"],
                    count * walls[-1] / stats["cpu_seconds"],
                    stats["pieces"],
                    megabytes,
                )
    finally:
        command.stop_all()
        redis.stop()
    row("speed-up", walls[0] / walls[1], "one worker's wall over the bare kernel", walls[0] / bare)


def _cpu(processes):
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def storing(bench):
    for database in bench.databases():
        bench.job("queens", 6, "--find", "all")
        row(database, "seconds", "MB")
        _show(bench, "run knight 6 --find all")
        for query in ("--count --where r3c3=25", "--count --where closed", "--count --distinct"):
            _show(bench, f"solutions last --partial {query}")
        for query in ("--limit 20", "--limit 20 --distinct --where r3c3=25", "--format csv"):
            _show(bench, f"solutions last --partial {query}")


def seeds(bench):
    for database in bench.databases():
        row(database, "seconds", "MB")
        _show(
            bench,
            f"run ga-sudoku {PUZZLE} --generations 20 --seeds 1-100000",
            "100,000 short seeds",
        )
        _show(bench, "stats last")
        _show(bench, "run warnsdorff 8 --seeds 1-100000")
        _show(bench, "stats last")


def _show(bench, words, title=None):
    measured = bench.vuelta(*words.split(), output=subprocess.DEVNULL)
    row(title or words, measured.wall, measured.megabytes)


SECTIONS = {each.__name__: each for each in (startup, scaling, storing, seeds)}
