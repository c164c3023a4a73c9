"""A worker keeps within the memory and the cores that it is really given."""

import gc
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from tests.slicing import new_process
from vuelta.service.algorithms.exact_cover.trees.memo import Memo
from vuelta.service.contract.tree import SLICE_OVER, allow
from vuelta.service.plugins import Trial
from vuelta.service.processes import memory
from vuelta.service.processes.machine import usable_cores
from vuelta.service.processes.memory import MEGABYTE

GIGABYTE = 2**30
NO_LIMIT = 2**63 - 4096
UNDER_A_LIMIT_ON_ADDRESSES = """
import resource, psutil
from vuelta.service.jobs.searching import serial
from vuelta.service.problems.knight.definition import Knight

def count(board):
    tree = Knight().tree("halves-1", {"board": board, "closed": True}, None, "count")
    return serial.solve(tree, "count").count

count("6x6")
resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 300 * 2**20] * 2)
print(count("7x8"))
"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Simulate a machine of 64 GB, on which this process has the size that the test gives it."""
    machine = SimpleNamespace(rss=0, vms=0, total=64 * GIGABYTE)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: machine)
    monkeypatch.setattr("vuelta.service.processes.machine.PROC", tmp_path)
    monkeypatch.setattr(memory, "_reserved", type(memory._reserved)())
    monkeypatch.delenv("VUELTA_TABLE_MB", raising=False)
    memory._given_bytes.cache_clear()
    yield machine
    memory._given_bytes.cache_clear()


def leave(machine, megabytes):
    """Fill the process until a table may have only so much."""
    machine.rss += memory.left_bytes() - memory.MARGIN_BYTES - megabytes * MEGABYTE


def write_cgroups(folder, cgroup, mounts, files):
    """Make the folder stand for both /proc/self and /sys/fs/cgroup."""
    if cgroup:
        lines = (
            f"40 36 0:36 {root} {folder / place} rw shared:9 - {kind} cgroup rw"
            for root, place, kind in mounts
        )
        files = files | {"cgroup": cgroup, "mountinfo": "\n".join(lines)}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")


def quota_of_version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100_000}


VERSION_2 = [("/", "all", "cgroup2")]


@pytest.mark.parametrize(
    ("cgroup", "mounts", "files", "cores"),
    [
        pytest.param("0::/", VERSION_2, {"all/cpu.max": "400000 100000"}, 4, id="version 2"),
        pytest.param("0::/", VERSION_2, {"all/cpu.max": "125000 50000"}, 3, id="rounded up"),
        pytest.param("0::/", VERSION_2, {"all/cpu.max": "1000 100000"}, 1, id="under a core"),
        pytest.param("0::/", VERSION_2, {"all/cpu.max": "2000000 100000"}, 16, id="over affinity"),
        pytest.param("0::/", VERSION_2, {"all/cpu.max": "max 100000"}, 16, id="no quota"),
        pytest.param("0::/", VERSION_2, {"all/cpu.max": ""}, 16, id="an empty file"),
        pytest.param(
            "0::/job_7/step_0",
            VERSION_2,
            {
                "all/job_7/cpu.max": "600000 100000",
                "all/job_7/step_0/cpu.max": "max 100000",
                "all/job_8/cpu.max": "100000 100000",
            },
            6,
            id="version 2 on an ancestor",
        ),
        pytest.param(
            "4:memory:/other\n3:cpuset:/other\n2:cpu,cpuacct:/docker/abc\n0::/",
            [("/docker/abc", "cpu", "cgroup"), ("/", "unified", "cgroup2")],
            quota_of_version_1("cpu", 150_000),
            2,
            id="version 1 in a container",
        ),
        pytest.param(
            "2:cpu:/",
            [("/", "cpu", "cgroup")],
            quota_of_version_1("cpu", -1),
            16,
            id="version 1 with no quota",
        ),
        pytest.param(None, [], {}, 16, id="no cgroups"),
    ],
)
def test_the_usable_cores_are_the_least_of_the_affinity_and_the_quotas(
    machine, tmp_path, monkeypatch, cgroup, mounts, files, cores
):
    write_cgroups(tmp_path, cgroup, mounts, files)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(16)), raising=False)
    assert usable_cores() == cores


@pytest.mark.parametrize(("counted", "cores"), [(8, 8), (None, 1)])
def test_every_core_is_usable_where_there_is_no_affinity(machine, monkeypatch, counted, cores):
    monkeypatch.setattr(os, "cpu_count", lambda: counted)
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    assert usable_cores() == cores


@pytest.mark.parametrize(
    ("cgroup", "mounts", "files", "given"),
    [
        pytest.param(
            "0::/slurm/job_7/step_0/task_0",
            [("/", "all", "cgroup2")],
            {
                "all/slurm/memory.max": 32 * GIGABYTE,
                "all/slurm/job_7/memory.max": 8 * GIGABYTE,
                "all/slurm/job_7/step_0/task_0/memory.max": "max",
                "all/slurm/job_8/memory.max": GIGABYTE,
            },
            8,
            id="version 2 under Slurm",
        ),
        pytest.param(
            "0::/",
            [("/", "all", "cgroup2")],
            {"all/memory.max": 8 * GIGABYTE, "all/memory.high": 4 * GIGABYTE},
            4,
            id="version 2 in a container that is throttled first",
        ),
        pytest.param(
            "4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/other\n0::/",
            [("/", "cpu", "cgroup"), ("/", "memory", "cgroup"), ("/", "unified", "cgroup2")],
            {
                "memory/other/memory.limit_in_bytes": GIGABYTE,
                "memory/slurm/job_7/memory.limit_in_bytes": 8 * GIGABYTE,
                "memory/slurm/job_7/step_0/memory.limit_in_bytes": NO_LIMIT,
            },
            8,
            id="version 1 under Slurm",
        ),
        pytest.param(
            "4:memory:/docker/abc",
            [("/docker/other", "other", "cgroup"), ("/docker/abc", "memory", "cgroup")],
            {
                "other/memory.limit_in_bytes": GIGABYTE,
                "memory/memory.limit_in_bytes": 4 * GIGABYTE,
            },
            4,
            id="version 1 in a container",
        ),
        pytest.param(
            "4:memory:/",
            [("/", "memory", "cgroup")],
            {"memory/memory.limit_in_bytes": NO_LIMIT},
            48,
            id="no limit",
        ),
        pytest.param(None, [], {}, 48, id="not Linux"),
    ],
)
def test_processes_share_the_least_limit(
    machine, tmp_path, monkeypatch, cgroup, mounts, files, given
):
    write_cgroups(tmp_path, cgroup, mounts, files)
    monkeypatch.setattr(memory, "processes", 8)
    machine.rss = 150 * MEGABYTE
    assert 8 * (machine.rss + memory.left_bytes()) + memory.SUPERVISOR_BYTES == given * GIGABYTE


def test_a_table_takes_what_is_left_unless_the_user_has_set_a_size(machine, monkeypatch):
    assert memory.table_bytes(512) == 512 * MEGABYTE
    leave(machine, 300)
    assert memory.table_bytes(512) == 300 * MEGABYTE
    leave(machine, -1000)
    assert memory.table_bytes(512) == memory.LEAST_TABLE_BYTES
    monkeypatch.setenv("VUELTA_TABLE_MB", "700")
    assert memory.table_bytes(512) == 700 * MEGABYTE


def test_a_reservation_lasts_as_long_as_its_owner_even_in_a_cycle(machine):
    class Owner:
        def __init__(self):
            self.itself = self

    leave(machine, 700)
    owner = Owner()
    assert memory.reserve(owner, 500) == 500 * MEGABYTE
    assert memory.table_bytes(512) == 200 * MEGABYTE
    gc.collect()  # It is now too old for the collector to come upon by itself.
    owner = Owner()
    assert memory.reserve(owner, 1800) == 700 * MEGABYTE


def test_remembered_counts_grow_only_while_there_is_room(machine):
    def crowded(memo):
        memo.stores_left[0] = 0
        return memo.grown(0)

    memo = Memo.empty(1, np.zeros((1, 2), np.uint64))
    leave(machine, 40)
    for _ in range(6):
        memo = crowded(memo)
    assert memo.table.nbytes == 32 * MEGABYTE
    assert memo.stores_left[0] > 0
    leave(machine, 70)
    assert crowded(memo).table.nbytes == 64 * MEGABYTE


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize(("part_taken", "kept"), [(0.4, [1, 2]), (0.6, [1])])
def test_a_process_that_is_short_of_memory_keeps_to_its_job(machine, client, part_taken, kept):
    for _ in range(2):
        client.submit("orders", n=9)
    process = new_process(client)
    left = memory.left_bytes()
    for _ in range(2):
        lease = process.claim()
        process.monitor.allowance = allow(SLICE_OVER)
        process.commit(lease, process.run_slice(lease))
        machine.rss = int(left * part_taken)
    assert process.runners.jobs() == kept


def test_each_process_of_a_worker_knows_how_many_there_are(client):
    class Tell(Trial):
        name = "tell"

        def trial(self, options, seed):
            return memory.processes

    assert client.run(Tell, seeds=1, processes=2).results()[0]["best_fitness"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.xdist_group("knight")
def test_halves_are_joined_within_a_limit_on_addresses():
    """Count tours in 300 MB, although the first tables would like to have 576 MB."""
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_LIMIT_ON_ADDRESSES], capture_output=True, text=True
    )
    assert done.stdout == "34524432316\n", done.stderr
