"""One slice of an experiment: runs, one after another."""

import json
import resource
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, cast

from vuelta.service.catalogue import registry
from vuelta.service.contract import clock
from vuelta.service.contract.fitness import as_fitness
from vuelta.service.contract.problem import Experiment, Params, Run
from vuelta.service.contract.tree import SLICE_OVER, Allowance, Path
from vuelta.service.jobs.instances import FetchPage, InstanceCache
from vuelta.service.jobs.kinds import kind_of
from vuelta.service.jobs.planning.seeds import Seeds
from vuelta.service.jobs.records import CRASHED, Effort, Lease, RunRow, SliceResult, SolutionRow
from vuelta.service.jobs.results.encoding import encode_best
from vuelta.service.jobs.results.totals import InstanceTotals
from vuelta.service.jobs.spec import Spec
from vuelta.service.plugins.code.errors import with_traceback
from vuelta.service.render.text import typed

from ..supervisor_connection import Link
from . import failed_runs
from .failed_runs import CRASHES_TO_FAIL, EarlyFailure, failed_row
from .runner import SliceRunner

RUNS_PER_SLICE = 5_000
"""A slice ends after so many runs, since more would make its commit a long one."""

Paused = dict[str, Any]
"""A piece's checkpoint. `run` and `cpu_seconds` are those of an unfinished run. `suspects` is how
many runs are still to be made one to a slice, to find the one that has crashed its process."""


class Finished(NamedTuple):
    row: RunRow
    solution: SolutionRow | None = None


class SeedRunner(SliceRunner):
    def __init__(
        self,
        spec: Spec,
        fetch_page: FetchPage,
        stored_numbers: Callable[[Seeds, range], Collection[int]],
        read_effort: Callable[[], Effort],
        link: Link,
    ) -> None:
        self._link, self._kind = link, kind_of(spec)
        self.spec, self._stored_numbers = spec, stored_numbers
        self.algorithm = spec.algorithm
        self.problem = cast(Experiment, registry.to_run(spec.problem, self.algorithm, spec.code))
        self.is_tolerant = self.problem.run_traits(self.algorithm).tolerates_failures
        self.configs = InstanceCache(fetch_page)
        self.seeds = Seeds(spec.seeds)
        self._early_failure = EarlyFailure(spec.branches, self.seeds.size, read_effort)

    def moves(self, path: Path) -> Sequence[int]:
        return () if path else self._kind.branches()

    def run(
        self, lease: Lease, totals: InstanceTotals, room: int, allowance: Allowance
    ) -> SliceResult:
        remainder, began = lease.remainder, _cpu_seconds()
        number, end = remainder.start[0], min(remainder.end[0], self.spec.branches + 1)
        numbers = range(number, min(end, number + RUNS_PER_SLICE))
        # Some are stored already if `extend` has made the job, or `resume --failed` wound it back.
        stored = self._stored_numbers(self.seeds, numbers) if numbers else ()
        paused = dict(remainder.checkpoint or {})
        suspects = paused.pop("suspects", 0)
        crashes = lease.failures if self.is_tolerant else 0
        if crashes:  # Any run of the slice that crashed may be to blame.
            suspects = max(suspects, RUNS_PER_SLICE)
        finished: dict[int, Finished] = {}
        failed_at = None
        while number in numbers:
            if finished and (suspects or allowance[0] <= SLICE_OVER):
                break
            if number not in stored:
                if crashes >= CRASHES_TO_FAIL:
                    outcome: Finished | Paused = Finished(self._failed(number, CRASHED))
                else:
                    outcome = self._advance(lease, number, paused, allowance)
                if not isinstance(outcome, Finished):
                    paused = outcome
                    break
                finished[number] = outcome
                if outcome.row.error:
                    failed_at = time.monotonic()
                self._early_failure.note(
                    outcome.row, len(finished), lambda other: self._works(lease, other, allowance)
                )
            number, paused = number + 1, {}
        if failed_at and failed_runs.may_be_due_to_a_stop(failed_at, allowance):
            number, paused = min(at for at in finished if finished[at].row.error), {}
            finished = {at: each for at, each in finished.items() if at < number}

        result = _result_of(finished.values())
        result.effort.cpu_seconds = _cpu_seconds() - began
        if suspects > 1 and crashes < CRASHES_TO_FAIL:
            paused["suspects"] = suspects - 1
        if number < end:
            (rest,) = self.rest(remainder, (number,))
            result.remainders = [rest._replace(checkpoint=paused or None)]
        return result

    def _advance(
        self, lease: Lease, number: int, paused: Paused, allowance: Allowance
    ) -> Finished | Paused:
        """Start or continue the run of this number, until it ends or the allowance does."""
        key = self.seeds.locate_run(number)
        config = self._kind.context(self.configs, key[0]).params
        self._link.tag_output(lease, *key)
        began = _cpu_seconds() - paused.get("cpu_seconds", 0)
        try:
            outcome = self.problem.run(self.algorithm, config, key[1], paused.get("run"), allowance)
            if isinstance(outcome, Run):
                return self._judge(config, outcome, key, _cpu_seconds() - began)
        except (Exception, SystemExit) as error:
            if not self.is_tolerant:
                error.add_note(self._place(*key))
                raise
            self._link.log(with_traceback(error))
            cause = failed_runs.describe(error)
            return Finished(self._failed(number, cause, _cpu_seconds() - began))
        return {"run": outcome, "cpu_seconds": _cpu_seconds() - began}

    def _place(self, config: int, seed: int) -> str:
        settings = json.loads(self.configs[config].data)
        shown = " ".join(f"{name}={typed(value)!s:.60}" for name, value in settings.items())
        run = f"seed {seed}, with {shown}" if shown else f"seed {seed}"
        return f"That was in the run of {run}."

    def _works(self, lease: Lease, number: int, allowance: Allowance) -> bool:
        outcome = self._advance(lease, number, {}, allowance)
        return not (isinstance(outcome, Finished) and outcome.row.error)

    def _failed(self, number: int, cause: str, cpu_seconds: float = 0.0) -> RunRow:
        row = failed_row(*self.seeds.locate_run(number), cause, cpu_seconds)
        return row._replace(checked=self.spec.has_checker, code=self.spec.code or None)

    def _judge(
        self, config: Params, run: Run, key: tuple[int, int], cpu_seconds: float
    ) -> Finished:
        """Make the row of a run that has ended. Only the checker can call it solved."""
        checked, fitness = self.spec.has_checker, as_fitness(run.best_fitness)
        solved = checked and self.problem.check(config, None, run.best) is None
        row = RunRow(
            config=key[0],
            seed=key[1],
            solved=solved,
            false_optimum=checked and bool(run.at_maximum) and not solved,
            best_fitness=float(fitness),
            generations=int(run.generations),
            evaluations=int(run.evaluations),
            cpu_seconds=cpu_seconds,
            best=run.best,
            history=run.history,
            checked=checked,
            exact_fitness=fitness if isinstance(fitness, int) else None,
            metrics=run.metrics or None,
            code=self.spec.code or None,
        )
        return Finished(row, encode_best(self.problem, config, run.best, key) if solved else None)


def _result_of(finished: Collection[Finished]) -> SliceResult:
    runs = [each.row for each in finished]
    solutions = [each.solution for each in finished if each.solution]
    effort = Effort(
        finished=len(runs),
        failed=sum(row.error is not None for row in runs),
        solved=len(solutions),
        stored=len(solutions),
        nodes=sum(row.evaluations for row in runs),
    )
    return SliceResult(runs=runs, solutions=solutions, effort=effort)


def _cpu_seconds() -> float:
    """Return this process's CPU time, with that of the programs which its runs have started."""
    programs = resource.getrusage(resource.RUSAGE_CHILDREN)
    return clock.cpu_seconds() + programs.ru_utime + programs.ru_stime
