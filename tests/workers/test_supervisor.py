"""The supervisor's parts, each by itself."""

import errno
import os
import time
from types import SimpleNamespace

import pytest

from tests.slicing import new_process
from vuelta.service.errors import RefusedError, UnreachableError
from vuelta.service.jobs.records import LeaseId
from vuelta.service.processes import fork_server
from vuelta.service.store.jobs import deletion
from vuelta.service.store.queue import leases
from vuelta.workers.messages import EndSlice, Report
from vuelta.workers.supervisor import pool
from vuelta.workers.supervisor.early_ends import EarlyEnds
from vuelta.workers.supervisor.maintenance import Maintenance


def throw(error):
    def throwing(*arguments):
        raise error

    return throwing


def pieces(client):
    with client._database.read() as connection:
        return connection.exec_driver_sql("SELECT state, failures FROM piece").all()


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize(
    ("error", "state"), [(RefusedError, "ready"), (UnreachableError, "leased")]
)
def test_only_an_outage_postpones_the_expiry_of_leases(client, monkeypatch, error, state):
    client.submit("dice", seeds=1)
    process = new_process(client)
    maintenance = Maintenance(client._database, SimpleNamespace(worker=process.worker), 3600)
    monkeypatch.setattr(deletion, "continue_one", throw(error("no")))
    lease = process.claim()
    for seconds in (3600, -1):
        leases.renew_if_held(client._database, lease, seconds)
        with pytest.raises(error):
            maintenance.round()
    assert pieces(client)[0].state == state


@pytest.mark.plugins("troubles")
def test_a_claim_whose_reply_is_lost_is_not_held_against_the_job(client, monkeypatch):
    job, claim = client.submit("dice", seeds=1), leases.claim

    def lose_the_reply(*arguments):
        monkeypatch.setattr(leases, "claim", claim)
        claim(*arguments)
        raise UnreachableError("lost")

    monkeypatch.setattr(leases, "claim", lose_the_reply)
    new_process(client).drain()
    assert job.state == "done"


@pytest.mark.plugins("troubles")
def test_a_slice_is_ended_to_divide_its_piece_and_abandoned_after_a_cancel(client):
    job, asked = client.submit("orders", n=1), []
    lease = LeaseId(*new_process(client, processes=2).claim()[:2])
    child = SimpleNamespace(
        report=Report(job=job.id, lease=lease),
        claimed_at=time.monotonic() - 60,
        end_slice=asked.append,
    )
    EarlyEnds(client._database, SimpleNamespace(children=[child])).round()
    job.cancel()
    EarlyEnds(client._database, SimpleNamespace(children=[child])).round()
    assert asked == [EndSlice(lease, abandon=False), EndSlice(lease, abandon=True)]


def test_failures_count_only_one_after_another():
    streak, together = pool.Streak(), time.monotonic()
    for _ in range(5):
        streak.add(together)
    assert streak.length == 1
    streak.add(time.monotonic())
    assert streak.length == 2
    streak.add(time.monotonic() + 2 * pool.EARLY_SECONDS)
    assert streak.length == 1


def test_a_fork_that_fails_is_an_answer_and_no_crash(monkeypatch):
    monkeypatch.setattr(os, "fork", throw(OSError(errno.EAGAIN, "no more processes")))
    answer = fork_server._fork("any", [os.open(os.devnull, os.O_RDONLY)], [])
    assert "no more processes" in answer.cause


def test_a_process_that_waits_for_the_database_is_not_idle():
    reports = Report(), Report(found_nothing=True, cut_off=True), Report(found_nothing=True)
    assert [each.is_idle for each in reports] == [False, False, True]
