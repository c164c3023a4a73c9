"""A count past 64 bits is exact wherever it is shown."""

import sqlite3
from contextlib import closing

import psycopg

from tests.releases.folders import kind


def test_in_python_json_and_sql(db, client, finish, cli):
    job = client.submit("knapsack", capacity=70, weights=[1] * 70, values=[1] * 70, find="count")
    finish(client)
    assert str(job.result["count"]) == str(cli.json("results", job.id)[0]["count"]) == str(2**70)
    connect, number = (sqlite3.connect, None) if kind(db) == "sqlite" else (psycopg.connect, 2**70)
    with closing(connect(db)) as connection:
        for view in ("jobs", "results"):
            rows = connection.execute(f"SELECT count, count_text FROM {view}").fetchall()
            assert rows == [(number, str(2**70))]
