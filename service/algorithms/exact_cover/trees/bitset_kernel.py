"""The fast search's loop: depth first, with forced moves made in place and counts remembered."""

import numpy as np

from ....contract.tree import Allowance
from ....kernels.decorators import borrowing, borrowing_kernel, spent
from ....kernels.random import mix
from .lane_counts import Lanes, choose_in_lanes
from .live_options import BEGAN, KEY_HIGH, KEY_LOW, SIZE, BitSets, Words, advance, rewind
from .memo import Memo, add_to_parent, is_worth_a_look, overflows, recall, remember, set_total
from .scores import CLOSED, Scores, choose_by_scores
from .solutions_kernel import is_full, keep_solution
from .walker import CHOSEN, DEGREE, ITEM, NEXT, NO_OPTION, SOLVED, STOP, Walk

NOT_REMEMBERED = -1
ONE = np.uint64(1)
"""Levels are unsigned, which spares each index a test for being negative."""


@borrowing_kernel
def search(
    sets: BitSets,
    lanes: Lanes | None,
    scores: Scores | None,
    memo: Memo,
    walk: Walk,
    bounds: tuple[int, int, int],
    allowance: Allowance,
    room: int,
    limit: float,
) -> tuple[np.uint64, int, int]:
    """It takes either lanes or scores, and is compiled for each. `bounds` are a level and a range
    of its moves. It gives the level at which it stopped, the nodes, and the solutions kept."""
    frames, top, first = walk.frames, np.uint64(bounds[0]), bounds[1]
    if first < frames[top, NEXT]:
        rewind(frames[top])
    while frames[top, NEXT] < first:
        advance(sets, frames[top], top)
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
        steps += _descend(sets, lanes, scores, walk, level)
        child = frames[below]
        if child[DEGREE] == 0:
            continue
        if child[DEGREE] == SOLVED:
            set_total(memo, below, 1)
            if room:
                keep_solution(walk, kept, child[CHOSEN])
                kept += 1
        else:
            low, high = _key(sets, scores, memo, child, below)
            is_looked_up = is_worth_a_look(memo, child[CHOSEN], low)
            if not (is_looked_up and recall(memo, child[CHOSEN], low, high, below, room > 0)):
                child[KEY_LOW], child[KEY_HIGH] = low, high
                child[BEGAN] = steps if is_looked_up else NOT_REMEMBERED
                level = below
                set_total(memo, level, 0)
                continue
        counted += memo.totals[below, 0]
        add_to_parent(memo, below)
    return level, nodes, kept


@borrowing
def _descend(
    sets: BitSets, lanes: Lanes | None, scores: Scores | None, walk: Walk, level: np.uint64
) -> int:
    """Make the next move and the forced ones after it. Give how many that is."""
    source, target, steps = level, level + ONE, 0
    child, chosen = walk.frames[target], walk.frames[level, CHOSEN]
    while True:
        frame = walk.frames[source]
        option = advance(sets, frame, source)
        walk.chosen[np.uint64(chosen)] = option
        chosen += option != NO_OPTION
        if lanes is not None:
            size, item, degree = choose_in_lanes(sets, lanes, frame, source, target, option)
        if scores is not None:
            size, item, degree = choose_by_scores(sets, scores, frame, source, target, option)
        child[SIZE], child[ITEM], child[CHOSEN] = size, item, chosen
        child[DEGREE] = child[STOP] = degree
        rewind(child)
        source, steps = target, steps + 1
        if degree != 1:
            return steps


@borrowing
def _key(
    sets: BitSets, scores: Scores | None, memo: Memo, frame: Words, level: np.uint64
) -> tuple[np.int64, np.int64]:
    """A hash of the subproblem: the live options, and what the items with a multiplicity still
    take. The open items need no mention, as each is in a live option."""
    low = high = np.uint64(0)
    for at in range(np.uint64(frame[SIZE])):
        word, bits = sets.words[level, at], np.uint64(sets.bits[level, at])
        low += mix(bits ^ memo.salts[word, 0])
        high += mix(bits ^ memo.salts[word, 1])
    if scores is not None:
        row, multiples = scores.rows[level, scores.plain :], len(scores.slack)
        for item in range(multiples):
            if row[item] < CLOSED and row[item] >> scores.index_bits:
                takes, salts = np.uint64(row[multiples + item]), memo.salts[-1 - item]
                low += mix(takes ^ salts[0])
                high += mix(takes ^ salts[1])
    return np.int64(low), np.int64(high)
