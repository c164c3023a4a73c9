"""The calls of `Job` that query, export and draw its stored solutions."""

import logging
import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from ..errors import InputError
from ..jobs.records import Record
from ..jobs.spec import State
from ..render import option_lists, text
from ..store.database.transactions import Database
from ..store.jobs import status
from ..store.jobs.job_rows import AnyRow
from ..store.results import solutions
from ..store.results.result_rows import StoredJob
from .notebook import as_table
from .selection import Where, select_solutions

if TYPE_CHECKING:
    from ..contract.pictures import Picture

FilePath = str | os.PathLike[str]

DEFAULT_GALLERY = 12
LARGEST_GALLERY = 100

log = logging.getLogger("vuelta")


class Solutions:
    def __init__(self, database: Database, id: int) -> None:
        self.id = id
        self._database = database

    def solutions(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
    ) -> list[Record]:
        """The stored solutions that meet every condition, always in the same order.

        A job that holds only some of its solutions is refused without `partial`, unless a `keep`
        or a `limit` that the user chose has cut them.
        """
        found = self.iter_solutions(
            where, distinct=distinct, limit=limit, offset=offset, partial=partial
        )
        return as_table(list(found))

    def iter_solutions(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
    ) -> Iterator[Record]:
        """As `solutions`, in constant memory."""
        job = self._stored
        rows = self._rows(job, where, distinct, limit, offset, partial)
        records = solutions.records(job.kind.solution_columns, rows)
        return option_lists.records(job.option_file, records) if job.option_file else records

    def iter_solutions_csv(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
    ) -> Iterator[str]:
        """The same as lines of CSV, the header first. It is quicker, since nothing is parsed."""
        job = self._stored
        rows = self._rows(job, where, distinct, limit, offset, partial)
        if job.option_file:
            return option_lists.csv_lines(job.option_file, solutions.records((), rows))
        return solutions.csv_lines(job.kind.solution_columns, rows)

    def count_solutions(
        self, where: Where = (), *, distinct: bool = False, partial: bool = False
    ) -> int:
        """Count the matches. A job that holds only some of its solutions needs `partial`."""
        job = self._stored
        selection = select_solutions(job, where, distinct)
        if not partial and (
            missing := text.missing_solutions(status.status(self._database, self.id))
        ):
            raise _only_a_part(job, missing)
        matches = solutions.count(self._database, selection)
        job.require_unchanged()
        return matches

    def iter_pictures(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
    ) -> Iterator[tuple[str, "Picture"]]:
        """A caption and a picture for each solution, as data to lay out."""
        from ..render.gallery import pictures

        found = self.iter_solutions(
            where, distinct=distinct, limit=limit, offset=offset, partial=partial
        )
        return pictures(self._stored, found)

    def draw(
        self,
        path: FilePath,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        animate: bool = False,
    ) -> Record:
        """Draw solutions in an SVG, PNG, PDF or GIF file. Gives how many are `drawn`, and whether
        `more` match."""
        from ..render import drawings, figures

        format = figures.format_of(
            path, *(("svg", "gif") if animate else ("svg", "png", "pdf", "gif"))
        )
        animate = animate or format == "gif"
        refuse_negative(limit, offset)
        if (limit or 0) > LARGEST_GALLERY:
            raise InputError(f"a gallery has at most {LARGEST_GALLERY} pictures")
        wanted = 1 if animate else DEFAULT_GALLERY if limit is None else limit
        found = self.iter_pictures(
            where, distinct=distinct, limit=wanted + 1, offset=offset, partial=True
        )
        pictures = list(islice(found, wanted))
        if missing := text.missing_solutions(status.status(self._database, self.id)):
            log.warning("job %d %s", self.id, missing)
        if not pictures:
            raise InputError("no stored solution matches, so there is nothing to draw")
        if animate:
            figures.write(path, drawings.animate(pictures[0][1], format))
        else:
            figures.save(drawings.draw(pictures), path)
        return {"drawn": len(pictures), "more": next(found, None) is not None}

    @property
    def _stored(self) -> StoredJob:
        """Read afresh, since `resume` can change its spec."""
        return StoredJob(self._database, self.id)

    def _rows(
        self,
        job: StoredJob,
        where: Where,
        distinct: bool,
        limit: int | None,
        offset: int,
        partial: bool,
    ) -> Iterator[AnyRow]:
        refuse_negative(limit, offset)
        selection = select_solutions(job, where, distinct)
        shown = status.status(self._database, self.id)
        if not partial and (missing := text.missing_solutions(shown)):
            is_cut_by_limit = limit is not None and (
                limit == 0
                or next(solutions.rows(self._database, selection, offset + limit - 1), None)
            )
            if not (is_cut_by_limit or _was_cut_as_asked(job, shown)):
                raise _only_a_part(job, missing)
            log.warning("job %d %s", self.id, missing)
        return job.checked_at_end(islice(solutions.rows(self._database, selection, offset), limit))


def _was_cut_as_asked(job: StoredJob, shown: Record) -> bool:
    """Tell whether solutions are missing only through a `--keep` or `--limit` of the user's."""
    result = shown["result"]
    if shown["state"] != State.DONE or shown["doubt"]:
        return False
    return not (job.spec.has_default_keep and result["stored"] < result["count"])


def _only_a_part(job: StoredJob, missing: str) -> InputError:
    more = ", or run it again with a larger --keep" if missing.startswith("kept") else ""
    return InputError(f"job {job.id} {missing}: --partial accepts an answer from those{more}")


def refuse_negative(limit: int | None, offset: int) -> None:
    if offset < 0 or (limit or 0) < 0:
        raise InputError("neither a limit nor an offset can be negative")
