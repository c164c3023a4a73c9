"""An experiment, such as `ga-sudoku`. It has a result row for each configuration and seed.

Its configurations are stored where a batch has its instances, as JSON.
"""

import json
from collections.abc import Iterator, Sequence

from ...contract.input_file import attach
from ...errors import InputError
from ..instances import InstanceCache
from ..records import Effort, Record, Remainder, StoredTally
from ..results.totals import JobTotals, job_result
from .base import Context, JobKind, StoredRows


class BySeed(JobKind):
    seeded = True
    paths_are_moves = False
    solution_columns = ("instance", "seed")
    audit_checks = ("coverage", "solutions", "runs")
    branch_noun = "run"
    work_noun = "evaluation"

    def add_up(
        self, tallies: Sequence[StoredTally], left: Sequence[Remainder], effort: Effort
    ) -> JobTotals:
        solved = effort.solved if self.spec.has_checker else None
        runs = {"runs": effort.finished, "solved": solved, "failed": effort.failed}
        return JobTotals(job_result(solved, not left, effort.stored) | runs, effort.nodes)

    def fill_in_result(self, result: Record) -> Record:
        return result | {"failed": result.get("failed", 0)}

    def results(self, stored: StoredRows, offset: int) -> Iterator[Record]:
        return stored.runs(offset=offset)

    def context(self, instances: InstanceCache, number: int) -> Context:
        params = json.loads(instances[number].data)
        return Context(attach(params) if self.spec.has_files else params, None)

    def filter_contexts(self, stored: StoredRows) -> Iterator[Context]:
        return (Context(json.loads(each.data), None) for each in stored.instances())

    def caption(self, instances: InstanceCache, solution: Record) -> str:
        return f"configuration {solution['instance']}, seed {solution['seed']}"

    def require_tree(self, advice: str) -> None:
        raise InputError(f"{self.spec.problem} has no tree: {advice}")


class Imported(BySeed):
    """Runs that were made elsewhere. Each configuration has seeds of its own, and there is no code.

    A cost that the file did not give is stored as 0.
    """

    can_be_recounted = False

    def unknown_figures(self) -> tuple[str, ...]:
        lacking = "generations", "cpu_seconds"
        return lacking if self.spec.params["has_evaluations"] else (*lacking, "evaluations")

    def results(self, stored: StoredRows, offset: int) -> Iterator[Record]:
        unknown = dict.fromkeys(self.unknown_figures())
        return (run | unknown for run in stored.runs(offset=offset))
