"""Which of a job's stored solutions do `where` and `distinct` ask for?

A row holds the properties and the symmetry class that the job's own code gave its solution. Where a
plug-in has been edited since, those are worked out again, by the code as it is now.
"""

import json
from collections.abc import Iterable

from ..errors import InputError
from ..jobs import afresh
from ..jobs.filters import ConditionParser, require_few
from ..jobs.spec import ESTIMATE
from ..store import solutions
from ..store.results import StoredJob
from ..store.solutions import Selection

Where = str | Iterable[str]


def select_solutions(job: StoredJob, where: Where, distinct: bool) -> Selection:
    if job.spec.find in ("count", ESTIMATE):
        raise InputError(f"job {job.id} only counted: run it with --find all to store solutions")
    texts = [where] if isinstance(where, str) else list(where)
    require_few(texts)
    if not (texts or distinct):
        return Selection(job.id)
    from ..jobs.plans import require_same_options
    from ..problems import registry
    from ..problems.contract.problem import Problem

    # An exact cover's stored file is enough for all conditions but a plug-in's properties.
    needs_problem = texts and not job.option_file
    found = (registry.require_latest if needs_problem else registry.latest)(*job.spec.needs)
    problem = found.problem if found else Problem()
    is_edited = bool(found and not job.kind.seeded and not job.was_stored_by(found.code))
    if is_edited and (distinct or problem.property_names):
        require_same_options(problem, job.spec)

    class_of = None
    if distinct and is_edited:
        class_of = afresh.class_finder(problem, job.spec.params)
    if distinct and not class_of and (is_edited or solutions.lack_classes(job.database, job.id)):
        way_on = "give the plug-in `images`" if job.spec.code else "leave it out"
        raise InputError(f"no symmetry is known for job {job.id}, as --distinct needs: {way_on}")

    first = next(solutions.rows(job.database, Selection(job.id)), None)
    example = json.loads(first.solution) if first else None
    parser = ConditionParser(problem, job.kind, job, example, is_edited=is_edited)
    return Selection(job.id, [parser.parse(each) for each in texts], distinct, class_of)
