"""Seeds that fail, in a `Trial` and in an outside program."""

import os
import sys

import pytest

from tests.cluster import is_running
from tests.servers import until
from tests.slicing import new_process, solve, work_at_random
from vuelta.service.contract.tree import ABANDON, allow

FLAKY = """
    import os

    class Mine(Trial):
        name, options, tolerate_failures = "mine", Size, True

        def trial(self, options, seed):
            with open("calls", "a") as calls:
                calls.write(f"{seed}\\n")
            if os.path.exists(SWITCH) and WHEN:
                return FAULT
            return seed
"""
PROGRAM = """
    import sys

    class Script(Options):
        file: InputFile

    class Mine(Command):
        name, options, timeout = "mine", Script, TIMEOUT

        def argv(self, options, seed):
            return [sys.executable, options.file, seed, "; $(touch a) *"]
"""
DAEMON = """
import os, subprocess, sys, time
quiet = {"stdout": subprocess.DEVNULL} if sys.argv[1] == "1" else {}
child = subprocess.Popen(["sleep", "600"], start_new_session=True, **quiet)
with open("pids", "a") as pids:
    print(os.getpid(), child.pid, file=pids)
"""


@pytest.fixture
def broken(tmp_path_factory):
    """Make the file that causes runs to fail. It lies outside the plug-in's folder."""
    (file := tmp_path_factory.mktemp("machine") / "broken").touch()
    return file


@pytest.fixture
def flaky(plugin, broken, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = FLAKY.replace("SWITCH", repr(str(broken)))
    return lambda when, fault="1 / 0": plugin.write(
        source.replace("WHEN", when).replace("FAULT", fault)
    )


@pytest.fixture
def script(plugin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(source, timeout=60):
        plugin.write(PROGRAM.replace("TIMEOUT", str(timeout)))
        (tmp_path / "a.py").write_text(source)
        return "a.py"

    return write


def errors(job):
    return {row["seed"]: row["error"] for row in job.results() if row["error"]}


def calls():
    with open("calls") as file:
        return list(map(int, file))


def are_gone():
    with open("pids") as file:
        return not any(is_running(int(pid)) for pid in file.read().split())


def test_failures_are_recorded_shown_and_run_again(db, flaky, broken, client, vuelta):
    flaky("seed % 5 == 0 and options.n", "float('nan') if seed == 5 else 1 / 0")
    job = client.submit("mine", n=[0, 1], seeds="1-12,20")
    work_at_random(client, seed=1)
    assert (job.state, job.result["runs"], job.result["failed"]) == ("done", 26, 3)
    assert errors(job)[5] == "trial returned the fitness nan"
    assert errors(job)[10].endswith("mine.py, line 16: division by zero")
    row, (pair,) = client.stats(job)[1], client.compare(job, same_scale=True)
    assert (row["runs"], row["failed"], row["fitness_best"]) == (13, 3, 12)
    assert pair["failed"] == [0, 3]
    assert pair["fitness_effect_size"] > 0.6
    assert "failed" in vuelta("stats", job.id).stdout
    assert {each["outcome"] for each in job.verify()} == {"ok"}
    with client._database.read() as connection:
        query = "SELECT count(*) FROM runs WHERE best_fitness IS NULL AND error IS NOT NULL"
        assert connection.exec_driver_sql(query).scalar() == 3

    broken.unlink()
    os.remove("calls")
    vuelta("resume", job.id, "--failed")
    work_at_random(client, seed=2, nodes=0)
    assert sorted(calls()) == [5, 10, 20]
    assert (job.state, job.result["runs"], job.result["failed"]) == ("done", 26, 0)
    assert {each["outcome"] for each in job.verify()} == {"ok"}
    assert "nothing to do" in vuelta("resume", job.id, "--failed").stderr


@pytest.mark.parametrize("seeds", [3, 10_000])
def test_a_job_in_which_every_run_fails_fails_early(flaky, plugin, client, finish, seeds):
    flaky("True")
    finish(job := client.submit("mine", n=1, seeds=f"1-{seeds}"))
    assert job.state == "failed"
    assert "every run has failed" in job.status()["error"]
    assert len(calls()) < 20
    plugin.edit("1 / 0", "0")
    assert finish(job.resume())["failed"] == 0
    assert job.result["runs"] == seeds


def test_one_broken_configuration_does_not_fail_the_job(flaky, client):
    flaky("options.n != 2")
    assert solve(client, "mine", n=[1, 2, 3], seeds="1-30").result["failed"] == 60


def test_a_seed_that_kills_its_process_is_found(flaky, client):
    flaky("seed == 6", "os._exit(3)")
    job = client.run("mine", n=1, seeds="1-40", processes=1)
    assert (job.state, job.result["runs"], list(errors(job))) == ("done", 40, [6])


def test_a_failure_during_a_stop_is_not_recorded(flaky, client):
    flaky("True")
    job, process = client.submit("mine", n=1, seeds=1), new_process(client)
    process.monitor.allowance = allow(ABANDON)
    process.commit(lease := process.claim(), process.run_slice(lease))
    assert (job.state, job.results()) == ("running", [])


def test_what_a_program_prints_and_how_it_ends(script, client):
    file = script("""
import os, sys
assert sys.argv[2] == "; $(touch a) *"
seed = int(sys.argv[1])
print("log " * 100_000)
print(["7", ".5\\r\\n", '{"fitness": 2, "evaluations": 9}', 2**70 + 1, "nan", "done", 1, 1][seed])
if seed == 6:
    sys.exit("no licence")
if seed == 7:
    os.abort()
""")
    job = solve(client, "mine", file=file, seeds="0-7")
    assert [row["best_fitness"] for row in job.results()] == [7, 0.5, 2, 2**70 + 1, *[None] * 4]
    causes = "the fitness nan", "nor JSON: 'done'", "status 1: no licence", "died (Aborted)"
    assert all(cause in error for cause, error in zip(causes, errors(job).values(), strict=True))
    assert job.results()[0]["cpu_seconds"] > 0.005


def test_a_missing_program_is_named(script, plugin, client, finish):
    file = script("")
    plugin.edit("sys.executable", "'no-such-program'")
    finish(job := client.submit("mine", file=file, seeds="1-100"))
    assert "no-such-program cannot be started" in job.status()["error"]


def test_a_program_leaves_no_process_when_it_ends_or_times_out(script, client):
    # Those that end have a job with a long limit, as a busy machine can take seconds to start them.
    assert errors(solve(client, "mine", file=script(DAEMON + "print(1)"), seeds="1-2")) == {}
    assert are_gone()
    job = client.submit("mine", file=script(DAEMON + "time.sleep(600)", timeout=3), seeds=3)
    new_process(client).drain()
    assert errors(job) == {3: f"{sys.executable} timed out after 3 s"}
    assert are_gone()


@pytest.mark.parametrize("how", ["cancel", "terminate", "kill"])
def test_nor_when_its_job_or_its_worker_is_stopped(script, client, vuelta, how):
    job = client.submit("mine", file=script(DAEMON + "time.sleep(600)", timeout=None), seeds=2)
    worker = vuelta.start("worker", "-j", 1)
    until(lambda: os.path.exists("pids") and os.path.getsize("pids"))
    getattr(job if how == "cancel" else worker, how)()
    until(are_gone)
    assert job.results() == []
