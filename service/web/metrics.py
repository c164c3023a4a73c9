"""/metrics, in the text format of Prometheus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from ..api.client import Client
from ..errors import UnreachableError
from ..jobs.spec import State
from ..render.text import printable
from .json_api import BEARER
from .threads import Quick

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
MOST_JOBS = 100
OF_DEMAND = {
    "workers": ("workers", "Workers that are alive."),
    "processes": ("processes", "Their processes."),
    "busy": ("processes_busy", "Processes that are at work."),
    "waiting": ("pieces_waiting", "Pieces of queued and running jobs that wait for a process."),
}

router = APIRouter(dependencies=[BEARER])


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(threads: Quick) -> Response:
    """Gauges for Prometheus. While the database is away, there is only `vuelta_database_up`."""
    try:
        gauges = await threads.run(lambda client: list(_gauges(client)))
    except UnreachableError:
        gauges = []
    gauges.append(_gauge("database_up", "Whether the database answers.", {(): bool(gauges)}))
    collector: Any = SimpleNamespace(collect=lambda: gauges)
    return Response(generate_latest(collector), media_type=CONTENT_TYPE)


def _gauges(client: Client) -> Iterator[GaugeMetricFamily]:
    by_state = Counter[tuple[str, ...]]({(state,): 0 for state in State})
    by_owner = Counter[tuple[str, ...]]()
    for row in client.count_jobs():
        by_state[row["state"],] += row["jobs"]
        by_owner[printable(row["owner"] or ""), row["state"]] += row["jobs"]
    yield _gauge("jobs", "Jobs in each state.", by_state, ["state"])
    yield _gauge("owner_jobs", "Each owner's jobs in each state.", by_owner, ["owner", "state"])

    demand = client.demand()
    for key, (name, meaning) in OF_DEMAND.items():
        yield _gauge(name, meaning, {(): demand[key]})
    speed = sum(worker["nodes_per_second"] or 0 for worker in client.workers())
    yield _gauge("nodes_per_second", "Nodes or evaluations, of all workers.", {(): speed})

    running = list(client.iter_statuses(state=State.RUNNING, limit=MOST_JOBS))
    for key, meaning in (("progress", "From 0 to 1."), ("seconds_left", "Where it is foreseen.")):
        values = {(str(job["id"]),): job[key] for job in running if job[key] is not None}
        yield _gauge(f"job_{key}", f"Of the latest running jobs. {meaning}", values, ["id"])


def _gauge(
    name: str, meaning: str, values: Mapping[Any, float], labels: Iterable[str] = ()
) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"vuelta_{name}", meaning, labels=list(labels))
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge
