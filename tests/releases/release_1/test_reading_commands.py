"""A shell script that reads stored jobs: every JSON key, and every format."""

import csv
import io
import json

import pytest

from tests.releases.reading import assert_keeps, digest
from tests.releases.release_1 import printed

ONE_OF_EACH_KIND = ["queens listed", "knapsack textbook", "sudoku segments", "ga-sudoku classic"]
DURER = [[16, 3, 2, 13], [5, 10, 11, 8], [9, 6, 7, 12], [4, 15, 14, 1]]


def listed(cli, *words):
    """The records of a list, once every format is seen to have them all."""
    records = cli.json(*words)
    assert records
    assert json.loads(cli(*words, "--format", "json").out) == records
    assert list(map(json.loads, cli(*words, "--format", "jsonl").out.splitlines())) == records
    rows = csv.DictReader(io.StringIO(cli(*words, "--format", "csv").out))
    for row, record in zip(rows, records, strict=True):
        for key, value in record.items():
            cell = row[key] if isinstance(value, str) else json.loads(row[key] or "null")
            assert cell == value, key
    assert cli(*words, "--format", "table").out.strip()
    return records


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_status_wait_results_and_solutions(cli, stored, release, name):
    job, shown = stored[f"{name}, done"], release.shown("sqlite")[f"{name}, done"]
    assert_keeps(cli.json("status", job), shown["status"])
    assert_keeps(cli.json("wait", job, "--timeout", 60), shown["status"])
    assert_keeps(listed(cli, "results", job), shown["rows"])
    assert digest(listed(cli, "solutions", job)) == shown["solutions"]
    assert cli("status", job).out.startswith(f"Job {job}: ")


def test_jobs(cli, stored, release):
    def names(*flags):
        return [job["name"] for job in cli.json("jobs", *flags)]

    shown = release.shown("sqlite")
    finished = listed(cli, "jobs", "--problem", "knapsack", "--state", "done", "--limit", 1)
    assert_keeps(finished, [shown["knapsack textbook, done"]["status"]])
    assert names("--name", "rooks") == ["rooks, done", "rooks, half"]
    assert names("--limit", 2) == ["abandoned", "queued"]
    assert names("--state", "failed") == ["failed"]
    cli("submit", "queens", 4, "--name", "own")
    assert cli.json("status", "last")["name"] == "own"
    assert cli.json("status", stored["failed"])["error"] == shown["failed"]["status"]["error"]


def test_selecting_solutions(cli, stored):
    def count(name, *flags):
        return int(cli("solutions", stored[f"{name}, done"], "--count", *flags).out)

    queens = "solutions", stored["queens listed, done"]
    assert_keeps(
        cli.json(*queens, "--where", "r1c1", "--offset", 1, "--limit", 1),
        [{"solution": [1, 6, 8, 3, 7, 4, 2, 5]}],
    )
    assert count("queens listed", "--distinct") == 12
    assert count("queens listed", "--where", "symmetric") == 4
    assert count("queens listed", "--where", "not symmetric", "--where", "r1<=4") == 44
    assert count("magic numbers", "--where", "associative", "--where", "r1c1<r1c3") == 4
    assert count("magic numbers", "--where", "pandiagonal") == 0
    assert count("knight guided", "--where", "closed", "--where", "r2c3=2") == 8
    assert count("knapsack textbook", "--where", "stove>1", "--where", "item3=0") == 1
    assert count("darts", "--where", "instance=1", "--where", "seed<=5") == 1
    assert count("cover", "--where", "x1!=1") == 13
    assert count("rooks", "--where", "r1c2>=3") == 29
    durer = "--where", "associative", "--where", "r1c1=16", "--where", "r1c2=3", "--where", "r2c1=5"
    assert_keeps(cli.json("solutions", stored["magic cells, done"], *durer), [{"solution": DURER}])


def test_stats_compare_and_history(cli, stored):
    darts = stored["darts, done"]
    assert_keeps(listed(cli, "stats", darts, darts), printed.DARTS_STATS)
    assert_keeps(listed(cli, "compare", darts), printed.DARTS_COMPARED)
    assert_keeps(listed(cli, "history", darts, "--seed", 1), printed.DARTS_HISTORY_OF_SEED_1)


def test_workers(cli, stored):
    assert cli.json("workers") == []
    assert_keeps(listed(cli, "workers", "--all")[0], printed.GONE_WORKER)


def test_verify(cli, stored):
    queens = stored["queens listed, done"]
    verdict = cli.json("verify", queens)
    assert verdict["ok"] is True
    assert printed.passed(verdict["checks"]) >= printed.SEARCH_CHECKS
    seeded = cli.json("verify", stored["darts, done"])
    assert printed.passed(seeded["checks"]) >= printed.SEEDED_CHECKS
    verdict = cli.json("verify", stored["cancelled"], code=1)
    assert verdict["ok"] is False
    assert "mismatch" in [check["outcome"] for check in verdict["checks"]]


def test_pictures_and_reports(cli, stored, tmp_path):
    queens, tours, darts = (
        stored[f"{name}, done"] for name in ("queens listed", "knight guided", "darts")
    )
    selection = "--where", "r1c2", "--distinct", "--limit", 1, "--offset", 1
    for file, mark, words in [
        ("queens.png", b"\x89PNG", ["draw", queens, *selection, "--output"]),
        ("tour.svg", b"<svg", ["draw", tours, "--animate", "-o"]),
        ("tour.gif", b"GIF8", ["draw", tours, "-o"]),
        ("stats.svg", b"<svg", ["stats", darts, "--plot"]),
        ("study.html", b"<html", ["report", stored["whole"], stored["cancelled"], "-o"]),
    ]:
        cli(*words, file)
        assert mark in (tmp_path / file).read_bytes()[:1000], file


def test_problems(cli):
    problems = {each["name"]: each for each in listed(cli, "problems")}
    seeded = {"kind": "seeded", "summary": str, "finds": [], "strategies": []}
    for name in ("ga-sudoku", "warnsdorff", "darts", "ramp", "seating"):
        assert_keeps(problems[name], seeded, name)
    for name, default in [
        *[(name, "count") for name in ("queens", "magic", "knight", "cover", "rooks")],
        ("knapsack", "best"),
        ("sudoku", "first"),
    ]:
        problem = problems[name]
        assert (problem["kind"], problem["finds"][0]) == ("search", default)
        assert {"count", "all"} <= set(problem["finds"])
        assert {"fast", "textbook"} <= set(problem["strategies"])
    assert problems["cover"]["summary"] == "Cover a strip with tiles."
