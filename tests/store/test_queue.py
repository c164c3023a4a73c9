"""Long queues, why a job waits, and the demand for workers."""

from dataclasses import replace

import pytest

from tests.in_process import plan
from tests.slicing import new_process, solve, work_at_random
from vuelta.service.jobs.code import runnable
from vuelta.service.store.jobs import deletion, job_rows
from vuelta.service.store.queue import demand, leases, lifecycle, ready_jobs, workers

pytestmark = pytest.mark.plugins("troubles")


def enqueue(client, how_many, priority=0, tree=None):
    planned = plan("orders", {"n": 2})
    if tree:
        planned = planned._replace(spec=replace(planned.spec, tree=tree))
    with client._database.single() as connection:
        if client._database.is_sqlite:
            connection.exec_driver_sql("PRAGMA synchronous = OFF")
    return job_rows.create(client._database, [planned] * how_many, None, priority)


def test_a_long_queue_is_served_in_turn(db, client):
    ids, process = enqueue(client, 3 * ready_jobs.FRONT), new_process(client)
    assert [process.claim().job for _ in range(2 * len(ids))] == 2 * ids


def test_jobs_for_other_workers_are_passed(db, client):
    enqueue(client, 2 * ready_jobs.FRONT, priority=2, tree="plain-0")
    enqueue(client, 1, priority=2, tree="plain-2")
    (ordinary,), urgent = enqueue(client, 1), client.submit("dice", seeds=1, priority=1).id
    process = new_process(client)
    assert [lease.job for lease in iter(process.claim, None)] == [urgent, ordinary, ordinary]


@pytest.mark.parametrize("tree", [None, "plain-0"])
def test_no_query_of_a_worker_grows_with_the_queue(client, monkeypatch, tree):
    monkeypatch.setattr(lifecycle, "JOBS_PER_ROUND", 10)
    database, process, steps = client._database, new_process(client), []

    def steps_taken():
        enqueue(client, 1)
        steps.clear()
        lease = process.claim()
        demand.demand_for(database, lease.job, lease)
        leases.expire(database)
        leases.take_back_from_dead_workers(database, "none", lambda pid: True)
        lifecycle.finish_some(database, after=0)
        client.job(lease.job).status()
        return len(steps)

    with database.read() as connection:
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    enqueue(client, 120, tree=tree)
    short = steps_taken()
    enqueue(client, 500, tree=tree)
    assert steps_taken() < 1.2 * short


def test_statuses_in_bulk_are_those_of_each_job(db, client, monkeypatch):
    monkeypatch.setattr("vuelta.service.store.jobs.status.JOBS_AT_ONCE", 2)
    solve(client, "dice", seeds="1-9")
    half = client.submit("orders", n=5)
    work_at_random(client, seed=1, slices=3)
    half.cancel()
    client.submit("orders", n=3).cancel()
    client.submit("knapsack", capacity=1, weights=[1], values=[1])
    assert list(client.iter_statuses()) == [job.status() for job in client.jobs()]
    assert 0 == client.job(3).status()["progress"] < half.status()["progress"]


def test_a_job_says_what_it_waits_for(db, client, vuelta):
    job, other = client.submit("orders", n=1), client.submit("dice", seeds=1)
    assert job.status()["waiting_for"].startswith("a worker: start")
    process = new_process(client)

    def waiting_for(**problems):
        code = job.status()["code"]  # Both problems are in one file.
        trees = [(name, tree, code) for name, (tree,) in problems.items()]
        able = runnable.Abilities(runnable.listing(trees))
        workers.announce(client._database, process.worker, able)
        return job.status()["waiting_for"]

    assert "a worker with its key" in waiting_for()
    unsigned = client.job(*enqueue(client, 1))
    assert "the plug-in orders" in unsigned.status()["waiting_for"]
    assert "a worker with its key" in waiting_for(orders=["plain-2"])
    assert "needs plain-1, and the workers have plain-2" in unsigned.status()["waiting_for"]
    unsigned.cancel()
    assert waiting_for(orders=["plain-1"]) is None
    job.pause()
    assert (process.claim().job, job.status()["waiting_for"]) == (other.id, None)
    job.resume()
    assert "its turn" in waiting_for(orders=["plain-1"])
    client.submit("dice", priority=1)
    assert "its turn" in waiting_for(orders=["plain-1"])  # This worker cannot run that one.
    assert "higher priority" in waiting_for(orders=["plain-1"], dice=["custom-1"])
    assert "Waiting for jobs of higher priority." in vuelta("status", job.id).stdout
    assert other.status()["waiting_for"] is None


def test_the_view_gives_the_demand_for_workers(db, client):
    def view():
        with client._database.read() as connection:
            return connection.exec_driver_sql("SELECT * FROM demand").one()._asdict()

    assert set(view().values()) == {0}
    client.submit("orders", n=5)
    client.submit("orders", n=7).pause()
    new_process(client, processes=3).claim()
    assert view() == {"jobs": 1, "pieces": 5, "busy": 1, "waiting": 4, "workers": 1, "processes": 3}


def test_a_deletion_goes_in_steps_and_a_worker_can_finish_it(db, client, monkeypatch):
    kept, doomed = (solve(client, "orders", n=6, find="all") for _ in range(2))
    monkeypatch.setattr(deletion, "FIRST_STEP_ROWS", 20)
    step = deletion._step

    def solutions_left():
        with client._database.read() as connection:
            return connection.exec_driver_sql("SELECT count(*) FROM solution").scalar() - 720

    def step_and_die(*arguments):
        if step(*arguments):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(deletion, "_step", step_and_die)
        doomed.delete()
    assert ([job.id for job in client.jobs()], solutions_left()) == ([kept.id], 700)
    left = [(deletion.continue_one(client._database), solutions_left())[1] for _ in range(4)]
    assert (left, kept.count_solutions()) == ([500, 300, 100, 0], 720)
    with client._database.read() as connection:
        assert not connection.exec_driver_sql("SELECT * FROM deletion").all()
