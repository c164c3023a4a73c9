"""What advancing a piece has in common between searches and experiments."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from vuelta.service.jobs.records import Gains, Lease, Part, Path, Spec, Standing
from vuelta.service.problems import spans
from vuelta.service.problems.tree import Allowance


class Advancer(ABC):
    """Advances the pieces of one job. A process keeps it between slices, with its tables."""

    spec: Spec

    @abstractmethod
    def advance(self, lease: Lease, standing: Standing, room: int, allowance: Allowance) -> Gains:
        """Work on a piece until the allowance ends. What remains of it is at most one part."""

    @abstractmethod
    def moves(self, path: Path) -> Sequence[int]: ...

    def bound(self, span: spans.Span) -> list[object] | None:
        return None

    def rest(self, part: Part, start: Path) -> list[Part]:
        """What remains of a part from `start` on."""
        if start >= part.end:
            return []
        low = min(spans.position(self.moves, start), part.high)
        return [Part(start, part.end, low, part.high, self.bound(spans.Span(start, part.end)))]

    def divide(self, part: Part, parts: int) -> list[Part]:
        cut = spans.divide(self.moves, spans.Span(part.start, part.end), parts)
        if len(cut) == 1:
            return [part]
        edges = [part.low, *(spans.position(self.moves, span.start) for span in cut[1:]), part.high]
        divided = [
            Part(span.start, span.end, edges[at], edges[at + 1], self.bound(span))
            for at, span in enumerate(cut)
        ]
        return [divided[0]._replace(checkpoint=part.checkpoint), *divided[1:]]
