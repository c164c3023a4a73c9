"""A change to any one stored value is noticed, unless the manual lists its column as unchecked."""

import json
import math
import random
import re
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from sqlalchemy import column, select, table, update

from tests.releases.folders import Release, kind
from tests.slicing import new_process, solve, work_at_random
from vuelta.service import Client, VueltaError
from vuelta.service.store import tables
from vuelta.service.store.audit import digests, row_sums
from vuelta.service.store.audit.doubts import note_second_count
from vuelta.service.store.jobs import instances

pytestmark = pytest.mark.plugins("troubles", "walks")

PAGE = Path(__file__).parents[2] / "docs/reference/audit.md"
CHANGES_PER_COLUMN = 2
NEW_VALUES = {int: 1, float: 1.0, str: "1", bytes: b"1", bool: True}
REFUSED = {"sqlite": {"piece.lease_until"}, "postgres": {"piece.lease_until", "job.id"}}
"""The database's own constraints let no change of these through."""


def unchecked_in_the_manual():
    rows = re.findall(
        r"^\| `(\w+)` \| (.*?) \|", PAGE.read_text().partition("## Unchecked")[2], re.M
    )
    return {f"{name}.{each}" for name, listed in rows for each in re.findall(r"`(\w+)`", listed)}


def outcomes(job, **options):
    return {row["check"]: row["outcome"] for row in job.verify(**options)}


def digest_row(job):
    return next(row for row in job.verify() if row["check"] == "digest")


@pytest.fixture
def jobs(db, client, tmp_path, monkeypatch):
    """Solve some jobs that together have rows in every table that holds a job's."""
    monkeypatch.setattr(instances, "FEWEST_FOR_PAGES", 3)
    (tmp_path / "puzzles.txt").write_text("1....2....3....4\n1....2....3..1.4\n11..............\n")
    (tmp_path / "rooms.dlx").write_text("a b c\na b\nc\na\nb c\n")
    return [
        solve(client, "queens", n=5, find="all", name="five"),
        solve(client, "queens", n=6, find="first"),
        solve(client, "knapsack", capacity=8, weights="4,3,5,2", values="10,40,30,20"),
        solve(client, "sudoku", puzzle=str(tmp_path / "puzzles.txt"), find="all"),
        solve(client, "cover", file=str(tmp_path / "rooms.dlx"), find="all"),
        solve(client, "queens", n=6, find="estimate"),
        solve(client, "dice", seeds="1-4", sides="2,20"),
        solve(client, "walks", n=3),
    ]


def another(rng, value, python_type):
    """Return another value: mostly the least change there is, and now and then nonsense."""
    if value is None:
        return NEW_VALUES[python_type]
    if rng.random() < 0.1:
        return None
    if python_type is bool:
        return not value
    if python_type is float:
        return rng.choice([math.nextafter(value or 1, math.inf), -value - 1])
    if python_type is int:
        return value + rng.choice([-1, 1, 1000])
    if python_type is bytes:
        at = rng.randrange(len(value))
        return bytes([*value[:at], value[at] ^ 1 << rng.randrange(8), *value[at + 1 :]])
    digits = [found.start() for found in re.finditer("[0-9]", value)]
    if digits and rng.random() < 0.6:
        at = rng.choice(digits)
        return f"{value[:at]}{(int(value[at]) + 1) % 10}{value[at + 1 :]}"
    others = {value[:-1], value + " ", "null", "[]", "cancelled", "ready", "seeds", "moves"}
    return rng.choice(sorted(others - {value}))


@contextmanager
def changed(database, declared, row, name, value):
    """Change one stored value for the length of the block, bypassing its column's type."""
    raw = table(declared.name, *(column(each.name) for each in declared.columns))

    def write(old, new):
        this = [raw.c[each.name] == old[each.name] for each in declared.primary_key]
        with database.write() as connection:
            assert connection.execute(update(raw).where(*this).values({name: new})).rowcount == 1

    write(row, value)
    yield
    write(row | {name: value}, row[name])


def rows_with_their_jobs(database, declared):
    with database.read() as connection:
        raw = select(*(column(each.name) for each in declared.columns)).select_from(declared)
        rows = [row._asdict() for row in connection.execute(raw.order_by(*declared.primary_key))]
        jobs = dict(connection.execute(select(tables.effort.c["worker_id", "job_id"])).all())
    if declared is tables.worker:
        return [(row, jobs[row["id"]]) for row in rows]
    return [(row, row["id" if declared is tables.job else "job_id"]) for row in rows]


def test_a_changed_value_is_noticed(db, client, jobs):
    rng, database = random.Random(1), client._database
    columns = {
        f"{each.table.name}.{each.name}": each
        for one in tables.metadata.sorted_tables
        for each in one.columns
    }
    tried = set()
    for name in sorted(columns.keys() - unchecked_in_the_manual()):
        each = columns[name]
        rows, changes = rows_with_their_jobs(database, each.table), 0
        python_type = getattr(each.type, "impl_instance", each.type).python_type
        for row, job_id in rng.choices(rows, k=60):
            if changes == CHANGES_PER_COLUMN:
                break
            value = another(rng, row[each.name], python_type)
            if name == "job.digest" and value == row["digest"] + " ":  # It means the same.
                continue
            if name in ("job.id", "piece.job_id"):
                value = 1000 if name == "job.id" else job_id % len(jobs) + 1
            try:
                with changed(database, each.table, row, each.name, value):
                    checks = client.job(value if name == "job.id" else job_id).verify()
            except VueltaError as error:
                assert "cannot store a value" in str(error), (name, value)
                continue
            wrong = {one["check"]: one["detail"] for one in checks if one["outcome"] == "mismatch"}
            assert wrong, (name, row, value)
            if name == "solution.solution":
                assert "solutions" in wrong, value
            elif name not in ("job.state", "job.digest"):
                assert re.search(rf"\b{each.table.name}\b", wrong["digest"]), (name, value)
            changes += 1
            tried.add(name)
    assert columns.keys() - tried == unchecked_in_the_manual() | REFUSED[kind(db)]
    assert {outcomes(job)["digest"] for job in jobs} == {"ok"}


def test_the_manual_lists_no_column_that_is_checked():
    left_out = {f"{one.name}.{name}" for one, names in digests.UNCHECKED.items() for name in names}
    never_summed = {
        "installation.id",
        "deletion.job_id",
        "job.token",
        "piece.token",
        "worker.token",
    }
    for whole in (tables.code_file, tables.job_file, tables.log):
        never_summed |= {f"{whole.name}.{column.name}" for column in whole.c}
    assert unchecked_in_the_manual() == left_out | never_summed


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE job SET params = '{'",
        "UPDATE job SET problem = 'quens'",
        "UPDATE job SET survey = '{'",
        "UPDATE job SET digest = 'null'",
        "UPDATE result SET count = 'many'",
        "UPDATE result SET exact = 2",
        "UPDATE piece SET epoch = 'x'",
        "UPDATE tally SET stored = stored + 0.5",
        "UPDATE solution SET solution = CAST(x'ff' AS TEXT)",
        "UPDATE solution SET class_key = 'text'",
    ],
)
def test_nonsense_is_a_mismatch_and_is_not_recounted(vuelta, client, statement):
    solve(client, "queens", n=5, find="all")
    with client._database.write() as connection:
        connection.exec_driver_sql(statement)
    done = vuelta("verify", "last", "--recount", "--json", code=1)
    checks = json.loads(done.stdout)["checks"]
    assert done.stderr == ""
    assert "mismatch" in [row["outcome"] for row in checks]
    assert (checks[-1]["check"], checks[-1]["outcome"]) == ("recount", "skipped")


def test_values_that_change_places_are_noticed(client):
    job = solve(client, "dice", seeds="1-2")
    with client._database.write() as connection:
        connection.exec_driver_sql("UPDATE run SET seed = seed + 10")
        connection.exec_driver_sql("UPDATE run SET seed = 13 - seed")
    assert digest_row(job)["detail"] == "table run: not what was stored"


def test_a_solution_must_be_the_very_text_of_its_key(client):
    job = solve(client, "orders", n=3, find="all")
    with client._database.write() as connection:
        connection.exec_driver_sql("UPDATE solution SET solution = solution || ' '")
    assert outcomes(job)["solutions"] == "mismatch"


def test_damage_before_the_end_is_noticed(db, client):
    job = client.submit("orders", n=4, find="all")
    work_at_random(client, 1, slices=2)
    with client._database.write() as connection:
        assert connection.exec_driver_sql("UPDATE solution SET class_key = sort_key").rowcount
    new_process(client).drain()
    assert digest_row(job)["detail"] == "table solution: not what was stored"


@pytest.mark.parametrize("options", [{"keep": 7}, {"limit": 7}, {"find": "first"}])
def test_surplus_solutions_and_repeated_commits_leave_it_valid(db, client, options):
    for seed in range(4):
        job = client.submit("orders", n=4, **options)
        work_at_random(client, seed)
        assert outcomes(job)["digest"] == "ok"


def test_a_restart_leaves_it_valid(db, client):
    job = client.submit("dice", seeds="1-20")
    work_at_random(client, 1, slices=2)
    job.pause()
    job.resume(restart=True)
    new_process(client).drain()
    assert outcomes(job)["digest"] == "ok"


def test_a_note_of_a_recount_neither_breaks_it_nor_hides_damage(db, client):
    job = solve(client, "orders", n=3)
    note_second_count(client._database, job.id, 2, agrees=True)
    assert outcomes(job)["digest"] == "ok"
    with client._database.write() as connection:
        connection.exec_driver_sql("UPDATE job SET priority = 1")
    note_second_count(client._database, job.id, 3, agrees=True)
    assert outcomes(job)["digest"] == "mismatch"


def test_both_databases_give_the_same_sums(client, postgres):
    with closing(Client(postgres.new_database())) as other:
        sums = []
        for each in (client, other):
            job = solve(each, "dice", seeds="1-9", sides="2,3")
            sums.append(digests.stored(each._database, job.id))
    assert [sums[0][name] for name in ("instance", "solution")] == [
        sums[1][name] for name in ("instance", "solution")
    ]
    assert sums[0]["instance"] and sums[0]["solution"]


def test_the_method_is_that_of_stored_jobs():
    run = tables.run.c
    columns = {run.seed: [1, -2], run.cpu_seconds: [0.1, -0.0], run.best: ["[é]"]}
    columns |= {run.solved: [True, False], run.error: [None, ""], run.metrics: [None]}
    assert (
        row_sums.sum_of(columns | {tables.solution.c.sort_key: [b"\0", b""]}, 2)
        == 1085665599340524033
    )


def test_a_server_that_rounds_floats_does_no_harm(postgres):
    with closing(Client(postgres.new_database())) as client:
        with client._database.write() as connection:
            name = connection.exec_driver_sql("SELECT current_database()").scalar()
            connection.exec_driver_sql(f'ALTER DATABASE "{name}" SET extra_float_digits = 0')
        client.close()
        assert outcomes(solve(client, "dice", seeds="1-9"))["digest"] == "ok"


def test_a_job_of_format_1_has_none(db, client, monkeypatch):
    release = Release("release_1")
    release.restore(db)
    monkeypatch.setenv("VUELTA_PLUGINS", release.plugins)
    shown = release.shown(kind(db))
    done, half = (client.job(shown[f"darts, {each}"]["status"]["id"]) for each in ("done", "half"))
    half.resume()
    new_process(client).drain()
    for job in (done, half):
        assert "mismatch" not in outcomes(job).values()
        assert digest_row(job)["outcome"] == "skipped"
        assert "release 1" in digest_row(job)["detail"]
