"""What a user waits for, from start to finish, beside a peer or an earlier release."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import psycopg

from tests.cluster import PROGRAM
from tests.problems.sudoku.puzzles import random_puzzle
from vuelta.service import Client
from vuelta.service.problems.sudoku.reading.reader import read_puzzles

from .bench import ROOT, measure, row

ROUNDS = 3
QUEENS_15 = 2_279_184
SECOND_RUN = """
import time
from vuelta.service import Client
client, seconds = Client(), []
for _ in range(6):
    began = time.perf_counter()
    assert client.run("queens", n=8).result["count"] == 92
    seconds.append(time.perf_counter() - began)
print(sorted(seconds[1:])[2])
"""
SECOND_TRIAL = """
import sys, time
from contextlib import suppress
from vuelta.service import Client, InputError
from vuelta.service.plugins import Trial

class Square(Trial):
    name = "square"
    def trial(self, options, seed): return seed * seed

client, seconds = Client(), []
for _ in range(12):
    with suppress(InputError):
        sys.argv[1:] and client.run(Square, no_such_option=1)
    began = time.perf_counter()
    assert client.run(Square, seeds="1-5").result["runs"] == 5
    seconds.append(time.perf_counter() - began)
print(sorted(seconds[1:])[5])
"""
QUICK_TRIAL = """
from vuelta.service.plugins import Trial

class Square(Trial):
    name = "square"
    def trial(self, options, seed): return seed * seed
"""
THROUGHPUT = "square --seeds 1-300000", "langford 12", "polyominoes 4 15"
VERSIONS = 10
FIRST_RUNS = "queens 8", "magic 4", "sudoku 1....2....3..1.4", "warnsdorff 8"
PLUGIN_JOBS = {
    "submit langford 12": "langford.py",
    "submit langford 4-31": "langford.py",
    "submit golomb 9 --find best": "golomb.py",
    "submit costas-compiled 13": "costas_compiled.py",
    "run langford 11": "langford.py",
    "run costas-compiled 13": "costas_compiled.py",
    "run rastrigin 30 --evaluations 100000 --seeds 1-100": "rastrigin.py",
}


def span(figures):
    return f"{median(figures):.3g} ({min(figures):.3g} to {max(figures):.3g})"


def _in_turn(title, ours, theirs):
    """The machine's speed drifts, so the two alternate, and each pair gives a ratio."""
    pairs = [(ours(), theirs and theirs()) for _ in range(ROUNDS)]
    others = [[b for _, b in pairs], [a / b for a, b in pairs]] if theirs else []
    row(title, *map(span, [[a for a, _ in pairs], *others]))


def databases(bench):
    """Each kind's name, and a function that makes an empty database of it the one in use."""

    def new_file():
        (bench.folder / "a.db").unlink(missing_ok=True)
        os.environ["VUELTA_DB"] = str(bench.folder / "a.db")

    yield "SQLite", new_file
    with bench.postgres() as server:
        yield "PostgreSQL", lambda: os.environ.update(VUELTA_DB=server.new_database())


def _wall(program, words, new_database):
    """The database is made first, and a small job of the same problem compiles its kernels."""
    new_database()
    small = "1....2....3..1.4" if words[1] == "sudoku" else 6
    measure([program, *words[:2], small, *words[3:]], subprocess.DEVNULL)
    return measure([program, *words], subprocess.DEVNULL).wall


def _beside_release(bench, title, seconds):
    release = next(iter(bench.peers["release"]), None)
    _in_turn(title, lambda: seconds(PROGRAM), release and (lambda: seconds(Path(release))))


def million_sudokus(bench):
    """They are the public 17-clue ones, with their digits renamed at random."""
    file, rng = bench.folder / "million.txt", random.Random(1)
    puzzles = read_puzzles(str(bench.corpus / "sudoku/all_17_clue_sudokus.head5001.txt"))
    with open(file, "w") as output:
        for _ in range(10**6 // len(puzzles)):
            names = str.maketrans("123456789", "".join(rng.sample("123456789", 9)))
            output.writelines(each.data.translate(names) + "\n" for each in puzzles)
    peer = next((each.format(file=file) for each in bench.peers["sudoku-file"]), None)
    for name, new in databases(bench):
        _in_turn(
            name,
            lambda new=new: _wall(PROGRAM, ["run", "sudoku", file], new),
            peer and (lambda: measure(f"{peer} > {bench.folder / 'out'}").wall),
        )
        assert (
            json.loads(bench.vuelta("status", "last", "--json").output)["result"]["solved"] == 10**6
        )
        row("bytes for each: solution, result, puzzle", *_bytes_of_tables(name, 10**6))


def _bytes_of_tables(name, rows):
    """What the tables of a batch take with their indexes, as the database itself reports it."""
    query = "SELECT pg_total_relation_size('{}')"
    if name == "SQLite":
        query = "SELECT sum(pgsize) FROM dbstat WHERE name = '{}'"
    with closing(Client()) as client, client._database.read() as connection:
        for table in ("solution", "result", "instance_page"):
            yield connection.exec_driver_sql(query.format(table)).scalar() / rows


def stored_queens(bench):
    """All solutions of 15 queens, beside the least that the database needs for those rows."""
    words = f"run queens 15 --find all --keep {QUEENS_15} --json".split()
    for name, new in databases(bench):
        figures = []
        for _ in range(ROUNDS):
            new()
            bench.job("queens", 6, "--find", "all")
            measured = bench.vuelta(*words)
            job = json.loads(measured.output)
            assert job["result"]["stored"] == QUEENS_15
            bare = (_sqlite_copy if name == "SQLite" else _postgresql_copy)(job["id"])
            in_job = job["stats"]["wall_seconds"]
            figures.append((measured.wall, in_job, bare, measured.wall / bare, in_job / bare))
        row(name, *map(span, zip(*figures, strict=True)))


def _sqlite_copy(job):
    """Time one statement that copies a job's rows, in their order, to an empty table."""
    with closing(sqlite3.connect(os.environ["VUELTA_DB"], isolation_level=None)) as connection:
        query = "SELECT sql FROM sqlite_master WHERE name = 'solution'"
        (definition,) = connection.execute(query).fetchone()
        connection.execute(definition.replace("solution", "bare", 1))
        began = time.perf_counter()
        connection.execute("INSERT INTO bare SELECT * FROM solution WHERE job_id = ?", [job])
        return time.perf_counter() - began


def _postgresql_copy(job):
    """Time a binary COPY of a job's rows, in their order, from memory to an empty table."""
    address = os.environ["VUELTA_DB"].replace("+psycopg", "")
    with psycopg.connect(address, autocommit=True) as connection, connection.cursor() as cursor:
        rows = f"SELECT * FROM solution WHERE job_id = {job:d} ORDER BY instance, seed, sort_key"
        with cursor.copy(f"COPY ({rows}) TO STDOUT (FORMAT BINARY)") as copy:
            data = b"".join(map(bytes, copy))
        cursor.execute("CREATE TABLE bare (LIKE solution INCLUDING ALL)")
        began = time.perf_counter()
        with cursor.copy("COPY bare FROM STDIN (FORMAT BINARY)") as copy:
            copy.write(data)
        return time.perf_counter() - began


def small_jobs(bench):
    for name, new in databases(bench):
        for words in ("run queens 14 --find all", "run queens 8"):
            _beside_release(
                bench,
                f"{name}: {words}",
                lambda program, words=words, new=new: _wall(program, words.split(), new),
            )

        def second_run(program, new=new):
            new()
            return float(measure([program.with_name("python"), "-c", SECOND_RUN]).output)

        _beside_release(bench, f"{name}: a second client.run", second_run)


def plugin_jobs(bench):
    """Time a plug-in's submissions and runs from start to finish."""
    for words, file in PLUGIN_JOBS.items():
        os.environ["VUELTA_PLUGINS"] = str(ROOT / "examples" / file)

        def second_time(program, words=words):
            os.environ["VUELTA_DB"] = str(bench.folder / f"{hash((program, words))}.db")
            return [measure(f"{program} {words} 2>&1").wall for _ in range(2)][1]

        _beside_release(bench, words, second_time)


def carried_code(bench):
    """Time what it costs that each process runs one version of users' code, and logs its output."""
    (trial := bench.folder / "square.py").write_text(QUICK_TRIAL)
    os.environ["VUELTA_PLUGINS"] = os.pathsep.join(
        map(str, [trial, ROOT / "examples/langford.py", ROOT / "examples/polyominoes.py"])
    )

    def timed(program, words):
        os.environ["VUELTA_DB"] = str(bench.folder / f"{hash((program, *words))}.db")
        return measure(words)

    for title, further in ("", []), (", after a refusal", ["refuse"]):

        def second_run(program, further=further):
            words = [program.with_name("python"), "-c", SECOND_TRIAL, *further]
            return float(timed(program, words).output)

        _beside_release(bench, f"a second client.run of a Trial{title}", second_run)
    for job in THROUGHPUT:

        def cpu_seconds(program, job=job):
            shown = timed(program, [program, "run", *job.split(), "--json"]).output
            return json.loads(shown)["stats"]["cpu_seconds"]

        _beside_release(bench, f"CPU time of {job}", cpu_seconds)

    del os.environ["VUELTA_PLUGINS"]
    os.environ["VUELTA_DB"] = str(bench.folder / "versions.db")
    with subprocess.Popen([PROGRAM, "worker", "-j", "2"], stderr=subprocess.DEVNULL) as worker:
        for example, n in ("langford", 11), ("costas_compiled", 12):
            files = [bench.folder / f"{example}_{at}.py" for at in range(VERSIONS)]
            for at, file in enumerate(files):
                file.write_text(
                    f"{(ROOT / 'examples' / f'{example}.py').read_text()}VERSION = {at}"
                )
            _in_turn(
                f"{VERSIONS} versions of {example} {n}: at once, and in turn",
                partial(_jobs_of_versions, files, n, at_once=True),
                partial(_jobs_of_versions, files, n, at_once=False),
            )
        worker.terminate()


def _jobs_of_versions(files, n, *, at_once):
    """A tiny budget pauses each as it is submitted, so only the workers are timed."""
    with closing(Client()) as client:
        jobs = [client.submit(file, n=n, max_cpu=1e-6).wait() for file in files]
        began = time.perf_counter()
        for some in [jobs] if at_once else [[job] for job in jobs]:
            client.resume(some, max_cpu="1d")
            assert all(job.wait().state == "done" for job in some)
        return time.perf_counter() - began


def first_runs(bench):
    for words in FIRST_RUNS:

        def first_run(program, words=words):
            os.environ["VUELTA_DB"] = str(bench.folder / f"{hash(program)}.db")
            measure([program, "jobs"])
            shutil.rmtree(bench.folder / "cache", ignore_errors=True)
            return measure(
                f"NUMBA_CACHE_DIR={bench.folder / 'cache'} {program} run {words} 2>&1"
            ).wall

        _beside_release(bench, words, first_run)


def sparse_sudokus(bench):
    rng, file = random.Random(1), bench.folder / "sparse.txt"
    file.write_text(
        "\n".join(random_puzzle(rng, 16, 256 - rng.randint(0, 77)) for _ in range(1000))
    )
    for each in (file, *(bench.corpus.glob("cases/*16x16-stalls*") if bench.corpus else ())):
        job = bench.job("sudoku", each)
        rows = json.loads(bench.vuelta("results", "last", "--json").output)
        bench.vuelta("verify", "last")
        row(
            each.name,
            "solved",
            job["result"]["solved"],
            "slowest, CPU s",
            max(one["cpu_seconds"] for one in rows),
        )


SECTIONS = {
    each.__name__.replace("_", "-"): each
    for each in (
        *(million_sudokus, stored_queens, small_jobs, plugin_jobs, carried_code),
        *(first_runs, sparse_sudokus),
    )
}
