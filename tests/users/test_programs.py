"""`program`: a count by an outside program in parts, from the command line alone."""

import os
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest
from sqlalchemy import update

from tests.cluster import busy, is_running
from tests.servers import until
from tests.slicing import new_process
from vuelta.service import InputError
from vuelta.service.contract.tree import allow
from vuelta.service.store import tables

MULTIPLES = "seq {part} {parts} {n}"
"""This prints each number from 0 to n once, however it is split."""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_shell(script, parts, **options):
    return {"words": ["sh", "-c", script], "parts": parts, "count": "last"} | options


def script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)


def outcomes(checks):
    return {row["check"]: row["outcome"] for row in checks}


def test_a_range_gives_a_b_file_and_a_command_that_repeats_it(vuelta):
    vuelta(
        "run", "program", "--n", "9-10", "--parts", 4, "--count", "lines", "--", *MULTIPLES.split()
    )
    vuelta("run", "program", "--n", 11, "--parts", 7, "--count", "lines", *MULTIPLES.split())
    assert vuelta("table", "1-3", "--format", "bfile").stdout == "9 10\n10 11\n11 12\n"
    rows = vuelta.json("results", 1)
    assert [(row["part"], row["count"]) for row in rows] == [(0, 3), (1, 3), (2, 2), (3, 2)]
    vuelta("report", 1, "-o", "report.html")
    assert "--find count --strategy fast -- seq" in Path("report.html").read_text()


def test_words_that_look_like_our_options_are_the_commands(vuelta):
    words = "printf", "%s\\n", "-j", "--json", "-3", "{part}"
    done = vuelta("run", "program", "--parts", 2, "--count", "lines", *words)
    assert "8 solutions" in done.stdout


def test_huge_counts_add_up_exactly(db, client, finish):
    job = client.submit("program", **in_shell("echo 1{part}000000000000000000000001", 3))
    assert finish(job)["count"] == 33 * 10**24 + 3
    assert set(outcomes(job.verify()).values()) <= {"ok", "skipped"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"words": "seq 5"}, "nothing in the command varies"),
        ({"words": "seq {parts}"}, "nothing in the command varies"),
        ({"words": "geng {part}/4"}, "write {part}/{parts}"),
        ({"words": "geng {part} 64"}, "may be a number of parts"),
        ({"words": "./windows {part}"}, "line ends of Windows"),
        ({"count": None}, "--count is missing"),
        ({"words": "echo {parts}", "parts": 1, "strategy": "resplit"}, "has no resplit"),
        ({"words": "seq {part}", "n": 3}, "--n is not used"),
        ({"words": "seq {part} {n}"}, "no --n fills it"),
        ({"words": "seq {line}"}, "goes with --each-line"),
        ({"words": ["seq {part}"]}, "no shell is run"),
        ({"words": "seq {part} | wc"}, "no shell is run"),
        ({"words": []}, "the command is missing"),
        ({"words": "./absent {part}"}, "there is no program ./absent"),
        ({"words": "mine {part}"}, "write ./mine"),
        ({"words": "./mine data.txt {part}"}, "add --carry data.txt"),
        ({"words": "./mine --in=data.txt {part}"}, "add --carry data.txt"),
        ({"words": "sh -c './mine {part}'"}, "add --carry mine"),
        ({"carry": ".secret"}, "no hidden one"),
        ({"carry": ".."}, "below the current one"),
        ({"carry": "absent"}, "no such file"),
        ({"count": "found"}, "has 0 groups"),
        ({"count": "("}, "no regular expression"),
        ({"parts": None}, "either --parts N, or --each-line"),
        ({"parts": 10**12}, "100,000 parts"),
        ({"timeout": 0}, "above 0"),
        ({"parts": None, "each_line": "data.txt"}, "needs {line}"),
        ({"parts": None, "each_line": "data.txt", "words": "seq {line}"}, "lines 1 and 3 are"),
    ],
)
def test_what_would_add_up_wrongly_is_refused(client, options, cause):
    script("mine", "echo 1")
    script("windows", "")
    Path("windows").write_bytes(b"#!/bin/sh\r\n")
    for name in ("data.txt", ".secret"):
        Path(name).write_text("1 0\n2\n\ufeff1\t0\n")
    with pytest.raises(InputError) as refusal:
        client.submit("program", **{"words": "seq {part}", "parts": 4, "count": "lines"} | options)
    assert cause in str(refusal.value)
    assert not client.jobs()


def test_each_line_is_a_part_however_the_file_was_saved(client, finish):
    Path("cubes.txt").write_bytes(b"\xef\xbb\xbf1 -2\r\n\r\n  {n} $HOME; x \r\nlast")
    words = [sys.executable, "-c", "import sys; print(len(sys.argv[1]))", "{line}"]
    job = client.submit("program", each_line="cubes.txt", count="last", words=words)
    finish(job)
    rows = [(row["branch"], row["count"]) for row in job.results()]
    assert rows == [("1 -2", 4), ("{n} $HOME; x", 12), ("last", 4)]


def test_the_job_runs_its_own_copies_of_the_program_and_its_files(client):
    Path("data").mkdir()
    for part in range(2):
        Path(f"data/{part}.txt").write_text(f"{part + 3}\n")
    script("mine", 'cat "$1"')
    job = client.submit(
        "program", parts=2, count="last", carry=["data"], words="./mine data/{part}.txt"
    )
    script("mine", "echo 1000")
    Path("data/0.txt").write_text("1000\n")
    job.resume(here=True)
    assert job.result["count"] == 7


def test_a_changed_command_is_never_run(client, tmp_path, vuelta):
    job = client.submit("program", **in_shell("echo {part}", 2))
    params = job.status()["params"] | {"words": f"touch {tmp_path}/ran{{part}}"}
    with client._database.write() as connection:
        connection.execute(update(tables.job).values(params=params))
    new_process(client).drain()
    assert "changed since it was signed" in job.status()["error"]
    for more in ([], ["--problem", "program"], ["--problem", "program", "--restart"]):
        vuelta("resume", 1, "--here", *more, code=2)
    new_process(client).drain()
    assert not list(tmp_path.glob("ran*"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("echo 1; exit 3", "ended with status 3"),
        ("echo 1; kill -9 $$", "died (Killed)"),
        ("echo 1; sleep 60", "timed out after 2 s"),
        ("echo none", "printed a last line that is not a count"),
    ],
)
def test_a_failing_part_fails_the_job_and_resume_runs_only_what_is_missing(
    client, tmp_path, fault, cause
):
    runs, mended = tmp_path / "runs", tmp_path / "mended"
    timeout = 2 if "sleep" in fault else None
    faulty = f"if [ {{part}} = 77 -a ! -e {mended} ]; then echo why >&2; {fault}; else echo 1; fi"
    job = client.run(
        "program",
        **in_shell(f"echo {{part}} >> {runs}; {faulty}", 200, timeout=timeout),
        processes=1,
    )
    error = job.status()["error"]
    assert error.startswith(f"part 77 {cause}") and "[ 77 = 77" in error and "  why" in error
    assert (job.state, job.result["exact"]) == ("failed", False)
    assert job.result["count"] == len(set(runs.read_text().split())) - 1
    mended.touch()
    job.resume(here=True)
    assert (job.result["count"], job.result["exact"]) == (200, True)
    times = Counter(runs.read_text().split())
    assert times.pop("77") in (4, 5) and set(times.values()) == {1}


@pytest.mark.parametrize(
    ("body", "how", "count"),
    [
        ("exec > >(sleep 0.3; cat); seq 1000", "lines", 1000),
        ("sleep 600 & echo 7", "last", 7),
        ("sleep 600 & echo 6; echo 7", "last", None),
        ("sleep 600 & echo 7", "lines", None),
    ],
)
def test_output_that_outlasts_the_program_is_never_cut_short(client, body, how, count):
    job = client.run("program", parts=1, count=how, words=["bash", "-c", body])
    if count:
        assert (job.result["count"], job.result["exact"]) == (count, True)
    else:
        assert "left a process that could still print" in job.status()["error"]


def test_a_part_that_a_stop_signal_cuts_short_does_not_count(client, tmp_path):
    stopped = "trap 'echo 1; exit 0' TERM; kill -TERM $PPID $$; sleep 60"
    body = f"if mkdir {tmp_path}/once; then {stopped}; fi; echo 5"
    assert client.run("program", **in_shell(body, 1)).result["count"] == 5


def test_no_part_meets_a_file_that_another_wrote(client, finish):
    Path("data").mkdir()
    Path("data/kept").touch()
    appends = "echo {part} >> log; echo >> data/log; cat log data/log | wc -l"
    for _ in range(2):
        assert finish(client.submit("program", **in_shell(appends, 3, carry="data")))["count"] == 6


def test_a_part_that_fails_once_is_counted_once(client, tmp_path):
    once = f"echo 5; mkdir {tmp_path}/{{part}} 2> /dev/null && exit 1; true"
    assert client.run("program", **in_shell(once, 3)).result["count"] == 15


def test_a_long_part_outlasts_its_lease_and_holds_up_no_other(db, client, tmp_path, vuelta):
    runs, go_on = tmp_path / "runs", tmp_path / "go-on"
    first_waits = f"if mkdir {tmp_path}/first; then until [ -e {go_on} ]; do sleep 0.1; done; fi"
    job = client.submit(
        "program", **in_shell(f"echo {{part}} >> {runs}; {first_waits}; echo 1", 300)
    )
    vuelta.start_warm("worker", "-j", 2, VUELTA_LEASE_SECONDS="6", VUELTA_SLICE_SECONDS="0.2")
    until(lambda: job.result["count"] == 299)
    until(lambda: job.status()["stats"]["wall_seconds"] > 8)
    assert job.status()["seconds_left"] is None
    go_on.touch()
    assert job.wait(60).result["count"] == 300
    assert sorted(map(int, runs.read_text().split())) == list(range(300))
    assert outcomes(job.verify())["coverage"] == "ok"


def test_a_commit_fails_if_its_hand_over_was_lost(db, client, monkeypatch, tmp_path):
    sent = tmp_path / "sent"
    job, process = (
        client.submit(
            "program",
            **in_shell(f"until [ -e {sent} ]; do sleep 0.05; done; echo 1 # {{part}}", 70),
        ),
        new_process(client),
    )
    with monkeypatch.context() as patch:
        patch.setattr(
            "vuelta.service.store.queue.commits.hand_over_if_held", lambda *given: sent.touch()
        )
        lease, process.monitor.allowance = process.claim(), allow(0)
        result = process.run_slice(lease)
        process.commit(lease, result)
    assert result.kept and job.result["count"] == 0


@pytest.mark.parametrize("end", ["pause", signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_behind(client, tmp_path, vuelta, end):
    pids = tmp_path / "pids"
    lingers = f"setsid sleep 600 & echo $! $$ > {pids}.new; mv {pids}.new {pids}; sleep 600"
    job = client.submit("program", **in_shell(f"test -e {pids} || {{ {lingers}; }}; echo 1", 1))
    worker = vuelta.start("worker", "-j", 1)
    until(pids.exists)
    job.pause() if end == "pause" else os.kill(worker.pid, end)
    until(lambda: not any(map(is_running, map(int, pids.read_text().split()))))
    until(lambda: end != "pause" or not busy(client))
    assert job.result["count"] == 0
    job.resume(here=True)
    assert job.result["count"] == 1


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [("seq {part} {parts} 99 | wc -l", "ok"), ("echo $(( 100 / {parts} )) # {part}", "mismatch")],
)
def test_a_recount_tests_the_programs_splitting(client, counts, outcome):
    job = client.run("program", **in_shell(counts, 10))
    checks = job.verify(recount=True, sample=0.3)
    assert (outcomes(checks)["sample"], outcomes(checks)["recount"]) == ("ok", outcome)
    assert job.result["exact"] == (outcome == "ok")
    assert client.job("last").status()["parts"] == 11


def test_a_sample_names_the_part_that_differs(client, tmp_path):
    job = client.run("program", **in_shell(f"ls {tmp_path}/{{part}}.more 2> /dev/null | wc -l", 9))
    (tmp_path / "4.more").touch()
    assert "part 4: count" in job.verify(sample=1)[-1]["detail"]


def test_installed_programs_that_differ_are_shown(client, tmp_path_factory, monkeypatch, finish):
    tools = tmp_path_factory.mktemp("tools")
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    script(tools / "counter", "echo 1")
    job, process = (
        client.submit("program", parts=2, count="last", words="nice counter {part}"),
        new_process(client),
    )
    process.work(process.claim())
    script(tools / "counter", "echo 1  # A new version.")
    finish(job)
    assert job.code()["differed"] == ["counter"]
    assert outcomes(job.verify())["programs"] == "skipped"
    assert (job.result["exact"], job.status()["doubt"]) == (False, "its code changed along the way")
    job.verify(recount=True)
    assert job.result["exact"]


def test_an_estimate_draws_each_part_once_at_most(client, finish):
    even = client.submit(
        "program", **in_shell("echo $(( 100 + {part} % 7 ))", 5000), precision=0.05
    )
    low, high = finish(even)["estimate_interval"]
    assert low < sum(100 + part % 7 for part in range(5000)) < high
    assert even.result["samples"] == 64
    uneven = client.submit(
        "program", **in_shell("echo $(( 1 << {part} % 50 ))", 100), find="estimate"
    )
    assert finish(uneven)["estimate_interval"] == [2**51 - 2] * 2
    assert set(outcomes(uneven.verify()).values()) == {"ok"}


def test_a_forecast_says_only_what_its_parts_show(client):
    small = client.estimate("program", **in_shell("echo {part}", 5), seconds=60)
    assert (small["exact"], small["solutions"]) == (True, 10)
    slow = client.estimate("program", **in_shell("sleep 60 # {part}", 5), seconds=0.2)
    assert (slow["solutions_interval"], slow["cpu_seconds"]) == (None, None)


def test_a_budget_counts_the_programs_time(client):
    spin = "import time\nwhile time.process_time() < 0.1: pass\nprint({part})"
    words = [sys.executable, "-c", spin]
    job = client.run("program", parts=500, count="last", words=words, max_cpu=0.5)
    assert job.state == "paused" and job.status()["stats"]["nodes"] < 100
    assert min(row["cpu_seconds"] for row in job.results() if row["exact"]) >= 0.1
