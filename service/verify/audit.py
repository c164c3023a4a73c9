"""`verify`: everything that is stored of a job, checked against everything else."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice, pairwise, repeat
from typing import cast

import numpy as np

from ..jobs.encoding import encode
from ..jobs.job_tree import InstanceCache
from ..jobs.plans import branches
from ..jobs.records import Kind, ResultRow, State
from ..problems import registry
from ..problems.contract.problem import Experiment, Params, Search
from ..problems.contract.spans import END
from ..problems.contract.tree import Solution
from ..store import jobs, results, solutions, status, tallies
from ..store.database import Database
from .checks import Check, agreement, differences, passed, skipped, verdict

CHUNK = 1000


def audit(database: Database, job_id: int) -> list[Check]:
    shown = status.status(database, job_id)
    if shown["state"] != State.DONE:
        return [verdict("state", [f"the job is {shown['state']}, not done"], "")]
    job = _Audit(database, job_id)
    checks = [
        verdict("coverage", job.gaps(), "the finished pieces cover the job once, with no gap")
    ]
    stored = f"all {job.result['stored']:,} stored ones are there, intact and valid"
    stored = stored if job.result["stored"] else "none is stored, and none should be"
    checks.append(verdict("solutions", job.wrong_solutions(), stored))
    if not job.has_checker and passed(checks):
        checks[-1] = skipped(
            "solutions", "they are there and intact, but there is no is_valid to judge them"
        )
    if job.spec.kind == Kind.SEEDS:
        runs = f"all {job.spec.branches:,} are there, and their best individuals score as stored"
        return [*checks, verdict("runs", job.wrong_runs(), runs)]
    rows = f"all {job.spec.branches:,} are there, and they add up to the total"
    checks.append(verdict("branches", job.wrong_branches(), rows))
    checks.append(
        verdict("tallies", job.wrong_tallies(), "the pieces' tallies give the same result")
    )
    return [*checks, job.against_literature()]


class _Audit:
    def __init__(self, database: Database, job_id: int) -> None:
        self.database, self.id = database, job_id
        self.spec = jobs.spec(database, job_id)
        self.problem = registry.get(self.spec.problem)
        shown = status.status(database, job_id)
        self.result, self.nodes = shown["result"], shown["stats"]["nodes"]
        self.instances = InstanceCache(partial(jobs.instance_page, database, job_id))
        self.stored: Counter[int] = Counter()
        self.has_checker = True

    def gaps(self) -> Iterator[str]:
        with self.database.read() as connection:
            spans = sorted(tallies.spans(connection, self.id))
            if unfinished := len(tallies.left(connection, self.id)):
                yield f"{unfinished} pieces are unfinished"
        first = (branches(self.spec)[0],) if self.spec.branches else END
        for (_, end), (origin, _) in pairwise([((), first), *spans, (END, END)]):
            if end != origin:
                yield f"one piece ends at {end} and the next starts at {origin}"

    def wrong_solutions(self) -> Iterator[str]:
        rows = solutions.rows(self.database, solutions.Selection(self.id))
        while chunk := list(islice(rows, CHUNK)):
            for number, alike in groupby(chunk, lambda row: row.instance):
                yield from self._wrong_among(number, list(alike))
        total, spec = self.stored.total(), self.spec
        wanted = {"count": 0, "best": self.result.get("solved")}.get(
            str(spec.find), self.result["count"]
        )
        wanted = wanted if spec.keep is None else min(wanted, spec.keep)
        if not total == self.result["stored"] == wanted:
            yield f"{total:,} are stored, where there should be {wanted:,}"
        elif total == self.result["count"] and self.result["distinct"] is not None and total:
            classes = solutions.count(self.database, solutions.Selection(self.id, distinct=True))
            yield from differences(self.result, {"distinct": classes})

    def _wrong_among(self, number: int, rows: list[jobs.AnyRow]) -> Iterator[str]:
        self.stored[number] += len(rows)
        params, instance = self.spec.params, self.instances[number].data if number else None
        if self.spec.kind == Kind.SEEDS:
            params, instance = json.loads(str(instance)), None
        valid = []
        for row in rows:
            try:
                solution = json.loads(row.solution)
                fault = self._judge(params, instance, solution)
            except (ValueError, TypeError, IndexError):
                fault = "it has not the form of a solution"
            if fault:
                yield f"{row.solution:.60}: {fault}"
            else:
                valid.append((np.array(solution), row))
        # A row's key is made from its solution, so it shows one valid solution swapped for another.
        for _, alike in groupby(valid, lambda pair: pair[0].shape):
            arrays, stored = zip(*alike, strict=True)
            again = encode(self.problem, params, np.array(arrays), repeat(number))
            for row, fresh in zip(stored, again, strict=True):
                if (row.sort_key, row.properties) != (fresh.sort_key, fresh.properties):
                    yield f"{row.solution:.60} is not what was stored"

    def _judge(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        try:
            return self.problem.check(params, instance, solution)
        except NotImplementedError:
            self.has_checker = False
            return None

    def wrong_branches(self) -> Iterator[str]:
        rows = count = nodes = 0
        all_kept = (
            self.spec.kind == Kind.INSTANCES and self.result["stored"] == self.result["count"]
        )
        for row in results.result_rows(self.database, self.id, self.spec):
            rows, count, nodes = rows + 1, count + (row.count or 0), nodes + row.nodes
            if all_kept and self.stored[row.branch] != (row.count or 0):
                yield f"instance {row.branch} has {self.stored[row.branch]} of {row.count} stored"
            if row.details:
                yield from self._wrong_optimum(row)
        if rows != self.spec.branches:
            yield f"{rows:,} of {self.spec.branches:,} branches have a row"
        if count != (self.result["count"] or 0):
            yield f"they add up to {count:,}, and the total is {self.result['count']:,}"
        if nodes != self.nodes:
            yield f"their nodes add up to {nodes:,}, and the total is {self.nodes:,}"

    def _wrong_optimum(self, row: ResultRow) -> Iterator[str]:
        only = solutions.of_instance(self.id, row.branch)
        for stored in solutions.rows(self.database, only):
            instance = self.instances[row.branch].data
            try:
                again = cast(Search, self.problem).describe(
                    self.spec.params, instance, json.loads(stored.solution), None
                )
            except (ValueError, TypeError, IndexError):
                return  # The check of the solutions reports it.
            faults = differences(row.details or {}, again | {"bound": again["value"]})
            yield from (f"instance {row.branch}: {fault}" for fault in faults)

    def wrong_tallies(self) -> Iterator[str]:
        with self.database.read() as connection:
            again = tallies.add_up(connection, self.id, self.spec)
        yield from differences(self.result, again.result)
        tallied = {row.branch: row for row in again.rows}
        for row in results.result_rows(self.database, self.id, self.spec) if tallied else ():
            if (other := tallied.get(row.branch)) and other.count != row.count:
                yield f"branch {row.branch} counts {row.count}, and its tallies {other.count}"

    def against_literature(self) -> Check:
        published = cast(Search, self.problem).published(self.spec.params)
        if not published or self.spec.find == "best":
            return skipped("published", "no published count is known for this")
        count, distinct = published
        expected = {"count": min(count, self.spec.goal or count)}
        if distinct is not None and self.result["distinct"] is not None:
            expected["distinct"] = distinct
        return agreement("published", {key: self.result[key] for key in expected}, expected)

    def wrong_runs(self) -> Iterator[str]:
        problem = cast(Experiment, self.problem)
        columns = "solved", "best", "best_fitness", "evaluations"
        runs = solved = evaluations = 0
        for run in results.runs(self.database, self.id, columns):
            runs, solved, evaluations = (
                runs + 1,
                solved + run["solved"],
                evaluations + run["evaluations"],
            )
            if run["solved"] != (problem.check(run["config"], None, run["best"]) is None):
                yield f"seed {run['seed']}: the checker disagrees about its success"
            if problem.fitness(run["config"], run["best"]) not in (None, run["best_fitness"]):
                yield f"seed {run['seed']}: its best does not score {run['best_fitness']}"
        expected = {
            "runs": self.spec.branches,
            "solved": self.result["solved"],
            "evaluations": self.nodes,
        }
        yield from differences(
            {"runs": runs, "solved": solved, "evaluations": evaluations}, expected
        )
