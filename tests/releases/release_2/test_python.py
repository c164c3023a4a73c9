"""A Python program that uses the members of Client and Job that release 2 added."""

from datetime import timedelta
from itertools import islice

import pytest

from tests.releases.reading import assert_keeps
from tests.releases.release_2 import printed
from tests.releases.release_2.notebook import Coins
from vuelta.service import InputError, NoSuchJobError, RefusedError, UnreachableError


def test_a_sweep_of_a_class_with_progress(client):
    seen = []
    with client.on_progress(seen.append):
        jobs = client.sweep(Coins, n=range(2, 4), name="coins", priority=1, processes=1)
    assert client.terms(jobs) == {2: 4, 3: 8}
    assert seen and {status["name"] for status in seen} == {"coins"}


def test_sweeps_and_tables(client, finish):
    jobs = client.submit_sweep("queens", {"n": [4, 5]}, max_cpu=timedelta(hours=1))
    finish(client)
    assert [job.status()["max_cpu"] for job in jobs] == [3600, 3600]
    assert_keeps(client.table(), printed.QUEENS_TABLE)
    assert client.terms("1-2", column="distinct") == {4: 1, 5: 2}
    assert [job.id for job in client.select("1-2", jobs[0], [2])] == [1, 2]
    assert client.swept_options("queens", {"n": "4-6", "find": "all"}) == ["n"]


def test_owners(client, stored, monkeypatch):
    monkeypatch.setenv("VUELTA_USER", "physics")
    assert client.owner == "physics"
    assert client.job("last").id == stored["out of budget"]
    latest_but_one = client.jobs(owner="maths", limit=1, offset=1)
    assert [job.id for job in latest_but_one] == [stored["sweep, half 2"]]
    paused = [{"id": stored["out of budget"], "state": "paused"}]
    assert_keeps(list(client.iter_statuses(owner="physics")), paused)
    assert_keeps(list(islice(client.follow(owner="physics", limit=1), 1)), paused)
    counts = client.count_jobs(owner="maths", problem="stairs", state="paused")
    assert_keeps(counts, [{"owner": "maths", "problem": "stairs", "state": "paused", "jobs": 2}])


def test_demand_and_disk(client, stored):
    assert_keeps(client.demand(), printed.DEMAND)
    job = client.job(stored["sudoku paged, done"])
    assert_keeps(job.disk_usage(), printed.DISK | {"job": job.id})
    job.delete()
    sizes = client.compact()
    assert sizes["before"] > sizes["after"] == client.database_bytes()


def test_reading_a_job(client, stored):
    batch = client.job(stored["sudoku paged, done"])
    across_pages = [{"instance": number, "line": number} for number in (4096, 4097)]
    assert_keeps(batch.results(limit=2, offset=4095), across_pages)
    assert_keeps(list(batch.iter_results(limit=2, offset=4095)), across_pages)
    period = {"seconds": float, "nodes_per_second": float, "cores": float, "start": object}
    assert_keeps(batch.throughput()[0], period)

    configurations = client.job(stored["guesses, done"]).configurations()
    assert_keeps(configurations, printed.CONFIGURATIONS)
    header, first, *_ = client.job(stored["queens listed, done"]).iter_solutions_csv(["r1c1"])
    assert "solution" in header and "[1,5,8,6,3,7,2,4]" in first


def test_studies(client, stored, tmp_path):
    job = client.job(stored["guesses, done"])
    assert_keeps(client.stats(job)[0], printed.FIRST_STATS)
    assert_keeps(client.compare(job, instance="square")[0], printed.FIRST_COMPARED)
    assert_keeps(client.rank(job), printed.RANKS)
    assert client.export(job, path=tmp_path / "runs", format="iohprofiler") == 20  # 4 failed


def test_pictures_and_reports(client, stored, tmp_path):
    queens, ones = (client.job(stored[f"{name}, done"]) for name in ("queens listed", "ones"))
    assert_keeps(queens.draw(tmp_path / "queens.svg", ["r1c1"]), {"drawn": 4, "more": False})
    client.plot(ones, path=tmp_path / "ones.pdf")
    client.report(queens, path=tmp_path / "report.html")
    for file, mark in ("queens.svg", b"<svg"), ("ones.pdf", b"%PDF"), ("report.html", b"<html"):
        assert mark in (tmp_path / file).read_bytes()[:1000], file


def test_export_and_import(client, stored, tmp_path):
    assert client.export(stored["stairs, done"], path=tmp_path / "one.vuelta") == 1
    (copy,) = client.import_jobs(tmp_path / "one.vuelta")
    assert copy.id > max(stored.values())
    assert_keeps(copy.status(), {"owner": "ada", "state": "done", "result": {"count": 89}})


def test_a_stored_estimate_is_refined_to_what_a_new_job_gives(client, stored, finish):
    refined = client.job(stored["knight estimate, done"])
    samples = refined.result["samples"]
    refined.resume(precision="5%")
    new = client.submit("knight", board="5x6", precision=0.05)
    finish(client)
    assert refined.result == new.result
    assert refined.result["samples"] > samples


def test_problems(client):
    stairs = {"name": "stairs", "kind": "search", "summary": "Climb stairs one or two at a time."}
    stairs |= {"finds": list, "strategies": list}
    assert_keeps({each["name"]: each for each in client.problems()}, {"stairs": stairs})
    n = {"name": "n", "help": "How many stairs there are.", "required": True, "form": "argument"}
    details = {"help": str, "defaults": {"keep": 1_000_000}, "options": [n | {"default": None}]}
    assert_keeps(client.problem("stairs"), stairs | details)


def test_errors(client):
    assert issubclass(NoSuchJobError, InputError) and issubclass(RefusedError, UnreachableError)
    with pytest.raises(NoSuchJobError):
        client.job(1)
