"""How `make.py` stored the jobs that were recounted, sampled, edited, swept or given a budget.

No test imports it, so it may use what only release 2 had.
"""

import os
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

from tests.releases.make import sql
from tests.releases.release_2.notebook import Coins
from tests.slicing import new_process, solve, work_at_random
from vuelta.service.api.backend import Backend
from vuelta.workers.process.loop import WorkerProcess

STAIRS = Path(__file__).with_name("plugins") / "stairs.py"
QUEENS = "queens", {"n": 9, "given": ["r5c2"]}
TEN_STAIRS = "stairs", {"n": 10}
# Each is what the file says now, and what it said before.
HARMLESS = "Climb stairs", "Go up stairs"
OTHER_SOLUTIONS = "return state[1:]", "return state[:0:-1]"
FEWER_SOLUTIONS = "return state[0] == 0", "return state[0] == 0 and state[-1] == 1"


def store(client, db):
    store_audits(client, db)
    store_edits(client, db)
    store_shared_work(client, db)
    with working_here(lambda: finish(client)):
        assert client.run(Coins, n=4, find="all", name="class").state == "done"


def store_audits(client, db):
    """A recount or a sample follows the job that it checks."""
    for noun, (problem, options) in {"queens": QUEENS, "stairs": TEN_STAIRS}.items():
        sound = solve(client, problem, name=f"{noun}, confirmed", **options)
        assert verify(client, sound, recount=True) == "ok"
        wrong = miscount(client, problem, name=f"{noun}, refuted", **options)
        assert verify(client, wrong, recount=True) == "mismatch"

    problem, options = QUEENS
    sound = solve(client, problem, name="sample passed", **options)
    assert verify(client, sound, sample=0.5, seed=1) == "ok"
    wrong = miscount(client, problem, name="sample failed", **options)
    assert verify(client, wrong, sample=1, seed=1) == "mismatch"

    def interrupt():
        begin(client, db, client.job("last")).pause()
        raise KeyboardInterrupt

    for name, asked in [
        ("recount unfinished", {"recount": True}),
        ("sample unfinished", {"sample": 0.5, "seed": 1}),
    ]:
        job = solve(client, problem, name=name, **options)
        with working_here(interrupt), suppress(KeyboardInterrupt):
            job.verify(**asked)


def store_edits(client, db):
    def edited(name, edit):
        with earlier_code(edit):
            job = begin(client, db, client.submit(TEN_STAIRS[0], name=name, **TEN_STAIRS[1]))
            job.pause()
        job.resume(keep_work=edit != HARMLESS)
        assert len(job.status()["code_versions"]) == 2
        return job

    for name, edit in {"harmless edit": HARMLESS, "kept work": OTHER_SOLUTIONS}.items():
        edited(f"{name}, done", edit)
        finish(client)
        begin(client, db, edited(f"{name}, half", edit)).pause()

    for name, edit, outcome in [
        ("kept work, confirmed", OTHER_SOLUTIONS, "ok"),
        ("kept work, refuted", FEWER_SOLUTIONS, "mismatch"),
    ]:
        job = edited(name, edit)
        finish(client)
        assert verify(client, job, recount=True) == outcome


def store_shared_work(client, db):
    with patch.dict(os.environ, VUELTA_USER="maths"):
        client.submit_sweep("queens", n=range(4, 7), name="sweep, done")
        finish(client)
        first, second, third = client.submit_sweep("stairs", n=[5, 9, 11], name="sweep, half")
        second.pause()
        third.pause()
        finish(client)
        begin(client, db, second.resume()).pause()
        assert [first.state, second.state, third.state] == ["done", "paused", "paused"]

    with patch.dict(os.environ, VUELTA_USER="physics"):
        job = client.submit("stairs", n=14, name="out of budget", max_cpu=1e-6)
        work_at_random(client, seed=1)
        assert job.state == "paused"


def finish(client):
    new_process(client).drain()


def begin(client, db, job):
    """Work on it until it has counted some more, but not to its end."""
    enough, seeds = job.result["count"] + 3, count()
    while job.result["count"] < enough:
        sql(db, "UPDATE worker SET alive_until = 0")  # Or pieces are divided for them all.
        work_at_random(client, next(seeds), nodes=8, slices=1)
        assert job.state != "done"
    return job


def miscount(client, problem, **options):
    """Solve it on a worker that counts one too many in each slice, as from a bad memory chip."""
    run_slice = WorkerProcess.run_slice

    def faulty(process, lease):
        result = run_slice(process, lease)
        next(iter(result.tallies.values())).count += 1
        return result

    with patch.object(WorkerProcess, "run_slice", faulty):
        return solve(client, problem, **options)


def verify(client, job, **asked):
    with working_here(lambda: finish(client)):
        return job.verify(**asked)[-1]["outcome"]


@contextmanager
def working_here(work):
    """Call `work` in place of the local worker, whose row would name this host."""

    def solve_here(backend, prepare, processes):
        job_ids = prepare()
        work()
        return job_ids

    with patch.object(Backend, "solve_here", solve_here):
        yield


@contextmanager
def earlier_code(edit):
    file = Path(f"stairs_{abs(hash(edit))}.py").resolve()
    file.write_text(STAIRS.read_text().replace(*edit))
    with patch.dict(os.environ, VUELTA_PLUGINS=str(file)):
        yield
