"""`verify --sample` agrees with a sound job however it was sliced, and catches a faulty worker."""

import random
import re
from unittest.mock import patch

import pytest

from tests.problems.cover.boards import dominoes
from tests.releases.folders import Release
from tests.slicing import miscounting, new_process, solve, work_at_random
from vuelta.service import InputError
from vuelta.service.store.audit import spot_checks
from vuelta.service.store.queue import ready_jobs, workers
from vuelta.service.store.results.result_rows import StoredJob
from vuelta.service.verify import parts
from vuelta.service.verify.spot_check import SpotCheck

pytestmark = pytest.mark.plugins("troubles")

SUDOKU = "1..............4"
JOBS = [
    ("orders", {"n": 5, "one_first_move": True}),
    ("subsets", {"n": 7, "find": "all"}),
    ("queens", {"n": 7, "strategy": "textbook"}),
    ("queens", {"n": 14}),
    ("queens", {"n": 3, "find": "first"}),
    ("magic", {"n": 4, "strategy": "cells", "given": ["r1c1=1", "r2c2=6"]}),
    ("knight", {"board": "3x7", "strategy": "guided"}),
    ("knight", {"board": "4x5"}),
    ("knapsack", {"capacity": 12, "weights": "4,3,5,2,1,2", "values": "1,4,3,2,1,1"}),
    (
        "knapsack",
        {"capacity": 12, "weights": "4,3,5,2,1,2", "values": "1,4,3,2,1,1", "find": "all"},
    ),
    ("sudoku", {"puzzle": SUDOKU, "find": "count", "strategy": "textbook"}),
    ("sudoku", {"puzzle": SUDOKU, "find": "all"}),
    ("cover", {"file": "dominoes.dlx"}),
    ("dice", {"seeds": "1-9,20", "sides": "2,6"}),
]


def draw(client, job, share, seed):
    """Store a spot check, and leave it to the test's own workers."""
    check = SpotCheck(StoredJob(client._database, job.id), share, seed)
    return check, client.job(client._backend.store([check.plan()], check.name)[0])


def compare(check, recount):
    return check.compare(StoredJob(recount._database, recount.id))


def work_in_turns(processes):
    while claimed := [(each, lease) for each in processes if (lease := each.claim())]:
        for process, lease in claimed:
            process.work(lease)


@pytest.mark.parametrize(("problem", "options"), JOBS)
def test_a_sound_job_agrees_however_either_was_sliced(
    client, tmp_path, monkeypatch, problem, options
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dominoes.dlx").write_text(dominoes(4, 12))
    for seed, share in enumerate([1, 0.4]):
        job = client.submit(problem, **options)
        work_at_random(client, seed, nodes=4, slices=25)
        new_process(client).drain()
        check, recount = draw(client, job, share, seed)
        work_at_random(client, seed + 10, nodes=20, slices=10)
        new_process(client).drain()
        row = compare(check, recount)
        assert row["outcome"] == "ok", row
        assert "same worker" not in row["detail"]
        assert {each["outcome"] for each in recount.verify()} == {"ok", "skipped"}


def test_a_worker_that_miscounts_is_caught_by_another(db, client):
    job = client.submit("queens", n=9, given="r5c2")
    sound, faulty = new_process(client), miscounting(new_process(client))
    work_in_turns([sound, faulty])
    assert "mismatch" not in [row["outcome"] for row in job.verify()]

    check, recount = draw(client, job, 1, 0)
    faulty.drain()
    assert recount.state == "running"  # What is left, it would get wrong in the same way again.
    sound.drain()
    row = compare(check, recount)
    assert row["outcome"] == "mismatch"
    assert f"(worker {faulty.id.worker} first, then worker {sound.id.worker})" in row["detail"]


def test_the_command_catches_it_with_no_worker_alive(vuelta, client):
    sound = solve(client, "orders", n=5)
    wrong = client.submit("orders", n=5)
    miscounting(new_process(client)).drain()
    with client._database.write() as connection:
        connection.exec_driver_sql("UPDATE worker SET alive_until = 0")
    assert vuelta.json("verify", wrong.id)["ok"]
    assert not vuelta.json("verify", wrong.id, "--sample", "20%", "-j", 1, code=1)["ok"]

    done = vuelta("verify", sound.id, "--sample", 0.4, "--seed", 7, "-j", 1)
    assert re.match(
        r"Recounting 2 of 5 parts \(.*, seed 7\)\. They took .* of CPU time", done.stderr
    )
    assert "A fault in one part had at least a 33.3% chance of being caught" in done.stdout
    assert "cannot show an error that this makes every time" in done.stdout
    recount = client.job("last").status()
    assert (recount["result"]["count"], recount["result"]["exact"]) == (48, False)
    assert "not the whole" in recount["notes"][0]


@pytest.mark.parametrize("figure", ["evaluations", "count"])
def test_a_wrong_run_or_instance_is_caught(client, tmp_path, monkeypatch, figure):
    monkeypatch.setattr(parts, "MOST_GROUPS", 3)
    (tmp_path / "puzzles.txt").write_text(f"{SUDOKU}\n" * 9)
    if figure == "count":
        job = client.submit("sudoku", puzzle=str(tmp_path / "puzzles.txt"), find="count")
    else:
        job = client.submit("dice", seeds="1-9")
    process = new_process(client)
    lease = process.claim()
    result = process.run_slice(lease)
    rows = result.rows or result.runs
    rows[1] = rows[1]._replace(**{figure: 1000})
    process.commit(lease, result)
    process.drain()
    check, recount = draw(client, job, 1, 0)
    new_process(client).drain()
    assert len(check.parts) == 3
    assert f" 2: {figure} is 1000, not " in compare(check, recount)["detail"]


def test_pieces_that_are_divided_off_stay_barred(db, client):
    job = client.submit("orders", n=6, one_first_move=True)
    first = new_process(client)
    first.drain()
    _, recount = draw(client, job, 1, 0)
    assert "did not count these parts" in recount.status()["waiting_for"]
    work_at_random(client, 3, nodes=4, slices=3)
    assert recount.status()["stats"]["pieces"] > 1
    assert 0 < recount.status()["progress"] < 1
    assert ready_jobs.claimable_jobs(client._database, lambda *needs: True)
    assert first.claim() is None


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_another_host_is_preferred_and_the_row_says_where_it_ran(db, client):
    job = solve(client, "orders", n=3)
    check, recount = draw(client, job, 1, 0)
    neighbour = new_process(client)
    neighbour.drain()
    assert "by other workers but all on a host that" in compare(check, recount)["detail"]

    far = new_process(client)
    workers.heartbeat(client._database, far.worker, 3600, host="far")
    check, recount = draw(client, job, 1, 0)
    assert neighbour.claim() is None
    far.drain()
    assert "on other hosts" in compare(check, recount)["detail"]


def test_it_says_when_only_the_local_worker_can_help_and_goes_on_after_ctrl_c(client, caplog):
    job = solve(client, "orders", n=3)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with patch.object(client._backend, "_solve", interrupt), pytest.raises(KeyboardInterrupt):
        job.verify(sample=1, seed=5, processes=1)
    assert "Every live worker had a hand in 3 of them" in caplog.text
    assert "vuelta verify 1 --sample 1.0 --seed 5" in caplog.text
    assert client.job(2).state == "paused"
    with pytest.raises(InputError, match="cannot be restarted"):
        client.job(2).resume(restart=True)
    row = job.verify(sample="100%", seed=5, processes=1)[-1]
    assert (row["outcome"], row["detail"][:5], len(client.jobs())) == ("ok", "job 2", 2)


def test_the_choice_is_reproducible_near_its_share_and_as_likely_as_stated():
    rng = random.Random(1)
    every = [parts.Part((at,), (at + 1,), rng.expovariate(1)) for at in range(205)]
    total, draws = sum(part.cpu_seconds for part in every), range(400)
    choices = [parts.choose(every, 0.1, seed) for seed in draws]
    assert choices[0] == parts.choose(every, 0.1, 0) != choices[1]
    assert all(0.07 < sum(part.cpu_seconds for part in each) / total < 0.14 for each in choices)
    assert set().union(*choices) == set(every)
    faulty = set(rng.sample(every, 10))
    caught = sum(not faulty.isdisjoint(each) for each in choices) / len(draws)
    assert parts.least_chance(205, 20, 10) - 0.03 < caught < parts.least_chance(205, 20, 10) + 0.1


@pytest.mark.parametrize("options", [{"find": "first"}, {"limit": 2}])
def test_a_search_that_stopped_early_is_skipped(client, options):
    row = solve(client, "orders", n=4, **options).verify(sample=0.5)[-1]
    assert (row["check"], row["outcome"], len(client.jobs())) == ("sample", "skipped", 1)


@pytest.mark.parametrize("share", [0, 10, -0.1, "101%", "nan", "some", ""])
def test_a_bad_share_is_refused(client, share):
    with pytest.raises(InputError, match="a share above 0"):
        solve(client, "orders", n=2).verify(sample=share)


def test_a_seed_needs_a_spot_check(client):
    with pytest.raises(InputError, match="goes with --sample"):
        solve(client, "orders", n=2).verify(seed=1)


def test_a_job_of_format_1_can_be_spot_checked(client, tmp_path, monkeypatch):
    release = Release("release_1")
    release.restore(str(tmp_path / "vuelta.db"))
    monkeypatch.setenv("VUELTA_PLUGINS", release.plugins)
    job = client.job(release.shown("sqlite")["queens listed, done"]["status"]["id"])
    assert all(each.workers for each in spot_checks.counted_pieces(client._database, job.id))
    assert job.verify(sample=0.5, processes=1)[-1]["outcome"] == "ok"
