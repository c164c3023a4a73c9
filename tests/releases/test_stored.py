"""What each release stored opens whole, and its unfinished jobs end with that release's answer."""

from contextlib import closing

import pytest

from tests.releases.folders import DATABASES, EXPORT, kind, releases
from tests.releases.reading import answer, any_text, assert_keeps, read, without
from vuelta.service import Client

RELEASES = releases()
each_release = pytest.mark.parametrize("release", [each.name for each in RELEASES], indirect=True)
SOURCES = [(each, "database") for each in RELEASES]
SOURCES += [(each, EXPORT) for each in RELEASES if each.export.exists()]
each_source = pytest.mark.parametrize(
    ("release", "source"), [(each.name, source) for each, source in SOURCES], indirect=["release"]
)
each_job = pytest.mark.parametrize(
    ("release", "source", "name"),
    [(each.name, source, name) for each, source in SOURCES for name in each.jobs.JOBS],
    indirect=["release"],
)


def promised(release, name, released):
    """What a job must still show, of all that its release did. Every exception is here."""
    if released["status"]["state"] not in ("done", "cancelled"):
        released = without(released, "wall_seconds", "seconds_left")  # They follow the clock.
    if name in getattr(release.jobs, "IN_DOUBT", ()):
        released = without(released, "exact", "notes")
    if name in getattr(release.jobs, "SETTLED", ()):
        released = without(released, "notes")
    return any_text(released, "waiting_for")


def record(release, source, db):
    return release.shown(EXPORT if source == EXPORT else kind(db))


def load(release, source, db, client):
    if source == EXPORT:
        client.import_jobs(release.export)
    else:
        release.restore(db)
    return record(release, source, db)


def mismatches(job):
    return [check for check in job.verify() if check["outcome"] == "mismatch"]


def assert_ends_as(job, whole):
    assert job.state == "done", job.status()["error"]
    assert_keeps(read(job), any_text(answer(whole), "error"))  # A run that fails now is told anew.
    assert mismatches(job) == []


@each_source
@pytest.mark.parametrize("database", DATABASES)
def test_every_released_tree_is_stored_half_done(release, source, database):
    shown = release.shown(EXPORT if source == EXPORT else database)
    halves = [shown[f"{name}, half"]["status"] for name in release.jobs.JOBS]
    assert all(each["state"] == "paused" and each["stats"]["slices"] for each in halves)
    assert {(each["problem"], each["tree"]) for each in halves if each["find"] != "estimate"} == {
        (problem, tree) for problem, trees in release.jobs.TREES.items() for tree in trees
    }


@each_source
def test_every_job_reads_as_it_did(release, source, db, client):
    shown = load(release, source, db, client)
    for job, (name, released) in zip(client.jobs(), shown.items(), strict=True):
        assert_keeps(read(job), promised(release, name, released), name)


@each_job
def test_a_half_done_job_ends_as_its_finished_twin(release, source, name, shared, finish):
    db = shared(release, imported=source == EXPORT)
    done, half = (record(release, source, db)[f"{name}, {which}"] for which in ("done", "half"))
    with closing(Client(db)) as client:
        job = client.job(half["status"]["id"]).resume()
        finish(client)
        assert_ends_as(job, done)
        assert mismatches(client.job(done["status"]["id"])) == []


@each_source
def test_queued_failed_and_abandoned_jobs_finish(release, source, db, client, finish):
    shown = load(release, source, db, client)
    names = "queued", "failed", "abandoned", "cancelled"
    queued, failed, abandoned, cancelled = (client.job(shown[n]["status"]["id"]) for n in names)
    leases = 0 if source == EXPORT else 1  # An import ends them.
    assert sum(worker["busy"] for worker in client.workers(everyone=True)) == leases
    assert client.workers() == []

    finish(client)
    assert [job.state for job in (queued, failed, cancelled)] == ["done", "failed", "cancelled"]
    failed.resume()
    finish(client)
    if leases:
        abandoned.resume(here=True, processes=1)  # It takes a real worker to end a lease.

    for job in (queued, failed, abandoned):
        assert_ends_as(job, shown["whole"])
    assert abandoned.status()["stats"]["retries"] == leases
    assert_keeps(read(cancelled), shown["cancelled"])


@each_release
def test_the_same_options_still_make_the_same_job(release, upgraded, client, tmp_path, monkeypatch):
    """A later release may choose another tree for it."""
    release.write_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    for name, (problem, options) in release.jobs.JOBS.items():
        status = release.shown("sqlite")[f"{name}, done"]["status"]
        asked = {key: status[key] for key in ("params", "find", "strategy", "limit", "keep")}
        assert_keeps(client.submit(problem, **options).status(), asked, name)
