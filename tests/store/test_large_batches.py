"""A batch that is stored in pages, and rows that are written many at a time."""

import json

import numpy as np
from sqlalchemy import select

from tests.problems.sudoku.puzzles import SMALL
from tests.slicing import solve
from vuelta.service.jobs.records import RunRow
from vuelta.service.problems.sudoku.trees import batch
from vuelta.service.store import tables
from vuelta.service.store.audit import digests
from vuelta.service.store.database import bulk
from vuelta.service.store.jobs import instances


def test_pages_give_the_same_rows_as_a_row_for_each(db, client, monkeypatch, tmp_path):
    lines = [
        f"it's \x00é %s {at}\n{'11' + '.' * 14 if at % 7 == 3 else SMALL}" for at in range(250)
    ]
    lines[100] = "a long one\n" + "." * 81
    (file := tmp_path / "a.txt").write_text("\n".join(lines))
    monkeypatch.setattr(batch, "MOST_NODES", 20)
    monkeypatch.setattr(instances, "PAGE_SIZE", 50)

    def everything():
        job = solve(client, "sudoku", puzzle=file, limit=100)
        query = "SELECT position, instance, name, line, outcome, count, message FROM results"
        with client._database.read() as connection:
            view = connection.exec_driver_sql(f"{query} WHERE job_id = {job.id} ORDER BY 1").all()
        assert all(row["outcome"] != "mismatch" for row in job.verify())
        found = (
            view,
            [row | {"cpu_seconds": 0} for row in job.results()],
            job.solutions(),
            job.result,
        )
        job.delete()
        return found

    by_rows = everything()
    monkeypatch.setattr(instances, "FEWEST_FOR_PAGES", 10)
    assert everything() == by_rows
    assert by_rows[0][100][1:5] == (101, "a long one", 202, "solved")
    with client._database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM instance_page").scalar() == 0


def test_a_column_may_mix_kinds_of_number_and_nulls(db, client):
    fitnesses, errors = [0, 0.5, np.float64(2), 10**15], [None, "", "NULL", '{"a", \\}']
    rows = [
        RunRow(1, 2 ** (20 * at), at > 1, False, fitness, 0, at, 0.0, [], [], error=error)
        for at, (fitness, error) in enumerate(zip(fitnesses, errors, strict=True))
    ]
    with client._database.write() as connection:
        sums = bulk.insert(connection, tables.run, 1, rows)
        stored = connection.execute(select(*tables.run.c[RunRow._fields]).order_by("seed")).all()
    assert stored == rows
    assert digests.sum_now(client._database, tables.run, 1) == sums["run"]


def test_control_characters_never_reach_the_terminal(client, vuelta, tmp_path):
    (file := tmp_path / "a.txt").write_text(f"a\x1b[31m\x07\x9bb\n{SMALL}\n" * 2)
    solve(client, "sudoku", puzzle=file, name="\x1b]0;x\x07\r")
    for command in (["jobs"], ["results", 1], ["solutions", 1], ["table"]):
        for format in ("table", "csv", "json", "markdown", "latex"):
            printed = vuelta(*command, "--format", format).stdout
            assert printed.replace("\n", "").isprintable(), (command, format)
    assert json.loads(vuelta("jobs", "--json").stdout)[0]["name"] == "\x1b]0;x\x07\r"
