"""What a long queue, thousands of past workers and a mix of jobs cost."""

import os
import random
import subprocess
import time
from contextlib import suppress

import psutil
from sqlalchemy import insert, select

from tests.cluster import Command, descendants
from tests.slicing import new_process
from vuelta.service import Client
from vuelta.service.jobs.records import Effort, Tally
from vuelta.service.store import tables
from vuelta.service.store.queue import leases

from .bench import row, typical

PAST_WORKERS = 10_000
MIX_SECONDS = 20
"""For each job."""


def queue(bench):
    """The jobs are copies of one `queens 8`, each with its four pieces."""
    for database in bench.databases():
        row(
            database,
            "claim, ms",
            "a little later",
            "with the jobs ahead another worker's",
            "list, s",
            "status, s",
        )
        client, stored = Client(), 1
        client.submit("queens", n=8)
        for size in (5, 5_000, 100_000):
            copy_first_job(client, size - stored)
            stored = size
            listed = _wall(bench, "jobs") if size <= 5_000 else "-"
            at_once = _claim(client)
            if not client._database.is_sqlite:  # As its autovacuum does within a minute.
                with client._database.single() as connection:
                    connection.exec_driver_sql("ANALYZE")
            claims = at_once, _claim(client), _claim_behind_others(client)
            row(size, *claims, listed, _wall(bench, "status 1"))


def copy_first_job(client, copies):
    with client._database.write() as connection:
        job = connection.execute(select(tables.job).limit(1)).one()._asdict()
        pieces = connection.execute(
            select(tables.piece).where(tables.piece.c.job_id == job.pop("id"))
        )
        pieces = [
            {key: getattr(each, key) for key in ("origin", "start", "end", "low", "high")}
            for each in pieces
        ]
        job |= {"state": "queued", "started_at": None, "turn_at": 0}
        ids = connection.execute(insert(tables.job).returning(tables.job.c.id), [job] * copies)
        rows = [piece | {"job_id": id} for id in ids.scalars().all() for piece in pieces]
        connection.execute(insert(tables.piece), rows)


def _claim(client):
    process = new_process(client)

    def once():
        began = time.perf_counter()
        assert process.claim()
        seconds = time.perf_counter() - began
        leases.release(client._database, process.id)
        return 1000 * seconds

    return typical(once, 51)


def _claim_behind_others(client):
    def retree(tree):
        with client._database.write() as connection:
            changed = tables.job.update().where(tables.job.c.id > 1)
            connection.execute(changed.values(tree=tree, priority=int(tree != own)))

    own = client.job(1).status()["tree"]
    retree("unknown-1")
    try:
        return _claim(client)
    finally:
        retree(own)


def past_workers(bench):
    """Each has left its row, and for each of its processes an effort, a piece and a tally."""
    row("", "processes of each", "status, s", "before them", "workers, s")
    for database in bench.databases():
        for processes in (1, 8):
            client = Client()
            job = client.submit("queens", n=20)
            lease = new_process(client).claim()
            before = _wall(bench, f"status {job.id}")
            _add_past_workers(client, lease, processes)
            row(
                database,
                processes,
                _wall(bench, f"status {job.id}"),
                before,
                _wall(bench, "workers"),
            )
            job.cancel()


def _add_past_workers(client, lease, processes):
    worker = {"host": "node", "pid_space": "node", "pid": 1, "driver": "local", "version": "0"}
    worker |= {"slots": processes, "started_at": 0, "alive_until": 0}
    start, of_job = lease.remainder.start, {"job_id": lease.job}
    piece = of_job | {
        "state": "done",
        "origin": start,
        "start": start,
        "end": start,
        "low": 0,
        "high": 0,
    }
    with client._database.write() as connection:

        def add(table, rows):
            return connection.execute(insert(table).returning(table.c[0]), rows).scalars().all()

        workers = add(tables.worker, [worker] * PAST_WORKERS)
        effort = of_job | vars(Effort(slices=9, cpu_seconds=27)) | {"committed_at": 0}
        add(
            tables.effort,
            [effort | {"worker_id": id, "pid": pid} for id in workers for pid in range(processes)],
        )
        pieces = add(tables.piece, [piece] * PAST_WORKERS * processes)
        tally = of_job | {"branch": start[0]}
        add(tables.tally, [tally | {"piece_id": id} | vars(Tally(id, 0, 99 * id)) for id in pieces])


def mix(bench):
    """Hard knapsacks that take turns on one process, beside the same ones each by itself."""
    files = [_hard_knapsack(bench.folder, seed) for seed in range(5)]
    alone = [_work_on(bench, [file])[0][0] for file in files]
    node_seconds = [stats["cpu_seconds"] / stats["nodes"] for stats in alone]
    row("jobs", "time over that of running them in turn", "MB")
    for jobs in (3, 5):
        mixed, megabytes = _work_on(bench, files[:jobs])
        in_turn = sum(
            stats["nodes"] * each for stats, each in zip(mixed, node_seconds, strict=False)
        )
        row(jobs, sum(stats["cpu_seconds"] for stats in mixed) / in_turn, megabytes)


def _hard_knapsack(folder, seed):
    """Even weights and an odd capacity keep the bound out of reach, so its table fills up."""
    rng, file = random.Random(seed), folder / f"hard{seed}.csv"
    weights = [2 * rng.randint(10**12, 10**13) for _ in range(120)]
    rows = (f"{weight},{weight + rng.randint(0, 9)}\n" for weight in weights)
    file.write_text("weight,value\n" + "".join(rows))
    return file, sum(weights) // 2 | 1


def _work_on(bench, files):
    """Gives each job's statistics, and the megabytes of the worker's largest process."""
    os.environ["VUELTA_DB"] = str(bench.folder / f"{time.monotonic()}.db")
    client = Client()
    jobs = [client.submit("knapsack", file=file, capacity=capacity) for file, capacity in files]
    worker = Command(bench.folder).start("worker", "-j", 1, "--time-limit", MIX_SECONDS * len(jobs))
    peak = 0
    while worker.poll() is None:
        with suppress(psutil.Error):
            sizes = (psutil.Process(pid).memory_info().rss for pid in descendants(worker.pid))
            peak = max(peak, 0, *sizes)
        time.sleep(0.5)
    assert all(job.state != "done" for job in jobs)
    return [job.status()["stats"] for job in jobs], peak / 2**20


def _wall(bench, words):
    return typical(lambda: bench.vuelta(*words.split(), output=subprocess.DEVNULL).wall)


SECTIONS = {"queue": queue, "past-workers": past_workers, "mix": mix}
