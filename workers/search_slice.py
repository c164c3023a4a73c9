"""One slice of a search: subtree after subtree, and in a batch instance after instance."""

from collections.abc import Iterable, Sequence
from itertools import repeat, takewhile

from vuelta.service.jobs import totals
from vuelta.service.jobs.encoding import encode
from vuelta.service.jobs.job_tree import JobTree, Pages
from vuelta.service.jobs.records import (
    InstanceTotals,
    Lease,
    Path,
    ResultRow,
    SliceResult,
    Spec,
    Tally,
)
from vuelta.service.problems.contract import clock, spans
from vuelta.service.problems.contract.problem import BatchResult
from vuelta.service.problems.contract.tree import (
    SLICE_OVER,
    UNLIMITED,
    Allowance,
    Block,
    Request,
    SubtreeResult,
)

from .slice_runner import SliceRunner

# A slice ends early when it holds this much, which bounds its memory and its commit.
ROWS_PER_SLICE = 50_000
CELLS_PER_SLICE = 4_000_000
FIRST_ROOM = 64
"""Solutions asked for until their size is known."""
INSTANCES_PER_BATCH = 4096


class SearchRunner(SliceRunner):
    def __init__(self, spec: Spec, pages: Pages) -> None:
        self.spec = spec
        self.job_tree = JobTree(spec, pages)
        self.rows_per_slice = FIRST_ROOM

    def moves(self, path: Path) -> Sequence[int]:
        return self.job_tree.moves(path)

    def bound(self, span: spans.Span) -> list[object] | None:
        job_tree, start = self.job_tree, span.start
        if self.spec.find != "best" or job_tree.is_invalid(start):
            return None
        bound = job_tree.tree(start).bound(start[job_tree.root_depth : spans.common_depth(span)])
        shown = job_tree.problem.describe(self.spec.params, job_tree.data(start), None, bound)
        return None if bound is None else [int(bound), shown["bound"]]

    def advance(
        self, lease: Lease, standing: InstanceTotals, room: int, allowance: Allowance
    ) -> SliceResult:
        work = _Slice(self, standing, room, allowance)
        path, end = lease.part.start, lease.part.end
        self.job_tree.load(path)
        if standing.ends(self.spec, lease.origin):
            path = work.past_instance(path)
        while path < end:
            path = work.step(path, end)
            if allowance[0] <= SLICE_OVER or work.space() <= 0:
                break
        work.result.remaining = self.rest(lease.part, path)
        return work.result


class _Slice:
    def __init__(
        self, searcher: SearchRunner, standing: InstanceTotals, room: int, allowance: Allowance
    ):
        self.searcher, self.job_tree, self.spec = searcher, searcher.job_tree, searcher.spec
        self.room, self.allowance = room, allowance
        self.result = SliceResult()
        # Of the instance under way. Under `first`, a solution further right does not count.
        self.counted = 0 if self.spec.find == "first" else standing.count
        self.floor = standing.value
        self.from_root = False

    def space(self) -> int:
        """How many more solutions this slice can hold."""
        if len(self.result.results) >= ROWS_PER_SLICE:
            return 0
        return self.searcher.rows_per_slice - len(self.result.solutions)

    def step(self, path: Path, end: Path) -> Path:
        """Do some work from `path` on, and return the next node."""
        job_tree = self.job_tree
        if job_tree.root_depth and len(path) == 1:
            if finished := self._finish_quick_instances(path[0], end):
                return self.past_instance((path[0] + finished - 1,))
            self.counted, self.floor, self.from_root = 0, None, True

        following = self._explore(path)
        if self.spec.goal and self.counted >= self.spec.goal:
            following = self.past_instance(path)
        if self.from_root and following[0] != path[0]:
            self._finish_instance(path[0])
        elif job_tree.root_depth and len(following) == 1 and following == path:
            del self.result.tallies[path[0]]  # A table method gave up, and will start again.
        return following

    def past_instance(self, path: Path) -> Path:
        return spans.following(self.job_tree.moves, path[: self.job_tree.root_depth])

    def _request(self) -> Request:
        room = {"count": 0, "all": min(self.room, self.space())}.get(str(self.spec.find), 1)
        limit = self.spec.goal - self.counted if self.spec.goal else UNLIMITED
        return Request(self.allowance, min(room, limit), limit, self.floor)

    def _explore(self, path: Path) -> Path:
        root_depth, request = self.job_tree.root_depth, self._request()
        began = clock.cpu_seconds()
        found = self.job_tree.tree(path).explore(path[root_depth:], request)
        if found.cursor is None:
            following = spans.following(self.job_tree.moves, path)
        else:
            following = (*path[:root_depth], *found.cursor)
        count = min(int(found.count), request.limit) if self.spec.goal else int(found.count)
        tally = Tally(count, int(found.symmetric), int(found.nodes), clock.cpu_seconds() - began)
        if request.room:
            self._keep(path, found, tally)
        self.counted += count
        self.result.effort.cpu_seconds += tally.cpu_seconds
        self.result.tallies.setdefault(path[0], Tally()).add(tally)
        return following

    def _keep(self, path: Path, found: SubtreeResult, tally: Tally) -> None:
        problem, params = self.job_tree.problem, self.spec.params
        blocks = [block for block in found.solutions if len(block)]
        instances = repeat(path[0] if self.job_tree.root_depth else 0)
        if self.spec.find == "all":
            if sum(map(len, blocks)) != found.count:
                raise RuntimeError(
                    f"{self.spec.tree} did not return every solution that it counted"
                )
            for block in blocks:
                if wanted := min(self.room, tally.count - tally.stored):
                    tally.stored += self._store(block[:wanted], instances)
        elif blocks:
            (tally.witness,) = encode(problem, params, blocks[0][:1], instances)
            if found.value is not None:
                self.floor = tally.value = int(found.value)
                best = blocks[0][0].tolist()
                tally.details = problem.describe(
                    params, self.job_tree.data(path), best, tally.value
                )

    def _store(self, block: Block, instances: Iterable[int]) -> int:
        self.result.solutions += encode(self.job_tree.problem, self.spec.params, block, instances)
        self.result.effort.stored += len(block)
        self.room -= len(block)
        self.searcher.rows_per_slice = min(
            ROWS_PER_SLICE, 1 + CELLS_PER_SLICE // (1 + block[0].size)
        )
        return len(block)

    def _finish_instance(self, number: int) -> None:
        """An instance that took less than a slice needs no tally: its row is written at once."""
        tally = self.result.tallies.pop(number)
        self._add_result(totals.result_row(self.spec, number, tally))
        if tally.witness:
            self.result.solutions.append(tally.witness)
            self.result.effort.stored += 1

    def _finish_quick_instances(self, first: int, end: Path) -> int:
        """Deal with some instances that need no tree, and return how many."""
        onward = self.job_tree.instances.onward(first, min(INSTANCES_PER_BATCH, end[0] - first))
        if error := onward[0].error:
            self._add_result(ResultRow(first, "invalid", None, False, message=error))
            return 1
        texts = [each.data for each in takewhile(lambda each: not each.error, onward)]
        spec = self.spec
        room = {"count": 0, "all": min(self.room, self.space())}.get(str(spec.find), self.space())
        request = Request(self.allowance, room, spec.goal or UNLIMITED)
        began = clock.cpu_seconds()
        batch = self.job_tree.problem.solve_many(spec.tree, spec.params, texts, request)
        seconds = clock.cpu_seconds() - began
        self.result.effort.cpu_seconds += seconds
        return self._add_batch(first, batch, seconds) if batch else 0

    def _add_batch(self, first: int, batch: BatchResult, seconds: float) -> int:
        per_step = seconds / max(1, int(batch.nodes.sum()) + len(batch.nodes))
        figures = zip(batch.counts.tolist(), batch.nodes.tolist(), strict=True)
        for number, (count, nodes) in enumerate(figures, first):
            tally = Tally(count, nodes=nodes, cpu_seconds=per_step * (nodes + 1))
            self._add_result(totals.result_row(self.spec, number, tally))
        if len(batch.solutions):
            self._store(batch.solutions, (batch.owners + first).tolist())
        return len(batch.counts)

    def _add_result(self, row: ResultRow) -> None:
        self.result.results.append(row)
        self.result.effort.include(row)
