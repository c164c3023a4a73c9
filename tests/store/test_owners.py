"""Owners: whose a job is, and how the workers are shared among them."""

import getpass
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.servers import until
from tests.slicing import new_process, solve
from vuelta.service import InputError, NoSuchJobError
from vuelta.service.store.queue import leases, ready_jobs

pytestmark = pytest.mark.plugins("troubles")


@pytest.fixture
def submit(client, monkeypatch):
    def as_owner(owner, how_many=1, **options):
        monkeypatch.setenv("VUELTA_USER", owner)
        return client.submit_sweep("subsets", n=range(20, 20 + how_many), **options)

    return as_owner


def test_last_is_always_ones_own(db, client, submit, monkeypatch, vuelta):
    mine = client.submit("orders", n=2)
    (anas,), (bens,) = submit("ana"), submit(" ben ")
    assert [job.status()["owner"] for job in (mine, anas, bens)] == [
        getpass.getuser(),
        "ana",
        "ben",
    ]
    assert [job["id"] for job in vuelta.json("jobs", "--owner", "ana")] == [anas.id]
    monkeypatch.setenv("VUELTA_USER", "ana")
    assert (client.job("last").id, client.table()[0]["job"]) == (anas.id, anas.id)
    monkeypatch.setenv("VUELTA_USER", "chen")
    with pytest.raises(NoSuchJobError, match="chen has no jobs"):
        client.job("last")
    monkeypatch.delenv("VUELTA_USER")
    assert client.job("last").id == mine.id
    with client._database.read() as connection:
        assert connection.exec_driver_sql("SELECT owner FROM jobs WHERE id = 2").scalar() == "ana"


def test_a_range_changes_only_one_owners_jobs(client, submit, vuelta, monkeypatch):
    def states():
        return [job.state for job in client.jobs()]

    submit("ana", 2)
    submit("ben", 2)
    assert "To reach 1-2" in vuelta("pause", "1-4").stderr
    assert states() == ["queued", "queued", "paused", "paused"]
    for command in (["cancel"], ["resume", "--restart"], ["delete", "--yes"]):
        assert "--owner with the name (ana)" in vuelta(*command, "1-2", code=2).stderr
    with pytest.raises(InputError, match="only one owner's"):
        client.resume("1-2")
    vuelta("cancel", "2-4", "--owner", "ana")
    vuelta("delete", "--yes", "last", 1)
    assert states() == ["cancelled", "paused"]
    assert [job.id for job in client.select("1-9")] == [2, 3]


@pytest.mark.parametrize("anas_jobs", [3, 5 * ready_jobs.FRONT])
def test_processes_are_shared_among_owners_and_then_among_their_jobs(db, client, submit, anas_jobs):
    submit("ana", anas_jobs)
    submit("ben")
    submit("chen", 2)
    submit("dee", priority=-1)
    process = new_process(client)
    claims = [process.claim() for _ in range(18)]
    assert Counter(lease.owner for lease in claims) == {"ana": 6, "ben": 6, "chen": 6}
    assert list(Counter(each.job for each in claims if each.owner == "chen").values()) == [3, 3]
    (urgent,) = submit("ana", priority=1)
    assert process.claim().job == urgent.id


def take_turns(process, turns, slice_seconds):
    """Return the time that each job has had. `slice_seconds` says how long a lease lasts."""
    worked = Counter()
    for _ in range(turns):
        lease = process.claim()
        leases.release(process.database, process.id)
        process._fair_share.charge(lease, slice_seconds(lease))
        worked[lease.job] += slice_seconds(lease)
    return worked


def test_one_process_shares_its_time_whatever_the_length_of_the_slices(client, submit):
    submit("ana", 2 * ready_jobs.FRONT)
    quick, slow = (job.id for job in submit("ben", 2))
    worked = take_turns(new_process(client), 400, lambda lease: 3 if lease.job == slow else 0.25)
    assert worked[quick] + worked[slow] == pytest.approx(worked.total() / 2, abs=3)
    assert worked[quick] == pytest.approx(worked[slow], abs=3)


def test_the_time_of_a_claim_counts_in_its_owners_share(client, monkeypatch):
    client.submit("orders", n=2)
    process, charges, claim = new_process(client), [], leases.claim
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)

    def slow_claim(*arguments):
        clock.now += 7
        return claim(*arguments)

    monkeypatch.setattr("vuelta.workers.process.loop.time", clock)
    monkeypatch.setattr(leases, "claim", slow_claim)
    monkeypatch.setattr(process._fair_share, "charge", lambda _, seconds: charges.append(seconds))
    process.drain()
    assert set(charges) == {7}


def test_past_time_is_not_made_up(client, submit):
    (anas,), process = submit("ana"), new_process(client)
    take_turns(process, 20, lambda lease: 3)
    (bens,) = submit("ben")
    other = new_process(client)
    assert other.claim().job == bens.id
    assert take_turns(process, 20, lambda lease: 3) == {anas.id: 60}
    leases.release(client._database, other.id)
    assert take_turns(process, 10, lambda lease: 3)[anas.id] >= 12


def test_a_real_worker_serves_one_job_beside_many(client, monkeypatch, vuelta, tmp_path):
    anas = client.submit_sweep("orders", n=range(9, 49), slow_while=str(tmp_path))
    monkeypatch.setenv("VUELTA_USER", "ben")
    bens = client.submit("orders", n=5, slow_while=str(tmp_path))
    vuelta.start_warm("worker", "-j", 1, VUELTA_SLICE_SECONDS="0.2")
    slices = bens.wait(120).status()["stats"]["slices"]
    for job in anas:
        job.pause()
    assert sum(job.status()["stats"]["slices"] for job in anas) < 10 * slices


def test_follow_gives_each_change_of_state(db, client, submit):
    old = solve(client, "orders", n=2)
    (anas,) = submit("ana")
    everything, paused = client.follow(), client.follow(owner="ana", state="paused")

    def news(changes):
        job = next(changes)
        return job["id"], job["state"]

    assert [news(everything), news(everything)] == [(old.id, "done"), (anas.id, "queued")]
    anas.pause()
    assert news(everything) == news(paused) == (anas.id, "paused")
    (bens,), (second,) = submit("ben"), submit("ana")
    for job in (bens, second):
        job.pause()
    anas.cancel()
    assert news(paused) == (second.id, "paused")
    assert news(everything) == (anas.id, "cancelled")


def test_the_command_follows_into_a_pipe(client, submit, vuelta):
    (job,) = submit("a\x1bna")
    follower = vuelta.start("jobs", "--follow")
    until(lambda: "job 1  queued  a\\x1bna" in follower.output())
    job.cancel()
    until(lambda: "job 1  cancelled" in follower.output())
    assert len(follower.output().splitlines()) == 2


def test_delete_names_the_other_owners_before_it_asks(client, submit, vuelta):
    for owner in ("ben", "chen", "ana"):
        submit(owner)
    assert "jobs of chen." in vuelta("delete", 2, 3, input="n\n", code=1).stderr
    assert "yours" not in vuelta("delete", "3", input="n\n", code=1).stderr
