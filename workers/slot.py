"""One process of a worker: claim a piece, advance it for a slice, commit."""

import logging
import os
import random
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

from vuelta.service.jobs import probes
from vuelta.service.jobs.records import Gains, Holder, Kind, Lease
from vuelta.service.problems import registry
from vuelta.service.settings import Settings, redact
from vuelta.service.store import commits, crew, jobs, pieces, surveys, tallies, transitions
from vuelta.service.store.database import Database

from .advancing import Advancer
from .patience import Interrupted, Patience
from .searching import Searcher
from .seeding import Seeder
from .watcher import POLLS_PER_SECOND, Watcher

JOBS_REMEMBERED = 2
"""Each may hold tables, so few are kept."""
# A survey falls due whenever a job's CPU time has grown by a factor, and takes a share of it. The
# first takes a share of what the whole job seems to need.
FIRST_SURVEY_CPU_SECONDS = 2.0
SURVEY_GROWTH = 8
SURVEY_SHARE = 0.01
SHORTEST_SURVEY_SECONDS = 0.25
CROWD = 100
"""Offers and demand each read all of a job's open pieces. Past so many processes, one that finds
its job well divided stays with it unasking for a while, so that the crew asks at a fixed rate."""

log = logging.getLogger("vuelta")


def can_run(offer: pieces.Offer) -> bool:
    problem = registry.find(offer.problem)
    return problem is not None and offer.tree in problem.trees


class Slot:
    def __init__(
        self, settings: Settings, worker: int, stopping: Callable[[], bool], job: int | None = None
    ) -> None:
        self.settings, self.stopping, self.only_job = settings, stopping, job
        self.holder = Holder(worker, os.getpid())
        self.database = Database(settings)
        self.patiently = Patience(stopping)
        self.watcher = Watcher(self.database, settings, stopping)
        self.advancer = lru_cache(JOBS_REMEMBERED)(self._advancer)
        self._indivisible: int | None = None
        self._offer: pieces.Offer | None = None
        self._settled_until = 0.0

    def drain(self) -> bool:
        """Work until there is nothing to claim, and tell whether there was anything."""
        worked = False
        with suppress(Interrupted):
            while not self.stopping() and (lease := self.patiently(self.claim)):
                self.work(lease)
                worked = True
        return worked

    def claim(self) -> Lease | None:
        seconds = self.settings.lease_seconds
        for offer in self._offers():
            if lease := pieces.claim(self.database, offer, self.holder, seconds):
                self._offer = offer
                return lease
        return None

    def _offers(self) -> Iterator[pieces.Offer]:
        if self._offer and time.monotonic() < self._settled_until:
            yield self._offer
        self._settled_until = 0.0
        yield from filter(can_run, pieces.offers(self.database, self.only_job))

    def work(self, lease: Lease) -> None:
        self.watcher.start(lease, divisible=lease.piece != self._indivisible)
        try:
            gains, demand = self.advance(lease)
            self.commit(lease, gains)
        except Interrupted:
            raise
        except (Exception, SystemExit) as error:
            self._fail(lease, error)
            return
        finally:
            self.watcher.stop()
        self._survey_if_due(lease.job, demand)

    def advance(self, lease: Lease) -> tuple[Gains, crew.Demand]:
        advancer = self.advancer(lease.job)
        job = self.database, lease.job, advancer.spec
        standing = self.patiently(tallies.standing, *job, lease.part.start[0])
        room = self.patiently(tallies.room, *job)
        began = time.monotonic()
        gains = advancer.advance(lease, standing, room, self.watcher.allowance)
        gains.effort.slices, gains.effort.busy_seconds = 1, time.monotonic() - began
        if time.monotonic() < self._settled_until:
            return gains, crew.Demand()
        demand = self.patiently(crew.demand, self.database, lease)
        self.watcher.slots = demand.slots
        if demand.slots > CROWD and demand.parts == 1:
            seconds = random.uniform(0, 2 * demand.slots / POLLS_PER_SECOND)
            self._settled_until = time.monotonic() + seconds
        if gains.remaining and demand.wanted and demand.parts > 1:
            gains.remaining = advancer.divide(gains.remaining[0], demand.parts)
            self._indivisible = lease.piece if len(gains.remaining) == 1 else None
        return gains, demand

    def commit(self, lease: Lease, gains: Gains) -> None:
        spec, branch = self.advancer(lease.job).spec, lease.part.start[0]
        self.patiently(commits.commit_if_held, self.database, lease, self.holder, gains)
        nearer_goal = spec.goal and any(tally.count for tally in gains.tallies.values())
        if nearer_goal:
            self.patiently(transitions.close_needless, self.database, lease.job, spec, branch)
        if nearer_goal or not gains.remaining:
            self.patiently(transitions.finish_if_complete, self.database, lease.job)

    def _survey_if_due(self, job: int, demand: crew.Demand) -> None:
        advancer = self.advancer(job)
        due = max(FIRST_SURVEY_CPU_SECONDS, SURVEY_GROWTH * demand.surveyed_at_cpu)
        spec = advancer.spec
        one_tree = spec.kind == Kind.MOVES or spec.branches == 1
        whole = spec.find in ("count", "all") and not spec.limit
        if not (demand.wanted and demand.cpu_seconds >= due and one_tree and whole):
            return
        assert isinstance(advancer, Searcher)
        marks = demand.surveyed_at_cpu, demand.cpu_seconds
        if self.patiently(surveys.reserve_if_unchanged, self.database, job, *marks):
            seconds = SURVEY_SHARE * demand.cpu_seconds
            if not demand.surveyed_at_cpu:
                done = self.patiently(surveys.rough_share_done, self.database, job)
                seconds = max(SHORTEST_SURVEY_SECONDS, seconds / max(done, SURVEY_SHARE**2))
            try:
                survey = probes.survey(advancer.forest, min(seconds, self.settings.slice_seconds))
            except Exception:  # The search will meet the same error, and report it.
                return
            self.patiently(surveys.extend, self.database, job, survey)

    def _fail(self, lease: Lease, error: BaseException) -> None:
        self.advancer.cache_clear()
        out_of_memory = isinstance(error, MemoryError)
        trace = "".join(traceback.format_exception(error)).strip()
        cause = "it ran out of memory" if out_of_memory else str(jobs.storable(redact(trace)))
        log.info("job %d: %s", lease.job, cause)
        self.patiently(pieces.fail_if_held, self.database, lease, cause, retry=out_of_memory)

    def _advancer(self, job: int) -> Advancer:
        spec = self.patiently(jobs.spec, self.database, job)
        log.info("working on job %d (%s)", job, spec.problem)
        pages = partial(self.patiently, partial(jobs.instance_page, self.database, job))
        return Seeder(spec, pages) if spec.kind == Kind.SEEDS else Searcher(spec, pages)
