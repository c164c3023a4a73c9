"""A search by an outside program, in parts. Its first moves are the parts, in a shuffled order."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter

from ..records import Effort, Record, Remainder, ResultRow, StoredTally
from ..results.totals import JobTotals
from .base import StoredRows, common_keys
from .moves import ByFirstMove

NO_LINES = "no part printed a line on its standard output"


class ByPart(ByFirstMove):
    branch_noun = work_noun = "part"
    results_heading = "Subtotals by part"

    def checks(self) -> tuple[str, ...]:
        return (*super().checks(), "programs")

    def is_one_tree(self) -> bool:
        return False  # A probe would run a whole part.

    def add_up(
        self, tallies: Sequence[StoredTally], left: Sequence[Remainder], effort: Effort
    ) -> JobTotals:
        totals = super().add_up(tallies, left, effort)
        totals.rows = self._by_part(totals.rows)
        if totals.result["exact"] and not totals.result["count"]:  # Often by a slip in `--count`.
            by_lines = str(self.spec.params.get("count")).lower() == "lines"
            totals.result["message"] = NO_LINES if by_lines else "every part gave the count 0"
        totals.part_seconds = [each.tally.cpu_seconds for each in tallies]
        return totals

    def label(self, branch: int) -> str:
        return self._labels[branch - 1]

    def place(self, path: Sequence[int]) -> str:
        return f"part {self._parts[path[0]]}"

    def results(self, stored: StoredRows, offset: int) -> Iterator[Record]:
        for row in stored.result_rows(offset):
            yield {"branch": self.label(row.branch), "part": row.branch - 1, **common_keys(row)}

    def _by_part(self, rows: Iterable[ResultRow]) -> Iterator[ResultRow]:
        renumbered = (row._replace(branch=self._parts[row.branch - 1] + 1) for row in rows)
        yield from sorted(renumbered, key=attrgetter("branch"))

    @property
    def _parts(self) -> list[int]:
        return self.spec.part_order or []

    @cached_property
    def _labels(self) -> list[str]:
        return [
            label for _, (_, label) in sorted(zip(self._parts, self.spec.first_moves, strict=True))
        ]
