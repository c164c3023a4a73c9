"""An answer from only some of a job's solutions never passes for the whole."""

import json

import pytest

from tests.in_process import before_planning
from tests.slicing import solve, work_at_random
from vuelta.service import InputError, VueltaError
from vuelta.service.jobs import spec
from vuelta.service.jobs.planning import plans

pytestmark = pytest.mark.plugins("troubles")


@pytest.fixture(autouse=True)
def _keep_few_by_default(monkeypatch):
    for module in (plans, spec):
        monkeypatch.setattr(module, "DEFAULT_KEEP", 10)
    before_planning(monkeypatch, lambda found: setattr(plans, "DEFAULT_KEEP", 10))


def is_refused(call):
    try:
        call()
    except InputError as error:
        assert "--partial" in str(error)
        return True
    return False


@pytest.mark.parametrize(
    ("options", "count_refused", "export_refused"),
    [
        ({"keep": 24}, False, False),
        ({"keep": 99, "limit": 25}, False, False),
        ({}, True, True),
        ({"keep": 10}, True, False),
        ({"limit": 5}, True, False),
        ({"limit": 20}, True, True),
        ({"limit": 20, "keep": 15}, True, False),
    ],
)
def test_what_needs_partial(client, options, count_refused, export_refused):
    job = solve(client, "orders", n=4, find="all", **options)
    assert is_refused(lambda: job.count_solutions("x2=1")) == count_refused
    for export in (job.solutions, job.iter_solutions_csv, job.iter_pictures):
        assert is_refused(export) == export_refused
    stored = job.result["stored"]
    assert job.count_solutions(partial=True) == len(job.solutions(partial=True)) == stored


def test_a_page_that_is_full_needs_no_partial(client):
    job = solve(client, "orders", n=4, find="all")
    assert len(job.solutions(limit=4, offset=6)) == 4
    assert is_refused(lambda: job.solutions(limit=5, offset=6))


def test_an_unfinished_job_is_a_part_whatever_it_keeps(client, vuelta):
    job = client.submit("orders", n=4, keep=99)
    work_at_random(client, seed=1, nodes=4, slices=3)
    assert is_refused(job.solutions)
    assert "--partial" in vuelta("solutions", 1, "--format", "csv", code=2).stderr
    assert vuelta("solutions", 1, "--count", "--partial").stdout == f"{job.result['stored']}\n"
    for command in ("solutions", "results"):
        assert "This is only a part: job 1 is running" in vuelta(command, 1).stdout


def test_a_total_that_a_limit_cut_is_a_lower_bound(client):
    with pytest.raises(InputError, match="kept only 15 of at least 20 solutions"):
        solve(client, "orders", n=4, limit=20, keep=15).count_solutions()


@pytest.mark.parametrize("stream", ["iter_solutions", "iter_solutions_csv", "iter_results"])
def test_a_stream_fails_if_its_job_is_deleted_meanwhile(client, stream):
    job = solve(client, "dice", seeds="1-300")
    rows = getattr(job, stream)()
    next(rows)
    job.delete()
    with pytest.raises(VueltaError, match="deleted while it was being read"):
        list(rows)


def test_a_name_is_each_knapsacks_own_item(client, tmp_path):
    def sack(*items):
        listed = [{"name": name, "weight": weight, "value": 1} for name, weight in items]
        return {"capacity": 2, "items": listed}

    sacks = [
        sack(("saw", 1), ("axe", 9)),
        sack(("axe", 1), ("saw", 9)),
        sack(("cup", 1), ("pan", 9), ("Saw", 1)),
    ]
    (tmp_path / "sacks.json").write_text(json.dumps(sacks))
    job = solve(client, "knapsack", file=tmp_path / "sacks.json")
    for condition, instances in {
        "saw": [1, 3],
        "axe": [2],
        "cup": [3],
        "not cup": [1, 2],
        "saw>axe": [1, 3],
        "not item3": [1, 2],
        "instance>1": [2, 3],
    }.items():
        assert [row["instance"] for row in job.solutions(condition)] == instances, condition
        assert job.count_solutions(condition) == len(instances)
    assert [row["instance"] for row in job.solutions("saw", offset=1)] == [3]
    with pytest.raises(InputError, match="no instance has an item called 'rope'"):
        job.solutions("rope")
    with pytest.raises(InputError, match="no symmetry is known"):
        job.count_solutions(distinct=True)


def test_conditions_have_a_limit(client):
    job = solve(client, "orders", n=2, find="all")
    assert job.count_solutions(["x1>0"] * 500) == 2
    for where in (["x1>0"] * 501, "x1" + " " * 2000 + ">0"):
        with pytest.raises(InputError, match="over the limit"):
            job.count_solutions(where)
