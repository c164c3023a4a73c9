"""Why nobody works on a job: the `waiting_for` of its status."""

from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ..jobs.spec import Spec
from .queue import FRONT
from .tables import QUEUE_ORDER, is_active, is_leased, job, piece, worker
from .workers import is_alive


class _Workers(NamedTuple):
    """Live workers that can run the same things."""

    only_job: int | None
    problems: dict[str, list[str]] | None
    """None while they are starting, or if they serve only one job."""
    idle: int

    def can_run(self, problem: str, tree: str) -> bool:
        return self.problems is None or tree in self.problems.get(problem, ())


class Reasons:
    """Reads the workers and the front of the queue once, for any number of jobs."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def waiting_for(self, job_id: int, spec: Spec, priority: int, *, at_work: bool) -> str | None:
        """For a queued or running job. `at_work`: it has a lease, or has just had a commit."""
        willing = [each for each in self._workers if each.only_job in (None, job_id)]
        if not willing:
            return f"a worker: start `vuelta worker`, or run `vuelta resume {job_id} --here`"
        able = [each for each in willing if each.can_run(spec.problem, spec.tree)]
        if not able:
            return _lacking(spec, willing)
        if at_work or any(each.only_job for each in able):
            return None
        for problem, tree, other_priority in self._front:
            if other_priority > priority and any(each.can_run(problem, tree) for each in able):
                return "jobs of higher priority"
        if not any(each.idle > 0 for each in able):
            return "its turn: the workers are busy with other jobs"
        return None

    @cached_property
    def _workers(self) -> list[_Workers]:
        busy = select(func.count()).where(is_leased, piece.c.worker_id == worker.c.id)
        alike = worker.c.job_id, worker.c.problems
        each = select(*alike, (worker.c.slots - busy.scalar_subquery()).label("idle"))
        alive = each.where(is_alive).subquery()
        groups = select(alive.c.job_id, alive.c.problems, func.sum(alive.c.idle))
        rows = self._connection.execute(groups.group_by(alive.c.job_id, alive.c.problems))
        return [_Workers(*row) for row in rows]

    @cached_property
    def _front(self) -> list[tuple[str, str, int]]:
        query = select(job.c.problem, job.c.tree, job.c.priority).where(is_active)
        rows = self._connection.execute(query.order_by(*QUEUE_ORDER).limit(FRONT))
        return [(row.problem, row.tree, row.priority) for row in rows]


def _lacking(spec: Spec, workers: list[_Workers]) -> str:
    others = {tree for each in workers for tree in (each.problems or {}).get(spec.problem, ())}
    if not others:
        return f"a worker with the plug-in {spec.problem}: name its file in VUELTA_PLUGINS there"
    return (
        f"a worker with another version of {spec.problem}: the job needs {spec.tree},"
        f" and the workers have {', '.join(sorted(others))}"
    )
