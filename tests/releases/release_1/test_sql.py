"""The four views, with every column, against what Python read of the same jobs."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import psycopg
import pytest
from pytest import approx

from tests.releases.folders import kind
from tests.releases.reading import assert_keeps, digest

JSON_COLUMNS = {"params", "result", "details", "config", "best", "history", "cells"}
BOOLEAN_COLUMNS = {"exact", "solved", "false_optimum"}


@pytest.fixture
def db(release, shared, monkeypatch):
    monkeypatch.setenv("VUELTA_DB", shared(release))
    return shared(release)


@pytest.fixture
def shown(release, db):
    return release.shown(kind(db))


@pytest.fixture
def select(db, client):
    """Gives rows as dictionaries, with the same Python types from either database."""
    client.jobs()  # Opening it brings it up to date.
    on_sqlite = kind(db) == "sqlite"

    def typed(column, value):
        if isinstance(value, Decimal):
            return int(value)
        if value is None or not on_sqlite:
            return value
        if column.endswith("_at"):
            return datetime.fromisoformat(value).replace(tzinfo=UTC)
        if column in BOOLEAN_COLUMNS:
            return {0: False, 1: True}[value]
        return json.loads(value) if column in JSON_COLUMNS else value

    def rows(query):
        cursor = connection.execute(query)
        columns = [each[0] for each in cursor.description]
        return [dict(zip(columns, map(typed, columns, row), strict=True)) for row in cursor]

    connect = sqlite3.connect(db) if on_sqlite else psycopg.connect(db, autocommit=True)
    with closing(connect) as connection:
        yield rows


def pick(record, keys):
    return {key: record.get(key) for key in keys.split()}


def text(count):
    return None if count is None else str(count)


def test_jobs(select, shown):
    for row, job in zip(select("SELECT * FROM jobs ORDER BY id"), shown.values(), strict=True):
        status, stats = job["status"], job["status"]["stats"]
        submitted = "id name problem params find strategy priority state error tree version"
        assert_keeps(row, pick(status, submitted))
        assert (row["cpu_seconds"] or 0) == approx(stats["cpu_seconds"], abs=1e-6)
        assert row["created_at"].timestamp() == approx(
            datetime.fromisoformat(status["created"]).timestamp(), abs=1.01, rel=0
        )
        if status["state"] not in ("done", "cancelled"):
            unknown = "count count_text nodes result wall_seconds finished_at"
            assert_keeps(row, pick({}, unknown))
            continue
        result = dict(status["result"])
        count = result.pop("count")
        assert_keeps(row, {"count": count, "count_text": text(count), "result": result})
        assert_keeps(row, {"nodes": stats["nodes"], "finished_at": datetime})
        assert row["wall_seconds"] == approx(stats["wall_seconds"], abs=1e-3)


def test_results(select, shown):
    for job in shown.values():
        status = job["status"]
        if status["state"] != "done" or status["find"] is None:
            continue
        rows = select(f"SELECT * FROM results WHERE job_id = {status['id']} ORDER BY position")
        for position, (row, read) in enumerate(zip(rows, job["rows"], strict=True), 1):
            assert_keeps(row, pick(read, "branch instance name line message count exact nodes"))
            details = pick(read, "value weight copies bound") if status["find"] == "best" else None
            assert_keeps(row, {"position": position, "details": details})
            assert_keeps(
                row, {"count_text": text(read["count"]), "outcome": read.get("outcome", str)}
            )
            assert row["cpu_seconds"] == approx(read["cpu_seconds"], abs=1e-6)


def test_runs(select, shown):
    for job in shown.values():
        if job["status"]["find"] is not None:
            continue
        rows = select(
            f"SELECT * FROM runs WHERE job_id = {job['status']['id']} ORDER BY instance, seed"
        )
        for row, read in zip(rows, job["rows"], strict=True):
            figures = "config seed solved false_optimum generations evaluations cpu_seconds"
            assert_keeps(row, pick(read, figures) | {"best_fitness": float(read["best_fitness"])})
        for seed, steps in job["histories"].items():
            stored = [step for row in rows if row["seed"] == int(seed) for step in row["history"]]
            assert stored == [list(step.values()) for step in steps]
    darts = shown["darts, done"]["status"]["id"]
    rows = select(f"SELECT * FROM runs WHERE job_id = {darts} AND seed = 1 ORDER BY instance")
    assert_keeps(rows, [{"instance": 1, "best": [-1]}, {"instance": 2, "best": [-1]}])


def test_solutions(select, shown):
    def of(name):
        return f"FROM solutions WHERE job_id = {shown[name]['status']['id']}"

    for name, job in shown.items():
        if job["status"]["state"] == "done" and job["solutions"]:
            rows = select(f"SELECT * {of(name)} ORDER BY instance, seed, sort_key")
            assert digest(row | {"solution": row["cells"]} for row in rows) == job["solutions"]
            for row in rows:
                assert row["solution"] == json.dumps(row["cells"], separators=(",", ":"))
                assert_keeps(row, {"symmetry_class": bytes, "sort_key": bytes})

    classes = "SELECT count(*) AS n, count(DISTINCT symmetry_class) AS classes"
    queens, magic = of("queens listed, done"), of("magic numbers, done")
    assert select(f"{classes} {queens}") == [{"n": 92, "classes": 12}]
    assert select(f"{classes} {queens} AND properties LIKE '%symmetric%'") == [
        {"n": 4, "classes": 1}
    ]
    cell = "CAST(cells -> 0 ->> 1 AS INTEGER) = 7 AND CAST(cells -> 0 ->> 0 AS INTEGER) = 2"
    (row,) = select(f"SELECT solution, properties {magic} AND {cell}")
    assert row["solution"] == "[[2,7,6],[9,5,1],[4,3,8]]"
    assert "associative" in row["properties"].split(",")
