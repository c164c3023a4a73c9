"""Working on jobs in this process, with a seeded hand on every choice that timing would make."""

import random
from unittest.mock import patch

from vuelta.service.problems.tree import SLICE_OVER, allow
from vuelta.service.store import crew
from vuelta.workers import searching
from vuelta.workers.slot import Slot


def new_slot(client, slots=1):
    """A process of a worker that claims to have so many."""
    identity = {"host": "here", "pid_space": "none", "pid": 0, "driver": "test"}
    worker = crew.enlist(client._database, 3600, **identity, slots=slots)
    slot = Slot(client._settings, worker, lambda: False)
    slot.database = client._database
    return slot


def solve(client, problem, **options):
    job = client.submit(problem, **options)
    new_slot(client).drain()
    assert job.state == "done", job.status()["error"]
    return job


def work_at_random(client, seed, nodes=40, slices=None):
    """Several processes, with slices of any length that overlap, and commits that come twice."""
    rng = random.Random(seed)
    slots = [new_slot(client, rng.randint(1, 3)) for _ in range(rng.randint(1, 3))]
    step, under_way, commits = searching._Slice.step, [], 0

    def short_step(work, path, end):
        work.allowance[0] = rng.randint(0, nodes)
        following = step(work, path, end)
        work.allowance[0] = SLICE_OVER if rng.random() < 0.3 else 1
        return following

    with patch.object(searching._Slice, "step", short_step):
        while commits != slices:
            slot = rng.choice(slots)
            if rng.random() < 0.6 or not under_way:
                if lease := slot.claim():
                    seeded = slot.advancer(lease.job).spec.find is None
                    slot.watcher.allowance = allow(rng.randint(0, nodes) if seeded else 1)
                    under_way.append((slot, lease, slot.advance(lease)[0]))
                    continue
                if not under_way:
                    break
            slot, lease, gains = under_way.pop(rng.randrange(len(under_way)))
            for _ in range(rng.choice([1, 1, 2])):
                slot.commit(lease, gains)
            commits += 1
        for slot, lease, gains in under_way:
            slot.commit(lease, gains)
