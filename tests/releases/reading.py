"""What a user can read of a job, and whether a later release still shows all of it."""

import json
from hashlib import sha256

import pytest

COSTS = ("cpu_seconds", "wall_seconds", "pieces", "slices", "retries", "workers")
REMEMBERING = ("lanes-1", "fewest-1", "sweep-1")
"""The trees of exact cover whose nodes depend on the counts that a process has remembered."""


def read(job):
    status, rows = job.status(), job.results()
    runs = rows if status["find"] is None else []
    seeds = sorted({run["seed"] for run in runs if not run.get("error")})
    stores_none = status["find"] in ("count", "estimate")
    return {
        "status": status,
        "rows": rows,
        "solutions": None if stores_none else digest(job.solutions(partial=True)),
        "histories": {str(seed): without(job.history(seed), "config") for seed in seeds},
    }


def digest(rows):
    """Of these three keys alone, since a release may add others."""
    kept = [[row.get("instance"), row.get("seed"), row["solution"]] for row in rows]
    return sha256(json.dumps(kept).encode()).hexdigest()[:16]


def answer(reading):
    """The part of a finished job's reading that does not depend on how the work was cut."""
    status = reading["status"]
    kept = without(reading, "id", "name", "priority", "created", *COSTS)
    if status["limit"]:  # Which solutions come first is a race.
        kept = without(kept, "rows", "solutions")
    stops_early = status["find"] in ("first", "best") and status["strategy"] != "textbook"
    remembers = status["tree"] in REMEMBERING or status["find"] == "estimate"
    if status["limit"] or stops_early or remembers:
        kept = without(kept, "nodes")
    return kept


def any_text(value, *keys):
    """At any depth, let a text under these keys be worded otherwise. A null must stay one."""
    if isinstance(value, dict):
        return {
            key: str if key in keys and isinstance(each, str) else any_text(each, *keys)
            for key, each in value.items()
        }
    return [any_text(each, *keys) for each in value] if isinstance(value, list) else value


def without(value, *keys):
    """At any depth."""
    if isinstance(value, dict):
        return {key: without(each, *keys) for key, each in value.items() if key not in keys}
    return [without(each, *keys) for each in value] if isinstance(value, list) else value


def assert_keeps(shown, released, where="it"):
    """`shown` equals `released`, but for added keys. A type stands for any value of that type."""
    if isinstance(released, type):
        assert isinstance(shown, released), f"{where} is {shown!r}"
    elif isinstance(released, dict):
        assert isinstance(shown, dict), f"{where} is {shown!r}"
        for key, value in released.items():
            assert key in shown, f"{where} has lost {key!r}"
            assert_keeps(shown[key], value, f"{where}[{key!r}]")
    elif isinstance(released, list):
        assert isinstance(shown, list), f"{where} is {shown!r}"
        assert len(shown) == len(released), f"{where} has {len(shown)}, not {len(released)}"
        for at, value in enumerate(released):
            assert_keeps(shown[at], value, f"{where}[{at}]")
    else:
        # Python takes 1, 1.0 and True for equal, but a program that reads JSON may not.
        wanted = pytest.approx(released, rel=1e-12) if isinstance(released, float) else released
        same = type(shown) is type(released) and shown == wanted
        assert same, f"{where} is {shown!r}, not {released!r}"
