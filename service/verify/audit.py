"""`verify`: checking that all that is stored of a finished job agrees, and is valid."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import groupby, islice, pairwise

from ..catalogue.handles import Handle
from ..contract.spans import END
from ..errors import InputError, UnreachableError
from ..jobs.code.history import job_name
from ..jobs.kinds.samples import BySample
from ..jobs.planning.plans import require_same_options
from ..jobs.records import Record, ResultRow
from ..jobs.results.exactness import solutions_found
from ..jobs.spec import State
from ..stats import rescoring
from ..store.audit import digests
from ..store.database.transactions import Database
from ..store.jobs import job_rows, status
from ..store.queue import pieces
from ..store.results import counts, solutions, tallies
from ..store.results.result_rows import StoredJob
from ..stored_code import access, provenance
from . import rechecking
from .checks import Check, agreement, count_differences, differences, passed, skipped, verdict
from .rechecking import NO_CHECKER, StoredSolution

SOLUTIONS_AT_ONCE = 1000
RUN_COLUMNS = "solved", "evaluations", *rescoring.COLUMNS
DIGESTED_TABLES = *digests.SMALL, *digests.INPUTS, *digests.COMMITTED, *digests.OPTIONAL
SHOWN_DIGITS = 16


def audit(database: Database, job_id: int) -> tuple[list[Check], StoredJob | None]:
    """Return the audit's rows, and the job if it is fit to be compared with a second count."""
    if not (state := job_rows.state(database, job_id)):
        raise job_rows.missing(job_id)
    if state != State.DONE:
        return [verdict("state", [f"the job is {state}, not done"], "")], None
    digest = _check_digest(database, job_id)
    is_fit = is_intact = passed([digest])
    with _catching_damage(is_intact=is_intact) as damage:
        job = StoredJob(database, job_id)
        if job.spec.is_imported:
            return [skipped("runs", "they were imported, so no code can judge them"), digest], job
        checks = _Audit(job, status.status(database, job_id))
    if damage:
        return [verdict("job", damage, ""), digest], None
    if spot_check := job.spec.spot_check:
        reason = f"it recounts only parts of {job_name(spot_check['job'])}"
        return [skipped("coverage", reason), digest], job
    rows = []
    for name in job.kind.checks():
        with _catching_damage(is_intact=is_intact) as damage:
            rows.append(getattr(checks, f"check_{name}")())
        if damage:
            rows.append(verdict(name, damage, ""))
            is_fit = False
    return [*rows, digest], job if is_fit else None


@contextmanager
def _catching_damage(*, is_intact: bool = False) -> Iterator[list[str]]:
    """Catch whatever a damaged value makes the block raise, and describe it in the yielded list.

    An outage is no damage. Nor is an `InputError` in an intact job, such as for a missing plug-in.
    """
    damage: list[str] = []
    try:
        yield damage
    except Exception as error:
        if isinstance(error, UnreachableError) or (is_intact and isinstance(error, InputError)):
            raise
        damage.append(f"what is stored cannot be used: {type(error).__name__}: {error!s:.200}")


def _check_digest(database: Database, job_id: int) -> Check:
    """Check that the job's rows are still those that were written."""
    with _catching_damage() as damage:
        stored = digests.stored(database, job_id)
    if damage:
        return verdict("digest", ["the digest in table job is damaged"], "")
    if not stored:
        return skipped("digest", "the job was stored by release 1, which kept none")
    changed = []
    for table in DIGESTED_TABLES:
        with _catching_damage() as damage:
            now = digests.sum_now(database, table, job_id)
        if damage or now != stored.get(table.name, 0 if table in digests.OPTIONAL else None):
            changed.append(table.name)
    if changed:
        noun = "tables" if len(changed) > 1 else "table"
        return verdict("digest", [f"{noun} {', '.join(changed)}: not what was stored"], "")
    label = sha256(repr(sorted(stored.items())).encode()).hexdigest()[:SHOWN_DIGITS]
    return verdict("digest", [], f"every table is as it was stored ({label})")


def history_checks(job: StoredJob) -> Iterator[Check]:
    """Yield a row if the job has been moved to edited code, or something refutes it."""
    history = job.history
    if note := history.note(job.id, job.spec.code):
        name = "code" if history.is_mixed(job.spec.code) else "history"
        detail = note[0].lower() + note[1:-1]
        if history.refuted_by or history.has_wrong_bound or history.has_wrong_key:
            yield verdict(name, [detail], "")
        elif history.recounted_by:
            yield verdict(name, [], detail)
        else:
            yield skipped(name, detail)


class _Audit:
    """The checks of one job. Its kind's `checks` names those that apply, in order.

    Each `check_…` returns one row, from the faults that a method below it yields.
    """

    def __init__(self, job: StoredJob, shown: Record) -> None:
        self.job, self.database, self.spec = job, job.database, job.spec
        self.problem = access.own(job)
        self.by_code: dict[str, Handle | None] = {job.spec.code: self.problem}
        self.problem.call(require_same_options, job.spec)
        # A plug-in's job of format 1 has no fingerprint, so any version may be serving it.
        is_known = bool(job.spec.code) or access.is_built_in(job)
        self.has_same_code = is_known and job.was_stored_by(job.spec.code)
        self.result, self.nodes = shown["result"], shown["stats"]["nodes"]
        self.instances = job.instance_cache()
        # `check_solutions` sets these two, and `check_branches` reads the first after it.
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
        rows, rounds = enumerate(self.job.results(), 1), BySample(self.spec)
        faults = (
            f"round {number} ends at sample {row['samples']:,}"
            for number, row in rows
            if row["samples"] != rounds.samples_before(number + 1)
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
        rows = solutions.rows(self.database, self.job.id)
        while chunk := list(islice(rows, SOLUTIONS_AT_ONCE)):
            for number, of_instance in groupby(chunk, lambda row: row.instance):
                yield from self._wrong_in_instance(number, list(of_instance))
        total, spec = self.stored_by_instance.total(), self.spec
        if spec.find == "count":
            wanted = 0
        elif spec.find == "best":  # Each solved instance has one.
            wanted = self.result.get("solved", int(self.result.get("value") is not None))
        else:
            wanted = solutions_found(self.result)
        if spec.keep is not None:
            wanted = min(wanted, spec.keep)
        if not total == self.result["stored"] == wanted:
            yield f"{total:,} are stored, where there should be {wanted:,}"
        elif (
            total == solutions_found(self.result) and self.result["distinct"] is not None and total
        ):
            classes = solutions.count(self.database, self.job.id, distinct=True)
            yield from differences(self.result, {"distinct": classes})

    def _wrong_in_instance(self, number: int, rows: list[solutions.Row]) -> Iterator[str]:
        self.stored_by_instance[number] += len(rows)
        context = self.job.kind.context(self.instances, number)
        stored = [StoredSolution.of(row, is_run=self.job.kind.seeded) for row in rows]
        faults = None
        if self.spec.is_bundled:  # Users' own checkers are asked for one at a time, under a limit.
            faults = self.problem.call(rechecking.faults_at_once, stored, context.params)
        faults = faults or self.problem.map(rechecking.fault_in, stored, context)
        if self.job.kind.seeded and self.job.history.is_mixed(self.spec.code):
            faults = [None] * len(rows)  # `check_runs` has each judged by the code that found it.
        valid = []
        for each, fault in zip(stored, faults, strict=True):
            if fault == NO_CHECKER:
                self.has_checker = False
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
        for stored in solutions.rows(self.database, self.job.id, row.branch):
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
        if not tallied:
            return
        for row in self.job.result_rows():
            if (other := tallied.get(row.branch)) and other.count != row.count:
                yield f"branch {row.branch} counts {row.count}, and its tallies {other.count}"

    def check_counts(self) -> Check:
        name, (stored, _) = self.spec.counted_by, counts.read(self.database, self.job.id)
        if solutions_found(self.result) == self.spec.limit and not stored:
            return skipped("counts", f"the job stopped at its limit, and so has none by {name}")
        with self.database.read() as connection:
            again = tallies.add_up(connection, self.job.id, self.spec, with_counts_by=True)
        faults = count_differences(stored, again.counts_by)
        if (total := sum(stored.values())) != self.result["count"]:
            faults.append(f"they add up to {total:,}, and the total is {self.result['count']:,}")
        fine = f"all {len(stored):,} by {name} are those of the tallies, and add up to the total"
        return verdict("counts", faults, fine)

    def check_programs(self) -> Check:
        used = provenance.versions(self.job)
        programs = [each for each in used["versions"] if each["version"].startswith("sha256:")]
        if differing := [each for each in programs if each["name"] in used["differed"]]:
            listed = "; ".join(
                f"{each['name']} {each['version']} on {', '.join(each['hosts'][:3])}"
                for each in differing
            )
            return skipped("programs", f"they differed, and may not split alike: {listed}")
        names = ", ".join(each["name"] for each in programs)
        fine = f"every worker had the same {names}" if names else "no installed one is named"
        return verdict("programs", [], fine)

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
        """Have runs judged by the code that made them, if it is here. `done` counts what it did."""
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
