"""One slice of an experiment: runs, one after another."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from vuelta.service.jobs.encoding import encode
from vuelta.service.jobs.instances import FetchPage, InstanceCache
from vuelta.service.jobs.kinds import kind_of
from vuelta.service.jobs.records import Lease, RunRow, SliceResult
from vuelta.service.jobs.seeds import Seeds
from vuelta.service.jobs.spec import Spec
from vuelta.service.jobs.totals import InstanceTotals
from vuelta.service.problems import registry
from vuelta.service.problems.contract import clock
from vuelta.service.problems.contract.problem import Experiment, Params, Run
from vuelta.service.problems.contract.tree import SLICE_OVER, Allowance, Path

from .slice_runner import SliceRunner

RUNS_PER_SLICE = 5_000
"""More would make the commit a long one."""


class SeedRunner(SliceRunner):
    def __init__(self, spec: Spec, fetch_page: FetchPage) -> None:
        self.spec = spec
        self.problem = cast(Experiment, registry.to_run(spec.problem, spec.tree, spec.code))
        self.configs = InstanceCache(fetch_page)
        self.seeds = Seeds(spec.seeds)

    def moves(self, path: Path) -> Sequence[int]:
        return () if path else kind_of(self.spec).branches()

    def run(
        self, lease: Lease, totals: InstanceTotals, room: int, allowance: Allowance
    ) -> SliceResult:
        result, remainder = SliceResult(), lease.remainder
        number, end = remainder.start[0], min(remainder.end[0], self.spec.branches + 1)
        paused = remainder.checkpoint
        while number < end:
            index, seed = self.seeds.locate_run(number)
            config = kind_of(self.spec).context(self.configs, index).params
            began = clock.cpu_seconds()
            outcome = self.problem.run(
                self.spec.tree, config, seed, paused and paused["run"], allowance
            )
            seconds = clock.cpu_seconds() - began
            result.effort.cpu_seconds += seconds
            seconds += paused["cpu_seconds"] if paused else 0
            if not isinstance(outcome, Run):
                paused = {"run": outcome, "cpu_seconds": seconds}
                break
            self._record(result, config, outcome, (index, seed), seconds)
            number, paused = number + 1, None
            if allowance[0] <= SLICE_OVER or len(result.runs) >= RUNS_PER_SLICE:
                break
        if number < end:
            result.remainders = [self.rest(remainder, (number,))[0]._replace(checkpoint=paused)]
        return result

    def _record(
        self,
        result: SliceResult,
        config: Params,
        run: Run,
        key: tuple[int, int],
        cpu_seconds: float,
    ) -> None:
        solved = self.problem.check(config, None, run.best) is None
        result.runs.append(
            RunRow(
                config=key[0],
                seed=key[1],
                solved=solved,
                false_optimum=bool(run.at_maximum) and not solved,
                best_fitness=float(run.best_fitness),
                generations=int(run.generations),
                evaluations=int(run.evaluations),
                cpu_seconds=cpu_seconds,
                best=run.best,
                history=run.history,
            )
        )
        result.effort.finished += 1
        result.effort.nodes += int(run.evaluations)
        if solved:
            (row,) = encode(self.problem, config, np.array([run.best]), key[:1])
            class_key = row.class_key or row.sort_key  # Many seeds reach the same solution.
            result.solutions.append(row._replace(seed=key[1], class_key=class_key))
            result.effort.solved += 1
            result.effort.stored += 1
