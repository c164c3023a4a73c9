"""One slice of a search: subtree after subtree, and in a batch instance after instance."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vuelta.service.contract import clock, spans
from vuelta.service.contract.blocks import entries_of
from vuelta.service.contract.problem import SolvedMany
from vuelta.service.contract.tree import (
    SLICE_OVER,
    UNLIMITED,
    Allowance,
    Block,
    Path,
    SubtreeResult,
)
from vuelta.service.errors import PartError
from vuelta.service.jobs.instances import FetchPage
from vuelta.service.jobs.records import (
    Effort,
    EncodedBlock,
    Lease,
    Remainder,
    ResultRow,
    SliceResult,
    Tally,
)
from vuelta.service.jobs.results.encoding import encode
from vuelta.service.jobs.results.totals import InstanceTotals, result_row
from vuelta.service.jobs.searching.job_tree import JobTree
from vuelta.service.jobs.searching.serial import solve_many_request, tree_request
from vuelta.service.jobs.spec import Spec
from vuelta.service.sequences import rows_of

from .runner import SliceRunner

# A slice ends early when it holds this much, which limits its memory and the length of its commit.
ROWS_PER_SLICE = 50_000
PACKED_ROWS_PER_SLICE = 250_000
ENTRIES_PER_SLICE = 4_000_000
VALUES_PER_SLICE = 500_000
FIRST_ROOM = 64
"""How many solutions to ask for while their size is still unknown."""
FEWEST_FOR_A_STATEMENT = 200
"""The number of rows, made together, that are worth inserting as they are, by column."""
INSTANCES_PER_CALL = 4096
OUTCOMES = np.array(["unsolvable", "solved"], object)

HandOver = Callable[[Lease, Remainder], None]
"""A function that gives the end of a lease's span to other processes, in the middle of a slice."""


class SearchRunner(SliceRunner):
    def __init__(self, spec: Spec, fetch_page: FetchPage, hand_over: HandOver) -> None:
        self.spec, self._hand_over = spec, hand_over
        self.job_tree = JobTree(spec, fetch_page)
        self.solutions_per_slice = FIRST_ROOM

    def moves(self, path: Path) -> Sequence[int]:
        return self.job_tree.moves(path)

    @property
    def is_filling_memo(self) -> bool:
        return self.job_tree.is_filling_memo

    def bound(self, span: spans.Span) -> list[object] | None:
        return self.job_tree.bound(span)

    def run(
        self, lease: Lease, totals: InstanceTotals, room: int, allowance: Allowance
    ) -> SliceResult:
        path, span, result = lease.remainder.start, lease.remainder, SliceResult()

        def hand_over_the_rest() -> None:
            nonlocal span
            for rest in self.rest(span, spans.following(self.moves, path)):
                self._hand_over(lease, rest)
                span = result.kept = span._replace(end=rest.start, high=rest.low)

        # The closure must not hold `work`: that circle would keep the solutions in memory.
        work = _Slice(self, result, totals, room, allowance, hand_over_the_rest)
        self.job_tree.import_kernels(path)
        if totals.makes_needless(self.spec, lease.origin):
            path = work.after_instance(path)
        while path < span.end:
            try:
                path = work.step(path, span.end)
            except PartError:
                if not result.tallies:
                    raise
                break  # What is done is committed first, and the next slice begins with this part.
            if allowance[0] <= SLICE_OVER or work.capacity() <= 0:
                break
        result.remainders = self.rest(span, path)
        return result


class _Slice:
    """The state of one slice of a search, which gathers its `result`."""

    def __init__(
        self,
        runner: SearchRunner,
        result: SliceResult,
        totals: InstanceTotals,
        room: int,
        allowance: Allowance,
        on_overrun: Callable[[], None],
    ) -> None:
        self._on_overrun = on_overrun
        self.runner, self.job_tree, self.spec = runner, runner.job_tree, runner.spec
        self.room, self.allowance = room, allowance
        self.result = result
        # These three are of the instance under way. Under `first`, any solution that other pieces
        # have found lies further right, so it does not count.
        self.counted = 0 if self.spec.find == "first" else totals.count
        self.floor = totals.value
        self.began_in_this_slice = False
        self.values_held = 0
        """How many counts by a statistic all the tallies hold."""

    def capacity(self) -> int:
        """Return how many solutions the next step may find, which this slice can surely hold."""
        if self.result.effort.finished >= ROWS_PER_SLICE or self.values_held >= VALUES_PER_SLICE:
            return 0
        in_all = self.runner.solutions_per_slice - self.result.effort.stored
        return min(in_all, ROWS_PER_SLICE - len(self.result.solutions))

    def step(self, path: Path, end: Path) -> Path:
        """Do some work from `path` on, and return the next node."""
        at_instance_root = len(path) == self.job_tree.root_depth
        if at_instance_root:
            if finished := self._finish_quick_instances(path[0], end):
                return self.after_instance((path[0] + finished - 1,))
            self.counted, self.floor, self.began_in_this_slice = 0, None, True

        following = self._explore(path)
        if self.spec.goal and self.counted >= self.spec.goal:
            following = self.after_instance(path)
        if self.began_in_this_slice and following[0] != path[0]:
            self._finish_instance(path[0])
        elif at_instance_root and following == path:
            del self.result.tallies[path[0]]  # A table method gave up, and will start again.
        return following

    def after_instance(self, path: Path) -> Path:
        """Return the first node after the instance that a path lies in."""
        return spans.following(self.job_tree.moves, path[: self.job_tree.root_depth])

    def _explore(self, path: Path) -> Path:
        """Have the kernel search the subtree at a node, tally that, and return the next node."""
        job_tree, spec = self.job_tree, self.spec
        request = tree_request(
            self.allowance,
            spec.find,
            spec.goal,
            room=min(self.room, self.capacity()),
            counted=self.counted,
            floor=self.floor,
        )
        keep = self.room if spec.find == "all" else 1
        request = replace(request, keep=keep, on_overrun=self._on_overrun)
        began = clock.cpu_seconds()
        found = job_tree.tree(path).explore(job_tree.within_tree(path), request)
        if found.cursor is None:
            following = spans.following(job_tree.moves, path)
        else:
            following = (*path[: job_tree.root_depth], *found.cursor)
        count = min(int(found.count), request.limit) if spec.goal else int(found.count)
        tally = Tally(count, int(found.symmetric), int(found.nodes), clock.cpu_seconds() - began)
        tally.missing_images = found.missing_images
        tally.weight, tally.counts_by = found.weight, found.counts_by
        if request.room:
            self._keep(path, found, tally)
        self.counted += count
        self.result.effort.cpu_seconds += tally.cpu_seconds
        if spec.part_order and following == path:  # It was abandoned, and will start again.
            return following
        of_branch = self.result.tallies.setdefault(path[0], Tally())
        self.values_held -= len(of_branch.counts_by or ())
        of_branch.add(tally)
        self.values_held += len(of_branch.counts_by or ())
        return following

    def _keep(self, path: Path, found: SubtreeResult, tally: Tally) -> None:
        """Store the solutions under `all`. Otherwise make the one solution the tally's witness."""
        problem, params = self.job_tree.problem, self.spec.params
        blocks = [block for block in found.solutions if len(block)]
        instance_number = path[0] if self.job_tree.has_instances else 0
        if self.spec.find == "all":
            returned = sum(map(len, blocks))
            if not min(tally.count, self.room) <= returned <= found.count:
                raise RuntimeError(
                    f"{self.spec.tree} did not return every solution that it counted"
                )
            for block in blocks:
                if wanted := min(self.room, tally.count - tally.stored):
                    tally.stored += self._store(block[:wanted], instance_number)
        elif blocks:
            (tally.witness,) = self._encode(blocks[0][:1], instance_number).rows()
            if found.value is not None:
                self.floor = tally.value = int(found.value)
                instance, best = self.job_tree.instance(path), blocks[0][:1].tolist()[0]
                tally.details = problem.describe(params, instance, best, tally.value)

    def _store(self, block: Block, instances: ArrayLike) -> int:
        encoded = self._encode(block, instances, omit_digit_grids=True)
        if len(block) >= FEWEST_FOR_A_STATEMENT and encoded.is_packed:
            self.result.packed_solutions.append(encoded)
        else:
            self.result.solutions += encoded.rows()
        self.result.effort.stored += len(block)
        self.room -= len(block)
        fitting = 1 + ENTRIES_PER_SLICE // (1 + len(entries_of(block[:1].tolist()[0])))
        self.runner.solutions_per_slice = min(PACKED_ROWS_PER_SLICE, fitting)
        return len(block)

    def _encode(self, block: Block, instances: ArrayLike, **options: bool) -> EncodedBlock:
        problem, spec = self.job_tree.problem, self.spec
        return encode(
            problem, spec.params, block, instances, shaped=spec.keys_have_shape, **options
        )

    def _finish_instance(self, number: int) -> None:
        """Write the row of an instance that took less than a slice, and so needs no tally."""
        tally = self.result.tallies.pop(number)
        self._add_row(result_row(self.spec, number, tally))
        if tally.witness:
            self.result.solutions.append(tally.witness)
            self.result.effort.stored += 1

    def _finish_quick_instances(self, first: int, end: Path) -> int:
        """Finish some instances that are invalid, or that `solve_many` takes. Return how many."""
        most = min(INSTANCES_PER_CALL, end[0] - first)
        upcoming = self.job_tree.instances.starting_at(first, most)
        if error := upcoming[0].error:
            self._add_row(ResultRow(first, "invalid", None, False, message=error))
            return 1
        texts, _, _, errors = zip(*upcoming, strict=True)
        if any(errors):
            texts = texts[: next(at for at, error in enumerate(errors) if error)]
        spec, capacity = self.spec, self.capacity()
        request = solve_many_request(
            self.allowance, spec.find, spec.goal, room=min(self.room, capacity), witnesses=capacity
        )
        began = clock.cpu_seconds()
        batch = self.job_tree.problem.solve_many(spec.tree, spec.params, texts, request)
        seconds = clock.cpu_seconds() - began
        self.result.effort.cpu_seconds += seconds
        return self._add_batch(first, batch, seconds) if batch else 0

    def _add_batch(self, first: int, batch: SolvedMany, seconds: float) -> int:
        """Add the rows of instances that were solved together, a column at a time for speed.

        They were timed together too, so each gets a share of the time by its nodes.
        """
        size, goal = len(batch.counts), self.spec.goal or UNLIMITED
        if not size:
            return 0
        counts, steps = np.minimum(batch.counts, goal), batch.nodes + 1
        _, lines, names, _ = zip(*self.job_tree.instances.starting_at(first, size), strict=True)
        columns: list[Sequence[Any]] = [
            list(range(first, first + size)),
            OUTCOMES[np.sign(counts)].tolist(),
            counts.tolist(),
            (counts != goal).tolist(),
            batch.nodes.tolist(),
            (steps * (seconds / steps.sum())).tolist(),
            [None] * size,
            [None] * size,
            lines,
            names,
        ]
        if size >= FEWEST_FOR_A_STATEMENT:
            self.result.result_columns.append(columns)
        else:
            self.result.rows += rows_of(ResultRow, *columns)
        sums = {
            "solved": counts > 0,
            "inexact": counts == goal,
            "count": counts,
            "nodes": batch.nodes,
        }
        self.result.effort.add(Effort(finished=size, **{key: int(sums[key].sum()) for key in sums}))
        if len(batch.solutions):
            self._store(batch.solutions, batch.instance_of + first)
        return size

    def _add_row(self, row: ResultRow) -> None:
        self.result.rows.append(row.of_instance(self.job_tree.instances[row.branch]))
        self.result.effort.include(row)
