"""How many commits a second one PostgreSQL takes, from workers that sleep through their slices.

Each worker holds a lease, and claims and commits with the real code. Every 32 have a keeper, as on
a machine with so many cores. A few processes play them all in turn, since a thread for each would
leave the server little of this machine. Pooled workers share the connection of their process.
"""

import multiprocessing
import os
import time
from collections import deque

import psutil
import psycopg

from tests.servers import until
from vuelta.service import Client
from vuelta.service.jobs.plans import plan
from vuelta.service.jobs.records import Remainder, SliceResult, Tally
from vuelta.service.settings import Settings
from vuelta.service.store import jobs, pieces
from vuelta.workers import maintenance as maintenance_module
from vuelta.workers.maintenance import Maintenance
from vuelta.workers.process import WorkerProcess

from .bench import row

CASES = [(64, 3, False), (256, 3, False), (1000, 3, False), (1000, 3, True), (1000, 0.1, True)]
"""Workers, seconds in a slice, and whether they are pooled. The last asks more than can be done."""
SECONDS = 21
PROCESSES = 8
SLOTS = 32
WARM_SLICES = 6
"""By then a connection has prepared its statements."""


class Sleeper:
    def __init__(self, spec):
        self.spec = spec

    def run(self, lease, totals, room, allowance):
        return SliceResult([lease.remainder], {lease.remainder.start[0]: Tally(count=1, nodes=1)})


def _play(workers, slice_seconds, pooled, stop):
    maintenance_module._is_alive = lambda pid: True  # The workers' process ids are made up.
    settings, firsts = Settings.load(), range(0, workers, SLOTS)
    maintainers = [Maintenance(settings, "test", min(SLOTS, workers - first)) for first in firsts]
    sleeper, turns = Sleeper(jobs.spec(maintainers[0].database, 1)), deque()
    for number in range(workers):
        process = WorkerProcess(settings, maintainers[number // SLOTS].worker, stop.is_set)
        process.runner, process.process_id = (
            lambda job: sleeper,
            process.process_id._replace(pid=number),
        )
        process.database = maintainers[0].database if pooled else process.database
        turns.append((process, None, time.monotonic() + slice_seconds * number / workers))
    while not stop.is_set():
        process, lease, due = turns.popleft()
        time.sleep(max(0, due - time.monotonic()))
        if lease:
            process.commit(lease, process.run_slice(lease)[0])
        turns.append((process, process.claim(), time.monotonic() + slice_seconds))
        for maintenance in maintainers:
            maintenance.tick()


def commits(bench):
    row("workers", "slice", "pooled", "commits a second", "of those due", "server ms", "locked")
    with bench.postgres("max_connections=1100") as server:
        for workers, slice_seconds, pooled in CASES:
            url = os.environ["VUELTA_DB"] = server.new_database()
            client = Client()
            job = client.job(client._backend.store(plan("queens", {"n": 20})))
            with client._database.write() as connection:
                spans = [Remainder((0, at), (0, at + 1), 0, 0) for at in range(workers)]
                pieces.add(connection, job.id, spans)
            client.close()
            stop = multiprocessing.Event()
            share = workers // PROCESSES, slice_seconds, pooled, stop
            players = [multiprocessing.Process(target=_play, args=share) for _ in range(PROCESSES)]
            for player in players:
                player.start()
            try:
                rate, *load = _observe(url, psutil.Process(server.process.pid), workers)
            finally:
                stop.set()
                for player in players:
                    player.join()
            assert job.result["count"] == job.status()["stats"]["slices"]
            client.close()
            row(
                workers, slice_seconds, pooled, rate, f"{rate * slice_seconds / workers:.0%}", *load
            )


def _observe(url, server, workers):
    """Commits a second, the server's CPU time for each, and how many wait for a lock."""

    def ask(query):
        time.sleep(1)
        return int(connection.execute(query).fetchone()[0])

    def reading():
        slices, now = ask("SELECT sum(slices) FROM effort"), time.monotonic()
        return now, slices, sum(sum(each.cpu_times()[:2]) for each in server.children())

    with psycopg.connect(url, autocommit=True) as connection:
        warm = f"SELECT count(*) FROM effort WHERE slices >= {WARM_SLICES}"
        until(lambda: ask(warm) == workers, 90)
        locked = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        before = reading()
        waiting = [ask(locked) for _ in range(SECONDS)]
        seconds, slices, cpu = (now - then for now, then in zip(reading(), before, strict=True))
    return slices / seconds, 1000 * cpu / slices, sum(waiting) / len(waiting)


SECTIONS = {"commits": commits}
