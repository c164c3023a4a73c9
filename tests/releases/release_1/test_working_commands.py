"""A shell script that starts, steers and examines work, and goes by the exit statuses."""

import io
import json
import signal

import pytest

from tests.releases.reading import COSTS, assert_keeps
from tests.releases.release_1 import printed
from tests.servers import until

COVER_5 = {"count": 8, "distinct": None, "exact": True, "stored": 0}


def test_run_hands_a_plugin_its_own_name_option(vuelta):
    """Before the problem, `--name` is still the job's. A run is slow, so this pins its keys too."""
    search = "--find", "all", "--strategy", "textbook", "--keep", 2, "--limit", 9
    assert_keeps(
        vuelta.json(
            "run", "--name", "mine", "anagrams", "--name", "abb", *search, "--priority", 2, "-j", 1
        ),
        {
            "id": 1,
            "name": "mine",
            "problem": "anagrams",
            "params": {"name": "abb"},
            "find": "all",
            "strategy": "textbook",
            "limit": 9,
            "keep": 2,
            "priority": 2,
            "state": "done",
            "error": None,
            "progress": 1.0,
            "seconds_left": None,
            "result": {"count": 3, "distinct": None, "exact": True, "stored": 2},
            "stats": {key: float if "seconds" in key else int for key in COSTS} | {"nodes": 8},
            "notes": list,
            "tree": "plain-1",
            "version": str,
            "created": str,
        },
    )


def test_a_worker_takes_what_is_submitted_and_leaves_on_sigterm(vuelta, cli):
    assert cli("submit", "cover", 5).out == "1\n"
    worker = vuelta.start("worker", "--processes", 1)
    done = vuelta.json("submit", "--wait", "cover", 5)
    assert_keeps(done, {"id": 2, "state": "done", "result": COVER_5})
    assert_keeps(cli.json("wait", 1), {"id": 1, "state": "done", "result": COVER_5})
    assert_keeps(cli.json("workers"), [{"pid": worker.pid, "slots": 1, "alive": True}])
    worker.terminate()
    assert worker.wait() == 0


def test_steering(cli, monkeypatch):
    submitted = cli.json("submit", "cover", 5, "--name", "five", "--priority", -1)
    assert_keeps(submitted, {"id": 1, "name": "five", "priority": -1, "state": "queued"})
    for command, state in [("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled")]:
        assert_keeps(cli.json(command, 1), {"id": 1, "state": state})
    cli("submit", "cover", 5)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    cli("delete", 1, code=1)
    cli("delete", "last", "--yes")
    assert [job["id"] for job in cli.json("jobs")] == [1]


def test_resume_here(cli, stored):
    done = cli.json("resume", stored["failed"], "--here", "-j", 1)
    assert_keeps(done, {"state": "done", "error": None, "result": {"count": 24, "stored": 24}})


def test_recount(cli, stored):
    verdict = cli.json("verify", stored["darts, done"], "--recount", "-j", 1)
    assert verdict["ok"] is True
    assert "recount" in printed.passed(verdict["checks"])


def test_estimate(cli):
    assert_keeps(cli.json("estimate", "cover", 5, "--seconds", 600), printed.COVER_5_ESTIMATE)


def test_check_problem(cli):
    verdict = cli.json("check-problem", "cover", 4)
    assert verdict["ok"] is True
    assert printed.passed(verdict["checks"]) >= {"in 7 slices", "no repeats", "checker"}


def test_trace(cli):
    keys = "node", "parent", "depth", "move", "state", "dead_end", "solution"
    nodes = [
        dict(zip(keys, values, strict=True))
        for values in [
            (0, None, 0, None, "", False, False),
            (1, 0, 1, "r1c1", "r1c1", False, False),
            (2, 1, 2, "r2c3", "r1c1 r2c3", True, False),
        ]
    ]
    words = "trace", "queens", 4, "--max-nodes", 2
    tree, lines, array, table, graph = (
        cli(*words, "--format", format).out for format in ("tree", "jsonl", "json", "csv", "dot")
    )
    assert_keeps(cli.json(*words), nodes)
    assert_keeps(json.loads(array), nodes)
    assert_keeps(list(map(json.loads, lines.splitlines())), nodes)
    assert set(table.splitlines()[0].split(",")) >= set(keys)
    assert tree.startswith("root\n  r1c1  r1c1\n    r2c3  r1c1 r2c3  dead end\ncut after 2 nodes")
    assert graph.startswith("digraph") and "1 -> 2" in graph


def test_db_and_broker_may_stand_anywhere(cli, redis, tmp_path):
    cli("--db", "other.db", "submit", "cover", 3)
    cli("submit", "--db", f"sqlite:///{tmp_path}/other.db", "cover", 3)
    cli("submit", "cover", 3, "--db", "other.db", "--broker", redis.url)
    assert len(cli.json("jobs", "--db", "other.db")) == 3
    assert cli.json("jobs") == []
    assert redis.client.keys()


def test_status_1_is_a_failure(cli, stored):
    assert cli.json("wait", stored["failed"], code=1)["state"] == "failed"
    assert cli.json("wait", stored["cancelled"], code=1)["state"] == "cancelled"
    assert cli("wait", stored["queued"], "--timeout", 0, code=1).out == ""
    assert cli("jobs", "--db", "no/such/folder.db", code=1).out == ""


@pytest.mark.parametrize(
    "line",
    [
        "submit queens 0",
        "submit queens 4 --given r1c1 --given r2c2",
        "submit no-such-problem",
        "submit cover 3 --precision 3",
        "submit cover 3 --broker no-url",
        "status 1",
        "jobs --no-such-flag",
    ],
)
def test_status_2_is_bad_input(cli, line):
    refusal = cli(*line.split(), code=2)
    assert (refusal.out, len(refusal.err.splitlines())) == ("", 1)
    assert cli.json("jobs") == []


def test_status_130_is_an_interrupt(vuelta, stored):
    waiting = vuelta.start("wait", stored["cover, half"])
    until(waiting.output)  # It warns that the job is paused.
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait() == 130
