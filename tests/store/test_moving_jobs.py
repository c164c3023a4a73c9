"""Moving jobs between databases with `export` and `import`."""

import gzip
import random
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import func, select

from tests.releases.folders import Release
from tests.releases.reading import answer, assert_keeps, read, without
from tests.servers import PASSWORD, until
from tests.slicing import new_process, solve, work_at_random
from vuelta.service import Client, InputError, VueltaError
from vuelta.service.store import tables
from vuelta.service.store.audit import doubts
from vuelta.service.store.jobs import instances
from vuelta.service.store.results.result_rows import StoredJob
from vuelta.service.store.transfer import export_file, exporting

pytestmark = pytest.mark.plugins("troubles")

EXPORTS = Path(__file__).parents[1] / "releases/exports"
FIRST_VERSION = EXPORTS / "version_1.vuelta"


@pytest.fixture(params=["sqlite", "postgres"])
def other(request, tmp_path):
    """Yield a client of a second database, in which all the low ids are taken."""
    is_sqlite = request.param == "sqlite"
    url = tmp_path / "other.db" if is_sqlite else request.getfixturevalue("postgres").new_database()
    with closing(Client(url)) as client:
        for _ in range(3):
            solve(client, "orders", n=3)
        yield client


@pytest.fixture
def move(client, tmp_path):
    def through_a_file(target, *jobs):
        client.export(*jobs, path=tmp_path / "moved")
        return target.import_jobs(tmp_path / "moved")

    return through_a_file


def mismatches(job, **options):
    return [row for row in job.verify(**options) if row["outcome"] == "mismatch"]


def row_counts(client):
    with client._database.read() as connection:
        counts = (select(func.count()).select_from(each) for each in tables.metadata.sorted_tables)
        return list(map(connection.scalar, counts))


def test_every_kind_arrives_whole_and_half_done_jobs_finish(
    db, client, other, move, tmp_path, monkeypatch
):
    monkeypatch.setattr(instances, "FEWEST_FOR_PAGES", 3)
    (tmp_path / "puzzles.txt").write_text(
        "1....2....3....4\n1....2....3..1.4\n11..............\n" * 2
    )
    (tmp_path / "rooms.dlx").write_text("a b c\na b\nc\na\nb c\n")
    kinds = [
        ("queens", {"n": 7, "find": "all", "name": "é\x1b'"}),
        ("knapsack", {"capacity": 8, "weights": "4,3,5,2", "values": "10,40,30,20"}),
        ("sudoku", {"puzzle": str(tmp_path / "puzzles.txt"), "find": "all"}),
        ("cover", {"file": str(tmp_path / "rooms.dlx"), "find": "all"}),
        ("dice", {"seeds": "1-9", "sides": "2,20"}),
        ("subsets", {"n": 7, "find": "all"}),
    ]
    done, half = [solve(client, problem, **options) for problem, options in kinds], []
    for problem, options in kinds:
        half.append(client.submit(problem, **options))
        work_at_random(client, seed=1, nodes=3, slices=1)
        if new_process(client).claim() or half[-1].state != "done":  # A lease stays open.
            half[-1].pause()
    assert sum(job.state == "paused" for job in half) >= 4
    moved = move(other, done, half)
    for source, copy in zip(done, moved, strict=False):
        assert without(read(copy), "id") == without(read(source), "id")
        assert copy.throughput() == source.throughput()
    other.resume(moved)
    new_process(other).drain()
    for source, copy in zip(2 * done, moved, strict=True):
        assert_keeps(read(copy), answer(read(source)))
        assert mismatches(copy) == []
    assert len(other.workers()) == 4  # None that came with the jobs counts as alive.
    text = gzip.decompress((tmp_path / "moved").read_bytes()).decode()
    assert PASSWORD not in text and "def moves" not in text


def test_the_jobs_of_release_1_move(db, client, other, move):
    Release("release_1").restore(db)
    jobs = client.jobs()
    clock = "id", "wall_seconds", "seconds_left", "waiting_for"
    for source, copy in zip(jobs, move(other, jobs), strict=True):
        assert without(copy.status(), *clock) == without(source.status(), *clock)
        assert copy.results() == source.results()


def test_a_running_job_goes_on_by_itself(db, client, other, vuelta, tmp_path):
    job = client.submit("queens", n=12, find="all", strategy="textbook")
    vuelta.start_warm("worker", "-j", 2, VUELTA_SLICE_SECONDS="0.02")
    until(lambda: job.result["stored"])
    vuelta("export", "last", "-o", "running.vuelta")
    (copy,) = other.import_jobs(tmp_path / "running.vuelta")
    new_process(other).drain()
    assert (copy.result["count"], mismatches(copy)) == (14200, [])


def test_references_between_jobs_follow_them(client, move):
    sweep = client.submit_sweep("orders", n=[3, 4, 5])
    new_process(client).drain()
    assert mismatches(sweep[2], sample=1, processes=1) == []
    doubts.note_second_count(client._database, 3, 2, agrees=False)
    *_, whole, spot_check = move(client, "2-4")
    assert f"parts of job {whole.id}" in spot_check.verify()[0]["detail"]
    assert StoredJob(client._database, whole.id).history.refuted_by == -1
    assert "in another database" in move(client, 4)[0].verify()[0]["detail"]
    copies = move(client, "2-3")
    assert [row["job"] for row in client.table()] == [job.id for job in copies]


@pytest.mark.parametrize("table", ["job", "tally", "effort", "result"])
def test_moving_does_not_hide_damage(client, move, table):
    job = solve(client, "orders", n=4)
    column = "created_at" if table == "job" else "cpu_seconds"
    with client._database.write() as connection:
        connection.exec_driver_sql(f"UPDATE {table} SET {column} = {column} + 1")
    assert f"table {table}:" in mismatches(move(client, job)[0])[-1]["detail"]


def test_a_damaged_or_cut_file_imports_nothing(db, client, tmp_path):
    client.export(
        [solve(client, "orders", n=n, find="all") for n in (3, 4)], path=tmp_path / "good"
    )
    good, rng, before = (tmp_path / "good").read_bytes(), random.Random(1), row_counts(client)
    text = gzip.decompress(good)
    files = [
        good[:size] for size in (0, 1, 9, 20, len(good) - 1, *rng.sample(range(len(good)), 20))
    ]
    for at in rng.sample(range(10, len(good)), 40):  # Before that, gzip has a date and the like.
        files.append(good[:at] + bytes([good[at] ^ 0xFF]) + good[at + 1 :])
    files += [good + b"more", good + good, text, b"weight,value\n"]
    lines = text.splitlines(keepends=True)
    files += [gzip.compress(b"".join(lines[:at] + lines[at + 1 :])) for at in range(len(lines))]
    for old, new in (  # These have a right checksum.
        (b'"jobs":2', b'"jobs":3'),
        (b'"priority":[0]', b'"priority":["0"]'),
        (b'"priority":[0]', b'"priority":[null]'),
        (b'"state":["done"]', b'"state":["lost"]'),
        (b"branches", b"twigs"),
        (b"exact", b"inexact"),
        (b'"piece_id":[', b'"piece_id":[99'),
        (b"}}\n", b"}\n"),
    ):
        assert old in text
        files.append(gzip.compress(new.join(text.rsplit(old, 1))))
    for content in files:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(InputError, match=r"damaged|not a file that"):
            client.import_jobs(tmp_path / "bad")
    assert row_counts(client) == before


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"version":1', b'"version":3'), (b'"tally"', b'"more"'), (b'"epoch"', b'"x"')],
)
def test_a_file_of_a_newer_release_is_named_as_such(client, tmp_path, old, new):
    text = gzip.decompress(FIRST_VERSION.read_bytes())
    (tmp_path / "newer").write_bytes(gzip.compress(text.replace(old, new, 1)))
    with pytest.raises(InputError, match="newer release"):
        client.import_jobs(tmp_path / "newer")


@pytest.mark.parametrize("version", range(1, export_file.VERSION + 1))
def test_a_file_of_each_version_opens_and_its_jobs_finish(db, client, vuelta, version):
    imported = vuelta("import", EXPORTS / f"version_{version}.vuelta")
    assert (imported.stdout.split(), imported.stderr.split()[-1]) == (list("123456"), "4-6")
    client.resume("1-6", owner="ana")
    new_process(client).drain()
    jobs = client.jobs()
    assert [job.result["count"] for job in jobs[:3]] == [92, 75, 20]
    for done, half in zip(jobs[:3], jobs[3:], strict=True):
        assert_keeps(read(half), without(answer(read(done)), "max_cpu"))
        assert mismatches(done) == mismatches(half) == []


def test_a_failed_export_leaves_no_file_and_harms_none(client, vuelta, tmp_path):
    job = solve(client, "orders", n=3)
    before = set(tmp_path.iterdir())
    for path, cause in (
        ("vuelta.db", "exists"),
        (".", "exists"),
        ("a/b", "No such"),
        ("-", "a file"),
    ):
        assert cause in vuelta("export", 1, "-o", path, code=2).stderr
    assert "No such file" in vuelta("import", "nothing", code=2).stderr
    assert (set(tmp_path.iterdir()), job.result["count"]) == (before, 6)


@pytest.mark.parametrize("is_paused", [False, True])
def test_an_export_holds_up_no_commit_and_is_of_one_moment(db, client, tmp_path, is_paused):
    job = client.submit("orders", n=5, find="all")
    work_at_random(client, seed=1, slices=2)
    stored = job.result["stored"]
    if is_paused:
        job.pause()
    blocks = exporting.blocks(client._database, job.id, None)
    first = next(blocks)
    job.resume()
    new_process(client).drain()
    if is_paused:
        with pytest.raises(VueltaError, match="changed meanwhile"):
            list(blocks)
        return
    export_file.write(tmp_path / "file", 1, [first, *blocks])
    (copy,) = client.import_jobs(tmp_path / "file")
    assert (copy.count_solutions(partial=True), job.count_solutions()) == (stored, 120)
    new_process(client).drain()
    assert (copy.solutions(), mismatches(copy)) == (job.solutions(), [])
