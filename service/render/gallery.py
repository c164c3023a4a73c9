"""Stored solutions as pictures, each with a caption."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ..jobs.job_tree import InstanceCache
from ..jobs.records import Kind
from ..problems import registry
from ..problems.contract.pictures import Board, Picture
from ..store import jobs
from ..store.database import Database


def pictures(
    database: Database, job_id: int, records: Iterable[dict[str, Any]]
) -> Iterator[tuple[str, Picture]]:
    spec = jobs.spec(database, job_id)
    problem = registry.find(spec.problem)
    instances = InstanceCache(partial(jobs.instance_page, database, job_id))
    for record in records:
        params, data, caption = spec.params, None, []
        if spec.kind == Kind.SEEDS:
            params = json.loads(instances[record["instance"]].data)
            caption = [f"configuration {record['instance']}, seed {record['seed']}"]
        elif spec.kind == Kind.INSTANCES:
            instance = instances[record["instance"]]
            data = instance.data
            if spec.branches > 1:
                caption = [f"instance {record['instance']}", instance.name or ""]
        solution = record["solution"]
        picture = problem and problem.picture(params, data, solution)
        yield " ".join(caption).strip(), picture or _plain(solution)


def _plain(solution: list[Any]) -> Board:
    rows = solution if solution and isinstance(solution[0], list) else [solution]
    return Board([[str(number) for number in row] or [""] for row in rows])
