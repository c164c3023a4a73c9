"""How many commits a second one PostgreSQL takes, from workers that sleep through their slices.

The workers are threads that claim, ask for the demand and commit with the real code. They share
the machine with the server, so the server's own CPU time for a commit is shown too.
"""

import multiprocessing
import os
import random
import threading
import time

import psutil
import psycopg

from tests.cutting import new_slot
from vuelta.service import Client
from vuelta.service.jobs.records import Gains, Part, Tally
from vuelta.service.store import pieces

from .bench import row

SECONDS = 21
OPEN_PIECES = 1000
"""As in a job for a thousand workers, so that each query has as much to read."""
PROCESSES = 4


class Sleeper:
    def __init__(self, spec, seconds):
        self.spec, self.seconds = spec, seconds

    def advance(self, lease, standing, room, allowance):
        time.sleep(self.seconds)
        return Gains([lease.part], {lease.part.start[0]: Tally(count=1, nodes=1)})


def _simulate(threads, slice_seconds, stop):
    def work(number):
        client = Client()
        slot, sleeper = new_slot(client), Sleeper(client.job("last")._spec, slice_seconds)
        slot.advancer = lambda job: sleeper
        slot.holder = slot.holder._replace(pid=number)
        time.sleep(random.uniform(0, slice_seconds))  # Real workers are not in step.
        while not stop.is_set():
            if lease := slot.claim():
                slot.commit(lease, slot.advance(lease)[0])

    crew = [threading.Thread(target=work, args=[number]) for number in range(threads)]
    for thread in crew:
        thread.start()
    for thread in crew:
        thread.join()


def commits(bench):
    row(
        "workers",
        "slice",
        "commits a second",
        "of those offered",
        "server CPU ms each",
        "waiting on locks",
    )
    with bench.postgres("max_connections=1100") as server:
        for workers, slice_seconds in [(64, 3), (256, 3), (1000, 3), (64, 0.05), (256, 0.05)]:
            url = os.environ["VUELTA_DB"] = server.new_database()
            client = Client()
            job = client.submit("queens", n=20)
            with client._database.write() as connection:
                spare = [Part((0, at), (0, at + 1), 0, 0) for at in range(OPEN_PIECES)]
                pieces.add(connection, job.id, spare)
            client.close()
            stop = multiprocessing.Event()
            share = workers // PROCESSES, slice_seconds, stop
            crews = [
                multiprocessing.Process(target=_simulate, args=share) for _ in range(PROCESSES)
            ]
            for crew in crews:
                crew.start()
            time.sleep(4 + workers / 40)
            rate, cpu, waiting = _observe(url, psutil.Process(server.process.pid))
            stop.set()
            for crew in crews:
                crew.join()
            assert job.result["count"] == job.status()["stats"]["slices"]
            client.close()
            row(workers, slice_seconds, rate, f"{rate * slice_seconds / workers:.0%}", cpu, waiting)


def _observe(url, server):
    def reading():
        cpu = sum(sum(each.cpu_times()[:2]) for each in server.children())
        (slices,) = connection.execute("SELECT coalesce(sum(slices), 0) FROM effort").fetchone()
        return time.monotonic(), int(slices), cpu

    with psycopg.connect(url, autocommit=True) as connection:
        before, waiting = reading(), []
        for _ in range(SECONDS):
            time.sleep(1)
            locked = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
            waiting.append(connection.execute(locked).fetchone()[0])
        seconds, slices, cpu = (now - then for now, then in zip(reading(), before, strict=True))
    return slices / seconds, 1000 * cpu / slices, sum(waiting) / len(waiting)


SECTIONS = {"commits": commits}
