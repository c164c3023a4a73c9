"""Working on jobs in this process. A seeded generator makes every choice that timing would."""

import random
import socket
import sys
from unittest.mock import patch

from tests.in_process import forget_users_code
from vuelta.service.catalogue import lookup
from vuelta.service.contract.tree import SLICE_OVER, allow
from vuelta.service.plugins.code.key import own_key
from vuelta.service.processes.machine import pid_space
from vuelta.service.store.queue import workers
from vuelta.workers.messages import Assignment
from vuelta.workers.process.code_version import ProcessCode
from vuelta.workers.process.loop import WorkerProcess
from vuelta.workers.slices import search
from vuelta.workers.supervisor_connection import Link

ELSEWHERE_ON_THIS_HOST = f"{pid_space()} and a container"
"""A real worker's maintenance leaves a worker with this `pid_space` alone, as out of its sight."""


def new_process(client, processes=1):
    """Register a worker that claims to have so many processes, and return one of them."""
    identity = {"host": socket.gethostname(), "pid_space": ELSEWHERE_ON_THIS_HOST, "pid": 0}
    worker = workers.register(client._database, 3600, **identity, driver="test", slots=processes)
    process = WorkerProcess(client._backend.settings, worker, _Link())
    process.database = client._database
    process.code = process._choice._code = _AnyCode(
        client._database, process.link, process.with_retries
    )
    return process


class _OwnPlugins:
    """The plug-ins of VUELTA_PLUGINS, which are looked at only if a job needs them."""

    def __iter__(self):
        return (each.inventory for each in lookup.own_plugins())


class _Link(Link):
    @property
    def assignment(self):
        return Assignment(key_id=own_key().id, own_plugins=_OwnPlugins())


class _AnyCode(ProcessCode):
    """A `ProcessCode` that forgets its last version, where a real process would retire."""

    def fits(self, job):
        return True

    def prepare(self, lease, plan):
        self._version = None
        super().prepare(lease, plan)

    def _load(self, version):
        forget_users_code()
        with (
            patch("logging.basicConfig"),
            patch("sys.addaudithook"),
            patch.object(sys, "dont_write_bytecode", False),
        ):
            super()._load(version)


def leave_all(client):
    """End the workers of this module's processes, which `status` would count on."""
    with client._database.write() as connection:
        connection.exec_driver_sql("UPDATE worker SET alive_until = 0 WHERE driver = 'test'")


def miscounting(process):
    """Make a process count one too many in each slice, as a bad memory chip might."""
    run_slice = process.run_slice

    def faulty(lease):
        result = run_slice(lease)
        next(iter(result.tallies.values())).count += 1
        return result

    process.run_slice = faulty
    return process


def solve(client, problem, **options):
    """Submit a job, and work it to its end in this process."""
    job = client.submit(problem, **options)
    new_process(client).drain()
    assert job.state == "done", job.status()["error"]
    return job


def work_at_random(client, seed, nodes=40, slices=None):
    """Work as several processes, with slices of any length that overlap, and repeated commits."""
    rng = random.Random(seed)
    processes = [new_process(client, rng.randint(1, 3)) for _ in range(rng.randint(1, 3))]
    step, under_way, commits = search._Slice.step, [], 0

    def short_step(work, path, end):
        work.allowance[0] = rng.randint(0, nodes)
        following = step(work, path, end)
        work.allowance[0] = SLICE_OVER if rng.random() < 0.3 else 1
        return following

    with patch.object(search._Slice, "step", short_step):
        while commits != slices:
            process = rng.choice(processes)
            if rng.random() < 0.6 or not under_way:
                if lease := process.claim():
                    seeded = process.runners[lease].runner.spec.find is None
                    process.monitor.allowance = allow(rng.randint(0, nodes) if seeded else 1)
                    under_way.append((process, lease, process.run_slice(lease)))
                    continue
                if not under_way:
                    break
            process, lease, result = under_way.pop(rng.randrange(len(under_way)))
            for _ in range(rng.choice([1, 1, 2])):
                process.commit(lease, result)
            commits += 1
        for process, lease, result in under_way:
            process.commit(lease, result)
