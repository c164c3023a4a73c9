"""A shell script that uses the commands and the JSON keys that release 2 added."""

import json

from tests.releases.folders import unpacked
from tests.releases.reading import assert_keeps
from tests.releases.release_2 import printed


def test_ranges_tables_and_bfiles(cli, client, finish):
    assert cli("submit", "queens", "4-5").out == "1\n2\n"
    finish(client)
    assert_keeps(cli.json("table"), printed.QUEENS_TABLE)
    assert cli("table", "--format", "bfile").out == "4 2\n5 10\n"
    assert cli("table", "1-2", "--format", "bfile", "--column", "distinct").out == "4 1\n5 2\n"
    assert cli("table", "--format", "markdown").out.startswith("| job")
    assert cli("table", "--format", "latex").out.startswith(r"\begin{tabular}")
    boards = [job["params"]["board"] for job in cli.json("submit", "knight", "3x4-5")]
    assert boards == ["3x4", "3x5"]


def test_a_table_of_an_estimate_and_an_optimum(cli, stored, release):
    result = release.shown("sqlite")["magic estimate, done"]["status"]["result"]
    figures = {key: result[key] for key in ("estimate", "estimate_interval", "distinct_estimate")}
    rows = cli.json("table", stored["magic estimate, done"], stored["cheapest, done"])
    assert_keeps(rows, [figures | {"count": None, "exact": False}, {"value": 193, "exact": True}])


def test_steering_several_of_ones_own_jobs(cli, monkeypatch):
    monkeypatch.setenv("VUELTA_USER", "maths")
    submitted = cli.json("submit", "stairs", "3,5", "--max-cpu", "90m")
    keys = {"owner": "maths", "max_cpu": 5400.0, "waiting_for": str, "code": str}
    assert_keeps(submitted, [keys | {"code_versions": [str]}] * 2)
    for command, state in [("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled")]:
        assert_keeps(cli.json(command, "1-2"), [{"id": id, "state": state} for id in (1, 2)])
    assert [job["id"] for job in cli.json("jobs", "--owner", "maths")] == [1, 2]
    cli("delete", 1, 2, "--yes")
    assert cli.json("jobs") == []


def test_status_1_is_also_a_used_budget(cli, stored):
    assert cli.json("wait", stored["out of budget"], code=1)["state"] == "paused"


def test_restart(cli, client, stored, finish):
    job = stored["kept work, half"]
    assert_keeps(cli.json("resume", job, "--restart"), {"id": job, "result": {"count": 0}})
    finish(client)
    ended = {"result": {"count": 89, "exact": True}, "code_versions": [str]}
    assert_keeps(cli.json("status", job), ended)


def test_the_solutions_of_an_exact_cover(cli, stored):
    solutions = "solutions", stored["cover fewest, done"]
    for condition, count in [("option=1", 28), ("mon=west", 12), ("not mon1 Ann", 40)]:
        assert cli(*solutions, "--where", condition, "--count").out == f"{count}\n", condition
    assert_keeps(cli.json(*solutions, "--limit", 1), [{"solution": list, "options": list}])


def test_stats_compare_and_rank(cli, stored):
    job = stored["guesses, done"]
    assert_keeps(cli.json("stats", job)[0], printed.FIRST_STATS)
    assert_keeps(cli.json("compare", job, "--instance", "square")[0], printed.FIRST_COMPARED)
    assert_keeps(cli.json("rank", job), printed.RANKS)
    assert cli.json("stats", stored["huge, done"])[0]["fitness_best"] == 10**20 + 4


def test_export_and_import(cli, stored, tmp_path):
    cli("export", stored["stairs, done"], stored["stairs, half"], "-o", "two.vuelta")
    first, *blocks, last = map(json.loads, unpacked(tmp_path / "two.vuelta").splitlines())
    assert_keeps(first, {"format": "vuelta-jobs", "version": int, "release": str, "jobs": 2})
    assert_keeps(last, {"blocks": len(blocks)})
    assert cli("import", "two.vuelta", "--db", "other.db").out == "1\n2\n"
    copies = cli.json("import", "two.vuelta", "--db", "other.db")
    assert_keeps(copies, [{"id": 3, "state": "done"}, {"id": 4, "state": "paused"}])


def test_disk_compact_and_workers(cli, stored):
    assert_keeps(cli.json("disk", stored["stairs, done"]), [printed.DISK])
    assert_keeps(cli.json("compact"), {"before": int, "after": int})
    assert_keeps(cli.json("workers", "--all")[0], printed.GONE_WORKER)


def test_a_worker_leaves_when_it_is_idle(vuelta, cli):
    cli("submit", "walks", 3)
    vuelta("worker", "-j", 1, "--idle-exit", 0.2, "--time-limit", "5m")
    assert_keeps(cli.json("status", 1), {"state": "done", "result": {"count": 36}})
