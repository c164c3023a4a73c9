"""Makes moves in a large problem whose items are all plain, at a cost that its size does not raise.

The state is that of `links.py`. A tournament among the items finds the one with the fewest options,
and the links that a move has changed tell whose place in it to revise:

    | a score for each item | the lowest of the first 8 scores, of the next 8, … | the winner |

So the parent of place p is `leaves + p // 8`. A score is the item's degree, above its index.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing
from ....kernels.random import mix
from ....kernels.simd.vectors import least, load
from ..matrix import Matrix
from .links import ENTRY, OPENED, RESTART, Links, choose, open_node, undo
from .live_options import KEY_HIGH, KEY_LOW, Words
from .walker import CHOSEN, DEGREE, ITEM, NEXT, SOLVED, STOP, Walk

RIVALS = 8
INDEX_BITS = 32
CLOSED = 2**62
SALTS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD1B54A32D192ED03)
"""Two odd numbers, one for each half of a key."""


class RankedLinks(NamedTuple):
    links: Links
    scores: NDArray[np.int64]
    leaves: int
    """The number of primary items, with padding."""
    scored_up_to: Words
    """One number: the length of the trail whose changes the scores have taken in."""

    @classmethod
    def of(cls, matrix: Matrix) -> Self:
        leaves = RIVALS + (RIVALS - 1) * RIVALS * -(-matrix.primaries // ((RIVALS - 1) * RIVALS))
        scores = np.full(leaves + (leaves - 1) // (RIVALS - 1), CLOSED)
        scores[: matrix.primaries] = matrix.counts << INDEX_BITS | np.arange(matrix.primaries)
        done = leaves
        while done < len(scores):
            rivals = scores[(done - leaves) * RIVALS : done // RIVALS * RIVALS].reshape(-1, RIVALS)
            scores[done : done + len(rivals)] = rivals.min(axis=1)
            done += len(rivals)
        return cls(Links.of(matrix, is_textbook=False), scores, leaves, np.zeros(1, np.int64))


@borrowing
def skip_to(state: RankedLinks, frame: Words, move: int) -> None:
    """Make this the next move of a node on the current path."""
    _open_once(state, frame)
    if move < frame[NEXT]:
        frame[NEXT], frame[ENTRY] = 0, frame[ITEM]
    while frame[NEXT] < move:
        frame[NEXT], frame[ENTRY] = frame[NEXT] + 1, state.links.down[frame[ENTRY]]


@borrowing
def descend(state: RankedLinks, walk: Walk, level: np.uint64) -> int:
    """Make the next move and the forced ones after it, and give the child its key.

    Return how many moves that is.
    """
    links, frame, child = state.links, walk.frames[level], walk.frames[level + np.uint64(1)]
    child[CHOSEN], child[KEY_LOW], child[KEY_HIGH] = frame[CHOSEN], frame[KEY_LOW], frame[KEY_HIGH]
    steps = 0
    while True:
        _open_once(state, frame)
        undo(links, frame[RESTART])
        _rank(state)
        frame[NEXT] += 1
        entry = frame[ENTRY] = links.down[frame[ENTRY]]
        _add_to_key(links, links.option[entry], child)
        choose(links, walk, frame[ITEM], entry, child)
        _rank(state)
        best = state.scores[len(state.scores) - 1]
        child[ITEM] = best & (1 << INDEX_BITS) - 1
        child[DEGREE] = child[STOP] = SOLVED if best == CLOSED else best >> INDEX_BITS
        child[NEXT], child[OPENED], child[RESTART] = 0, -1, links.trail[0]
        frame, steps = child, steps + 1
        if child[DEGREE] != 1:
            return steps


@borrowing
def _open_once(state: RankedLinks, frame: Words) -> None:
    """Cover a node's item. That waits for its first move, as a remembered count may spare it."""
    if frame[OPENED] < 0:
        undo(state.links, frame[RESTART])
        _rank(state)
        open_node(state.links, frame)


@borrowing
def _add_to_key(links: Links, option: int, frame: Words) -> None:
    """Hash what an option takes. A secondary item that no live option wants makes no difference."""
    for entry in range(links.starts[option], links.starts[option + 1]):
        item = links.head[entry]
        if item < len(links.allowed) or links.size[item]:
            use = np.uint64(links.colour[entry]) << np.uint64(32) | np.uint64(item + 1)
            frame[KEY_LOW] += np.int64(mix(use * SALTS[0]))
            frame[KEY_HIGH] += np.int64(mix(use * SALTS[1]))


@borrowing
def _rank(state: RankedLinks) -> None:
    """Revise the scores for the part of the trail that has been added or undone."""
    links, primaries = state.links, len(state.links.allowed)
    first_item_link = len(links.head) - 1 - primaries
    before, now = state.scored_up_to[0], np.int64(links.trail[0])
    for at in range(min(before, now) + 1, max(before, now) + 1):
        link = links.trail[at]
        item = link - first_item_link if link >= first_item_link else np.int64(links.head[link])
        if item < primaries:
            is_open = links.down[links.up[first_item_link + item]] == first_item_link + item
            score = np.int64(links.size[item]) << INDEX_BITS | item
            _set_score(state, int(item), int(score) if is_open else CLOSED)
    state.scored_up_to[0] = now


@borrowing
def _set_score(state: RankedLinks, place: int, score: int) -> None:
    scores = state.scores
    while scores[place] != score:
        old, scores[place] = scores[place], score
        parent = state.leaves + place // RIVALS
        if parent == len(scores) or min(old, score) > scores[parent]:
            return
        if score > old:  # It was the winner among its rivals, and may be no longer.
            score = least(load(scores, place // RIVALS * RIVALS, RIVALS))
        place = parent
