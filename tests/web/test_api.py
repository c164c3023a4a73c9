"""The HTTP API, the metrics and the downloads, beside the command line."""

import asyncio
import threading

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.slicing import new_process, solve
from vuelta.service import Client, Job
from vuelta.service.web import refreshing, schemas, threads
from vuelta.service.web.app import create_app

pytestmark = pytest.mark.plugins("troubles")


def all_pages(web, path, **params):
    pages = [web.get(path, **params)]
    while following := pages[-1].links.get("next"):
        pages.append(web.get(following["url"]))
    return [page.json() for page in pages]


def test_bodies_are_those_of_the_commands(db, client, web, vuelta):
    solve(client, "queens", n=6, find="all")
    solve(client, "dice", seeds="1-9", sides="2,6")
    new_process(client)
    for path, words in {
        "/jobs": ["jobs"],
        "/jobs/1": ["status", 1],
        "/jobs/1/results": ["results", 1],
        "/jobs/2/results": ["results", 2],
        "/jobs/1/solutions?where=r1c2&where=not r2c1": ["solutions", 1, "--where", "r1c2"],
        "/jobs/1/solutions?distinct=true": ["solutions", 1, "--distinct"],
        "/jobs/1/solutions?group_by=r1%252": ["solutions", 1, "--group-by", "r1%2"],
        "/jobs/1/solutions?sample=2&seed=5": ["solutions", 1, "--sample", 2, "--seed", 5],
        "/jobs/2/stats": ["stats", 2],
        "/workers": ["workers"],
    }.items():
        assert web.json(f"/api{path}") == vuelta.json(*words) != [], path


def test_lists_are_paged(db, client, web, tmp_path):
    (tmp_path / "puzzles.txt").write_text("1....2....3....4\n" * 5)
    jobs = [
        solve(client, "orders", n=4, find="all"),
        solve(client, "dice", seeds="1-5"),
        solve(client, "sudoku", puzzle=str(tmp_path / "puzzles.txt")),
        client.submit("orders", n=5),
    ]
    for job in jobs:
        pages = all_pages(web, f"/api/jobs/{job.id}/results", limit=2)
        assert [row for page in pages for row in page] == job.results() and len(pages) > 1
    pages = all_pages(web, "/api/jobs/1/solutions", where="x1>1", limit=6)
    assert [row for page in pages for row in page] == jobs[0].solutions("x1>1") and len(pages) == 3
    pages = all_pages(web, "/api/jobs", state="done", limit=2)
    assert [[job["id"] for job in page] for page in pages] == [[2, 3], [1]]


def test_errors_name_their_cause(client, web):
    solve(client, "queens", n=5, find="all")
    solve(client, "queens", n=5)
    for path, (status, cause) in {
        "/9": (404, "no job 9"),
        "/9/solutions": (404, "no job 9"),
        "/one": (400, "not a job"),
        f"/{10**30}": (400, "not a job"),
        "/1/solutions?where=r9c9": (400, "r9c9"),
        "/1/solutions?wher=r1c1": (400, "no parameter wher"),
        "/1/solutions?limit=1001": (422, "limit"),
        "/1/results?offset=-1": (422, "offset"),
        "/2/solutions": (400, "only counted"),
        "/1/stats": (400, "no seeds"),
        "?state=lost": (422, "state"),
    }.items():
        assert cause in web.json(f"/api/jobs{path}", status)["detail"], path
    assert web.json("/api/jobs", name="\0%") == []
    assert "is done" in web.http.post("/api/jobs/1/pause").json()["detail"]


def test_steering(db, client, web):
    client.submit("orders", n=3)
    verbs = "pause", "resume", "cancel"
    states = [web.http.post(f"/api/jobs/1/{verb}").json()["state"] for verb in verbs]
    assert states == ["paused", "queued", "cancelled"]


def test_metrics(db, client, web, monkeypatch):
    monkeypatch.setenv("VUELTA_USER", owner := 'a"} 1\\')
    solve(client, "orders", n=2)
    client.submit("orders", n=3)
    new_process(client, processes=3).claim()
    families = text_string_to_metric_families(web.get("/metrics").text)
    found = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert found.items() >= {
        (("vuelta_jobs", "done"), 1),
        (("vuelta_jobs", "failed"), 0),
        (("vuelta_owner_jobs", owner, "running"), 1),
        (("vuelta_processes",), 4),
        (("vuelta_processes_busy",), 1),
        (("vuelta_job_progress", "2"), 0),
        (("vuelta_database_up",), 1),
    }


@pytest.mark.plugins("troubles", "kings")
def test_the_description_fits_the_bodies(client, web):
    solve(client, "dice", seeds="1-3", sides=1)
    solve(client, "kings", n=2)
    described = web.json("/openapi.json")
    checked = 0
    for path, methods in described["paths"].items():
        if path.startswith("/api") and "get" in methods:
            schema = methods["get"]["responses"]["200"]["content"]["application/json"]["schema"]
            schema = schema.get("anyOf", [schema])[0]
            model = getattr(schemas, schema.get("items", schema)["$ref"].rpartition("/")[2])
            body = web.json(path.format(id=2 if path.endswith("counts") else 1))
            checked += bool(model.model_validate(body[0] if "items" in schema else body))
            assert methods["get"]["security"] == [{"HTTPBearer": []}]
    assert checked == 7


def test_downloads(db, client, web, vuelta, tmp_path):
    job = solve(client, "queens", n=6, find="all")
    solve(client, "dice", seeds="1-9", sides="2,6")
    for path, words in {
        "/jobs/1/download/results.csv": "results 1 --format csv",
        "/jobs/1/download/solutions.csv?where=r1c2": "solutions 1 --where r1c2 --format csv",
        "/jobs/1/download/solutions.jsonl": "solutions 1 --format jsonl",
        "/jobs/1/download/status.json": "status 1 --json",
        "/study/download/stats.csv?jobs=2": "stats 2 --format csv",
        "/study/download/compare.csv?jobs=2": "compare 2 --format csv",
    }.items():
        assert web.get(path).text == vuelta(*words.split()).stdout, path
    assert "Subtotals" in web.get("/jobs/1/download/report.html").text
    assert web.get("/study/download/plot.pdf", jobs=2).content.startswith(b"%PDF")
    (tmp_path / "one").write_bytes(web.get("/jobs/1/download/export.vuelta").content)
    assert client.import_jobs(tmp_path / "one")[0].solutions() == job.solutions()
    assert "r9c9" in web.get("/jobs/1/download/solutions.csv", 400, where="r9c9").text


def in_process(steps):
    """Run a coroutine's requests against the application, without a server."""

    async def main():
        transport = httpx.ASGITransport(create_app(Client(), Client(), "t", read_only=False))
        options = {"base_url": "http://test", "headers": {"Authorization": "Bearer t"}}
        async with httpx.AsyncClient(transport=transport, **options) as http:
            await asyncio.wait_for(steps(http), 120)

    asyncio.run(main())


def test_slow_queries_hold_up_no_other_request(client, monkeypatch):
    solve(client, "orders", n=3, find="all")
    client.submit("orders", n=3)
    under_way, release = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(
        Job, "iter_solutions", lambda *_, **__: [under_way.release(), release.wait(120)]
    )

    async def steps(http):
        slow = [asyncio.create_task(http.get("/api/jobs/1/solutions")) for _ in range(50)]
        for _ in range(threads.SLOW_THREADS):
            assert await asyncio.to_thread(under_way.acquire, timeout=60)
        others = [await http.get("/"), await http.post("/api/jobs/2/pause")]
        assert not any(each.done() for each in slow)
        release.set()
        assert {each.status_code for each in [*others, *await asyncio.gather(*slow)]} == {200}

    in_process(steps)


def test_viewers_share_a_fragment_unless_they_ask_afresh(client, monkeypatch):
    job = client.submit("orders", n=3)
    monkeypatch.setattr(refreshing, "SHARED_SECONDS", 1000)
    monkeypatch.setattr(refreshing, "SHORTEST_SECONDS", 2000)

    async def steps(http):
        first = await http.get("/live/jobs/1")
        job.cancel()
        assert (await http.get("/live/jobs/1")).text == first.text
        last = await http.get("/live/jobs/1", headers={"Cache-Control": "no-cache"})
        assert "cancelled" in last.text
        assert ["Refresh-After" in each.headers for each in (first, last)] == [True, False]

    in_process(steps)


def test_a_part_says_that_it_is_one(client, web):
    whole, cut = (solve(client, "orders", n=4, keep=keep) for keep in (24, 5))
    queued = client.submit("orders", n=4, find="all")

    def get(path):
        return web.http.get(path)

    assert "Vuelta-Partial" not in get(f"/api/jobs/{whole.id}/solutions").headers
    assert [row["partial"] for row in web.json(f"/api/jobs/{cut.id}/solutions")] == [True] * 5
    assert get(f"/api/jobs/{queued.id}/solutions").status_code == 400
    reply = get(f"/api/jobs/{queued.id}/solutions?partial=true")
    assert (reply.json(), reply.headers["Vuelta-Partial"]) == ([], "true")
    for job, is_part in ((whole, False), (cut, True)):
        download = get(f"/jobs/{job.id}/download/solutions.csv")
        assert ("partial" in download.headers["Content-Disposition"]) == is_part
        assert ("in the stored part</h2>" in get(f"/jobs/{job.id}/solutions").text) == is_part
    assert web.http.post("/api/jobs/last/cancel").status_code == 400
    assert queued.state == "queued"


def test_a_study_compares_fitness_only_on_one_scale(client, web):
    job = solve(client, "warnsdorff", board="5,6", seeds="1-3")
    tables = web.get("/live/study/tables", jobs=job.id).text
    assert "fitness is not compared" in tables and "is better" not in tables
    assert "same_scale=True" in web.get("/study", jobs=job.id, same_scale="true").text
