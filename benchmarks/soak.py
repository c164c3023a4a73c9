"""Strike a real cluster with random faults, and compare every job with a run that had none.

    python -m benchmarks.soak --faults 1000 --seed 1

Half of the faults fall on PostgreSQL, which has a standby, and half on SQLite. Throughout, one of
the three workers also gets each message twice and loses the replies to half of its commits. The
only thing done for the cluster is what a service manager would do: start a worker again that was
stopped or killed.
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

import psutil

from tests.cluster import Command, children, descendants, is_running, signal_each, worker_processes
from tests.proxy import Proxy
from tests.replication import Pair
from tests.servers import Redis, until
from vuelta.service import Client
from vuelta.service.store.jobs.job_rows import queue_name

from .bench import PUZZLE, ROOT

LEASE_SECONDS = 2
JOBS_AT_ONCE = 2
WILD = ROOT / "tests/plugins/wild.py"
STOP_SIGNALS = signal.SIGTERM, signal.SIGHUP, signal.SIGINT
UNEVEN_PART = "sleep $(( {part} % 29 ? 0 : 3 )).02; echo $(( 1 << {part} ))"
"""A few of these parts outlast a lease. Each counts a bit of its own, so no two errors cancel."""
JOBS = [
    ("queens", {"n": 12, "find": "all", "strategy": "textbook"}),
    ("queens", {"n": 18}),
    ("magic", {"n": 4, "find": "all", "strategy": "textbook"}),
    ("knight", {"board": "5x7", "strategy": "guided"}),
    ("queens", {"n": 10, "find": "first", "strategy": "textbook"}),
    ("ga-sudoku", {"puzzle": PUZZLE, "fitness": "weighted", "seeds": "1-60"}),
    ("program", {"parts": 60, "count": "last", "words": ["sh", "-c", UNEVEN_PART]}),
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
    """Three Celery workers, which reach the servers through proxies. The faults are its methods."""

    def __init__(self, folder, pair, rng):
        self.command, self.pair, self.rng = Command(folder), pair, rng
        self.redis = Redis().start()
        self.proxies, db = [Proxy(self.redis)], str(folder / "soak.db")
        if pair:
            self.proxies += [Proxy(pair.primary), Proxy(pair.standby)]
            db = pair.url(pair.primary.new_database().rpartition("/")[2])
        self.client = Client(db, self.redis.url)
        for proxy in self.proxies[1:]:
            db = proxy.in_front_of(db)
        os.environ["VUELTA_DB"] = db
        os.environ["VUELTA_BROKER"] = self.proxies[0].in_front_of(self.redis.url)
        self.lost_slices = 0
        self.cache, self.doomed, self.seen = Path(os.environ["NUMBA_CACHE_DIR"]), [], set()
        self.workers = [self._worker(place) for place in range(3)]
        self.faults = [
            self.kill_process,
            self.kill_fork_server,
            self.kill_supervisor,
            self.kill_group,
            self.signal_group,
            self.signal_each_process,
            self.freeze_worker,
            self.flush_redis,
            self.restart_redis,
            self.send_junk,
            self.silence_connections,
            self.hang_a_plugin,
            self.crash_a_plugin,
            self.damage_the_cache,
        ]
        if pair:
            self.faults += [self.restart_postgres, self.fail_over, self.fail_over_losing_rows]

    def _worker(self, place):
        mischief = {} if place else {"PYTHONPATH": str(ROOT / "tests/plugins/mischief")}
        worker = self.command.start("worker", "-j", 1, **mischief)
        until(lambda: "is ready" in worker.output())
        return worker

    def note_processes(self):
        for worker in self.workers:
            with suppress(psutil.Error):
                self.seen.update(psutil.Process(worker.pid).children(recursive=True))

    def kill_process(self, place):
        signal_each(until(lambda: worker_processes(self.workers[place].pid)), signal.SIGKILL)

    def kill_fork_server(self, place):
        signal_each(until(lambda: children(self.workers[place].pid)), signal.SIGKILL)

    def kill_supervisor(self, place):
        self._end(place, [self.workers[place].pid], signal.SIGKILL)

    def kill_group(self, place):
        self._end(place, [-self.workers[place].pid], signal.SIGKILL)

    def signal_group(self, place):
        self._end(place, [-self.workers[place].pid], self.rng.choice(STOP_SIGNALS))

    def signal_each_process(self, place):
        self._end(place, self._family(place), self.rng.choice(STOP_SIGNALS))

    def _end(self, place, pids, number):
        signal_each(pids, number)
        code = self.workers[place].wait(15)
        assert code == (-number if number == signal.SIGKILL else 0), self.workers[place].output()
        self.workers[place] = self._worker(place)

    def _family(self, place):
        return [self.workers[place].pid, *descendants(self.workers[place].pid)]

    def freeze_worker(self, place):
        signal_each(family := self._family(place), signal.SIGSTOP)
        time.sleep(LEASE_SECONDS + 1)
        signal_each(family, signal.SIGCONT)

    def flush_redis(self, place):
        self.redis.client.flushall()

    def restart_redis(self, place):
        self._restart(self.redis)

    def restart_postgres(self, place):
        self._restart(self.pair.primary)

    def fail_over(self, place, meanwhile=lambda: None):
        """Promote the standby while it lags, so that the latest claims and commits are lost."""
        self.pair.catch_up()
        self.pair.lag()
        meanwhile()
        time.sleep(self.rng.uniform(0.2, LEASE_SECONDS))
        name = self.client._database.url.database
        slices = "SELECT coalesce(sum(slices), 0) FROM effort"
        self.lost_slices += self.pair.primary.ask(slices, name) - self.pair.standby.ask(
            slices, name
        )
        self.pair.fail_over()
        self.pair.rebuild_standby()

    def fail_over_losing_rows(self, place):
        """Also lose a new worker's row, and a job that the workers have begun."""

        def add_rows():
            self.client.submit("queens", n=13, strategy="textbook", priority=1)
            self.kill_group(place)

        self.fail_over(place, add_rows)

    def _restart(self, server):
        server.stop()
        time.sleep(self.rng.uniform(0, 1.5 * LEASE_SECONDS))
        server.start()

    def send_junk(self, place):
        self.redis.client.lpush(queue_name(self.client._database), self.rng.randbytes(20), "{}")

    def silence_connections(self, place):
        for proxy in self.proxies:
            proxy.silence()

    def hang_a_plugin(self, place):
        (pids := self.command.folder / "pids").unlink(missing_ok=True)
        job = self.client.submit("wild", act="hang with a child", seeds=1, priority=1)
        until(pids.exists)
        self.note_processes()
        job.cancel()

    def crash_a_plugin(self, place):
        act = self.rng.choice(["segfault", "exit at once", "interrupt", "fill the memory"])
        self.doomed.append(self.client.submit("wild", act=act, seeds=1, priority=1))

    def damage_the_cache(self, place):
        """A new process then meets the damaged file."""
        file = self.rng.choice(sorted(self.cache.glob("kernels/*/vuelta.*")))
        content = bytearray(file.read_bytes())
        content[self.rng.randrange(len(content))] ^= 1
        file.write_bytes(content)
        self.kill_process(place)

    def left_over(self):
        """Stop the workers, and give those processes ever seen that are still there."""
        self.note_processes()
        for worker in self.workers:
            worker.terminate()
        assert [worker.wait(15) for worker in self.workers] == [0] * 3
        return [each for each in self.seen if each.is_running() and is_running(each.pid)]

    def close(self):
        self.command.stop_all()
        self.redis.stop()
        for proxy in self.proxies:
            proxy.close()


def soak(cluster, faults, expected, struck):
    client, submitted, upcoming = cluster.client, [], cycle(range(len(JOBS)))
    for _ in range(faults):
        while sum(job.state in ("queued", "running") for _, job in submitted[-20:]) < JOBS_AT_ONCE:
            problem, options = JOBS[which := next(upcoming)]
            submitted.append((which, client.submit(problem, **options)))
        time.sleep(cluster.rng.uniform(0, 1))
        cluster.note_processes()
        fault = cluster.rng.choice(cluster.faults)
        fault(cluster.rng.randrange(len(cluster.workers)))
        struck[fault.__name__] += 1
        assert [worker.poll() for worker in cluster.workers] == [None] * 3, "a worker left"
    for which, job in submitted:
        assert fingerprint(job.wait(600)) == expected[which], job.status()
    assert {job.wait(600).state for job in cluster.doomed} <= {"failed"}
    assert cluster.left_over() == []
    return len(submitted), sum(job.status()["stats"]["retries"] for _, job in submitted)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    logging.getLogger("vuelta").setLevel(logging.ERROR)
    rng, struck = random.Random(arguments.seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(NUMBA_CACHE_DIR=f"{folder}/cache", VUELTA_PLUGINS=str(WILD))
        calm = Client(Path(folder, "calm.db"))
        expected = [fingerprint(calm.run(problem, **options)) for problem, options in JOBS]
        os.environ.update(VUELTA_SLICE_SECONDS="0.2", VUELTA_LEASE_SECONDS=str(LEASE_SECONDS))
        with Pair() as servers:
            for name, pair in (("PostgreSQL", servers), ("SQLite", None)):
                cluster = Cluster(Path(folder), pair, rng)
                try:
                    jobs, retries = soak(cluster, arguments.faults // 2, expected, struck)
                except BaseException:
                    print(*(each.output()[-3000:] for each in cluster.workers), sep="\n---\n")
                    raise
                finally:
                    cluster.close()
                lost = f"{cluster.lost_slices} commits lost in failovers"
                print(f"{name}: {jobs} jobs exact, {retries} pieces taken back, {lost}", flush=True)
    print(f"{struck.total()} faults:", dict(struck))


if __name__ == "__main__":
    main()
