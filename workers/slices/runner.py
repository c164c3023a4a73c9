"""What the runners of all kinds of job have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from vuelta.service.contract import spans
from vuelta.service.contract.spans import Path, Span
from vuelta.service.contract.tree import Allowance
from vuelta.service.jobs.records import Lease, Remainder, SliceResult
from vuelta.service.jobs.results.totals import InstanceTotals
from vuelta.service.jobs.spec import Spec


class SliceRunner(ABC):
    """The runner of one job's slices. A process keeps it between them, to reuse its tables."""

    spec: Spec

    @abstractmethod
    def run(
        self, lease: Lease, totals: InstanceTotals, room: int, allowance: Allowance
    ) -> SliceResult:
        """Work on a piece until the allowance ends. The result has at most one remainder."""

    @abstractmethod
    def moves(self, path: Path) -> Sequence[int]:
        """List the moves at a node of the job, by which spans are placed and divided."""

    @property
    def is_filling_memo(self) -> bool:
        """Tell whether all the work so far may have to be done again if this runner is dropped."""
        return False

    def bound(self, span: Span) -> list[object] | None:
        """Return a value that the span cannot beat, as `Remainder.bound` holds it, if one is
        known."""
        return None

    def rest(self, remainder: Remainder, start: Path) -> list[Remainder]:
        """Return what is left of a remainder from `start` on: one remainder, or none."""
        end, high = remainder.end, remainder.high
        if start >= end:
            return []
        low = min(spans.position(self.moves, start), high)
        return [Remainder(start, end, low, high, self.bound(Span(start, end)))]

    def divide(self, remainder: Remainder, most: int) -> list[Remainder]:
        """Cut a remainder into at most so many, as near to the root as possible."""
        cut = spans.divide(self.moves, Span(remainder.start, remainder.end), most)
        if len(cut) == 1:
            return [remainder]
        inner = (spans.position(self.moves, span.start) for span in cut[1:])
        edges = [remainder.low, *inner, remainder.high]
        divided = [
            Remainder(span.start, span.end, edges[at], edges[at + 1], self.bound(span))
            for at, span in enumerate(cut)
        ]
        return [divided[0]._replace(checkpoint=remainder.checkpoint), *divided[1:]]
