"""The command line as scripts see it: names, formats and exit codes."""

import csv
import io
import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.cluster import PROGRAM
from tests.servers import free_port
from tests.slicing import solve

pytestmark = pytest.mark.plugins("troubles")


def test_a_job_as_json(vuelta):
    job = vuelta.json("run", "queens", 8, "--find", "all", "--strategy", "textbook", "-j", 2)
    expected = {"id": 1, "problem": "queens", "params": {"n": 8}, "find": "all", "state": "done"}
    assert (
        job.items() >= (expected | {"strategy": "textbook", "error": None, "progress": 1}).items()
    )
    assert job["result"] == {"count": 92, "distinct": 12, "exact": True, "stored": 92}
    assert job["stats"]["nodes"] == 2056
    assert job["stats"].keys() >= {"cpu_seconds", "wall_seconds", "pieces", "retries", "workers"}
    assert vuelta.json("status", "last") == job
    assert [row["count"] for row in vuelta.json("results", 1)] == [4, 8, 16, 18, 18, 16, 8, 4]
    assert vuelta("solutions", 1, "--count", "--distinct").stdout == "12\n"


def test_results_are_in_utf_8_whatever_the_locale(vuelta, tmp_path):
    (tmp_path / "rota.csv").write_text("name,mon,tue\nZoë,1,1\nBob,0,1\n", encoding="utf-8")
    vuelta("run", "cover", tmp_path / "rota.csv", "--find", "all")
    in_ascii = os.environ | {"PYTHONIOENCODING": "ascii"}
    shown = subprocess.check_output([PROGRAM, "solutions", "last"], env=in_ascii)
    assert "Zoë: mon tue".encode() in shown


def test_submit_prints_the_id_alone_and_warns(vuelta, tmp_path):
    done = vuelta(
        "--db", tmp_path / "other.db", "submit", "--name", "first", "orders", 3, "--priority", -2
    )
    assert (done.stdout, "no worker is alive" in done.stderr) == ("1\n", True)
    (job,) = vuelta.json("jobs", "--db", tmp_path / "other.db", "--state", "queued")
    assert (job["name"], job["priority"]) == ("first", -2)
    assert vuelta.json("jobs") == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run queens 0", "from 1 to"),
        ("run queens abc", "valid integer"),
        ("run queens 33", "limited to 32"),
        ("run queens 8 --given r1c1 --given r2c2", "attack each other"),
        ("submit magic 4 --given r1c1=1 --given r2c2=1", "r2c2"),
        ("submit magic 4 --grid absent.txt", "absent.txt"),
        ("submit queen 8", "did you mean queens"),
        ("submit queens 8 --limit 0", "limit"),
        ("submit queens 8 --find count --keep 5", "--keep"),
        ("submit queens 8 --find best", "best"),
        ("run queens 8 -j 0", "processes"),
        ("submit sudoku 7...7" + "." * 76, "r1c5"),
        ("submit dice --seeds 9-1", "reversed"),
        ("submit dice --seeds=", "seed"),
        ("submit dice --seeds 1-6000000 --sides 2,3", "10,000,000"),
        ("submit ga-sudoku 1" + "." * 80 + " --population 4 --elites 5", "elites"),
        ("status 7", "no job 7"),
        ("status last", "no jobs"),
        ("results seven", "not a job"),
        ("jobs --broker amqp://localhost", "Redis URL"),
        ("jobs --db mysql://localhost/x", "SQLite or PostgreSQL"),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(vuelta, client, words, cause):
    done = vuelta(*words.split(), code=2)
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert (done.stdout, client.jobs()) == ("", [])


def test_a_database_out_of_reach_is_one_line_without_its_password(vuelta, tmp_path):
    (tmp_path / "text.db").write_text("This is not a database, though it is long enough to be one.")
    closed = f"postgres://me:hunter2@127.0.0.1:{free_port()}/x"
    for db in (closed, tmp_path / "absent/folder.db", tmp_path / "text.db"):
        (line,) = vuelta("run", "orders", 3, "--db", db, code=1).stderr.splitlines()
        assert "cannot use the database" in line
        assert "hunter2" not in line


def test_every_format_holds_the_same_rows(vuelta, client):
    job = solve(client, "magic", n=3, find="all")
    squares = [row["solution"] for row in job.solutions()]
    text = {
        format: vuelta("solutions", 1, "--format", format).stdout
        for format in ("json", "jsonl", "csv", "table")
    }
    assert [row["solution"] for row in json.loads(text["json"])] == squares
    assert [json.loads(line)["solution"] for line in text["jsonl"].splitlines()] == squares
    assert [
        json.loads(row["solution"]) for row in csv.DictReader(io.StringIO(text["csv"]))
    ] == squares
    assert text["table"].startswith("2 7 6\n9 5 1\n4 3 8\n\n")
    assert vuelta.json("solutions", 1, "--where", "r2c2=1") == []


def test_users_text_stays_text(vuelta, client):
    client.submit("orders", n=2, name="=1+1")
    client.submit("orders", n=2, name="[bold]\x1b[31mred")
    rows = csv.DictReader(io.StringIO(vuelta("jobs", "--format", "csv").stdout))
    assert next(rows)["name"] == "'=1+1"
    assert "[bold]\\x1b[31mred" in vuelta("jobs").stdout


def test_an_export_stops_quietly_at_a_closed_pipe(client):
    solve(client, "orders", n=7, find="all")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "solutions", "1", "--format", "jsonl"], **pipes) as export:
        assert export.stdout.readline() == b'{"solution": [1, 2, 3, 4, 5, 6, 7]}\n'
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == (b"", 0)


def test_a_terminal_gets_a_progress_bar_and_a_chequered_board():
    ours, theirs = pty.openpty()
    command = [PROGRAM, "run", "queens", "6", "--find", "first"]
    shown = b""
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"0.0%" in shown
    assert shown.decode().count("♛") == 6
    assert b"48;5;180" in shown


def test_delete_asks_first(vuelta, client):
    solve(client, "orders", n=2)
    vuelta("delete", 1, code=1)
    assert len(client.jobs()) == 1
    vuelta("delete", 1, input="y\n")
    assert client.jobs() == []


def test_a_batch_comes_from_standard_input(vuelta):
    puzzles = "1" + "." * 15 + "\n11" + "." * 14 + "\n"
    vuelta("run", "sudoku", "-", "--limit", 2, input=puzzles)
    rows = vuelta.json("results", "last")
    assert [(row["outcome"], row["count"], row["exact"]) for row in rows] == [
        ("solved", 2, False),
        ("invalid", None, False),
    ]


def test_traces(vuelta):
    words = "trace", "queens", 4, "--find", "first"
    nodes = [json.loads(line) for line in vuelta(*words, "--format", "jsonl").stdout.splitlines()]
    assert (nodes[-1]["node"], nodes[-1]["depth"], nodes[-1]["solution"]) == (19, 4, True)
    assert sum(node["dead_end"] for node in nodes) == 8
    assert vuelta(*words, "--format", "dot").stdout.count("->") == 19
    cut = vuelta(*words, "--max-nodes", 5)
    assert cut.stdout.splitlines()[6:] == ["cut after 5 nodes: --max-nodes shows more"]
    sack = "--capacity 8 --weights 4,3,5,2 --values 10,40,30,20 --copies unlimited"
    assert vuelta.json("trace", "knapsack", *sack.split())[-1]["node"] == 17


@pytest.mark.plugins("langford")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("sol", "solutions"),
        ("run lang", "langford"),
        ("run queens 8 --gi", "--given"),
        ("run knight 5 --strategy re", "reachable"),
    ],
)
def test_shell_completion(vuelta, monkeypatch, line, offered):
    monkeypatch.setenv("_VUELTA_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"vuelta {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert f"plain,{offered}" in vuelta().stdout.splitlines()
