"""Which of a job's stored solutions do `where` and `distinct` ask for?

A row holds the properties and the symmetry class that the job's own code gave its solution. Where a
plug-in has been edited since, those are worked out again, by the code as it is now. A condition on
cells needs no plug-in.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..errors import InputError
from ..queries import recomputing
from ..queries.filters import Condition, ConditionParser, InPython, Property, require_few
from ..store.results import solutions
from ..store.results.result_rows import StoredJob
from ..store.results.solutions import ClassesOf, Selection

if TYPE_CHECKING:
    from ..catalogue.handles import Plugin

Where = str | Iterable[str]


def select_solutions(job: StoredJob, where: Where, distinct: bool) -> Selection:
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
    first = next(solutions.rows(job.database, Selection(job.id)), None)
    example = json.loads(first.solution) if first else None
    parser = ConditionParser(problem, job.kind, job, example, hooks)
    return Selection(job.id, [parser.parse(each) for each in texts], distinct, classes_of)


class _Hooks:
    """A job's properties and images. A plug-in is looked for only when one of them is needed."""

    def __init__(self, job: StoredJob, stored_names: Sequence[str]) -> None:
        self._job, self.stored_names = job, stored_names

    def names(self) -> Sequence[str]:
        from ..job_code import access

        outline = self._edited.outline if self._edited else access.outline(self._job)
        return outline["properties"] if outline else ()

    def condition(self, name: str, *, wanted: bool) -> Condition:
        if not (edited := self._edited):
            return Property(name, wanted)
        self._require_same_options(edited)

        def holds(rows: Sequence[tuple[int, str]]) -> Iterable[bool]:
            texts, params = (text for _, text in rows), self._job.spec.params
            return (
                each == wanted for each in edited.map(recomputing.has_property, texts, params, name)
            )

        return InPython(holds)

    def classes_of(self) -> ClassesOf | None:
        """Give None where the stored classes serve."""
        job, edited = self._job, self._edited
        if edited and edited.outline["has_images"]:
            self._require_same_options(edited)
            return lambda texts: edited.map(
                recomputing.class_key, enumerate(texts), job.spec.params
            )
        if edited or solutions.lack_classes(job.database, job.id):
            way_on = "give the plug-in `images`" if job.spec.code else "leave it out"
            raise InputError(
                f"no symmetry is known for job {job.id}, as --distinct needs: {way_on}"
            )
        return None

    @cached_property
    def _edited(self) -> "Plugin | None":
        from ..job_code import edits

        return None if self._job.kind.seeded else edits.edited_problem(self._job)

    def _require_same_options(self, edited: "Plugin") -> None:
        from ..jobs.planning.plans import require_same_options

        edited.call(require_same_options, self._job.spec)
