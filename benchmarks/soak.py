"""Strike a real cluster with random faults, and compare every job with a run that had none.

    python -m benchmarks.soak --faults 200 --seed 1

Half of the faults fall on PostgreSQL and half on SQLite. Throughout, one of the three workers
also sends each message twice and loses the replies to half of its commits.
"""

import argparse
import hashlib
import logging
import os
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from tests.cluster import Command, children, kill_whole, signal_whole
from tests.servers import Postgres, Redis, until
from vuelta.service import Client, UnreachableError

from .bench import PUZZLE, ROOT

LEASE_SECONDS = 2
JOBS_AT_ONCE = 2
JOBS = [
    ("queens", {"n": 12, "find": "all", "strategy": "textbook"}),
    ("queens", {"n": 18}),
    ("magic", {"n": 4, "find": "all", "strategy": "textbook"}),
    ("knight", {"board": "5x7", "strategy": "guided"}),
    ("queens", {"n": 10, "find": "first", "strategy": "textbook"}),
    ("ga-sudoku", {"puzzle": PUZZLE, "fitness": "weighted", "seeds": "1-60"}),
    (
        "sudoku",
        {"puzzle": "\n".join([PUZZLE, "." * 16, PUZZLE[:45] + "." * 36] * 3), "find": "all"},
    ),
]


def fingerprint(job):
    digest = hashlib.sha256()
    for solution in job.iter_solutions() if job.result["stored"] else ():
        digest.update(str(solution).encode())
    rows = [row | {"cpu_seconds": 0} for row in job.results()]
    return job.state, job.result, job.status()["stats"]["nodes"], rows, digest.hexdigest()


class Cluster:
    def __init__(self, folder, postgres, rng):
        self.command, self.postgres, self.rng = Command(folder), postgres, rng
        self.redis = Redis().start()
        os.environ["VUELTA_DB"] = postgres.new_database() if postgres else str(folder / "soak.db")
        os.environ["VUELTA_BROKER"] = self.redis.url
        self.workers = [self._worker(place) for place in range(3)]
        self.faults = [self.kill_child, self.kill_worker, self.stop_worker, self.freeze_worker]
        self.faults += [self.flush_redis, self.restart_redis] + [self.restart_postgres] * bool(
            postgres
        )

    def _worker(self, place):
        mischief = "" if place else str(ROOT / "tests/plugins/mischief.py")
        worker = self.command.start("worker", "-j", 1, VUELTA_PLUGINS=mischief)
        until(lambda: "is ready" in worker.output())
        return worker

    def kill_child(self, place):
        os.kill(until(lambda: children(self.workers[place].pid))[0], signal.SIGKILL)

    def kill_worker(self, place):
        kill_whole(self.workers[place])
        self.workers[place] = self._worker(place)

    def stop_worker(self, place):
        self.workers[place].terminate()
        self.workers[place].wait(120)
        self.workers[place] = self._worker(place)

    def freeze_worker(self, place):
        signal_whole(self.workers[place], signal.SIGSTOP)
        time.sleep(LEASE_SECONDS + 1)
        signal_whole(self.workers[place], signal.SIGCONT)

    def flush_redis(self, place):
        self.redis.client.flushall()

    def restart_redis(self, place):
        self._restart(self.redis)

    def restart_postgres(self, place):
        self._restart(self.postgres)

    def _restart(self, server):
        server.stop()
        time.sleep(self.rng.uniform(0, 1.5 * LEASE_SECONDS))
        server.start()

    def close(self):
        self.command.stop_all()
        self.redis.stop()


def soak(cluster, faults, expected, struck):
    client, submitted, upcoming = Client(), [], cycle(range(len(JOBS)))
    for _ in range(faults):
        while sum(job.state in ("queued", "running") for _, job in submitted[-20:]) < JOBS_AT_ONCE:
            problem, options = JOBS[which := next(upcoming)]
            submitted.append((which, client.submit(problem, **options)))
        time.sleep(cluster.rng.uniform(0, 1))
        fault = cluster.rng.choice(cluster.faults)
        fault(cluster.rng.randrange(len(cluster.workers)))
        struck[fault.__name__] += 1
        with suppress(UnreachableError):  # Finds out that its connection is gone.
            client.workers()
        assert [worker.poll() for worker in cluster.workers] == [None] * 3, "a worker left"
    for which, job in submitted:
        assert fingerprint(job.wait(600)) == expected[which], job.status()
    return len(submitted), sum(job.status()["stats"]["retries"] for _, job in submitted)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    logging.getLogger("vuelta").setLevel(logging.ERROR)
    rng, struck = random.Random(arguments.seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        calm = Client(Path(folder, "calm.db"))
        expected = [fingerprint(calm.run(problem, **options)) for problem, options in JOBS]
        os.environ.update(VUELTA_SLICE_SECONDS="0.2", VUELTA_LEASE_SECONDS=str(LEASE_SECONDS))
        server = Postgres().start()
        try:
            for name, postgres in (("PostgreSQL", server), ("SQLite", None)):
                cluster = Cluster(Path(folder), postgres, rng)
                try:
                    jobs, retries = soak(cluster, arguments.faults // 2, expected, struck)
                finally:
                    cluster.close()
                print(f"{name}: {jobs} jobs exact, {retries} pieces taken back", flush=True)
        finally:
            server.remove()
    print(f"{struck.total()} faults:", dict(struck))


if __name__ == "__main__":
    main()
