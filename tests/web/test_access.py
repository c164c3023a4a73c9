"""The token, the cookie and --read-only."""

import re
import signal

import psutil
import pytest

from tests.dashboard import Dashboard
from vuelta.service.web import downloads, job_pages, json_api, metrics, solution_pages, study_pages

pytestmark = pytest.mark.plugins("troubles")

MODULES = downloads, job_pages, json_api, metrics, solution_pages, study_pages
ROUTES = [
    (method, re.sub(r"{\w+}", "1", route.path))
    for module in MODULES
    for route in module.router.routes
    for method in route.methods
]
STEERING = [path for method, path in ROUTES if method != "GET"]


def test_every_route_but_one_needs_the_token(client, web):
    client.submit("orders", n=3, name="a secret name")
    others = [("GET", "/openapi.json"), ("POST", "/sign-in"), ("GET", "/healthz/"), ("GET", "/no")]
    for headers in ({}, {"Authorization": "Bearer no"}, {"Authorization": b"Bearer \xe9"}):
        with web.stranger(headers=headers) as stranger:
            assert stranger.get("/healthz").json() == {"status": "ok"}
            for method, path in ROUTES + others:
                response = stranger.request(method, path)
                assert (response.status_code, "secret name" in response.text) == (401, False), path
    assert client.job(1).state == "queued"


def test_the_link_becomes_a_cookie_that_other_sites_cannot_use(client, web):
    job = client.submit("orders", n=3)
    with web.stranger() as browser:
        assert browser.get("/api/jobs", params={"token": web.token}).status_code == 401
        entered = browser.get(f"{web.url}//jobs/1", params={"token": web.token, "a": "b"})
        assert (entered.status_code, entered.headers["Location"]) == (303, "/jobs/1?a=b")
        cookie = entered.headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and web.token not in cookie
        for elsewhere in ({"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"}):
            assert browser.post("/api/jobs/1/pause", headers=elsewhere).status_code == 403
        assert job.state == "queued"
        assert browser.post("/api/jobs/1/pause", headers={"Origin": web.url}).status_code == 200
    assert job.state == "paused"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_listens_on_loopback_logs_no_token_and_stops_cleanly(vuelta, number):
    process = vuelta.start("serve", "--port", 0, VUELTA_TOKEN="open-sesame")
    web = Dashboard(process)
    sockets = psutil.Process(process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    with web.stranger(follow_redirects=True) as browser:
        assert browser.get("/?token=open-sesame").status_code == 200
        assert browser.get("/jobs/9?token=open-sesame").status_code == 404
    taken = vuelta("serve", "--port", web.url.rpartition(":")[2], code=1)
    assert "already in use" in taken.stderr
    process.send_signal(number)
    assert process.wait() == 0
    assert "sesame" not in process.output() and "Traceback" not in process.output()


def test_read_only_forbids_steering(client, serve):
    job, web = client.submit("orders", n=3), serve("--read-only")
    assert [web.http.post(path).status_code for path in STEERING] == [403] * 3
    assert job.state == "queued"
    assert not [path for path in ("/", "/jobs/1") if "<button data-post" in web.get(path).text]


def test_nothing_can_be_submitted_or_deleted(client, web):
    client.submit("orders", n=3)
    assert [f"/api/jobs/1/{verb}" for verb in ("pause", "resume", "cancel")] == STEERING
    assert web.http.post("/api/jobs", json={"problem": "queens"}).status_code == 405
    assert web.http.delete("/api/jobs/1").status_code == 405
    assert len(client.jobs()) == 1
