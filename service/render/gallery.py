"""Stored solutions as pictures, each with a caption."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..catalogue.handles import Handle
from ..contract.pictures import Board, Listing, Picture
from ..errors import InputError
from ..jobs.planning.plans import has_same_options
from ..jobs.records import Record
from ..queries import recomputing
from ..store.results.result_rows import StoredJob
from ..stored_code import access, edits
from .text import printable, shorten

LONGEST_CAPTION = 300


def pictures(job: StoredJob, solutions: Iterable[Record]) -> Iterator[tuple[str, Picture]]:
    if variables := job.variables:
        for caption, shown in (variables.captioned_picture(it["solution"]) for it in solutions):
            yield shorten(printable(caption), LONGEST_CAPTION), _filled_out(shown)
        return
    problem, instances = _drawing_problem(job), job.instance_cache()
    for record in solutions:
        context = job.kind.context(instances, record.get("instance", 0))
        solution, picture = record["solution"], None
        if problem:
            (picture,) = problem.map(recomputing.picture, [solution], context)
        caption = printable(job.kind.caption(instances, record))
        yield caption, _filled_out(picture or _plain_picture(job, solution))


def _drawing_problem(job: StoredJob) -> Handle | None:
    """Find the code that draws a job's solutions, if any.

    The user's present file goes first, since a `picture` may have been written after the run.
    """
    with suppress(InputError):  # That file may be in the middle of an edit.
        edited = edits.edited_problem(job)
        if edited and edited.outline["has_picture"] and edited.call(has_same_options, job.spec):
            return edited
    has_picture = (job.spec.outline or {}).get("has_picture", True)
    own = access.own_if_here(job) if has_picture else None
    return own if own and own.call(has_same_options, job.spec) else None


def _plain_picture(job: StoredJob, solution: list[Any]) -> Picture:
    """Make a picture for a problem that has none: a cover's options, or else the bare numbers."""
    if file := job.option_file:
        texts = (" ".join(file.lines.option(number).split()) for number in solution)
        return Listing(list(zip(solution, texts, strict=True)))
    solution = solution if isinstance(solution, list) else [solution]
    rows = solution if solution and isinstance(solution[0], list) else [solution]
    return Board([[str(number) for number in row] for row in rows])


def _filled_out(picture: Picture) -> Picture:
    """Make a board printable and rectangular, since a plug-in's rows may differ in length."""
    if isinstance(picture, Listing):
        return Listing([(number, printable(text)) for number, text in picture.options])
    if not isinstance(picture, Board):
        return picture
    rows = picture.cells or [[]]
    width = max(1, *map(len, rows))
    return replace(
        picture, cells=[[*map(printable, row)] + [""] * (width - len(row)) for row in rows]
    )
