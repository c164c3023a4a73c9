"""A shared service: the dashboard's pages, what open pages cost, fair shares, and moving jobs."""

import os
import re
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from statistics import mean, median

import psutil
from sqlalchemy import String, cast, update

from tests.cluster import Command, worker_processes
from tests.dashboard import Dashboard
from tests.servers import until
from vuelta.service import Client
from vuelta.service.store import tables

from .bench import row
from .queues import copy_first_job

JOBS = 10_000
OWNERS = 8
REPEATS = 5
ROUNDS = 3
ROUND_SECONDS = 40
HARD_PUZZLE = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."
STUDY = "warnsdorff", "8,20,50", "--seeds", "1-200"


@contextmanager
def _commands(bench):
    commands = Command(bench.folder)
    try:
        yield commands
    finally:
        commands.stop_all()


def _fill(bench):
    """10,000 jobs of several owners, nearly all paused. Gives the ids of the last three."""
    client = Client()
    client.submit("queens", n=8)
    copy_first_job(client, JOBS - 4)
    with client._database.write() as connection:
        owner = "owner " + cast(tables.job.c.id % OWNERS, String)
        connection.execute(update(tables.job).values(state="paused", owner=owner, name="copy"))
    return [
        bench.job(*words)["id"]
        for words in (("queens", 15, "--find", "all"), ("queens", 16), STUDY)
    ]


def _start_work(commands):
    """Eight counts and a study that will not end, on both cores. Gives the worker and their ids."""
    client = Client()
    counts = [client.submit("queens", n=22, strategy="vector").id for _ in range(8)]
    study = client.submit("ga-sudoku", puzzle=HARD_PUZZLE, population=[50, 200], seeds="1-100000")
    worker = commands.start("worker", "-j", 2)
    until(lambda: study.result["runs"] > 4 and client.job(counts[-1]).result["count"], 300)
    return worker, counts, study.id


def pages(bench):
    """With the workers at work on both cores."""
    for database in bench.databases():
        million, count, study = _fill(bench)
        gallery = f"/jobs/{million}/solutions"
        with _commands(bench) as commands:
            web = Dashboard(commands.start("serve", "--port", 0))
            _, running, _ = _start_work(commands)
            row(database, "first, s", "median after it", "slowest after it")
            for path in (
                *("/", "/?offset=9000", "/?owner=owner+3&state=paused", "/?name=nobody"),
                *(f"/jobs/{id}" for id in (running[0], count, million, study)),
                *(f"/jobs/{study}/results", "/workers", "/study", f"/study?jobs={study}"),
                *(gallery, f"{gallery}?offset=999000", f"{gallery}?distinct=true"),
                *(
                    f"{gallery}?where={each}"
                    for each in ("r8c3", "r1c1&where=r2c2", "r9c1&offset=30000")
                ),
                *(
                    "/api/jobs",
                    "/api/jobs?limit=1000",
                    f"/api{gallery}?limit=1000&partial=true",
                    "/metrics",
                ),
            ):
                first, *later = (_seconds(web, path) for _ in range(1 + REPEATS))
                row(path, first, median(later), max(later))
            for part in ("tables", "plots"):  # The last parameter gets past the server's copy.
                paths = (f"/live/study/{part}?jobs={study}&turn={at}" for at in range(1 + REPEATS))
                first, *later = (_seconds(web, path) for path in paths)
                row(f"a study's {part}", first, median(later), max(later))


def _seconds(web, path):
    began = time.perf_counter()
    web.get(path)
    return time.perf_counter() - began


def open_pages(bench):
    """The share of the two cores that the workers get, with 20 pages open and with none.

    The visitors are threads that ask as the pages' script does. They use the same cores.
    """
    for database in bench.databases():
        _fill(bench)
        with _commands(bench) as commands:
            web = Dashboard(commands.start("serve", "--port", 0))
            worker, counts, study = _start_work(commands)
            paths = ["/", "/?state=running", "/?offset=25", "/workers", f"/jobs/{study}"]
            paths += [f"/?owner=owner+{at}" for at in range(6)] + [f"/jobs/{id}" for id in counts]
            paths += [f"/study?jobs={study}"]
            assert len(paths) == 20
            row(database, "slowed by, %: at first", "then", "median update, s")
            for name, opened in (("20 different pages", paths), ("one page 20 times", ["/"] * 20)):
                found = (re.findall('data-live="(.*?)"', web.get(path).text) for path in opened)
                fragments = [each.replace("&amp;", "&") for page in found for each in page]
                before = _cores(worker)
                with _visitors(web, fragments) as waits:
                    watched = [_cores(worker) for _ in range(1 + ROUNDS)]
                alone = mean([before, _cores(worker)])
                first, *later = (f"{100 * (1 - each / alone):.1f}" for each in watched)
                row(name, first, ", ".join(later), median(waits))


def _cores(worker):
    processes = list(map(psutil.Process, worker_processes(worker.pid)))

    def spent():
        return sum(sum(each.cpu_times()[:2]) for each in processes)

    before, began = spent(), time.monotonic()
    time.sleep(ROUND_SECONDS)
    return (spent() - before) / (time.monotonic() - began)


@contextmanager
def _visitors(web, fragments):
    leave, waits = threading.Event(), []

    def visit(path):
        wait = 0.0
        while not leave.wait(wait):
            connection = HTTPConnection(web.url.removeprefix("http://"))
            connection.request("GET", path, headers={"Authorization": f"Bearer {web.token}"})
            response = connection.getresponse()
            response.read()
            waits.append(wait := float(response.headers["Refresh-After"]))
            connection.close()

    threads = [threading.Thread(target=visit, args=[each]) for each in fragments]
    for thread in threads:
        thread.start()
    yield waits
    assert all(thread.is_alive() for thread in threads)
    leave.set()
    for thread in threads:
        thread.join()


def fair_share(bench):
    """One owner's long job beside another's 1,000, which are long or short."""
    row("processes", "the 1,000 jobs", "the one job's share of the processes' time")
    for processes, size in ((1, 22), (2, 22), (1, 15), (2, 15)):
        os.environ["VUELTA_DB"] = str(bench.folder / f"{processes}-{size}.db")
        client = Client()
        client.submit("queens", n=size, strategy="vector")
        copy_first_job(client, 999)
        os.environ["VUELTA_USER"] = "another"
        one = client.submit("queens", n=22, strategy="vector")
        del os.environ["VUELTA_USER"]
        with _commands(bench) as commands:
            assert (
                commands.start("worker", "-j", processes, "--time-limit", ROUND_SECONDS).wait() == 0
            )
        spent = one.status()["stats"]["cpu_seconds"]
        row(processes, f"queens {size}", spent / (processes * ROUND_SECONDS))


def moving(bench):
    """From SQLite into each database."""
    source, file = bench.folder / "source.db", bench.folder / "jobs.vuelta"
    sizes = 200_000, 2_000_000
    for keep in sizes:
        bench.vuelta("run", "queens", 15, "--keep", keep, "--db", source)
    row("into", "solutions", "file, MB", "export, s", "its MB", "import, s", "its MB")
    for database in bench.databases():
        for job, keep in enumerate(sizes, 1):
            written = bench.vuelta("export", job, "-o", file, "--db", source)
            read = bench.vuelta("import", file)
            figures = written.wall, written.megabytes, read.wall, read.megabytes
            row(database, keep, file.stat().st_size / 1e6, *figures)
        bench.vuelta("verify", "last")


SECTIONS = {"pages": pages, "open-pages": open_pages, "fair-share": fair_share, "moving": moving}
