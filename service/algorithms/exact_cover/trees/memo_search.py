"""The main loop of the fast trees.

It goes depth first, makes forced moves in place, and remembers counts in a memo.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ....contract.tree import Allowance
from ....kernels.decorators import borrowing_kernel, spent
from ..matrix import Matrix
from . import bitsets, item_masks, ranked_links
from .bitsets import ONE
from .item_masks import ItemMasks
from .lane_counts import Lanes
from .links import OPENED
from .live_options import BEGAN, COLUMNS, KEY_HIGH, KEY_LOW, BitSets
from .memo import Memo, add_to_parent, is_worth_a_look, overflows, recall, remember, set_total
from .methods import LANES, RANKED_LINKS, SWEEP
from .ranked_links import RankedLinks
from .scores import Scores
from .walker import (
    CHOSEN,
    DEGREE,
    ITEM,
    NEXT,
    SOLVED,
    STOP,
    Stopped,
    Walk,
    Walker,
    is_full,
    keep_solution,
)

NOT_REMEMBERED = -1


class State(NamedTuple):
    """The tables of a search: `ranked`, or `masks`, or `sets` with one of the last two."""

    ranked: RankedLinks | None = None
    masks: ItemMasks | None = None
    sets: BitSets | None = None
    lanes: Lanes | None = None
    scores: Scores | None = None


class MemoWalker(Walker):
    """The walker of the trees `lanes-1`, `fewest-1`, `sweep-1` and `links-2`."""

    def __init__(self, matrix: Matrix, name: str) -> None:
        super().__init__(matrix, COLUMNS)
        root, levels, sweeps = self.walk.frames[0], len(self.walk.frames), name == SWEEP
        root[ITEM] = matrix.degrees.argmin()
        self._memo = Memo.empty(levels, bitsets.salts_for(matrix))
        if name == RANKED_LINKS:
            root[OPENED] = -1
            self._state = State(RankedLinks.of(matrix))
        elif item_masks.suit(matrix) and (rows := bitsets.conflicts_by_option(matrix)) is not None:
            # Masks give the same tree as bit sets do, so a job that began with those can go on.
            self._state = State(masks=ItemMasks.of(matrix, rows, levels, sweeps=sweeps))
        else:
            built = bitsets.build_state(matrix, self.walk, in_lanes=name == LANES, sweeps=sweeps)
            self._state = State(None, None, *built)

    def run_kernel(
        self, level: int, moves: range, allowance: Allowance, room: int, limit: float
    ) -> Stopped:
        bounds = level, moves.start, moves.stop
        last, nodes, kept = search(
            *self._state, self._memo, self.walk, bounds, allowance, room, limit
        )
        total = self._memo.total(slice(level, last + 1))
        self._memo = self._memo.grown(int(last))
        return Stopped(int(last), nodes, total, kept)

    @contextmanager
    def afresh(self) -> Iterator[None]:
        kept = self._memo
        self._memo = Memo.empty(len(kept.totals), kept.salts)
        try:
            yield
        finally:
            self._memo = kept


@borrowing_kernel
def search(
    ranked: RankedLinks | None,
    masks: ItemMasks | None,
    sets: BitSets | None,
    lanes: Lanes | None,
    scores: Scores | None,
    memo: Memo,
    walk: Walk,
    bounds: tuple[int, int, int],
    allowance: Allowance,
    room: int,
    limit: float,
) -> tuple[np.uint64, int, int]:
    """Search below some moves of a node, and return the last level, the nodes and solutions kept.

    `bounds` are the node's level and the range of its moves. The first five arguments are a
    `State`, and the kernel is compiled once for each kind of that.
    """
    frames, top, first = walk.frames, np.uint64(bounds[0]), bounds[1]
    if ranked is not None:
        ranked_links.skip_to(ranked, frames[top], first)
    if masks is not None:
        item_masks.skip_to(masks, frames[top], top, first)
    if sets is not None:
        bitsets.skip_to(sets, frames[top], top, first)
    frames[top, STOP] = bounds[2]
    set_total(memo, top, 0)
    level, nodes, steps, kept, counted = top, 0, 0, 0, 0.0
    while not overflows(memo, level):
        frame, below = frames[level], level + ONE
        if frame[NEXT] == frame[STOP]:
            if level == top:
                break
            if frame[BEGAN] != NOT_REMEMBERED:
                remember(memo, frame[KEY_LOW], frame[KEY_HIGH], steps - frame[BEGAN], level)
            add_to_parent(memo, level)
            level -= ONE
            continue
        must_return = counted >= limit or memo.stores_left[0] <= 0 or is_full(walk, kept, room)
        if nodes and (must_return or spent(allowance, nodes)):
            break
        nodes += 1
        if ranked is not None:
            steps += ranked_links.descend(ranked, walk, level)
        if masks is not None:
            steps += item_masks.descend(masks, walk, level)
        if sets is not None:
            steps += bitsets.descend(sets, lanes, scores, walk, level)
        child = frames[below]
        if child[DEGREE] == 0:
            continue
        if child[DEGREE] == SOLVED:
            set_total(memo, below, 1)
            if room:
                keep_solution(walk, kept, child[CHOSEN])
                kept += 1
        else:
            if masks is not None:
                item_masks.set_key(masks, child, below)
            if sets is not None:
                bitsets.set_key(sets, scores, memo, child, below)
            low, high = child[KEY_LOW], child[KEY_HIGH]
            is_looked_up = is_worth_a_look(memo, child[CHOSEN], low)
            if not (is_looked_up and recall(memo, child[CHOSEN], low, high, below, room > 0)):
                child[BEGAN] = steps if is_looked_up else NOT_REMEMBERED
                level = below
                set_total(memo, level, 0)
                continue
        counted += memo.totals[below, 0]
        add_to_parent(memo, below)
    return level, nodes, kept
