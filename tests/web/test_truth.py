"""What a page says is so, and whatever it has can be found and read."""

import json
import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from tests.cluster import kill_whole
from tests.servers import until
from tests.slicing import new_process, solve
from vuelta.service.store import tables

pytestmark = pytest.mark.plugins("troubles")

PUZZLE = ".36..8..74.91..8322..3.5641.935817.....2671....19435.856873....9148.2.7.3.26.9485"
FAILING = """
from vuelta.service.plugins import Trial

class Failing(Trial):
    name, tolerate_failures = "failing", True

    def trial(self, options, seed):
        print("about to try", seed)
        raise ValueError("filler " * 2500 + "the true cause")
"""


def test_a_page_never_gets_an_older_state_than_it_showed(client, web, page):
    job, others = client.submit("queens", n=21), [f"/live/jobs?offset={at}" for at in range(1, 30)]
    for path in (*others, "/live/jobs", *others, "/live/jobs"):
        web.get(path)
    job.pause()
    with page.expect_response("**/live/jobs") as first_update:
        page.goto(web.link)
    assert "state paused" in first_update.value.text()


def test_the_form_follows_the_list(db, client, web, page, monkeypatch):
    page.goto(web.link)
    monkeypatch.setenv("VUELTA_USER", "bo")
    client.submit("queens", n=21)
    page.get_by_label("Owner").select_option("bo")
    page.get_by_label("Name").fill("queens n=21")
    monkeypatch.setenv("VUELTA_USER", "al")
    client.submit("queens", n=20, name="Étude")
    expect(page.get_by_label("Owner").locator("option")).to_have_text(["Any", "al", "bo"])
    expect(page.get_by_label("Owner")).to_have_value("bo")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .id")).to_have_text(["1"])
    page.get_by_label("Owner").select_option("")
    page.get_by_label("Name").fill("étude")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .id")).to_have_text(["2"])
    page.go_back()
    expect(page.locator("tbody .id")).to_have_text(["1"])
    expect(page.get_by_label("Name")).to_have_value("queens n=21")
    expect(page.get_by_label("Owner")).to_have_value("bo")


def test_a_job_is_found_by_what_it_is_listed_as(db, client, tmp_path):
    (file := tmp_path / "Écu.dlx").write_text("a\na\n")
    client.submit("knight", board=6, name="100% (Ωmega)")
    client.submit("knight", board=6, closed=True)
    client.submit("cover", file=str(file))
    for words, ids in (
        ("KNIGHT", [1, 2]),
        ("closed", [2]),
        ("board=6x6 0%", [1]),
        ("(ωm", [1]),
        ("écu", [3]),
        ("_.*", []),
        ("#3", [3]),
    ):
        assert [job.id for job in client.jobs(search=words)] == ids, words
    assert [len(client.jobs(name=each)) for each in ("knight", "ωMEGA")] == [0, 1]


def test_solutions_go_back_and_are_downloaded_as_filtered(db, client, web, page):
    job = solve(client, "queens", n=8, find="all")
    page.goto(f"{web.url}/jobs/1/solutions?token={web.token}")
    for where in ("r1=1", "r1=2"):
        page.get_by_label("Where").fill(where)
        page.keyboard.press("Enter")
        expect(page.locator(".board")).to_have_count(job.count_solutions(where))
    page.go_back()
    expect(page.locator(".board")).to_have_count(4)
    expect(page.get_by_label("Where")).to_have_value("r1=1")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.path().read_text() == "".join(job.iter_solutions_csv("r1=1"))


def test_pages_do_not_overlap_and_the_end_is_named(client, web, page):
    solve(client, "queens", n=8, find="all")
    page.goto(f"{web.url}/jobs/1/solutions?offset=10&token={web.token}")
    page.get_by_role("link", name="Previous").click()
    expect(page.locator(".pager")).to_contain_text("1–10 of 92")
    for path in ("/jobs/1/solutions", "/jobs/1/results", "/"):
        said = web.get(path, offset=500).text
        assert "past the end" in said
        assert "matches" not in said.partition("<main")[2]


def test_an_ended_job_is_described_as_it_ended(client, web, vuelta, tmp_path):
    client.submit("queens", n=21, find="first").cancel()
    client.submit("knight", board=5, closed=True)
    vuelta("run", "orders", 2, "--raise-while", tmp_path, code=1)
    client.job(3).cancel()
    assert "Searching" not in web.get("/jobs/1").text + vuelta("status", 1).stdout
    assert "committed yet" not in web.get("/jobs/2").text
    assert "ZeroDivisionError: as ordered" in web.get("/jobs/3").text
    assert "tries again" not in web.get("/jobs/3").text + vuelta("status", 3).stdout


def test_no_command_is_given_that_would_fail(client, serve, monkeypatch):
    client.submit("orders", n=3)
    with client._database.write() as connection:  # As format 2 stored it.
        plan = connection.scalar(tables.job.select().with_only_columns(tables.job.c.plan))
        connection.execute(
            update(tables.job).values(plan=plan | {"outline": None, "code_hash": None})
        )
    assert "vuelta run orders 3" in client.job(1).command()
    monkeypatch.setenv("VUELTA_PLUGINS", "")
    assert "No command can be given" in serve().get("/jobs/1").text


def test_a_failure_shows_its_cause_its_log_and_its_code(client, web, page, vuelta, tmp_path):
    (tmp_path / "failing.py").write_text(FAILING)
    vuelta("run", "failing.py", "--seeds", "1-2", code=1)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(web.link)
    expect(page.locator(".fault")).to_contain_text(re.compile("ValueError.*the true cause"))
    expect(page.locator(".how")).to_contain_text("100.0%")
    page.goto(f"{web.url}/jobs/1")
    expect(page.locator("#results summary").first).to_contain_text("the true cause")
    assert page.locator("#error").bounding_box()["height"] < 800
    expect(page.locator("#log")).to_contain_text("[seed 2] about to try 2")
    expect(page.locator("#code pre")).to_contain_text("class Failing(Trial):")
    assert "[seed 1] about to try 1\n" in web.get("/jobs/1/download/log.txt").text
    assert client.job(1).logs(last=3) == client.job(1).logs()[-3:]


def test_a_killed_worker_is_shown_and_one_that_left_is_not(db, client, web, page, vuelta):
    vuelta("run", "orders", 2)
    killed = vuelta.start("worker", "-j", 1, VUELTA_LEASE_SECONDS="3")
    until(client.workers)
    page.goto(f"{web.url}/workers?token={web.token}")
    kill_whole(killed)
    expect(page.locator("#lost li")).to_have_text([re.compile(f"pid {killed.pid}.*lost just now")])


def test_a_study_keeps_a_typo_and_offers_only_what_exists(client, web, page):
    client.submit("dice", seeds="1-8", sides="2,6", patience="1,3")
    page.goto(f"{web.url}/study?token={web.token}")
    for typed, cause in (("1-x", "1-x"), ("7", "no job 7")):
        page.get_by_label("Jobs", exact=True).fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert").filter(has_text=cause)).to_be_visible()
        expect(page.get_by_label("Jobs", exact=True)).to_have_value(typed)
    page.goto(f"{web.url}/study?jobs=1&instance=sides")
    expect(page.locator("h2", has_text="provisional")).to_have_count(4)
    expect(page.locator("#statistics tbody tr")).to_have_count(4)
    expect(page.get_by_role("link", name="PDF plot")).to_have_count(0)
    new_process(client).drain()
    expect(page.locator("#members .state")).to_have_text("done")
    assert "provisional" not in page.inner_text("#statistics")
    page.get_by_label("Judge by").fill("evaluations")
    page.get_by_label("Better is").select_option("lower")
    page.get_by_role("button", name="Show the study").click()
    expect(page.locator("#statistics")).to_contain_text("best evaluations")
    with page.expect_download():
        page.get_by_role("link", name="PDF plot").click()
    page.get_by_role("link", name="Full size").click()
    assert page.locator("#plots img").first.evaluate(
        "it => it.decode().then(() => it.width == it.naturalWidth)"
    )


def test_a_cut_table_links_to_all_of_it(client, web):
    solve(client, "dice", seeds="1", sides="2-30")
    assert 'compare.csv?jobs=1">Download all' in web.get("/live/study/tables", jobs=1).text


def test_everything_can_be_read_on_a_phone_and_with_large_text(client, web, page, tmp_path):
    items = [
        {"name": f"an_item_with_long_name{at}", "weight": 1000 + at, "value": 12345}
        for at in range(3)
    ]
    (tmp_path / "items.json").write_text(json.dumps({"capacity": 2500, "items": items}))
    solve(client, "knapsack", file=str(tmp_path / "items.json"))
    solve(client, "knight", board=8, limit=3)
    solve(
        client,
        "ga-sudoku",
        puzzle=[PUZZLE, "." + PUZZLE[1:-1] + "."],
        seeds="1-2",
        generations=3,
        elites="1,2",
    )
    client.submit("queens", n=21)
    page.goto(web.link)

    def right_edge(selector):
        return page.locator(selector).first.evaluate("it => it.getBoundingClientRect().right")

    page.goto(f"{web.url}/study?jobs=3")
    assert right_edge("#statistics th:last-child") < 1280
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator("#plots img").first.evaluate(
        "it => it.decode().then(() => it.width == it.naturalWidth)"
    )
    page.goto(f"{web.url}/jobs/1/solutions")
    assert right_edge(".items td:last-child") < 390
    page.goto(f"{web.url}/jobs/2/solutions")
    assert page.locator(".board text").first.bounding_box()["height"] > 10
    page.get_by_role("link", name="Solution 2 at full size").click()
    expect(page.locator(".full figcaption")).to_have_text("2")
    paths = [
        "/",
        "/workers",
        "/study",
        "/study?jobs=3",
        "/study/plots?jobs=3",
        "/jobs/4",
        page.url.removeprefix(web.url),
    ]
    for path in paths + [
        f"/jobs/{id}{tab}" for id in (1, 3) for tab in ("", "/results", "/solutions")
    ]:
        page.goto(web.url + path)
        expect(page.locator("#plots")).to_have_count(int("jobs=" in path))
        for width, size in ((320, 16), (320, 32), (900, 32)):
            page.set_viewport_size({"width": width, "height": 800})
            page.evaluate(f"document.documentElement.style.fontSize = '{size}px'")
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (
                path,
                width,
                size,
            )
