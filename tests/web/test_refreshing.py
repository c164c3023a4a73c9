"""Open pages together stay within their share of the CPU."""

import asyncio
from types import SimpleNamespace

import pytest

from vuelta.service.web import refreshing
from vuelta.service.web.refreshing import Fragment, Fragments

CORES = 0.01


def watch(monkeypatch, *, fragments, viewers, cpu_seconds):
    """Simulate pages that ask when told. Return the cores that they take after the first minute."""
    clock = SimpleNamespace(now=0.0, cpu=0.0)
    timers = SimpleNamespace(monotonic=lambda: clock.now, thread_time=lambda: clock.cpu)
    monkeypatch.setattr(refreshing, "time", timers)
    monkeypatch.setattr(refreshing, "CORES", CORES)

    def make(client):
        clock.cpu += cpu_seconds
        return Fragment("")

    async def run(work):
        return work(None)

    async def until(end):
        while due[viewer := min(due, key=due.get)] < end:
            clock.now = due[viewer]
            response = await kept.get(str(viewer[0]), SimpleNamespace(run=run), make)
            clock.cpu += refreshing.REQUEST_CPU_SECONDS
            due[viewer] += float(response.headers["Refresh-After"]) + 0.1
        return clock.cpu

    kept = Fragments()
    due = {(key, viewer): viewer / 10 for key in range(fragments) for viewer in range(viewers)}
    settled = asyncio.run(until(60))
    return (asyncio.run(until(1260)) - settled) / 1200


@pytest.mark.parametrize(
    ("fragments", "viewers", "cpu_seconds"), [(20, 1, 0.02), (1, 20, 0.02), (5, 10, 0.1)]
)
def test_open_pages_settle_at_their_share(monkeypatch, fragments, viewers, cpu_seconds):
    cores = watch(monkeypatch, fragments=fragments, viewers=viewers, cpu_seconds=cpu_seconds)
    assert cores == pytest.approx(CORES, rel=0.15)
