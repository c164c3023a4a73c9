"""Selecting from a job's stored solutions: by conditions, by symmetry class and by chance.

An answer from a job that holds only some of its solutions must never pass for the whole, so it is
refused unless the user has asked for a part.
"""

import logging
import random
import secrets
from collections.abc import Iterator
from functools import cached_property

from ..catalogue import registry
from ..contract.problem import Problem
from ..errors import InputError
from ..jobs.records import Record
from ..jobs.results.exactness import solutions_found
from ..jobs.spec import FINAL, State
from ..queries import answers, expressions
from ..queries.chunks import Chunk
from ..queries.names import Names
from ..queries.terms import INTEGERS
from ..render import text
from ..store.jobs.status import status
from ..store.results import solutions as stored
from ..store.results.result_rows import StoredJob
from ..store.results.solutions import Scan
from .properties import JobProperties
from .query import Query, as_list

MOST_HOPS = 1_000
"""The largest sample that is fetched one solution at a time, where there is no condition."""

log = logging.getLogger("vuelta")


class Selection:
    """The solutions that a query asks for. Making it refuses a faulty query."""

    def __init__(self, job: StoredJob, query: Query) -> None:
        query.check()
        if not job.kind.stores_solutions():
            raise InputError(
                f"job {job.id} only counted: run it with --find all to store solutions"
            )
        self.job, self.query = job, query
        is_built_in = registry.is_built_in(*job.spec.needs)
        plain = job.variables or Problem()
        self._problem = registry.built_in(job.spec.problem) if is_built_in else plain
        self._properties = JobProperties(job, self._problem)
        conditions = as_list(query.where)
        self._where = expressions.where(conditions, self.names) if conditions else None
        self._classes_of = self._properties.classes_of() if query.distinct else None

    @cached_property
    def names(self) -> Names:
        first = next(stored.at_positions(self.job.database, Scan(self.job.id), [0]), None)
        return Names(self._problem, self.job.kind, self.job, first, self._properties)

    @cached_property
    def missing(self) -> str | None:
        """Why the job holds only some of its solutions, if it does."""
        return text.missing_solutions(self._status)

    def require_whole(self) -> None:
        """Refuse to answer from a part, unless the query accepts that."""
        if self.missing and not self.query.partial:
            more = (
                ", or run it again with a larger --keep" if self.missing.startswith("kept") else ""
            )
            raise InputError(
                f"job {self.job.id} {self.missing}: --partial accepts an answer from those{more}"
            )

    def count(self) -> int:
        """Count the matches, whatever the query's limit and offset."""
        self.require_whole()
        if self._where or self._classes_of:
            found = sum(map(len, self._matches()))
        else:
            found = stored.count(self.job.database, self.job.id, distinct=self.query.distinct)
        self.job.require_unchanged()
        return found

    def listed(self) -> Iterator[Chunk]:
        """Yield the solutions to list or export. The user's own limits may have cut those short."""
        query = self.query
        if self.missing and not query.partial:
            if query.sample or not (self._was_cut_as_asked() or self._fills_the_limit()):
                self.require_whole()
            log.warning("job %d %s", self.job.id, self.missing)
        return self.job.checked_at_end(self._window(query.offset, query.limit))

    def whole(self) -> Iterator[Chunk]:
        """Yield the matches or their sample, whatever the query's limit and offset."""
        self.require_whole()
        return self.job.checked_at_end(self._window(0, None))

    def everything(self) -> Iterator[Chunk]:
        """Yield all the job's solutions, whatever the query."""
        return stored.chunks(self.job.database, self._scan)

    @cached_property
    def _status(self) -> Record:
        return status(self.job.database, self.job.id)

    @property
    def _scan(self) -> Scan:
        keys_suffice = self._problem.is_board or self.job.spec.keys_have_shape
        return Scan(self.job.id, keys_suffice, "instance" in self.job.kind.solution_columns)

    def _scan_of_matches(self) -> Scan:
        return self._scan._replace(
            instances=self._where.instances if self._where else INTEGERS,
            with_properties=self._properties.are_read,
            with_classes=self.query.distinct and not self._classes_of,
        )

    def _matches(self) -> Iterator[Chunk]:
        chunks = stored.chunks(self.job.database, self._scan_of_matches())
        if self._where:
            chunks = answers.matching(chunks, self._where)
        if self.query.distinct:
            return stored.first_of_each_class(chunks, self._classes_of)
        return chunks

    def _window(self, offset: int, limit: int | None) -> Iterator[Chunk]:
        if self.query.sample:
            return answers.window(self._sample(self.query.sample), offset, limit)
        if self._where or self.query.distinct:
            return answers.window(self._matches(), offset, limit)
        skipped = stored.chunks(self.job.database, self._scan_of_matches(), offset)
        return answers.window(skipped, 0, limit)

    def _sample(self, size: int) -> Iterator[Chunk]:
        seed = secrets.randbits(63) if self.query.seed is None else self.query.seed
        if (
            self._where
            or self.query.distinct
            or size > MOST_HOPS
            or self._status["state"] not in FINAL
        ):
            return answers.sample(self._matches(), size, seed)
        total = self._status["result"]["stored"]
        positions = sorted(random.Random(seed).sample(range(total), min(size, total)))
        return stored.at_positions(self.job.database, self._scan_of_matches(), positions)

    def _fills_the_limit(self) -> bool:
        """Tell whether the job holds all the matches that the query's own limit asks for."""
        if not (limit := self.query.limit):
            return limit == 0
        return next(self._window(self.query.offset + limit - 1, 1), None) is not None

    def _was_cut_as_asked(self) -> bool:
        """Tell whether solutions are missing only through a `--keep` or `--limit` of the user's."""
        shown, result = self._status, self._status["result"]
        if shown["state"] != State.DONE or shown["doubt"]:
            return False
        return not (self.job.spec.has_default_keep and result["stored"] < solutions_found(result))
