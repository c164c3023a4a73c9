"""`python -m tests.releases.make release_2` writes that folder's databases with today's code.

The folder must hold a `jobs.py` and `plugins/`, as release 1's does. Once released, nothing in it
is made again: later releases must open it as it is. It needs PostgreSQL and its `pg_dump`.
"""

import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path
from unittest.mock import patch

import psycopg

from tests.releases.folders import Release, kind
from tests.releases.reading import read
from tests.servers import Postgres
from tests.slicing import new_process, solve, work_at_random
from vuelta.service import Client

ATTEMPTS = 20


def main(name):
    release = Release(name)
    if release.sqlite.exists():
        sys.exit(f"{name} has its databases. Delete them first, unless it has been released.")
    os.environ["VUELTA_PLUGINS"] = release.plugins
    os.environ.pop("VUELTA_BROKER", None)

    fill(release, str(release.sqlite))
    for statement in ("PRAGMA journal_mode = DELETE", "PRAGMA page_size = 1024", "VACUUM"):
        sql(str(release.sqlite), statement)

    server = Postgres("fsync=off").start()
    try:
        url = server.new_database()
        fill(release, url)
        release.dump.write_text(dump(url), encoding="utf-8")
    finally:
        server.remove()


def fill(release, db):
    jobs = release.jobs
    with closing(Client(db)) as client:
        for name, (problem, options) in jobs.JOBS.items():
            done = solve(client, problem, name=f"{name}, done", **options)
            halve(client, db, done, options, inside=name not in jobs.CUT_BETWEEN_BRANCHES)
        store_every_state(client, db, jobs)
        scrub(db)
        shown = [read(job) for job in client.jobs()]
    text = json.dumps({each["status"]["name"]: each for each in shown}, indent=1)
    release.record(kind(db)).write_bytes(gzip.compress(text.encode(), mtime=0))


def halve(client, db, done, options, inside):
    """Store the job again, and pause it part of the way. Cuts are random, so it may take tries."""
    status, seeds = done.status(), count()
    name, nodes = status["name"].replace(", done", ", half"), status["stats"]["nodes"]
    # Only a count has a middle to aim for. Other jobs are stopped at the first cut that serves.
    enough, slices = (nodes // 3, 3) if status["find"] in ("count", "all") else (1, 1)
    for attempt in range(ATTEMPTS):
        half = client.submit(status["problem"], name=name, **options)
        while half.state != "done":
            sql(db, "UPDATE worker SET alive_until = 0")  # Or pieces are divided for them all.
            work_at_random(client, next(seeds), max(2, nodes // (8 << attempt // 4)), slices)
            begun = enough <= half.status()["stats"]["nodes"]
            if half.state != "done" and begun and (not inside or stops_inside(db, half, done)):
                half.pause()
                return
        half.delete()
    raise RuntimeError(f"no cut leaves {name} half done")


def stops_inside(db, half, done):
    """Whether a piece goes on from below a first move, or from within a run."""
    query = f"SELECT start, checkpoint FROM piece WHERE job_id = {half.id} AND state = 'ready'"
    histories = sql(db, f"SELECT history FROM run WHERE job_id = {done.id} ORDER BY config, seed")
    for start, checkpoint in sql(db, query):
        branch, *below = json.loads(start)
        if below:
            return True
        if checkpoint:  # A misread one shows only if the run has yet to improve.
            so_far = json.loads(checkpoint)["run"]["history"]
            if len(so_far) < len(json.loads(histories[branch - 1][0])):
                return True
    return False


def store_every_state(client, db, jobs):
    problem, options = jobs.IN_EVERY_STATE
    solve(client, problem, name="whole", **options)

    with patch.dict(os.environ, {jobs.FAULT: "1"}):
        client.submit(problem, name="failed", **options)
        new_process(client).drain()

    cancelled = client.submit(problem, name="cancelled", **options)
    work_at_random(client, seed=1, nodes=8, slices=2)
    cancelled.cancel()

    client.submit(problem, name="abandoned", **options)
    work_at_random(client, seed=1, nodes=8, slices=2)
    new_process(client).claim()

    client.submit(problem, name="queued", priority=5, **options)


def scrub(db):
    """Leave nothing of this machine, and no lease that a slow clock would take for a live one."""
    used = "SELECT worker_id FROM effort UNION SELECT worker_id FROM piece WHERE worker_id > 0"
    sql(db, f"DELETE FROM worker WHERE id NOT IN ({used})")
    sql(db, "UPDATE worker SET host = 'gone', pid_space = 'gone', pid = 7, driver = 'local'")
    sql(db, "UPDATE worker SET alive_until = 0")
    sql(db, "UPDATE effort SET pid = 8")
    sql(db, "UPDATE piece SET pid = 8 WHERE pid IS NOT NULL")
    sql(db, "UPDATE piece SET lease_until = 1 WHERE lease_until IS NOT NULL")
    for id, error in sql(db, "SELECT id, error FROM job WHERE error IS NOT NULL"):
        text = re.sub(r'File ".*/', 'File "', error).replace("'", "''")
        sql(db, f"UPDATE job SET error = '{text}' WHERE id = {id}")


def dump(url):
    """Plain statements, without psql's commands or the settings of one version of the server."""
    program = Path(Postgres.initdb).resolve().with_name("pg_dump")
    command = [program, "--no-owner", "--no-privileges", "--rows-per-insert=1000", url]
    text = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    return re.sub(r"(?m)^(--.*|\\.*|SET .*|)\n", "", text)


def sql(db, statement):
    connect = psycopg.connect if kind(db) == "postgres" else sqlite3.connect
    with closing(connect(db)) as connection:
        cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
    return rows


if __name__ == "__main__":
    main(sys.argv[1])
