"""One stage of the frontier table: from the states before a square to those after it.

The next RING squares of the sweep, the origin and the hub each have a slot. A vertex is bare (no
edge yet), loose (one: it ends a fragment, whose other end is its mate) or full (two). The origin
and the hub begin as mates, so a path between them closes one cycle through everything.

A row of the table is a state and its count:

    word 0    │ full: a bit a slot, from bit 32 │ touched (loose or full): a bit a slot │
    word 1    │ mate of slot 11 │ … │ mate of slot 1 │ mate of slot 0 │    5 bits each,
    word 2    │ mate of slot 23 │ … │ mate of slot 13│ mate of slot 12│    0 unless loose
    word 3…   the count, in limbs of 32 bits, lowest first

Limbs are added without carries, which wait for the next stage. A stage has under 2**22 states
with at most 36 successors each, so no word overflows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..contract.tree import Allowance
from ..kernels.decorators import abandoned, borrowing, kernel
from ..kernels.simd.prefetch import prefetch
from ..kernels.simd.scalars import trailing_zeros
from ..kernels.simd.vectors import load, mask

Rows = NDArray[np.int64]
Index = NDArray[np.uint32]
State = tuple[int, int, int]

SLOTS = 24
EVERY_SLOT = 2**SLOTS - 1
RING, ORIGIN, HUB = 22, 22, 23
OUTSIDE = (0, 1 << SLOTS, 3 << SLOTS)
"""Further bits of `Stage.links`, for none, one and more neighbours that have no slot yet."""
FULL = 32
MATE_BITS = 5
MATES_PER_WORD = 12
COUNT = 3
LIMB_BITS = 32
LANES = 8

INDEX_BITS = 23
ROW_MASK = 2**INDEX_BITS - 1
"""An entry of the hash index is a row's number plus 1, under bits of its hash that spare most
comparisons. 0 is an empty place."""
MIXERS = (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F)
"""Odd multipliers with no pattern to their bits."""
BATCH = 256
"""Successors are gathered before they are looked up, so that their cache misses overlap."""
SOURCE, HASH = 3, 4
"""What follows the state of a successor in a batch: the row that it came from, and its hash."""
MOST_SUCCESSORS = 36
"""The pairs among eight neighbours and the hub."""
UNFINISHED = -1


class Stage(NamedTuple):
    """One square of the sweep. Sets of slots are bits."""

    slot: int
    neighbours: int
    """Those that are still to be swept."""
    links: NDArray[np.uint32]
    """For each slot, its neighbours that are left after this stage."""
    remaining: int
    """Every vertex that is left after this stage, or -1 while some have no slot."""


def opening() -> Rows:
    """The table before the first stage."""
    mates = HUB << MATE_BITS * (ORIGIN % MATES_PER_WORD)
    mates |= ORIGIN << MATE_BITS * (HUB % MATES_PER_WORD)
    return np.array([[1 << ORIGIN | 1 << HUB, 0, mates, 1]], np.int64)


@borrowing
def _end(state: State, slot: int) -> int:
    """The other end of a vertex's fragment. A bare vertex is a fragment by itself."""
    degrees, low, high = state
    word, place = (low, slot) if slot < MATES_PER_WORD else (high, slot - MATES_PER_WORD)
    return word >> MATE_BITS * place & 2**MATE_BITS - 1 if degrees >> slot & 1 else slot


@borrowing
def _with_mate(state: State, slot: int, mate: int) -> State:
    degrees, low, high = state
    in_low = -(slot < MATES_PER_WORD)
    shift = MATE_BITS * (slot if in_low else slot - MATES_PER_WORD)
    field, value = 2**MATE_BITS - 1 << shift, mate << shift
    return degrees, low ^ (low ^ value) & field & in_low, high ^ (high ^ value) & field & ~in_low


@borrowing
def _with_edges(degrees: int, slots: int) -> int:
    """The degrees once each of these slots has one more edge."""
    return degrees | slots | (degrees & slots) << FULL


@borrowing
def _joined(state: State, one: int, other: int) -> State:
    """The mates once the fragments that end in two slots are joined there."""
    ends = _end(state, one), _end(state, other)
    state = _with_mate(_with_mate(state, one, 0), other, 0)
    return _with_mate(_with_mate(state, ends[0], ends[1]), ends[1], ends[0])


@borrowing
def _fewer(stage: Stage, among: int) -> tuple[int, int, int]:
    """The slots with fewer than one, two and three neighbours in a set, eight slots at a time."""
    one = two = three = 0
    for first in range(0, SLOTS, LANES):
        links = load(stage.links, first, LANES) & among
        one |= mask(links == 0) << first
        links &= links - 1
        two |= mask(links == 0) << first
        three |= mask(links & (links - 1) == 0) << first
    return one, two, three


@borrowing
def _is_doomed(stage: Stage, degrees: int) -> bool:
    """Whether a vertex cannot get the edges that it lacks, or is forced to take more."""
    full = degrees >> FULL
    loose, bare = degrees & ~full & EVERY_SLOT, ~degrees & EVERY_SLOT
    one, two, three = _fewer(stage, ~full)
    if loose & one | bare & two:
        return True
    needing_every_edge = loose & two | bare & three
    one, two, three = _fewer(stage, needing_every_edge)
    return bool(loose & ~two | bare & ~three)


@borrowing
def _note(batch: Rows, size: int, state: State, source: int) -> int:
    """Add a successor to the batch, and return its new size."""
    batch[size, 0], batch[size, 1], batch[size, 2] = state
    batch[size, SOURCE] = source
    mixed = state[0] * MIXERS[0] + state[1] * MIXERS[1] + state[2]
    batch[size, HASH] = (mixed ^ mixed >> 32) * MIXERS[2] >> 32 & 0xFFFFFFFF
    return size + 1


@borrowing
def _expand(stage: Stage, rows: Rows, source: int, batch: Rows, size: int) -> int:
    """Add the successors of one row to the batch, and return its new size."""
    state = rows[source, 0], rows[source, 1], rows[source, 2]
    here = 1 << stage.slot
    degrees = state[0] & ~(here | here << FULL)
    if state[0] & here << FULL:
        if _is_doomed(stage, degrees):
            return size
        return _note(batch, size, (degrees, state[1], state[2]), source)
    choices = stage.neighbours & ~(degrees >> FULL)
    while choices:
        one = trailing_zeros(choices)
        choices &= choices - 1
        # A loose square joins its own fragment to a neighbour's; a bare one joins two neighbours'.
        others = here if state[0] & here else choices
        while others:
            other = trailing_zeros(others)
            others &= others - 1
            after = _with_edges(degrees, (1 << one | 1 << other) & ~here)
            if _is_doomed(stage, after):
                continue
            if _end(state, one) != other:
                _, low, high = _joined(state, one, other)
                size = _note(batch, size, (after, low, high), source)
            elif after >> FULL == stage.remaining:
                size = _note(batch, size, (after, 0, 0), source)
    return size


@borrowing
def _row_for(successor: Rows, after: Rows, index: Index, filled: int) -> int:
    """The row that has a successor's state. If there is none, index it as row `filled`."""
    place, tag = successor[HASH] & len(index) - 1, successor[HASH] & ~ROW_MASK
    while index[place]:
        if index[place] & ~ROW_MASK == tag:
            row: int = (index[place] & ROW_MASK) - 1
            difference = 0
            for word in range(COUNT):
                difference |= after[row, word] ^ successor[word]
            if not difference:
                return row
        place = place + 1 & len(index) - 1
    index[place] = tag | filled + 1
    return filled


@borrowing
def _add_count(source: Rows, target: Rows) -> None:
    carry = 0
    for word in range(COUNT, len(source)):
        limb = source[word] + carry
        target[word] += limb & 2**LIMB_BITS - 1
        carry = limb >> LIMB_BITS
    target[-1] += carry


@borrowing
def _merge(batch: Rows, rows: Rows, after: Rows, index: Index, filled: int) -> int:
    """Add a batch to the table. Returns how many rows that now has, or UNFINISHED."""
    for at in range(len(batch)):
        prefetch(index, batch[at, HASH] & len(index) - 1)
    for at in range(len(batch)):
        likely = (index[batch[at, HASH] & len(index) - 1] & ROW_MASK) - 1
        prefetch(after, likely * after.shape[1])
    for at in range(len(batch)):
        row = _row_for(batch[at], after, index, filled)
        if row == len(after):
            return UNFINISHED
        if row == filled:
            filled += 1
            for word in range(after.shape[1]):
                after[row, word] = batch[at, word] if word < COUNT else 0
        _add_count(rows[batch[at, SOURCE]], after[row])
    return filled


@kernel
def advance(stage: Stage, rows: Rows, after: Rows, index: Index, allowance: Allowance) -> int:
    """Fill `after` from `rows`. Returns its rows, or UNFINISHED if it is full or abandoned."""
    batch = np.empty((BATCH + MOST_SUCCESSORS, HASH + 1), np.int64)
    source = filled = 0
    while source < len(rows) and filled != UNFINISHED:
        size = 0
        while source < len(rows) and size < BATCH:
            size = _expand(stage, rows, source, batch, size)
            source += 1
        filled = (
            UNFINISHED if abandoned(allowance) else _merge(batch[:size], rows, after, index, filled)
        )
    return filled
