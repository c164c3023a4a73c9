"""A spot check: the job with which `verify --sample` recounts some parts of another.

It has the spec of that job. Its pieces cover the chosen parts, and the gaps between those are
dropped from the start, so that its own result is never taken for an exact one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ..records import Remainder
from ..spec import Spec


class PlannedPiece(NamedTuple):
    remainder: Remainder
    barred: frozenset[int] = frozenset()
    """The workers that may not claim the piece, since they counted it the first time."""
    is_gap: bool = False


def share_done(spec: Spec, left: Iterable[Remainder]) -> float:
    """Return the share of a spot check that is done, by positions alone. A gap has no width."""
    width = (spec.spot_check or {}).get("width")
    return max(0.0, 1 - sum(each.high - each.low for each in left) / width) if width else 0.0
