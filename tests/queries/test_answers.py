"""Groups, samples, tables of cells, and the hints that a job gives about its own names."""

import csv
import json
from collections import Counter

import pandas as pd
import pyarrow.parquet
import pytest

from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.queries import answers
from vuelta.service.store.database import bulk

pytestmark = pytest.mark.plugins("troubles")


def boards(rows):
    return [row["solution"] for row in rows]


def test_groups(db, client, vuelta, monkeypatch):
    job = solve(client, "queens", n=8, find="all")
    assert [row["count"] for row in job.group_solutions("r1")] == [4, 8, 16, 18, 18, 16, 8, 4]
    found = Counter(
        (each == [9 - x for x in each[::-1]], each[0] % 2)
        for each in boards(job.solutions("r1>2", distinct=True))
    )
    rows = job.group_solutions(["symmetric", "r1%2"], "r1>2", distinct=True)
    assert [(tuple(row["by"]), row["count"]) for row in rows] == sorted(found.items())
    assert {type(row["by"][0]) for row in rows} == {bool}
    words = "solutions", 1, "--group-by", "symmetric", "--group-by", "r1%2", "--where", "r1>2"
    assert vuelta.json(*words, "--distinct") == rows
    assert job.group_solutions(lambda s: "ab"[s[0] > 4], limit=1, offset=1) == [
        {"by": "b", "count": 46}
    ]
    monkeypatch.setattr(answers, "MOST_GROUPS", 7)
    with pytest.raises(InputError, match="more groups than the limit"):
        job.group_solutions("r1")


@pytest.mark.parametrize("where", [(), "x1<=2"])
def test_a_sample_is_uniform(client, where):
    job = solve(client, "orders", n=4, find="all")
    matches, drawn = boards(job.solutions(where)), Counter()
    for seed in range(300):
        sample = boards(job.solutions(where, sample=4, seed=seed))
        assert sample == [each for each in matches if each in sample] and len(sample) == 4
        drawn.update(map(tuple, sample))
    expected = 1200 / len(matches)
    assert sum((drawn[tuple(each)] - expected) ** 2 / expected for each in matches) < 2 * len(
        matches
    )
    assert boards(job.solutions(where, sample=99)) == matches


def test_a_seed_gives_one_sample_however_the_solutions_are_read(db, client, monkeypatch):
    job = solve(client, "queens", n=10, find="all")
    sample = job.solutions("r1>1", sample=3, seed=1)
    monkeypatch.setattr(bulk, "FIRST_PAGE", 1)
    assert (
        job.solutions("r1>1", sample=3, seed=1) == sample != job.solutions("r1>1", sample=3, seed=2)
    )
    assert job.solutions(sample=92, distinct=True) == job.solutions(distinct=True)
    assert sum(row["count"] for row in job.group_solutions("symmetric", sample=50)) == 50
    with pytest.raises(InputError, match="goes with --sample"):
        job.solutions(seed=1)


def test_every_question_follows_the_rule_for_a_job_that_holds_only_some(client, vuelta, tmp_path):
    job = solve(client, "orders", n=4, keep=5)
    questions = [
        lambda **partial: job.group_solutions("x1", **partial),
        lambda **partial: job.solutions(sample=2, **partial),
        lambda **partial: job.count_solutions(lambda solution: True, **partial),
    ]
    for ask in questions:
        with pytest.raises(InputError, match="kept only 5 of its 24"):
            ask()
        assert ask(partial=True)
    assert "--partial" in vuelta("solutions", 1, "--sample", 2, code=2).stderr
    assert "only a part" in vuelta("solutions", 1, "--group-by", "x1", "--partial").stdout
    assert job.to_parquet(file := tmp_path / "a.parquet") == 5
    assert b"kept only 5" in pyarrow.parquet.read_schema(file).metadata[b"vuelta_partial"]
    assert "kept only 5" in job.to_pandas().attrs["vuelta_partial"]
    unfinished = client.submit("orders", n=4, find="all")
    for export in unfinished.to_pandas, lambda: unfinished.iter_solutions_csv(cells=True):
        with pytest.raises(InputError, match="is queued"):
            export()


KNAPSACK = {"capacity": 2, "weights": [1, 1, 1, 1], "values": [1, 1, 1, 1], "find": "all"}
JOBS = {
    "queens": ({"n": 9, "find": "all"}, [f"r{row}" for row in range(1, 10)]),
    "magic": ({"n": 3, "find": "all"}, [f"r{r}c{c}" for r in "123" for c in "123"]),
    "subsets": ({"n": 3, "find": "all"}, ["x1", "x2", "x3"]),
    "knapsack": (
        KNAPSACK | {"names": ["=a b", "x1", "instance", "d"]},
        ["instance", "=a b", "x1", '"instance"', "d"],
    ),
    "dice": ({"seeds": "1-30"}, ["instance", "seed", "x1"]),
}


@pytest.mark.parametrize("problem", JOBS)
def test_each_cell_has_a_column_in_every_form(db, client, tmp_path, problem):
    options, columns = JOBS[problem]
    job = solve(client, problem, **options)
    expected = []
    for row in job.solutions():
        solution = row.pop("solution")
        cells = sum(solution, []) if problem == "magic" else solution  # noqa: RUF017
        expected.append([*row.values(), *cells, *[None] * len(columns)][: len(columns)])
    job.to_parquet(file := tmp_path / "a.parquet")
    for frame in job.to_pandas(), pd.read_parquet(file):
        assert list(frame) == columns
        assert frame.astype(object).where(frame.notna(), None).values.tolist() == expected != []
    header, *rows = csv.reader(job.iter_solutions_csv(cells=True))
    assert header == [f"'{each}" if each[0] == "=" else each for each in columns]
    assert [[int(each) if each else None for each in row] for row in rows] == expected
    assert list(job.to_pandas(lambda solution: False)) == columns


def test_a_batch_has_the_cells_of_all_its_instances(client, tmp_path):
    grids = solve(client, "sudoku", puzzle=f"1....2....3....4\n{'.' * 81}").to_pandas()
    assert grids.shape == (2, 82) and grids["r9c9"].isna().tolist() == [True, False]
    sacks = [
        {"capacity": 9, "weights": [1, 2], "values": [1, 2], "names": list(each)}
        for each in ("ab", "Ab")
    ]
    (file := tmp_path / "a.json").write_text(json.dumps(sacks))
    frame = solve(client, "knapsack", file=file).to_pandas()
    assert frame.to_dict("list") == {"instance": [1, 2], "a": [1, 0], "b": [1, 1], "A": [0, 1]}


def test_a_file_is_written_whole_or_left_alone(client, vuelta, tmp_path):
    solve(client, "queens", n=6, find="all")
    for name, start in ("a.csv", b"r1,r2"), ("a.parquet", b"PAR1"):
        vuelta("solutions", 1, "--cells", "-o", file := tmp_path / name)
        assert (written := file.read_bytes()).startswith(start)
        vuelta("solutions", 1, "--cells", "-o", file, "--where", "1//(r1-5)=0", code=2)
        assert file.read_bytes() == written
    (other := tmp_path / "notes.db").write_text("mine")
    assert "exists" in vuelta("solutions", 1, "--format", "csv", "-o", other, code=2).stderr
    assert "-o FILE" in vuelta("solutions", 1, "--format", "parquet", code=2).stderr
    assert not list(tmp_path.glob(".vuelta-export*"))


def test_results_takes_several_jobs(client, vuelta):
    jobs = [solve(client, "queens", n=4), solve(client, "dice", seeds="1-2")]
    rows = vuelta.json("results", "1-2")
    assert rows == client.results(*jobs) and len({tuple(row) for row in rows}) == 1
    assert [(row["job"], row["seed"]) for row in rows[-3:]] == [(1, None), (2, 1), (2, 2)]
    assert "job" not in vuelta.json("results", 1)[0]
    assert vuelta("results", 1, 2).stdout.split()[:2] == ["job", "branch"]


LINKED = [
    ("queens", {"n": 6, "given": "r1c2"}),
    ("queens", {"n": 7}),
    ("queens", {"n": 6, "strategy": "textbook"}),
    ("magic", {"n": 3}),
    ("magic", {"n": 3, "strategy": "textbook"}),
    ("magic", {"n": 4, "given": ["r1c1=1", "r2c2=7"]}),
    ("knight", {"board": "3x4"}),
    ("knight", {"board": "3x7", "start": "r1c1"}),
    ("knight", {"board": "3x10", "closed": True}),
    ("knight", {"board": "3x10", "closed": True, "start": "r2c2"}),
    ("knight", {"board": "3x4", "strategy": "textbook"}),
    ("sudoku", {"puzzle": "1....2....3....4\n12..34.........."}),
    ("cover", {"file": "a b c\na b\nc\na\nb c\nb\n"}),
]


@pytest.mark.parametrize(("problem", "options"), LINKED)
def test_a_results_condition_picks_its_solutions_and_the_hints_work(
    client, tmp_path, problem, options
):
    if problem == "cover":
        (file := tmp_path / "a.dlx").write_text(options["file"])
        options = {"file": file}
    job = solve(client, problem, find="all", **options)
    rows = job.results()
    picked = [
        None if each is None else job.count_solutions(each or ())
        for each in job.conditions_of(rows)
    ]
    assert picked == [row["count"] or None for row in rows]
    hints = job.solution_names()
    counts = [job.count_solutions(each) for each in hints["where"]]
    assert counts[0] > 0
    assert job.group_solutions(hints["group_by"])


def test_a_runs_condition_picks_its_solution(client):
    job = solve(client, "dice", seeds="1-9", sides="2,6")
    picked = [job.solutions(each) for each in job.conditions_of(job.results()) if each]
    assert picked == [[each] for each in job.solutions()] != []
