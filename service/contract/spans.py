"""Spans: stretches of a tree's depth-first order. Each piece of a job covers one.

A span holds every node from `start` up to, not including, `end`:

            ()                    start = (0, 1), end = (2,)
        ┌────┼────┐
        0   [1]   2               The span is the subtrees of (0, 1) and (1,).
      ┌─┴─┐                       A node above `start` or `end` is never in it, so a span
      0  [1]                      is always a row of whole subtrees, given by just two paths.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

Path = tuple[int, ...]
"""The moves from the root to a node."""
Moves = Callable[[Path], Sequence[int]]

END: Path = (2**62,)
"""A path to the right of every node."""
NEGLIGIBLE = 1e-12
"""A share of the tree too small to matter to progress."""
DEEPEST_CUT = 64
"""How many levels below its first cut a division looks for more."""


class Span(NamedTuple):
    start: Path
    end: Path


def following(moves: Moves, path: Path, top: int = 0) -> Path:
    """Return the first node after the subtree of `path`, or END if none is below `path[:top]`."""
    for depth in reversed(range(top, len(path))):
        siblings = moves(path[:depth])
        later = bisect_right(siblings, path[depth])
        if later < len(siblings):
            return (*path[:depth], siblings[later])
    return END


def subtrees(moves: Moves, span: Span) -> Iterator[Path]:
    """Yield the roots of the subtrees that make up a span."""
    path = span.start
    while path < span.end:
        yield path
        path = following(moves, path)


def common_depth(span: Span) -> int:
    """Return the depth of the lowest node that is above both ends of a span."""
    pairs = enumerate(zip(span.start, span.end, strict=False))
    return next((depth for depth, (left, right) in pairs if left != right), 0)


def position(moves: Moves, path: Path) -> float:
    """Return how far through the tree a node is, from 0 to 1, if siblings were all of one size."""
    place, width = 0.0, 1.0
    for depth, move in enumerate(path):
        if width < NEGLIGIBLE:
            break
        siblings = moves(path[:depth])
        width /= len(siblings)
        place += width * bisect_left(siblings, move)
    return place


def divide(moves: Moves, span: Span, most: int) -> list[Span]:
    """Cut a span into at most so many spans, as near to the root as possible.

    One level is cut between all its siblings before the level below is cut at all. So two spans
    share a branch only if both lie wholly within that branch.
    """
    start, end = span
    cuts: list[Path] = []
    deepest = len(start)
    for depth in range(common_depth(span), len(start)):
        wanted = most - 1 - len(cuts)
        if wanted <= 0 or depth > deepest:
            break
        parent = start[:depth]
        siblings = moves(parent)
        first = bisect_right(siblings, start[depth])
        last = bisect_left(siblings, end[depth]) if end[:depth] == parent else len(siblings)
        shares = min(wanted, last - first) + 1
        # The subtree under way counts as one sibling among those shared out.
        picks = (first - 1 + (last - first + 1) * share // shares for share in range(1, shares))
        cuts += [(*parent, siblings[pick]) for pick in picks]
        if cuts:
            deepest = min(deepest, depth + DEEPEST_CUT)
    return [Span(*ends) for ends in pairwise([start, *sorted(cuts), end])]
