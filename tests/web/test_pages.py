"""The dashboard in Chromium, against real servers and workers."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.conftest import require
from tests.servers import PASSWORD, Postgres
from tests.slicing import new_process, solve
from vuelta.service import Client
from vuelta.service.render import text

pytestmark = pytest.mark.plugins("troubles")

HOSTILE = """</title></text><script>window.hit=1</script><img src=x onerror="window.hit=1">\x1b"""
MARKUP_PLUGIN = f"""
from vuelta.service.plugins import Backtracking, Board, Options

class Markup(Backtracking):
    name = "markup"
    class options(Options):
        fail: str = ""
    def root(self, options):
        return options.fail, 0
    def moves(self, state):
        return [] if state[1] else [1]
    def play(self, state, move):
        return state[0], 1
    def move_label(self, state, move):
        return {HOSTILE!r}
    def is_solution(self, state):
        if state[1] and state[0]:
            raise ValueError(state[0])
        return bool(state[1])
    def solution(self, state):
        return [1]
    def picture(self, options, solution):
        return Board([[{HOSTILE!r}]])
"""


def tab_to(page, name):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel") == name:
            return
    pytest.fail(f"the keyboard does not reach {name}")


def test_a_running_job_is_watched_and_steered_by_keyboard(db, client, web, page, vuelta, tmp_path):
    page.goto(web.link)
    assert page.url == f"{web.url}/"
    expect(page.get_by_text("vuelta submit queens")).to_be_visible()
    job = client.submit("orders", n=9, slow_while=str(tmp_path))
    row = page.locator("#job-1")
    expect(row).to_contain_text("Waiting for a worker")
    vuelta.start("worker", "-j", 1, VUELTA_SLICE_SECONDS="0.3")
    expect(row).to_contain_text(re.compile("running.*At least [1-9]", re.DOTALL))

    tab_to(page, "Pause job 1")
    client.submit("orders", n=2)  # A new row above it must not take the focus away.
    expect(page.locator("#job-2")).to_contain_text("done")
    for state in ("paused", "running"):
        page.keyboard.press("Enter")
        expect(row.locator(".state")).to_have_text(state)
        assert job.state == state

    page.get_by_role("link", name="Workers").click()
    page.get_by_role("link", name="job 1").click()
    expect(page.locator(".chart rect").first).to_be_attached()
    expect(page.locator(".command pre")).to_contain_text("vuelta run orders 9")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel job 1").press("Enter")
    expect(page.locator(".state")).to_have_text("cancelled")
    assert job.state == "cancelled"


def test_jobs_are_filtered_and_paged(client, web, page, monkeypatch):
    for owner, sizes in (("ana", range(1, 31)), ("b&n", [3])):
        monkeypatch.setenv("VUELTA_USER", owner)
        client.submit_sweep("subsets", n=sizes)
    page.goto(web.link)
    page.get_by_label("Owner").select_option("ana")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".pager")).to_contain_text("1–25 of 30")
    page.get_by_role("link", name="Older").click()
    expect(page.locator("tbody .id")).to_have_text(["5", "4", "3", "2", "1"])
    page.get_by_role("link", name="Done 0").click()
    expect(page.get_by_text("No job matches")).to_be_visible()


def test_a_gallery_is_filtered_and_its_link_can_be_shared(client, web, page, browser):
    job = solve(client, "magic", n=4, find="all", given=["r1c1=1"])
    page.goto(f"{web.url}/jobs/1/solutions?token={web.token}")
    for condition, shown in (
        ("r9c9=1", "r9c9"),
        ("r4c4>12", f"{job.count_solutions('r4c4>12')} sol"),
    ):
        page.get_by_label("Where").fill(condition)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(shown)
    page.get_by_role("link", name="Next").click()
    page.wait_for_url(re.compile("offset=24"))

    colleague = browser.new_context().new_page()
    colleague.goto(page.url)
    for token in ("wrong", web.token):
        colleague.get_by_label("Token").fill(token)
        colleague.keyboard.press("Enter")
        if token == "wrong":
            expect(colleague.get_by_text("That is not the token")).to_be_visible()
    board = colleague.locator(".board").first
    (wanted,) = job.solutions("r4c4>12", limit=1, offset=24)
    expect(board.locator("text")).to_have_text([str(n) for row in wanted["solution"] for n in row])
    frame = board.locator(".frame").bounding_box()
    for at, label in enumerate(board.locator("text").all()):
        box = label.bounding_box()
        row = (box["y"] + box["height"] / 2 - frame["y"]) // (frame["height"] / 4)
        column = (box["x"] + box["width"] / 2 - frame["x"]) // (frame["width"] / 4)
        assert (row, column) == divmod(at, 4)


def test_solutions_are_reached_from_a_result_and_grouped(client, web, page):
    solve(client, "queens", n=8, find="all")
    page.goto(f"{web.url}/jobs/1/results?token={web.token}")
    page.get_by_role("row", name="r1c2").get_by_role("link", name="Pictures").click()
    expect(page.locator(".board")).to_have_count(8)
    expect(page.locator("#hint code")).to_have_text(["r1=1", "r1<r8", "not symmetric"])

    page.get_by_label("Where").fill("r1=>2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("write >=")
    page.get_by_label("Where").fill("r1>=2 and r1<5")
    page.get_by_label("Group by").fill("r1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=2)).to_have_text("42 solutions in 3 groups")
    assert [
        each.evaluate("bar => bar.value") for each in page.locator(".groups progress").all()
    ] == [0.4444, 0.8889, 1]
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.suggested_filename == "job-1-groups-by-r1-where-r1-ge-2-and-r1-lt-5.csv"
    assert download.value.path().read_text() == "by,count\n2,8\n3,16\n4,18\n"


def test_the_first_page_counts_the_distinct_matches(client, web):
    solve(client, "queens", n=10, find="all")
    assert "92 distinct solutions" in web.get("/jobs/1/solutions", distinct=True, where="r1>0").text
    for file, start in ("cells.csv", b"r1,r2"), ("cells.parquet", b"PAR1"):
        sent = web.get(f"/jobs/1/download/{file}", distinct=True)
        assert (
            sent.content.startswith(start)
            and "cells-distinct." in sent.headers["Content-Disposition"]
        )


def test_another_site_can_link_to_a_page_but_not_steer(client, web, page):
    job = client.submit("orders", n=3)
    page.goto(web.link)
    form = f'<form method=post action="{web.url}/api/jobs/1/cancel"><button>steer</button></form>'
    elsewhere = f'data:text/html,<a href="{web.url}/jobs/1">look</a>{form}'
    page.goto(elsewhere)
    page.get_by_text("steer").click()
    expect(page.locator("body")).to_contain_text("send the token")
    page.goto(elsewhere)
    page.get_by_text("look").click()
    expect(page.locator(".state")).to_have_text(job.state)
    assert job.state == "queued"


def test_a_study_fills_in_while_it_runs(client, web, page):
    job = client.submit("dice", seeds="1-40", sides="2,6", patience="1,3")
    process = new_process(client)
    process.work(process.claim())
    page.goto(f"{web.url}/study?jobs=1&instance=sides&token={web.token}")
    expect(page.locator("#statistics")).to_contain_text("provisional")
    process.drain()
    expect(page.locator("#statistics")).not_to_contain_text("provisional")
    best = client.rank(job, instance="sides")[0]
    expect(page.locator("#ranks tbody tr").first).to_contain_text(f"{best['mean_rank']:.2f}")
    expect(page.locator("#tests tbody").first.locator("tr")).to_have_count(2)
    expect(page.locator("#plots img")).to_have_count(2)
    assert page.locator("#plots img").first.evaluate("image => image.decode().then(() => true)")


def test_every_page_fits_a_phone_and_keeps_text_as_text(serve, page, tmp_path, monkeypatch, vuelta):
    (tmp_path / "markup.py").write_text(MARKUP_PLUGIN)
    monkeypatch.setenv("VUELTA_PLUGINS", str(tmp_path / "markup.py"), prepend=os.pathsep)
    monkeypatch.setenv("VUELTA_USER", HOSTILE)
    (tmp_path / "rooms.dlx").write_text("<b> c\n<b>\nc\n")
    client = Client()
    for problem, options in (
        ("markup", {"find": "all"}),
        ("knight", {"board": "6x6", "find": "first"}),
        ("knapsack", {"capacity": 8, "weights": "4,3,5", "values": "10,40,30"}),
        ("cover", {"file": str(tmp_path / "rooms.dlx"), "find": "all"}),
        ("dice", {"seeds": "1-5", "sides": "2,3"}),
        ("queens", {"n": 6, "find": "estimate"}),
    ):
        solve(client, problem, name=HOSTILE, **options)
    assert vuelta.json("run", "markup", "--fail", HOSTILE, code=1)["state"] == "failed"
    web, asked = serve(), []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(web.link)
    paths = ["/", "/workers", "/study", "/study?jobs=5", "/jobs/6", "/jobs/7"]
    paths += [f"/jobs/{id}{tab}" for id in range(1, 6) for tab in ("", "/results", "/solutions")]
    for path in paths:
        assert page.goto(web.url + path).ok, path
        if "?" in path:
            expect(page.locator("#plots, #statistics")).to_have_count(2)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.locator("body script, img[src=x]").count() == 0, path
        assert "\x1b" not in page.content(), path
        assert path == "/workers" or "<script>window.hit" in page.inner_text("main"), path
    page.goto(f"{web.url}/jobs/1/solutions")
    expect(page.locator(".board text")).to_contain_text("</text><script>")
    assert [url for url in asked if not url.startswith((web.url, "data:"))] == []


def test_light_and_dark(web, page):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    page.goto(web.link)
    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_role("button", name="Switch between").click()
    page.reload()
    assert brightness() > 200


def test_a_page_says_that_the_database_is_away_and_recovers(serve, page, monkeypatch):
    require(Postgres.initdb, "PostgreSQL server (initdb)")
    server = Postgres("fsync=off").start()
    try:
        monkeypatch.setenv("VUELTA_DB", server.new_database())
        Client().submit("orders", n=3)
        web, second = serve(), page.context.new_page()
        page.goto(web.link)
        server.stop()
        expect(page.locator("#trouble")).to_contain_text("The database is away")
        assert second.goto(f"{web.url}/jobs/1").status == 503
        expect(second.locator("h1")).to_have_text("The database is away")
        assert PASSWORD not in second.content() + web.json("/api/jobs", 503)["detail"]
        assert "vuelta_database_up 0" in serve().get("/metrics").text
        server.start()
        expect(page.locator("#trouble")).to_be_hidden()
        expect(second.locator(".state")).to_have_text("queued")
    finally:
        server.remove()


@pytest.mark.parametrize("path", ["/", "/jobs/1", "/study?jobs=1"])
def test_the_first_update_keeps_the_focus(client, web, page, path):
    client.submit("dice", seeds="1-5")
    page.goto(web.link)
    page.goto(web.url + path)
    page.get_by_role("button", name="Pause job 1").press("Enter")
    expect(page.get_by_role("button", name="Resume job 1")).to_be_focused()


def test_a_failure_is_listed_by_its_cause(client, web, page, vuelta, tmp_path):
    vuelta("run", "orders", 2, "--raise-while", tmp_path, code=1)
    error = client.job(1).status()["error"]
    assert text.cause(error + "\nThat was in the run of seed 5.") == "ZeroDivisionError: as ordered"
    page.goto(web.link)
    expect(page.locator(".fault")).to_have_text("ZeroDivisionError: as ordered")
