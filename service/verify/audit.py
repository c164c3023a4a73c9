"""`verify`: checking that all that is stored of a finished job agrees, and is valid."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, pairwise, repeat
from typing import cast

from ..jobs.code_history import job_name
from ..jobs.encoding import encode, key_of_text
from ..jobs.kinds.base import Context
from ..jobs.kinds.samples import samples_before
from ..jobs.plans import require_same_options
from ..jobs.records import Record, ResultRow
from ..jobs.spec import State
from ..problems import registry
from ..problems.contract.blocks import as_solution, block_of, shape_of
from ..problems.contract.problem import Experiment, Search
from ..problems.contract.spans import END
from ..problems.contract.tree import Solution
from ..store import jobs, pieces, solutions, status, tallies
from ..store.database import Database
from ..store.results import StoredJob
from . import runs
from .checks import Check, Unreadable, agreement, differences, passed, skipped, verdict
from .digest import check_digest

SOLUTIONS_AT_ONCE = 1000
MALFORMED = ValueError, TypeError, IndexError
"""What a problem's code may raise when it is given a damaged solution."""


def audit(database: Database, job_id: int) -> tuple[list[Check], StoredJob | None]:
    """Also gives the job, if it is done and fit to be compared with a second count."""
    if not (state := jobs.state(database, job_id)):
        raise jobs.missing(job_id)
    if state != State.DONE:
        return [verdict("state", [f"the job is {state}, not done"], "")], None
    digest = check_digest(database, job_id)
    # In an intact job, an InputError is the user's to mend: a plug-in that is missing, say.
    unreadable, rows = Unreadable(is_input_too=not passed([digest])), []
    with unreadable:
        job = StoredJob(database, job_id)
        checks = _Audit(job, status.status(database, job_id))
    if unreadable.faults:
        return [verdict("job", unreadable.faults, ""), digest], None
    if sampled := job.spec.spot_check:
        return [
            skipped("coverage", f"it recounts only parts of {job_name(sampled['job'])}"),
            digest,
        ], job
    for name in job.kind.audit_checks:
        with unreadable:
            rows.append(getattr(checks, f"check_{name}")())
            continue
        rows.append(verdict(name, unreadable.faults[-1:], ""))
    return [*rows, digest], job if passed([digest]) and not unreadable.faults else None


def history_checks(job: StoredJob) -> Iterator[Check]:
    """Give a row only if the job has been moved to edited code, or something refutes it."""
    history = job.history
    if note := history.note(job.id, job.spec.code):
        name = "code" if history.is_mixed(job.spec.code) else "history"
        detail = note[0].lower() + note[1:-1]
        if history.refuted_by or history.has_wrong_bound:
            yield verdict(name, [detail], "")
        else:
            yield verdict(name, [], detail) if history.recounted_by else skipped(name, detail)


class _Audit:
    """Each `check_…` gives one row. It collects the faults that a method below it yields."""

    def __init__(self, job: StoredJob, shown: Record) -> None:
        self.job, self.database, self.spec = job, job.database, job.spec
        self.problem, code = registry.require_latest(*job.spec.needs)
        require_same_options(self.problem, job.spec)
        self.has_same_code = job.was_stored_by(code)  # Other code may give other properties.
        self.result, self.nodes = shown["result"], shown["stats"]["nodes"]
        self.instances = job.instance_cache()
        # Both are found out by `check_solutions`.
        self.stored_by_instance: Counter[int] = Counter()
        self.has_checker = True

    def check_coverage(self) -> Check:
        fine = "the finished pieces cover the job once, with no gap"
        return verdict("coverage", self._gaps(), fine)

    def _gaps(self) -> Iterator[str]:
        with self.database.read() as connection:
            spans = sorted(pieces.spans(connection, self.job.id))
            if unfinished := len(pieces.left(connection, self.job.id)):
                yield f"{unfinished} pieces are unfinished"
        first = (self.job.kind.branches()[0],) if self.spec.branches else END
        for (_, end), (start, _) in pairwise([((), first), *spans, (END, END)]):
            if end != start:
                yield f"one piece ends at {end} and the next starts at {start}"

    def check_rounds(self) -> Check:
        rows = enumerate(self.job.results(), 1)
        faults = (
            f"round {number} ends at sample {row['samples']:,}"
            for number, row in rows
            if row["samples"] != samples_before(number + 1)
        )
        return verdict("rounds", faults, f"each has its samples, {self.result['samples']:,} in all")

    def check_solutions(self) -> Check:
        fine = "none is stored, and none should be"
        if self.result["stored"]:
            fine = f"all {self.result['stored']:,} stored ones are there, intact and valid"
        check = verdict("solutions", self._wrong_solutions(), fine)
        if not self.has_checker and passed([check]):
            reason = "they are there and intact, but there is no is_valid to judge them"
            return skipped("solutions", reason)
        return check

    def _wrong_solutions(self) -> Iterator[str]:
        everything = solutions.Selection(self.job.id)
        rows = solutions.rows(self.database, everything)
        while chunk := list(islice(rows, SOLUTIONS_AT_ONCE)):
            for number, of_instance in groupby(chunk, lambda row: row.instance):
                yield from self._wrong_in_instance(number, list(of_instance))
        total, spec = self.stored_by_instance.total(), self.spec
        by_find = {
            "count": 0,
            "best": self.result.get("solved", self.result.get("value") is not None),
        }
        wanted = by_find.get(str(spec.find), self.result["count"] or 0)
        wanted = wanted if spec.keep is None else min(wanted, spec.keep)
        if not total == self.result["stored"] == wanted:
            yield f"{total:,} are stored, where there should be {int(wanted):,}"
        elif total == self.result["count"] and self.result["distinct"] is not None and total:
            classes = solutions.count(self.database, everything._replace(distinct=True))
            yield from differences(self.result, {"distinct": classes})

    def _wrong_in_instance(self, number: int, rows: list[jobs.AnyRow]) -> Iterator[str]:
        self.stored_by_instance[number] += len(rows)
        context = self.job.kind.context(self.instances, number)
        valid = []
        for row in rows:
            is_integers = not (self.job.kind.seeded and row.sort_key == key_of_text(row.solution))
            try:
                solution = json.loads(row.solution)
                solution = as_solution(solution) if is_integers else solution
                fault = self._ask_checker(context, solution)
            except MALFORMED:
                fault = "it has not the form of a solution"
            if fault:
                yield f"{row.solution:.60}: {fault}"
            elif is_integers:
                valid.append((solution, row))
        # A row's key was made from its solution, so it betrays a swap for another valid solution.
        for _, same_shape in groupby(valid, lambda pair: shape_of(pair[0])):
            alike, stored = zip(*same_shape, strict=True)
            block, shaped = block_of(list(alike)), self.spec.keys_have_shape
            again = encode(self.problem, context.params, block, repeat(number), shaped=shaped)
            for row, fresh in zip(stored, again, strict=True):
                other_properties = self.has_same_code and row.properties != fresh.properties
                is_same = (row.sort_key, row.solution) == (fresh.sort_key, fresh.solution)
                if other_properties or not is_same:
                    yield f"{row.solution:.60} is not what was stored"

    def _ask_checker(self, context: Context, solution: Solution) -> str | None:
        try:
            return self.problem.check(*context, solution)
        except NotImplementedError:
            self.has_checker = False
            return None

    def check_branches(self) -> Check:
        fine = f"all {self.spec.branches:,} are there, and they add up to the total"
        return verdict("branches", self._wrong_branches(), fine)

    def _wrong_branches(self) -> Iterator[str]:
        rows = count = nodes = 0
        all_stored = self.result["stored"] == self.result["count"]
        for row in self.job.result_rows():
            rows, count, nodes = rows + 1, count + (row.count or 0), nodes + row.nodes
            number = self.job.kind.instance_of(row.branch)
            if all_stored and number and self.stored_by_instance[number] != (row.count or 0):
                stored = self.stored_by_instance[number]
                yield f"instance {number} has {stored} of {row.count} stored"
            if row.details:
                yield from self._wrong_optimum(row)
        if rows != self.spec.branches:
            yield f"{rows:,} of {self.spec.branches:,} branches have a row"
        if count != (self.result["count"] or 0):
            yield f"they add up to {count:,}, and the total is {self.result['count']:,}"
        if nodes != self.nodes:
            yield f"their nodes add up to {nodes:,}, and the total is {self.nodes:,}"

    def _wrong_optimum(self, row: ResultRow) -> Iterator[str]:
        for stored in solutions.rows(self.database, solutions.of_instance(self.job.id, row.branch)):
            context = self.job.kind.context(self.instances, row.branch)
            try:
                best = json.loads(stored.solution)
                again = cast(Search, self.problem).describe(*context, best, None)
            except MALFORMED:
                return  # `check_solutions` reports it.
            faults = differences(row.details or {}, again | {"bound": again["value"]})
            yield from (f"instance {row.branch}: {fault}" for fault in faults)

    def check_tallies(self) -> Check:
        return verdict("tallies", self._wrong_tallies(), "the pieces' tallies give the same result")

    def _wrong_tallies(self) -> Iterator[str]:
        with self.database.read() as connection:
            again = tallies.add_up(connection, self.job.id, self.spec)
        if self.job.doubt:
            again.result["exact"] = False
        yield from differences(self.result, again.result)
        tallied = {row.branch: row for row in again.rows}
        for row in self.job.result_rows() if tallied else ():
            if (other := tallied.get(row.branch)) and other.count != row.count:
                yield f"branch {row.branch} counts {row.count}, and its tallies {other.count}"

    def check_published(self) -> Check:
        published = cast(Search, self.problem).published(self.spec.params)
        if not published or self.spec.find == "best":
            return skipped("published", "no published count is known for this")
        count, distinct = published
        expected = {"count": min(count, self.spec.goal or count)}
        if distinct is not None and self.result["distinct"] is not None:
            expected["distinct"] = distinct
        return agreement("published", {key: self.result[key] for key in expected}, expected)

    def check_runs(self) -> Check:
        done = Counter(scored=0, judged=0)
        check = verdict("runs", self._wrong_runs(done), "")
        fine = runs.what_was_checked(self.spec.branches, self.result["failed"], **done)
        return check | {"detail": check["detail"] or fine}

    def _wrong_runs(self, done: Counter[str]) -> Iterator[str]:
        problem = cast(Experiment, self.problem)
        found = Counter(runs=0, failed=0, solved=0, evaluations=0)
        for run in self.job.runs(runs.COLUMNS):
            failed = run["error"] is not None
            found.update(
                runs=1, failed=failed, solved=bool(run["solved"]), evaluations=run["evaluations"]
            )
            if failed:
                continue
            is_as_stored = runs.scores_as_stored(problem, run)
            done.update(scored=is_as_stored is not None, judged=run["solved"] is not None)
            if runs.misjudged(problem, run):
                yield f"seed {run['seed']}: the checker disagrees about its success"
            if is_as_stored is False:
                yield f"seed {run['seed']}: its best does not score {run['best_fitness']}"
        expected = {
            "runs": self.spec.branches,
            "failed": self.result["failed"],
            "solved": self.result["solved"] or 0,
            "evaluations": self.nodes,
        }
        yield from differences(found, expected)
