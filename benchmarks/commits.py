"""How many commits a second one PostgreSQL takes, from workers that sleep through their slices.

Each worker holds a lease, and claims and commits with the real code. Every 32 have a supervisor, as
on a machine with so many cores. A few processes play them all in turn, since a thread for each
would leave the server little of this machine. Pooled workers share their process's connection.
"""

import multiprocessing
import os
import time
from collections import deque

import psutil
import psycopg

from tests.in_process import plan
from tests.servers import until
from vuelta.service import Client
from vuelta.service.jobs.records import LeaseId, Remainder, SliceResult, Tally
from vuelta.service.settings import Settings
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import job_rows
from vuelta.service.store.queue import leases, pieces
from vuelta.workers.process.loop import WorkerProcess
from vuelta.workers.process.runner_cache import CachedRunner, RunnerCache
from vuelta.workers.supervisor.loop import ROUND_SECONDS
from vuelta.workers.supervisor.maintenance import Maintenance
from vuelta.workers.supervisor.registration import Registration
from vuelta.workers.supervisor_connection import Link

from .bench import row

CASES = [(64, 3, False), (256, 3, False), (1000, 3, False), (1000, 3, True), (1000, 0.1, True)]
"""Workers, seconds in a slice, and whether they are pooled. The last asks more than can be done."""
SECONDS = 21
PROCESSES = 8
CORES = 32
WARM_SLICES = 6
"""By then a connection has prepared its statements."""


class Sleeper:
    is_filling_memo = False

    def __init__(self, spec):
        self.spec = spec

    def run(self, lease, totals, room, allowance):
        return SliceResult([lease.remainder], {lease.remainder.start[0]: Tally(count=1, nodes=1)})


class Machine:
    """What one supervisor asks of the database in each of its rounds."""

    def __init__(self, settings, processes):
        self.database, self.held, self.due = Database(settings), {}, 0
        self.registration = Registration(self.database, settings.lease_seconds, "test", processes)
        self.maintenance = Maintenance(self.database, self.registration, settings.lease_seconds)

    def tick(self):
        if time.monotonic() >= self.due:
            self.due = time.monotonic() + ROUND_SECONDS
            self.registration.heartbeat(None)
            leases.seconds_left(self.database, list(self.held.values()))
            self.maintenance.round()


def _play(players, slice_seconds, pooled, stop):
    settings, firsts = Settings.load(), range(0, players, CORES)
    machines = [Machine(settings, min(CORES, players - first)) for first in firsts]
    sleeper, turns = Sleeper(job_rows.spec(machines[0].database, 1)), deque()
    for number in range(players):
        machine = machines[number // CORES]
        process = WorkerProcess(settings, machine.registration.worker, Link())
        process.runners = RunnerCache(lambda lease: CachedRunner(sleeper, 0, [], None))
        process.pid = number
        process.database = machines[0].database if pooled else process.database
        turns.append((machine, process, None, time.monotonic() + slice_seconds * number / players))
    while not stop.is_set():
        machine, process, lease, due = turns.popleft()
        time.sleep(max(0, due - time.monotonic()))
        if lease:
            process.commit(lease, process.run_slice(lease))
        if lease := process.claim():
            machine.held[process] = LeaseId(lease.piece, lease.token)
        turns.append((machine, process, lease, time.monotonic() + slice_seconds))
        machine.tick()


def commits(bench):
    row("workers", "slice", "pooled", "commits a second", "of those due", "server ms", "locked")
    with bench.postgres("max_connections=1100") as server:
        for simulated, slice_seconds, pooled in CASES:
            url = os.environ["VUELTA_DB"] = server.new_database()
            client = Client()
            job = client.job(client._backend.store([plan("queens", {"n": 20})])[0])
            with client._database.write() as connection:
                spans = [Remainder((0, at), (0, at + 1), 0, 0) for at in range(simulated)]
                pieces.add(connection, job.id, spans)
            client.close()
            stop = multiprocessing.Event()
            share = simulated // PROCESSES, slice_seconds, pooled, stop
            players = [multiprocessing.Process(target=_play, args=share) for _ in range(PROCESSES)]
            for player in players:
                player.start()
            try:
                rate, *load = _observe(url, psutil.Process(server.process.pid), simulated)
            finally:
                stop.set()
                for player in players:
                    player.join()
            assert job.result["count"] == job.status()["stats"]["slices"]
            client.close()
            row(
                simulated,
                slice_seconds,
                pooled,
                rate,
                f"{rate * slice_seconds / simulated:.0%}",
                *load,
            )


def _observe(url, server, simulated):
    """Commits a second, the server's CPU time for each, and how many wait for a lock."""

    def ask(query):
        time.sleep(1)
        return int(connection.execute(query).fetchone()[0])

    def reading():
        slices, now = ask("SELECT sum(slices) FROM effort"), time.monotonic()
        return now, slices, sum(sum(each.cpu_times()[:2]) for each in server.children())

    with psycopg.connect(url, autocommit=True) as connection:
        warm = f"SELECT count(*) FROM effort WHERE slices >= {WARM_SLICES}"
        until(lambda: ask(warm) == simulated, 90)
        locked = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        before = reading()
        waiting = [ask(locked) for _ in range(SECONDS)]
        seconds, slices, cpu = (now - then for now, then in zip(reading(), before, strict=True))
    return slices / seconds, 1000 * cpu / slices, sum(waiting) / len(waiting)


SECTIONS = {"commits": commits}
