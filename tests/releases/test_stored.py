"""What each release stored opens whole, and its unfinished jobs end with that release's answer."""

from contextlib import closing

import pytest

from tests.releases.folders import DATABASES, kind, releases
from tests.releases.reading import answer, assert_keeps, read, without
from vuelta.service import Client

RELEASES = releases()
each_release = pytest.mark.parametrize("release", [each.name for each in RELEASES], indirect=True)
each_job = pytest.mark.parametrize(
    ("release", "name"),
    [(each.name, name) for each in RELEASES for name in each.jobs.JOBS],
    indirect=["release"],
)


def mismatches(job):
    return [check for check in job.verify() if check["outcome"] == "mismatch"]


def assert_ends_as(job, whole):
    assert job.state == "done", job.status()["error"]
    assert_keeps(read(job), answer(whole))
    assert mismatches(job) == []


@each_release
@pytest.mark.parametrize("database", DATABASES)
def test_every_released_tree_is_stored_half_done(release, database):
    statuses = [each["status"] for each in release.shown(database).values()]
    begun = [each for each in statuses if each["state"] == "paused" and each["stats"]["slices"]]
    assert {(each["problem"], each["tree"]) for each in begun} == {
        (problem, tree) for problem, trees in release.jobs.TREES.items() for tree in trees
    }


@each_release
def test_every_job_reads_as_it_did(release, db, client):
    release.restore(db)
    shown = release.shown(kind(db))
    jobs = client.jobs()
    assert [job.status()["name"] for job in jobs] == list(shown)
    for job, (name, released) in zip(jobs, shown.items(), strict=True):
        if released["status"]["state"] not in ("done", "cancelled"):
            released = without(released, "wall_seconds", "seconds_left")  # They follow the clock.
        assert_keeps(read(job), released, name)


@each_job
def test_a_half_done_job_ends_as_its_finished_twin(release, name, shared, finish):
    db = shared(release)
    done, half = (release.shown(kind(db))[f"{name}, {which}"] for which in ("done", "half"))
    with closing(Client(db)) as client:
        job = client.job(half["status"]["id"]).resume()
        finish(client)
        assert_ends_as(job, done)
        assert mismatches(client.job(done["status"]["id"])) == []


@each_release
def test_queued_failed_and_abandoned_jobs_finish(release, db, client, finish):
    release.restore(db)
    shown = release.shown(kind(db))
    names = "queued", "failed", "abandoned", "cancelled"
    queued, failed, abandoned, cancelled = (client.job(shown[n]["status"]["id"]) for n in names)
    assert [worker["busy"] for worker in client.workers(everyone=True) if worker["busy"]] == [1]
    assert client.workers() == []

    finish(client)
    assert [job.state for job in (queued, failed, cancelled)] == ["done", "failed", "cancelled"]
    failed.resume()
    finish(client)
    abandoned.resume(here=True, processes=1)  # It takes a real worker to end a lease.

    for job in (queued, failed, abandoned):
        assert_ends_as(job, shown["whole"])
    assert abandoned.status()["stats"]["retries"] == 1
    assert_keeps(read(cancelled), shown["cancelled"])


@each_release
def test_the_same_options_still_make_the_same_job(release, client):
    """A later release may choose another tree for it."""
    for name, (problem, options) in release.jobs.JOBS.items():
        status = release.shown("sqlite")[f"{name}, done"]["status"]
        asked = {key: status[key] for key in ("params", "find", "strategy", "limit", "keep")}
        assert_keeps(client.submit(problem, **options).status(), asked, name)
