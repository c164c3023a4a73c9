"""A search of one tree, such as `queens 8`. It has a result row for each first move."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from ..records import Effort, Record, Remainder, ResultRow, StoredTally
from ..results import totals
from ..results.progress import CostProfile, share_done
from ..results.totals import JobTotals
from .base import JobKind, StoredRows, common_keys

MISSING_IMAGES = "`distinct` is not known, as some `images` of the solutions are not among them"


class ByFirstMove(JobKind):
    first_pieces = 32
    same_rows_by_any_tree = False  # Each tree has its own first moves.
    branch_noun = "first move"
    results_heading = "Subtotals by first move"

    def branches(self) -> Sequence[int]:
        return self._moves

    @cached_property
    def _moves(self) -> list[int]:
        return [move for move, _ in self.spec.first_moves]

    def checks(self) -> tuple[str, ...]:
        return (*self.audit_checks, "counts") if self.spec.counted_by else self.audit_checks

    def is_one_tree(self) -> bool:
        return True

    def add_up(
        self, tallies: Sequence[StoredTally], left: Sequence[Remainder], effort: Effort
    ) -> JobTotals:
        spec = self.spec
        tallies = totals.as_if_serial(spec, tallies)
        total = totals.sum_of(tallies)
        whole = totals.result_row(spec, 0, total, left)
        witnesses = [total.witness] if total.witness and (spec.find == "best" or not left) else []
        stored = min(effort.stored, whole.count or 0, spec.keep or 0) + len(witnesses)
        result = totals.job_result(whole.count, whole.exact, stored)
        # Pieces may count past `--limit`, so sums that it has cut short belong to no solutions.
        has_sums = whole.count != spec.limit
        if spec.is_weighted:
            weight = (total.weight or 0) if has_sums else None
            result |= {"count": weight, "weighted": True, "solutions": whole.count}
        if spec.find == "best":
            result |= self.unknown_optimum() | (whole.details or {})
        if spec.group and whole.exact and total.missing_images:
            result["message"] = MISSING_IMAGES
        elif spec.group and whole.exact:
            result["distinct"] = (total.count + total.symmetric) // spec.group
        if spec.impossible:
            result["message"] = spec.impossible
        rows, counts_by = self._rows(tallies, left, whole), total.counts_by if has_sums else None
        return JobTotals(result, total.nodes, rows, witnesses, counts_by or {})

    def share_done(
        self, result: Record, left: Sequence[Remainder], profile: CostProfile | None
    ) -> tuple[float, bool]:
        if self.spec.uses_key:  # The first sliver of such a tree may take nearly all the time.
            return share_done(left, None), False
        return super().share_done(result, left, profile)

    def _rows(
        self, tallies: Sequence[StoredTally], left: Sequence[Remainder], whole: ResultRow
    ) -> Iterator[ResultRow]:
        """Yield each first move's row. Pieces may count past `--limit`, but the rows do not."""
        by_move, unassigned = totals.by_branch(tallies), whole.count or 0
        unfinished = self._moves_with_work(left)
        for number, move in enumerate(self.branches(), 1):
            tally = totals.sum_of(by_move[move])
            count = min(tally.count, unassigned)
            unassigned -= count
            exact = whole.exact or (not self.spec.goal and move not in unfinished)
            if count or tally.witness:
                outcome = "solved"
            else:
                outcome = "unsolvable" if exact else "unfinished"
            shown = None if whole.count is None else count
            if self.spec.is_weighted:
                shown = None if whole.count == self.spec.limit else tally.weight or 0
            yield ResultRow(number, outcome, shown, exact, tally.nodes, tally.cpu_seconds)

    def _moves_with_work(self, left: Sequence[Remainder]) -> set[int]:
        moves, found = self._moves, set[int]()
        for start, end, *_ in left:
            stop = bisect_left(moves, end, key=lambda move: (move,))
            found.update(moves[bisect_left(moves, start[0]) : stop])
        return found

    def label(self, branch: int) -> Any:
        return self.spec.first_moves[branch - 1][1]

    def results(self, stored: StoredRows, offset: int) -> Iterator[Record]:
        weighted = {"weighted": True} if self.spec.is_weighted else {}
        for row in stored.result_rows(offset):
            yield {"branch": self.label(row.branch), **common_keys(row), **weighted}
