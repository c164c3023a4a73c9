"""`python -m tests.releases.make release_3` writes that folder's databases with today's code.

The folder must hold a `jobs.py`, a `histories.py` and `plugins/`, as release 2's does. Once
released, nothing in it is made again: later releases must open it as it is. It needs PostgreSQL and
its `pg_dump`.
"""

import getpass
import gzip
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, chdir, closing
from importlib import import_module
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from unittest.mock import patch

import psycopg

from tests.releases.folders import DATABASES, EXPORT, Release, kind, unpacked
from tests.releases.reading import read
from tests.servers import Postgres
from tests.slicing import new_process, solve, work_at_random
from vuelta.service import Client
from vuelta.service.catalogue import registry
from vuelta.workers.slices import failed_runs

ATTEMPTS = 20


def main(name):
    release = Release(name)
    if release.sqlite.exists():
        sys.exit(f"{name} has its databases. Delete them first, unless it has been released.")
    require_every_tree(release.jobs)
    os.environ["VUELTA_PLUGINS"] = release.plugins
    os.environ["VUELTA_USER"] = release.jobs.OWNER
    os.environ.pop("VUELTA_BROKER", None)

    with TemporaryDirectory() as folder, chdir(folder), failing_runs_name_no_folder():
        release.write_inputs(folder)
        fill(release, "sqlite.db")
        export(release, "sqlite.db")
        for statement in ("PRAGMA journal_mode = DELETE", "PRAGMA page_size = 1024", "VACUUM"):
            sql("sqlite.db", statement)
        pack(release.sqlite, Path("sqlite.db").read_bytes())

        server = Postgres("fsync=off").start()
        try:
            url = server.new_database()
            fill(release, url)
            pack(release.dump, dump(url).encode())
        finally:
            server.remove()
    require_nothing_of_this_machine(release)


def failing_runs_name_no_folder():
    """A run's error is part of its job's digest, so `scrub` would come too late."""
    describe = failed_runs.with_place
    return patch.object(failed_runs, "with_place", lambda e: re.sub(r"/.*/", "", describe(e)))


def require_every_tree(jobs):
    """`test_stored.py` then checks that each of TREES is stored half done."""
    known = {(name, tree) for name in registry.BUILT_IN for tree in registry.built_in(name).trees}
    listed = {(name, tree) for name, trees in jobs.TREES.items() for tree in trees}
    if missing := known - listed - jobs.NO_LONGER_CHOSEN:
        sys.exit(f"TREES lacks {sorted(missing)}")


def require_nothing_of_this_machine(release):
    folders = Path(__file__).parents[2], Path.home(), gettempdir(), sys.prefix, sys.base_prefix
    traces = [f"{folder}/" for folder in folders]
    traces += [f"{q}{name}{q}" for name in (socket.gethostname(), getpass.getuser()) for q in "'\""]
    records = map(release.record, (*DATABASES, EXPORT))
    for file in (release.sqlite, release.dump, release.export, *records):
        if found := [trace for trace in traces if trace.encode() in unpacked(file)]:
            sys.exit(f"{file.name} holds {found}")


def fill(release, db):
    jobs = release.jobs
    with closing(Client(db)) as client:
        for name, (problem, options) in jobs.JOBS.items():
            with ExitStack() as patches:
                for target, value in jobs.PATCHES.get(name, {}).items():
                    patches.enter_context(patch(target, value))
                done = solve(client, problem, name=f"{name}, done", **options)
                halve(client, db, done, options, inside=name not in jobs.CUT_BETWEEN_BRANCHES)
        import_module(f"tests.releases.{release.name}.histories").store(client, db)
        store_every_state(client, db, jobs)
        scrub(db)
        record(client, release.record(kind(db)))


def export(release, db):
    """An import gives new ids and ends leases, so its jobs have a record of their own."""
    with closing(Client(db)) as client:
        client.export(client.jobs(), path=release.export)
    with closing(Client("imported.db")) as client:
        client.import_jobs(release.export)
        record(client, release.record(EXPORT))


def record(client, file):
    """The jobs of a sweep have one name, so from the second on they are numbered."""
    shown, seen = {}, Counter()
    for reading in map(read, client.jobs()):
        name = reading["status"]["name"]
        seen[name] += 1
        shown[name if seen[name] == 1 else f"{name} {seen[name]}"] = reading
    pack(file, json.dumps(shown, indent=1).encode())


def pack(file, data):
    file.write_bytes(gzip.compress(data, mtime=0))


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
            so_far = half.status()  # A problem's own sampler counts samples, but no nodes.
            begun = enough <= so_far["result"].get("samples", so_far["stats"]["nodes"])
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
        if checkpoint and histories:  # A misread one shows only if the run has yet to improve.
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
    """Leave no path, and no lease that a slow clock would take for a live one.

    It changes nothing that a digest covers. The workers of `new_process` name no real host.
    """
    used = "SELECT worker_id FROM effort UNION SELECT worker_id FROM piece WHERE worker_id > 0"
    sql(db, f"DELETE FROM worker WHERE id NOT IN ({used})")
    sql(db, "UPDATE worker SET alive_until = 0")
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
