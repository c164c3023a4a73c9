"""Why nobody works on a job: the `waiting_for` of its status."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ...jobs.code.runnable import Abilities
from ...jobs.records import Effort
from ...jobs.spec import ACTIVE, Spec, State
from ...plugins.code.fingerprint import CLASS_PREFIX
from ..jobs.job_rows import AnyRow
from ..tables import QUEUE_ORDER, is_active, is_alive, is_leased, job, piece, worker
from .ready_jobs import FRONT


class _Workers(NamedTuple):
    """Live workers that can run the same things."""

    only_job: int | None
    submission: int | None
    """The sweep of their only job, whose other jobs they will take in turn."""
    abilities: Abilities | None
    """What they can run, or None while they are starting or if they serve only one job."""
    idle: int

    def can_run(self, problem: str, tree: str, code_needed: str) -> bool:
        return not self.abilities or self.abilities.can_run(problem, tree, code_needed)


class Reasons:
    """The reasons why jobs wait. The workers and the queue are read once, for any number of
    jobs."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def waiting_for(self, row: AnyRow, spec: Spec, spent: Effort, *, at_work: bool) -> str | None:
        """Say what a job waits for, or None. It is `at_work` with a lease or a recent commit."""
        if row.state == State.PAUSED and spent.cpu_seconds >= (row.pause_at_cpu or math.inf):
            way_on = f"`vuelta resume {row.id}` grants as much again"
            return f"CPU time: it has used its budget, and {way_on}"
        if row.state not in ACTIVE:
            return None
        willing = [each for each in self._workers if each.only_job in (None, row.id)]
        able = [each for each in willing if each.can_run(spec.problem, spec.tree, spec.code_needed)]
        if not able:
            if row.submission and any(each.submission == row.submission for each in self._workers):
                return "its turn in the sweep"
            return _lacking(row.id, spec, [each.abilities for each in willing if each.abilities])
        if at_work or any(each.only_job for each in able):
            return None
        if spec.spot_check:
            return f"a worker that did not count these parts, as `vuelta resume {row.id} --here`"
        for *needs, priority in self._front:
            if priority > row.priority and any(each.can_run(*needs) for each in able):
                return "jobs of higher priority"
        if not any(each.idle > 0 for each in able):
            return "its turn: the workers are busy with other jobs"
        return None

    @cached_property
    def _workers(self) -> list[_Workers]:
        busy = select(func.count()).where(is_leased, piece.c.worker_id == worker.c.id)
        submission = select(job.c.submission).where(job.c.id == worker.c.job_id).scalar_subquery()
        alike = worker.c.job_id, submission.label("submission"), *worker.c[Abilities._fields]
        each = select(*alike, (worker.c.slots - busy.scalar_subquery()).label("idle"))
        alive = each.where(is_alive).subquery()
        *shared, idle = alive.c
        groups = self._connection.execute(select(*shared, func.sum(idle)).group_by(*shared))
        found = []
        for row in groups:
            able = None
            if row.problems is not None:
                able = Abilities(row.problems, row.key_id, row.declined)
            found.append(_Workers(row.job_id, row.submission, able, row[-1]))
        return found

    @cached_property
    def _front(self) -> Sequence[AnyRow]:
        query = select(*job.c["problem", "tree", "code_needed", "priority"]).where(is_active)
        return self._connection.execute(query.order_by(*QUEUE_ORDER).limit(FRONT)).all()


def _lacking(job_id: int, spec: Spec, workers: list[Abilities]) -> str:
    """Say what kind of worker a job needs, given that none of these can run it."""
    if spec.code.startswith(CLASS_PREFIX) and not spec.code_hash:
        call = f"client.job({job_id}).resume(here=True, problem=TheClass)"
        return f"a program that passes its class again, which is not stored: `{call}`"
    if spec.carries_programs and not spec.code_hash:
        return "its stored code, which was not imported: export it again --with-code"
    if not workers:
        return f"a worker: start `vuelta worker`, or run `vuelta resume {job_id} --here`"
    if causes := {(each.declined or {}).get(spec.code_needed) for each in workers} - {None}:
        ability = "run it" if spec.is_bundled else "import its code"
        return f"a worker that can {ability}. {'. '.join(sorted(map(str, causes))[:3])}"
    if spec.code_hash:
        return (
            f"a worker with its key ({spec.key_id}): give the workers the VUELTA_KEY that it was"
            f" submitted with, or sign it with theirs by `vuelta resume {job_id} --trust`"
        )
    others = set[str]().union(*(each.trees_of(spec.problem) for each in workers))
    if spec.tree in others:
        return (
            f"a worker with its version of the code ({spec.code}), which is not stored: give the"
            f" workers that file, or start again with yours by `vuelta resume {job_id} --restart`"
        )
    if not others:
        return (
            f"a worker with the plug-in {spec.problem}, whose code is not stored: name its file in"
            " VUELTA_PLUGINS there or, if you have, see in that worker's log why it did not load"
        )
    return (
        f"a worker with another version of {spec.problem}: the job needs {spec.tree},"
        f" and the workers have {', '.join(sorted(others))}"
    )
