"""Selecting, counting, exporting and drawing a job's stored solutions.

An answer from a job that holds only some of its solutions must never pass for the whole, so it is
refused unless the user has asked for a part.
"""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..compact_json import compact, compact_unicode
from ..errors import InputError
from ..jobs.records import Record
from ..jobs.results.exactness import solutions_found
from ..jobs.spec import State
from ..queries import recomputing
from ..queries.filters import Condition, ConditionParser, InPython, Property, require_few
from ..render import text
from ..render.csv_lines import csv_lines
from ..store.jobs.job_rows import AnyRow
from ..store.jobs.status import status
from ..store.results import solutions as stored
from ..store.results.result_rows import StoredJob
from ..store.results.solutions import ClassesOf, Selection

if TYPE_CHECKING:
    from ..catalogue.handles import Plugin
    from ..contract.pictures import Picture

DEFAULT_GALLERY = 12
LARGEST_GALLERY = 100

FilePath = str | os.PathLike[str]
Where = str | Iterable[str]

log = logging.getLogger("vuelta")


class Query(NamedTuple):
    """The arguments of `Job.solutions`, which the other calls for solutions share."""

    where: Where
    distinct: bool
    limit: int | None = None
    offset: int = 0
    partial: bool = False


def records(job: StoredJob, query: Query) -> Iterator[Record]:
    """Yield the matching solutions. An exact cover's also have their `options` spelt out."""
    found = stored.records(job.kind.solution_columns, _rows(job, query))
    if not job.option_file:
        return found
    option = job.option_file.lines.option
    return (each | {"options": list(map(option, each["solution"]))} for each in found)


def as_csv(job: StoredJob, query: Query) -> Iterator[str]:
    if not job.option_file:  # The stored text goes out as it is, without being parsed.
        return stored.csv_lines(job.kind.solution_columns, _rows(job, query))
    cells = (
        {"solution": compact(each["solution"]), "options": compact_unicode(each["options"])}
        for each in records(job, query)
    )
    return csv_lines(cells, ["solution", "options"])


def count(job: StoredJob, query: Query) -> int:
    selection = _select(job, query)
    if not query.partial and (missing := text.missing_solutions(status(job.database, job.id))):
        raise _only_a_part(job, missing)
    matches = stored.count(job.database, selection)
    job.require_unchanged()
    return matches


def pictures(job: StoredJob, query: Query) -> Iterator[tuple[str, "Picture"]]:
    from ..render import gallery

    return gallery.pictures(job, records(job, query))


def draw(job: StoredJob, query: Query, path: FilePath, *, animate: bool) -> Record:
    from ..render import drawings, figures

    formats = ("svg", "gif") if animate else ("svg", "png", "pdf", "gif")
    format = figures.format_of(path, *formats)
    animate = animate or format == "gif"
    refuse_negative(query.limit, query.offset)
    limit = DEFAULT_GALLERY if query.limit is None else query.limit
    if limit > LARGEST_GALLERY:
        raise InputError(f"a gallery has at most {LARGEST_GALLERY} pictures")
    wanted = 1 if animate else limit
    found = pictures(job, query._replace(limit=wanted + 1))
    drawn = list(islice(found, wanted))
    if missing := text.missing_solutions(status(job.database, job.id)):
        log.warning("job %d %s", job.id, missing)
    if not drawn:
        raise InputError("no stored solution matches, so there is nothing to draw")
    if animate:
        figures.write(path, drawings.animate(drawn[0][1], format))
    else:
        figures.save(drawings.draw(drawn), path)
    return {"drawn": len(drawn), "more": next(found, None) is not None}


def refuse_negative(limit: int | None, offset: int) -> None:
    if offset < 0 or (limit or 0) < 0:
        raise InputError("neither a limit nor an offset can be negative")


def _rows(job: StoredJob, query: Query) -> Iterator[AnyRow]:
    refuse_negative(query.limit, query.offset)
    selection = _select(job, query)
    shown = status(job.database, job.id)
    if not query.partial and (missing := text.missing_solutions(shown)):
        if not (_fills_the_limit(job, selection, query) or _was_cut_as_asked(job, shown)):
            raise _only_a_part(job, missing)
        log.warning("job %d %s", job.id, missing)
    rows = stored.rows(job.database, selection, query.offset)
    return job.checked_at_end(islice(rows, query.limit))


def _fills_the_limit(job: StoredJob, selection: Selection, query: Query) -> bool:
    """Tell whether the job holds all the matches that the query's own limit asks for."""
    if not query.limit:
        return query.limit == 0
    last_wanted = query.offset + query.limit - 1
    return next(stored.rows(job.database, selection, last_wanted), None) is not None


def _was_cut_as_asked(job: StoredJob, shown: Record) -> bool:
    """Tell whether solutions are missing only through a `--keep` or `--limit` of the user's."""
    result = shown["result"]
    if shown["state"] != State.DONE or shown["doubt"]:
        return False
    return not (job.spec.has_default_keep and result["stored"] < solutions_found(result))


def _only_a_part(job: StoredJob, missing: str) -> InputError:
    more = ", or run it again with a larger --keep" if missing.startswith("kept") else ""
    return InputError(f"job {job.id} {missing}: --partial accepts an answer from those{more}")


def _select(job: StoredJob, query: Query) -> Selection:
    """Turn a query's `where` and `distinct` into what the store can look up."""
    where, distinct = query.where, query.distinct
    if not job.kind.stores_solutions():
        raise InputError(f"job {job.id} only counted: run it with --find all to store solutions")
    texts = [where] if isinstance(where, str) else list(where)
    require_few(texts)
    if not (texts or distinct):
        return Selection(job.id)
    from ..catalogue import registry
    from ..contract.problem import Problem

    is_built_in = registry.is_built_in(*job.spec.needs)
    problem = registry.built_in(job.spec.problem) if is_built_in else Problem()
    hooks = _Hooks(job, (job.spec.outline or {}).get("properties", problem.property_names))
    classes_of = hooks.classes_of() if distinct else None
    first = next(stored.rows(job.database, Selection(job.id)), None)
    example = json.loads(first.solution) if first else None
    parser = ConditionParser(problem, job.kind, job, example, hooks)
    return Selection(job.id, [parser.parse(each) for each in texts], distinct, classes_of)


class _Hooks:
    """The source of a job's properties and symmetry classes.

    A row holds those that the job's own code gave its solution. If the plug-in has been edited
    since, they are worked out again by the code as it is now. The plug-in is looked for only when
    one is needed, so a condition on cells needs none.
    """

    def __init__(self, job: StoredJob, stored_names: Sequence[str]) -> None:
        self._job, self.stored_names = job, stored_names

    def names(self) -> Sequence[str]:
        from ..stored_code import access

        outline = self._edited.outline if self._edited else access.outline(self._job)
        return outline["properties"] if outline else ()

    def condition(self, name: str, *, wanted: bool) -> Condition:
        if not (edited := self._edited):
            return Property(name, wanted)
        self._require_same_options(edited)

        def holds(rows: Sequence[tuple[int, str]]) -> Iterable[bool]:
            texts, params = (solution for _, solution in rows), self._job.spec.params
            answers = edited.map(recomputing.has_property, texts, params, name)
            return (each == wanted for each in answers)

        return InPython(holds)

    def classes_of(self) -> ClassesOf | None:
        """Return a function that finds solutions' classes, or None if the stored ones serve."""
        job, edited = self._job, self._edited
        if edited and edited.outline["has_images"]:
            self._require_same_options(edited)
            return lambda texts: edited.map(
                recomputing.class_key, enumerate(texts), job.spec.params
            )
        if edited or stored.lack_classes(job.database, job.id):
            remedy = "give the plug-in `images`" if job.spec.code else "leave it out"
            raise InputError(
                f"no symmetry is known for job {job.id}, as --distinct needs: {remedy}"
            )
        return None

    @cached_property
    def _edited(self) -> "Plugin | None":
        from ..stored_code import edits

        return None if self._job.kind.seeded else edits.edited_problem(self._job)

    def _require_same_options(self, edited: "Plugin") -> None:
        from ..jobs.planning.plans import require_same_options

        edited.call(require_same_options, self._job.spec)
