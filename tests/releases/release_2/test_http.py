"""A program that uses every route of the HTTP API, and Prometheus reading its gauges."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.dashboard import Dashboard
from tests.releases.reading import assert_keeps
from tests.releases.release_2 import printed

GAUGES = "database_up jobs owner_jobs workers processes processes_busy pieces_waiting"
GAUGES += " nodes_per_second job_progress job_seconds_left"


@pytest.fixture
def serve(vuelta, stored):
    started = []

    def start(*words):
        started.append(Dashboard(vuelta.start_warm("serve", "--port", 0, *words)))
        return started[-1]

    yield start
    for each in started:
        each.http.close()


def test_reading(serve, stored, release, vuelta):
    vuelta("jobs")  # A read-only server does not migrate.
    web, shown = serve("--read-only"), release.shown("sqlite")
    queens = f"/api/jobs/{stored['queens listed, done']}"
    assert_keeps(web.json(queens), shown["queens listed, done"]["status"])
    assert_keeps(web.json(f"{queens}/results"), shown["queens listed, done"]["rows"])
    second = web.json(f"{queens}/solutions", where=["r1c1", "not symmetric"], limit=1, offset=1)
    assert_keeps(second, [{"solution": [1, 6, 8, 3, 7, 4, 2, 5]}])
    assert len(web.json(f"{queens}/solutions", distinct="true")) == 12
    assert_keeps(web.json(f"/api/jobs/{stored['guesses, done']}/stats")[0], printed.FIRST_STATS)
    assert web.json("/api/workers") == []
    found = web.json("/api/jobs", state="done", owner="maths", problem="stairs", name="sweep")
    assert_keeps(found, [shown["sweep, half"]["status"]])

    latest = web.get("/api/jobs")
    earlier = web.http.get(latest.links["next"]["url"]).json()
    assert [job["id"] for job in earlier + latest.json()] == list(stored.values())[-200:]

    assert web.http.post(f"/api/jobs/{stored['queued']}/pause").status_code == 403
    assert "/api/jobs" in web.json("/openapi.json")["paths"]
    gauges = {each.name: each for each in text_string_to_metric_families(web.get("/metrics").text)}
    assert set(gauges) >= {f"vuelta_{name}" for name in GAUGES.split()}
    by_owner = [(each.labels, each.value) for each in gauges["vuelta_owner_jobs"].samples]
    assert ({"owner": "physics", "state": "paused"}, 1) in by_owner


def test_steering_and_errors(serve, stored):
    web = serve()
    for verb, state in [("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled")]:
        job = web.http.post(f"/api/jobs/{stored['queued']}/{verb}").json()
        assert_keeps(job, {"id": stored["queued"], "state": state})

    assert web.http.post(f"/api/jobs/{stored['whole']}/pause").status_code == 400
    assert_keeps(web.json("/api/jobs/99999", 404), {"detail": str})
    web.get("/api/jobs", 422, limit=1001)
    with web.stranger() as stranger:
        assert stranger.get("/api/jobs").status_code == 401
        assert stranger.get("/healthz").status_code == 200
