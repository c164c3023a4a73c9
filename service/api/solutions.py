"""Listing, counting, grouping and drawing a job's stored solutions."""

import logging
import operator
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from ..compact_json import compact, compact_unicode
from ..errors import InputError
from ..jobs.records import Record
from ..queries import answers, expressions
from ..queries.chunks import Chunk
from ..render.csv_lines import csv_lines
from ..store.results.result_rows import StoredJob
from .query import FilePath, Query, Where, as_list
from .selection import Selection

if TYPE_CHECKING:
    from ..contract.pictures import Picture

DEFAULT_GALLERY = 12
LARGEST_GALLERY = 100
RECORDS_AT_ONCE = 2_000
"""How many solutions are made into Python's lists together, which takes much memory."""

log = logging.getLogger("vuelta")


def records(job: StoredJob, query: Query) -> Iterator[Record]:
    """Yield the matching solutions. An exact cover's also have their `options` spelt out."""
    chunks = answers.in_parts(Selection(job, query).listed(), RECORDS_AT_ONCE)
    found = chain.from_iterable(each.records(job.kind.solution_columns) for each in chunks)
    if variables := job.variables:
        return (each | {"variables": variables.by_name(each["solution"])} for each in found)
    if not job.option_file:
        return found
    option = job.option_file.lines.option
    return (each | {"options": list(map(option, each["solution"]))} for each in found)


def as_csv(job: StoredJob, query: Query) -> Iterator[str]:
    if job.option_file:
        cells = (
            {"solution": compact(each["solution"]), "options": compact_unicode(each["options"])}
            for each in records(job, query)
        )
        return csv_lines(cells, ["solution", "options"])
    columns = job.kind.solution_columns
    line = ("{}," * len(columns) + '"{}"\n').format  # The module `csv` takes 1.5 times as long.

    def lines(chunk: Chunk) -> Iterator[str]:
        texts = chunk.texts
        if chunk.block is None:  # An experiment's solution may be any JSON.
            texts = [each.replace('"', '""') for each in texts]
        return map(line, *chunk.leading_columns(columns), texts)

    chunks = answers.in_parts(Selection(job, query).listed(), RECORDS_AT_ONCE)
    return chain([",".join([*columns, "solution"]) + "\n"], chain.from_iterable(map(lines, chunks)))


def groups(job: StoredJob, query: Query, by: Where) -> list[Record]:
    """Count the matches by the value of an expression, or by the values of a list of them."""
    if not (given := as_list(by)):
        raise InputError("give something to group by")
    selection = Selection(job, query)
    terms = expressions.group_by(given, selection.names)
    is_one = isinstance(by, str) or callable(by)
    found = answers.groups(selection.whole(), terms)[query.offset :][: query.limit]
    if variables := job.variables:  # An enum's or a Boolean's values are shown by their names.
        named = [variables.variable_of(it.strip()) if isinstance(it, str) else None for it in given]
        shown = [each.shown if each else lambda value: value for each in named]
        found = [(tuple(map(operator.call, shown, values)), count) for values, count in found]
    return [
        {"by": values[0] if is_one else list(values), "count": count} for values, count in found
    ]


def names(job: StoredJob) -> Record:
    known = Selection(job, Query()).names
    return {"names": known.summary(), "where": known.examples(), "group_by": known.grouping()}


def conditions_of_results(job: StoredJob, rows: Iterable[Record], total: Any) -> list[str | None]:
    """Write, for each row of the results, the condition that picks out its stored solutions."""
    from ..catalogue import registry
    from ..stats.identity import identity

    spec, kind = job.spec, job.kind
    if kind.seeded:
        numbers = {identity(config): number for number, config in job.configs.items()}
        return [
            f"instance={numbers[identity(row['config'])]} and seed={row['seed']}"
            if row["solved"]
            else None
            for row in rows
        ]
    if not kind.stores_solutions():
        return [None for _ in rows]
    if kind.has_instances:
        return [
            f"instance={row['instance']}" if row["outcome"] == "solved" else None for row in rows
        ]
    problem: Any = registry.built_in(spec.problem) if registry.is_built_in(*spec.needs) else None

    def of_move(row: Record) -> str | None:
        if not row["count"] or row.get("weighted"):
            return None
        if row["count"] == total:
            return ""
        return (
            problem.condition_of_move(spec.params, row["branch"])
            if problem and spec.find == "all"
            else None
        )

    return list(map(of_move, rows))


def pictures(job: StoredJob, query: Query) -> Iterator[tuple[str, "Picture"]]:
    from ..render import gallery

    return gallery.pictures(job, records(job, query))


def draw(job: StoredJob, query: Query, path: FilePath, *, animate: bool) -> Record:
    from ..render import drawings, figures

    formats = ("svg", "gif") if animate else ("svg", "png", "pdf", "gif")
    format = figures.format_of(path, *formats)
    animate = animate or format == "gif"
    query.check()
    limit = (query.sample or DEFAULT_GALLERY) if query.limit is None else query.limit
    if limit > LARGEST_GALLERY:
        raise InputError(f"a gallery has at most {LARGEST_GALLERY} pictures")
    wanted = 1 if animate else limit
    found = pictures(job, query._replace(limit=wanted + 1))
    drawn = list(islice(found, wanted))
    if missing := Selection(job, Query()).missing:
        log.warning("job %d %s", job.id, missing)
    if not drawn:
        raise InputError("no stored solution matches, so there is nothing to draw")
    if animate:
        figures.write(path, drawings.animate(drawn[0][1], format))
    else:
        figures.save(drawings.draw(drawn), path)
    return {"drawn": len(drawn), "more": next(found, None) is not None}
