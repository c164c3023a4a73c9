"""Who has worked on a job, and how much was done when."""

from datetime import UTC, datetime

from sqlalchemy import select

from ...jobs.records import Record
from ...jobs.results.timeline import combined
from ..database.transactions import Database
from ..tables import effort, worker

SHORTEST_SHARE = 0.1
"""A period at either end that was worked for less of its length gives no rate worth showing."""


def work_by_process(database: Database, job_id: int) -> list[Record]:
    """List the slices and the CPU time that each process has given a job."""
    who = worker.c.id.label("worker"), worker.c.host, effort.c.pid, worker.c.version
    query = select(*who, effort.c.slices, effort.c.cpu_seconds).where(
        effort.c.job_id == job_id, effort.c.worker_id == worker.c.id
    )
    with database.read() as connection:
        rows = connection.execute(query.order_by(worker.c.id, effort.c.pid))
        return [row._asdict() for row in rows]


def versions_by_host(database: Database, job_id: int) -> list[tuple[str, list[list[str]]]]:
    """List the versions of Python, libraries and programs that ran a job, with each host."""
    query = select(worker.c.host, effort.c.versions).distinct()
    query = query.where(effort.c.job_id == job_id, effort.c.worker_id == worker.c.id)
    with database.read() as connection:
        return sorted((host, versions) for host, versions in connection.execute(query) if versions)


def throughput(database: Database, job_id: int) -> list[Record]:
    """List a job's nodes per second and its cores at work, for each period of its timeline."""
    with database.read() as connection:
        stored = connection.scalars(select(effort.c.timeline).where(effort.c.job_id == job_id))
        timelines = list(filter(None, stored))
    if not timelines:
        return []
    whole = combined(timelines)
    return [
        {
            "start": datetime.fromtimestamp(start, UTC).isoformat(timespec="milliseconds"),
            "seconds": round(end - start, 3),
            "nodes_per_second": round(nodes / (end - start), 3),
            "cores": round(cpu_seconds / (end - start), 3),
        }
        for start, end, nodes, cpu_seconds in whole.spans()
        if end - start >= SHORTEST_SHARE * min(whole.period, whole.ended - whole.began)
    ]
