"""In Chromium: a click does what it was aimed at, and the page says what came of it."""

import sqlite3

import pytest
from playwright.sync_api import expect

from tests.conftest import require
from tests.servers import Postgres
from vuelta.service import Client

pytestmark = pytest.mark.plugins("troubles")


def point_at(page, name):
    box = page.get_by_role("button", name=name, exact=True).bounding_box()
    page.mouse.move(*(place := (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)))
    return place


def test_a_double_click_only_pauses(client, web, page):
    job, posts = client.submit("queens", n=21), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.goto(web.link)
    point_at(page, "Pause job 1")
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#job-1 .state")).to_have_text("paused")
    expect(page.locator("#announcement")).to_contain_text("Job 1 (queens n=21, ")
    expect(page.locator("#announcement")).to_contain_text("is paused.")
    assert (job.state, len(posts)) == ("paused", 1)


def test_the_row_under_the_pointer_stays_there(client, web, page):
    jobs = [client.submit("queens", n=n) for n in (19, 20, 21)]
    page.goto(f"{web.link}&state=queued")
    place = point_at(page, "Pause job 2")
    under_pointer = f"document.elementFromPoint{place}.closest('tr').id"
    client.submit("queens", n=22)
    expect(page.locator("#job-4")).to_be_attached()
    assert page.evaluate(under_pointer) == "job-2"
    for id in (3, 4):
        client.job(id).cancel()
    expect(page.locator("#job-3, #job-4")).to_have_count(0)
    assert page.evaluate(under_pointer) == "job-2"
    page.mouse.click(*place)
    expect(page.locator("#job-2")).to_contain_text("No longer in this list")
    page.mouse.click(*place)
    assert [job.state for job in jobs[:2]] == ["queued", "paused"]


def test_a_button_that_has_just_moved_does_nothing(client, web, page):
    job = client.submit("queens", n=21)
    page.goto(web.link)
    page.evaluate(
        """new MutationObserver(() => document.querySelector('#job-1 [aria-disabled]')
            ?.dispatchEvent(new MouseEvent('click', {bubbles: true, detail: 1}))
        ).observe(document.querySelector('tbody'), {childList: true})"""
    )
    client.submit("queens", n=22)
    expect(page.locator("#announcement")).to_contain_text("that click did nothing")
    assert job.state == "queued"


def test_a_pause_that_did_not_happen_says_so_and_can_be_closed(serve, page, monkeypatch):
    require(Postgres.initdb, "PostgreSQL server (initdb)")
    server = Postgres("fsync=off").start()
    try:
        monkeypatch.setenv("VUELTA_DB", server.new_database())
        job = Client().submit("queens", n=21)
        page.goto(serve().link)
        server.stop()
        page.get_by_role("button", name="Pause job 1").click()
        expect(page.locator("#refusal")).to_contain_text("was not paused")
        server.start()
        expect(page.locator("#trouble")).to_be_hidden()
        page.locator("#refusal").get_by_role("button", name="Close").click()
        expect(page.locator("#refusal")).to_be_hidden()
        assert job.state == "queued"
    finally:
        server.remove()


def test_a_locked_file_is_not_taken_for_a_silent_server(client, web, page, tmp_path):
    client.submit("queens", n=21)
    page.goto(web.link)
    holder = sqlite3.connect(tmp_path / "vuelta.db", isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    page.get_by_role("button", name="Pause job 1").click()
    expect(page.locator("#announcement")).to_contain_text("not paused yet: the database is locked")
    expect(page.locator("#trouble")).not_to_contain_text("server")
    holder.close()
    expect(page.locator("#job-1 .state")).to_have_text("paused")
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_deleted_job_loses_its_buttons(client, web, page):
    job = client.submit("orders", n=3)
    page.goto(f"{web.url}/jobs/1?token={web.token}")
    job.delete()
    expect(page.locator("main")).to_contain_text("There is no job 1")
    expect(page.locator("main button, #code")).to_have_count(0)


def test_signing_in_by_the_whole_link_and_out_again(web, page):
    page.goto(web.url)
    for typed, shown in (
        ("clé", "That is not the token"),
        (f"The dashboard is at {web.link} ", "no jobs yet"),
    ):
        page.get_by_label("Token").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("body")).to_contain_text(shown)
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").fill(web.token)
    assert page.context.cookies() == []
    web.process.terminate()
    web.process.wait()
    page.keyboard.press("Enter")
    expect(page.locator("#refusal")).to_contain_text("The server does not answer")
