"""Solutions that are stored a block at a time, and digit grids that are stored without a text."""

import json

import pytest
from sqlalchemy import select

from tests.slicing import solve
from vuelta.service.store import tables
from vuelta.workers.slices import search

OPEN_GRID = "." * 27 + "692543178457218963813967524936184257745326819281795346"
"""A sudoku with many solutions."""
VIEW = "SELECT instance, solution, properties, symmetry_class, sort_key FROM solutions"


def stored_view(client, job):
    with client._database.read() as connection:
        query = f"{VIEW} WHERE job_id = {job.id} ORDER BY instance, sort_key"
        rows = connection.exec_driver_sql(query).all()
    return [(*row[:3], bytes(row[3]), bytes(row[4])) for row in rows]


def batch_file(tmp_path):
    """Sudokus of two sizes, with one solution or more."""
    lines = ["1....2....3....4", *[OPEN_GRID] * 3, "12..34.........."]
    (file := tmp_path / "a.txt").write_text("\n".join(lines))
    return file


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        ("queens", {"n": 10}),
        ("magic", {"n": 4, "given": ["r1c1=1"]}),
        ("knight", {"board": "3x10", "start": "r1c1"}),
        ("sudoku", {}),
    ],
)
def test_a_block_gives_the_same_rows_as_one_by_one(
    db, client, monkeypatch, tmp_path, problem, options
):
    def everything(fewest):
        monkeypatch.setattr(search, "FEWEST_FOR_A_STATEMENT", fewest)
        job = solve(client, problem, find="all", **options or {"puzzle": batch_file(tmp_path)})
        assert all(row["outcome"] != "mismatch" for row in job.verify())
        results = [row | {"cpu_seconds": 0} for row in job.results()]
        return stored_view(client, job), job.solutions(), results

    in_blocks = everything(1)
    assert len(in_blocks[0]) > 10 and in_blocks == everything(10**9)


def test_a_digit_grid_has_no_stored_text_but_reads_as_if_it_had(db, client, tmp_path):
    job = solve(client, "sudoku", find="all", puzzle=batch_file(tmp_path))
    grids = [each["solution"] for each in job.solutions()]
    texts = [json.dumps(each, separators=(",", ":")) for each in grids]
    with client._database.read() as connection:
        stored = connection.scalars(select(tables.solution.c.solution)).all()
        corners = (
            "SELECT CAST(cells -> 3 ->> 1 AS INTEGER) FROM solutions ORDER BY instance, sort_key"
        )
        assert connection.exec_driver_sql(corners).scalars().all() == [each[3][1] for each in grids]
    assert stored.count("") == sum(len(each) == 9 for each in grids) > 10
    assert [row[1] for row in stored_view(client, job)] == texts

    for row, column, digit in (1, 1, 1), (1, 2, 7), (9, 9, 6):
        expected = [
            each for each in grids if len(each) >= row and each[row - 1][column - 1] == digit
        ]
        matches = job.solutions(where=f"r{row}c{column}={digit}")
        assert [each["solution"] for each in matches] == expected != []
    assert job.solutions(where="r10c1>0") == []

    client.export(job, path=(file := tmp_path / "jobs.gz"))
    (copy,) = client.import_jobs(file)
    assert stored_view(client, copy) == stored_view(client, job)
    assert all(row["outcome"] != "mismatch" for row in copy.verify())


@pytest.mark.parametrize("key", [b"\x02" * 81, b"\xff\0", b""])
def test_verify_sees_a_digit_grid_whose_key_is_damaged(db, client, key):
    job = solve(client, "sudoku", find="all", puzzle=OPEN_GRID)
    with client._database.write() as connection:
        one = tables.solution.c.sort_key == connection.scalar(select(tables.solution.c.sort_key))
        connection.execute(tables.solution.update().where(one).values(sort_key=key))
    assert sum(row["outcome"] == "mismatch" for row in job.verify()) >= 2
