"""Adding probes to a job's cost profile, from which its progress and time left are worked out."""

import time
from contextlib import suppress

from vuelta.service.errors import UnreachableError
from vuelta.service.estimates import probes
from vuelta.service.jobs.kinds import kind_of
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import progress

from ..slices.search import SearchRunner
from .runner_cache import CachedRunner

FIRST_CPU_SECONDS = 2.0
GROWTH = 8
"""More probes are due whenever the job's CPU time has grown by this factor."""
SHARE = 0.01
"""The share of the job's CPU time so far that probes get: at first, of its estimated total."""
SHORTEST_SECONDS = 0.25
SHORTEST_SLOW_SECONDS, LONGEST_SLOW_SECONDS = 5.0, 120.0


def extend_profile_if_due(
    database: Database, job: int, cached: CachedRunner, processes: int, most_seconds: float
) -> None:
    """Probe the job's tree if more probes are due, and no other process has taken that on.

    Call it under a lease. Probes run the problem's code, and only then does the supervisor know
    which job to blame for a crash, and to watch for a cancel.
    """
    runner, spec = cached.runner, cached.runner.spec
    if not isinstance(runner, SearchRunner) or not kind_of(spec).is_one_tree():
        return
    if spec.find not in ("count", "all") or spec.limit:  # The search may prune or stop early.
        return
    if spec.uses_key or time.monotonic() < cached.profile_check_at:
        return
    with suppress(UnreachableError):  # Progress is not worth waiting for.
        cpu_seconds, profiled_at = progress.cpu_seconds_and_last_profile(database, job)
        until_due = max(FIRST_CPU_SECONDS, GROWTH * profiled_at) - cpu_seconds
        cached.profile_check_at = time.monotonic() + until_due / processes
        if until_due > 0 or not progress.claim_probing(database, job, profiled_at, cpu_seconds):
            return
        seconds = SHARE * cpu_seconds
        if not profiled_at:
            done = progress.share_done_unweighted(database, job)
            seconds = max(SHORTEST_SECONDS, seconds / max(done, SHARE**2))
        if runner.job_tree.tree(()).probes_itself:  # One such probe takes as long as a slice.
            most_seconds = LONGEST_SLOW_SECONDS
            if (seconds := SHARE * cpu_seconds) < SHORTEST_SLOW_SECONDS:
                return
        try:
            profile = probes.cost_profile(runner.job_tree, min(seconds, most_seconds))
        except Exception:  # The search will meet the same error, and report it.
            return
        progress.extend_profile(database, job, profile)
