"""The source of a job's properties and symmetry classes.

A row holds those that the job's own code gave its solution. If the plug-in has been edited since,
they are worked out again by the code as it is now. The plug-in is looked for only when one is
needed, so a condition on cells needs none.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..contract.problem import Problem
from ..errors import InputError
from ..queries import recomputing, terms
from ..queries.chunks import Chunk, Flags, Values
from ..queries.terms import Term
from ..store.results import solutions as stored
from ..store.results.result_rows import StoredJob

if TYPE_CHECKING:
    from ..catalogue.handles import Handle, Plugin

MOST_AT_ONCE = 1_000


class JobProperties:
    def __init__(self, job: StoredJob, problem: Problem) -> None:
        """Take the job's problem if that is built in, and else a bare `Problem`."""
        self._job, self._is_built_in = job, type(problem) is not Problem
        self.stored_names = (job.spec.outline or {}).get("properties", problem.property_names)
        self.are_read = False
        """Whether a term has been made that needs the stored properties in its chunks."""

    def names(self) -> Sequence[str]:
        if self._is_built_in:
            return list(self.stored_names)
        from ..stored_code import access

        outline = self._edited.outline if self._edited else access.outline(self._job)
        return outline["properties"] if outline else ()

    def term(self, name: str) -> Term:
        if edited := self._edited:
            self._require_same_options(edited)
            answers = partial(self._recomputed, edited, name)
            return Term(
                lambda chunk, active: _numbers(
                    name, [each and each[1] for each in answers(chunk, active)]
                ),
                lambda chunk, active: np.array(
                    [bool(each and each[0]) for each in answers(chunk, active)]
                ),
            )
        self.are_read = True
        holds = partial(_stored_truths, name)
        if self._is_built_in:
            return terms.condition(holds)
        return Term(partial(self._stored_values, name), holds)

    def classes_of(self) -> Callable[[Chunk], Iterable[bytes]] | None:
        """Return a function that finds solutions' classes, or None if the stored ones serve."""
        job, edited = self._job, self._edited
        if edited and edited.outline["has_images"]:
            self._require_same_options(edited)
            return lambda chunk: _mapped(
                edited, recomputing.class_key, [*enumerate(chunk.texts)], job.spec.params
            )
        if edited or stored.lack_classes(job.database, job.id):
            is_plugin = job.spec.code and not (job.spec.is_bundled or job.spec.runs_words)
            remedy = "give the plug-in `images`" if is_plugin else "leave it out"
            raise InputError(
                f"no symmetry is known for job {job.id}, as --distinct needs: {remedy}"
            )
        return None

    def _stored_values(self, name: str, chunk: Chunk, active: Flags) -> Values:
        """Read a property's values. It is asked again for older rows, which have only its truth."""
        from ..stored_code import access

        assert chunk.property_values is not None
        texts = chunk.property_values.tolist()
        parsed = {text: json.loads(text or "{}") for text in set(texts)}
        truths = _stored_truths(name, chunk, active).tolist()
        values = [parsed[text].get(name, truth) for text, truth in zip(texts, truths, strict=True)]
        if None in parsed:
            is_old = active & np.array([text is None for text in texts])
            again = self._recomputed(access.own(self._job), name, chunk, is_old)
            values = [new[1] if new else old for old, new in zip(values, again, strict=True)]
        return _numbers(
            name, [each if needed else None for each, needed in zip(values, active, strict=True)]
        )

    def _recomputed(self, code: "Handle", name: str, chunk: Chunk, active: Flags) -> list[Any]:
        """Return a property's truth and value for each active solution, and None for the others."""
        arguments = self._job.spec.params, name
        return terms.for_active(
            chunk,
            active,
            lambda some: _mapped(code, recomputing.property_of, some.texts, *arguments),
        )

    @cached_property
    def _edited(self) -> "Plugin | None":
        if self._is_built_in or self._job.kind.seeded:
            return None
        from ..stored_code import edits

        return edits.edited_problem(self._job)

    def _require_same_options(self, edited: "Plugin") -> None:
        from ..jobs.planning.plans import require_same_options

        edited.call(require_same_options, self._job.spec)


def _mapped(code: "Handle", function: Any, items: list[Any], *arguments: Any) -> list[Any]:
    parts = (items[at : at + MOST_AT_ONCE] for at in range(0, len(items), MOST_AT_ONCE))
    return [answer for part in parts for answer in code.map(function, part, *arguments)]


def _stored_truths(name: str, chunk: Chunk, active: Flags) -> Flags:
    assert chunk.properties is not None
    lists = chunk.properties.tolist()
    holds = {each: name in each.split(",") for each in set(lists)}
    return np.fromiter(map(holds.__getitem__, lists), np.bool_)


def _numbers(name: str, values: list[Any]) -> Values:
    if str in set(map(type, values)):
        kind = next(each for each in values if isinstance(each, str))
        raise InputError(f"the property {name} gives {kind}, so it can only stand alone in --where")
    return Values.of(values)
