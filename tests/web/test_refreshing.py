"""Open pages together stay within their share of the CPU, and none gets an old copy."""

import asyncio
from types import SimpleNamespace

import pytest

from vuelta.service.web import refreshing
from vuelta.service.web.refreshing import Fragment, Fragments

CORES = 0.01


@pytest.fixture
def clock(monkeypatch):
    """Return a clock, whose `ask` gets a fragment that holds the time at which it was made."""
    clock = SimpleNamespace(now=0.0, cpu=0.0, cpu_seconds=0.02)
    timers = SimpleNamespace(monotonic=lambda: clock.now, thread_time=lambda: clock.cpu)
    monkeypatch.setattr(refreshing, "time", timers)
    monkeypatch.setattr(refreshing, "CORES", CORES)
    kept = Fragments()

    def make(client):
        clock.cpu += clock.cpu_seconds
        return Fragment(str(clock.now))

    async def run(work):
        return work(None)

    clock.ask = lambda key, afresh=False: kept.get(
        key, SimpleNamespace(run=run), make, afresh=afresh
    )
    return clock


@pytest.mark.parametrize(
    ("fragments", "viewers", "cpu_seconds"), [(20, 1, 0.02), (1, 20, 0.02), (5, 10, 0.1)]
)
def test_open_pages_settle_at_their_share(clock, fragments, viewers, cpu_seconds):
    async def until(end):
        while due[viewer := min(due, key=due.get)] < end:
            clock.now = due[viewer]
            response = await clock.ask(str(viewer[0]))
            assert float(response.body) > seen.get(viewer, -1)
            seen[viewer] = clock.now
            clock.cpu += refreshing.REQUEST_CPU_SECONDS
            due[viewer] += float(response.headers["Refresh-After"]) + 0.1
        return clock.cpu

    clock.cpu_seconds, seen = cpu_seconds, {}
    due = {(key, viewer): viewer / 10 for key in range(fragments) for viewer in range(viewers)}
    at_first = asyncio.run(until(60))
    assert at_first / 60 < 3 * CORES
    assert (asyncio.run(until(1260)) - at_first) / 1200 == pytest.approx(CORES, rel=0.15)


def test_a_copy_is_shared_only_for_a_moment_and_not_with_who_asks_afresh(clock):
    async def answers():
        made = []
        for clock.now, afresh in ((0, False), (0.5, False), (0.6, True), (1.7, False)):
            made.append(float((await clock.ask("jobs", afresh)).body))
        return made

    assert asyncio.run(answers()) == [0, 0, 0.6, 1.7]
