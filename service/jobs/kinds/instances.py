"""A search of one or more inputs, such as a file of sudokus. It has a result row for each.

An instance that is finished within one slice gets its row in that slice's commit. A longer one
is counted in tallies, which become its row when the job ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..instances import InstanceCache
from ..records import Effort, Record, Remainder, StoredTally
from ..results import totals
from ..results.totals import JobTotals
from .base import Context, JobKind, StoredRows, common_keys


class ByInstance(JobKind):
    has_instances = True
    solution_columns = ("instance",)
    branch_noun = "instance"
    results_heading = "Instances"

    def instance_of(self, branch: int) -> int:
        return branch

    def is_one_tree(self) -> bool:
        return self.spec.branches == 1

    def add_up(
        self, tallies: Sequence[StoredTally], left: Sequence[Remainder], effort: Effort
    ) -> JobTotals:
        spec, effort, rows, witnesses = self.spec, replace(effort), [], []
        for branch, of_branch in sorted(totals.by_branch(tallies).items()):
            tally = totals.sum_of(totals.as_if_serial(spec, of_branch))
            unfinished = totals.remainders_in_branch(left, branch)
            rows.append(totals.result_row(spec, branch, tally, unfinished))
            effort.include(rows[-1])
            effort.stored -= self.excess(tally.stored)
            if tally.witness and (spec.find == "best" or not unfinished):
                witnesses.append(tally.witness)

        stored = effort.stored if spec.keep is None else min(effort.stored, spec.keep)
        count = None if spec.find == "best" else effort.count
        exact = not left and not effort.inexact
        result = totals.job_result(count, exact, stored + len(witnesses)) | {
            "instances": spec.branches,
            "solved": effort.solved,
            "unsolvable": effort.finished - effort.solved - effort.invalid,
            "invalid": effort.invalid,
        }
        return JobTotals(result, effort.nodes, rows, witnesses)

    def excess(self, stored: int) -> int:
        # Pieces of one instance that run at the same time cannot see each other's solutions.
        return max(0, stored - self.spec.limit) if self.spec.limit else 0

    def results(self, stored: StoredRows, offset: int) -> Iterator[Record]:
        instances, unknown = stored.instance_cache(), self.unknown_optimum()
        for row in stored.result_rows(offset):
            instance = instances[row.branch]
            yield {
                "instance": row.branch,
                "name": instance.name,
                "line": instance.line,
                "outcome": row.outcome,
                **unknown | (row.details or {}),
                **common_keys(row),
                "message": row.message,
            }

    def context(self, instances: InstanceCache, number: int) -> Context:
        return Context(self.spec.params, instances[number].data)

    def filter_contexts(self, stored: StoredRows) -> Iterator[Context]:
        first = next((each.data for each in stored.instances() if not each.error), None)
        yield Context(self.spec.params, first)
        if self.spec.branches > 1:  # A later instance may be larger than the first.
            yield Context(self.spec.params, None)

    def caption(self, instances: InstanceCache, solution: Record) -> str:
        if self.spec.branches == 1:
            return ""
        number = solution["instance"]
        return f"instance {number} {instances[number].name or ''}".strip()
