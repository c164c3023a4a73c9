"""What advancing a piece has in common between searches and experiments."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from vuelta.service.jobs.records import InstanceTotals, Lease, Path, Remainder, SliceResult, Spec
from vuelta.service.problems.contract import spans
from vuelta.service.problems.contract.tree import Allowance


class SliceRunner(ABC):
    """Advances the pieces of one job. A process keeps it between slices, with its tables."""

    spec: Spec

    @abstractmethod
    def advance(
        self, lease: Lease, standing: InstanceTotals, room: int, allowance: Allowance
    ) -> SliceResult:
        """Work on a piece until the allowance ends. What remains of it is at most one part."""

    @abstractmethod
    def moves(self, path: Path) -> Sequence[int]: ...

    def bound(self, span: spans.Span) -> list[object] | None:
        return None

    def rest(self, part: Remainder, start: Path) -> list[Remainder]:
        """What remains of a part from `start` on."""
        if start >= part.end:
            return []
        low = min(spans.position(self.moves, start), part.high)
        return [Remainder(start, part.end, low, part.high, self.bound(spans.Span(start, part.end)))]

    def divide(self, part: Remainder, parts: int) -> list[Remainder]:
        cut = spans.divide(self.moves, spans.Span(part.start, part.end), parts)
        if len(cut) == 1:
            return [part]
        edges = [part.low, *(spans.position(self.moves, span.start) for span in cut[1:]), part.high]
        divided = [
            Remainder(span.start, span.end, edges[at], edges[at + 1], self.bound(span))
            for at, span in enumerate(cut)
        ]
        return [divided[0]._replace(checkpoint=part.checkpoint), *divided[1:]]
