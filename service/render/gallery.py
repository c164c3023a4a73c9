"""Stored solutions as pictures, each with a caption."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..jobs.records import Record
from ..problems import registry
from ..problems.contract.pictures import Board, Picture
from ..store.results import StoredJob
from .text import printable


def pictures(job: StoredJob, solutions: Iterable[Record]) -> Iterator[tuple[str, Picture]]:
    problem, instances = registry.find(job.spec.problem, job.spec.code), job.instance_cache()
    for record in solutions:
        context = job.kind.context(instances, record.get("instance", 0))
        picture = problem and problem.picture(*context, record["solution"])
        yield (
            printable(job.kind.caption(instances, record)),
            _filled_out(picture or _as_numbers(record["solution"])),
        )


def _as_numbers(solution: list[Any]) -> Board:
    """For a problem that has no picture of its own."""
    solution = solution if isinstance(solution, list) else [solution]
    rows = solution if solution and isinstance(solution[0], list) else [solution]
    return Board([[str(number) for number in row] for row in rows])


def _filled_out(picture: Picture) -> Picture:
    """With empty cells where a plug-in's rows differ in length."""
    if not isinstance(picture, Board):
        return picture
    rows = picture.cells or [[]]
    width = max(1, *map(len, rows))
    return replace(
        picture, cells=[[*map(printable, row)] + [""] * (width - len(row)) for row in rows]
    )
