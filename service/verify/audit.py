"""`verify`: checking that all that is stored of a finished job agrees, and is valid."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, pairwise

from ..catalogue.handles import Handle
from ..contract.spans import END
from ..job_code import access
from ..jobs.code.history import job_name
from ..jobs.kinds.samples import samples_before
from ..jobs.planning.plans import require_same_options
from ..jobs.records import Record, ResultRow
from ..jobs.spec import State
from ..stats import rescoring
from ..store.database.transactions import Database
from ..store.jobs import job_rows, status
from ..store.queue import pieces
from ..store.results import solutions, tallies
from ..store.results.result_rows import StoredJob
from . import rechecking
from .checks import Check, Unreadable, agreement, differences, passed, skipped, verdict
from .digest import check_digest
from .rechecking import NO_CHECKER, StoredSolution

SOLUTIONS_AT_ONCE = 1000
RUN_COLUMNS = "solved", "evaluations", *rescoring.COLUMNS


def audit(database: Database, job_id: int) -> tuple[list[Check], StoredJob | None]:
    """Also gives the job, if it is done and fit to be compared with a second count."""
    if not (state := job_rows.state(database, job_id)):
        raise job_rows.missing(job_id)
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
        self.problem = access.own(job)
        self.by_code: dict[str, Handle | None] = {job.spec.code: self.problem}
        self.problem.call(require_same_options, job.spec)
        # Any version serves a plug-in's job of release 1.
        is_known = bool(job.spec.code) or access.is_built_in(job)
        self.has_same_code = is_known and job.was_stored_by(job.spec.code)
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

    def _wrong_in_instance(self, number: int, rows: list[job_rows.AnyRow]) -> Iterator[str]:
        self.stored_by_instance[number] += len(rows)
        context = self.job.kind.context(self.instances, number)
        stored = [StoredSolution.of(row, is_run=self.job.kind.seeded) for row in rows]
        faults, valid = self.problem.map(rechecking.fault_in, stored, context), []
        if self.job.kind.seeded and self.job.history.is_mixed(self.spec.code):
            faults = [None] * len(rows)  # `check_runs` has each judged by the code that found it.
        for each, fault in zip(stored, faults, strict=True):
            self.has_checker &= fault != NO_CHECKER
            if fault and fault != NO_CHECKER:
                yield f"{each.text:.60}: {fault}"
            else:
                valid.append(each)
        for text in self.problem.call(
            rechecking.not_as_stored, valid, self.spec, context.params, same_code=self.has_same_code
        ):
            yield f"{text:.60} is not what was stored"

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
            if not (again := self.problem.map(rechecking.optimum, [stored.solution], context)[0]):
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
        published = self.problem.call(rechecking.published, self.spec.params)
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
        fine = _what_was_checked(self.spec.branches, self.result["failed"], **done)
        return check | {"detail": check["detail"] or fine}

    def _wrong_runs(self, done: Counter[str]) -> Iterator[str]:
        found = Counter(runs=0, failed=0, solved=0, evaluations=0)
        runs = self.job.runs(RUN_COLUMNS)
        while chunk := list(islice(runs, SOLUTIONS_AT_ONCE)):
            for run in chunk:
                found.update(runs=1, failed=run["error"] is not None, solved=bool(run["solved"]))
                found.update(evaluations=run["evaluations"])
            ended = (run for run in chunk if run["error"] is None)
            for code, alike in groupby(ended, lambda run: run.get("code", self.spec.code)):
                yield from self._wrong_by_its_code(code, list(alike), done)
        expected = {
            "runs": self.spec.branches,
            "failed": self.result["failed"],
            "solved": self.result["solved"] or 0,
            "evaluations": self.nodes,
        }
        yield from differences(found, expected)

    def _wrong_by_its_code(
        self, code: str, runs: list[Record], done: Counter[str]
    ) -> Iterator[str]:
        if code not in self.by_code:
            self.by_code[code] = access.own_if_here(self.job, code)
        if not (problem := self.by_code[code]):
            return
        for run, review in zip(runs, problem.map(rechecking.review_run, runs), strict=True):
            is_misjudged, is_as_stored = review
            done.update(scored=is_as_stored is not None, judged=run["solved"] is not None)
            if is_misjudged:
                yield f"seed {run['seed']}: the checker disagrees about its success"
            if is_as_stored is False:
                yield f"seed {run['seed']}: its best does not score {run['best_fitness']}"


def _what_was_checked(runs: int, failed: int, scored: int, judged: int) -> str:
    """Describe an audit that found no fault, claiming no more than it did."""
    said = [f"all {runs:,} are there"]
    if failed:
        said.append(f"{failed:,} of them failed")
    if scored:
        said.append(f"the best individuals of {scored:,} score as stored")
    else:
        said.append("none was scored again, for want of a fitness function")
    if judged:
        said.append(f"the checker agrees about the success of {judged:,}")
    return "; ".join(said)
