"""One stage of the frontier table: from the states before a square is scanned to those after.

The kernel sees 24 numbered vertices: the next RING squares of the scan, the origin and the hub. A
set of vertices is a bit mask. By the edges chosen so far, a vertex is

    bare     with no edge,
    loose    with one: it ends a fragment of the path, whose other end is its mate, or
    full     with two.

The origin and the hub begin as mates, as if an edge joined them. A tour is then a cycle through
every vertex, and a fragment may close on itself only if that leaves no vertex out.

A row of the table is a state, in three words, and the number of ways to reach it:

    word 0    │ full vertices, from bit 32 │ loose or full vertices, from bit 0 │   "degrees"
    word 1    │ mate of vertex 11 │ … │ mate of vertex 1  │ mate of vertex 0  │     5 bits each,
    word 2    │ mate of vertex 23 │ … │ mate of vertex 13 │ mate of vertex 12 │     0 unless loose
    word 3…   the count, a big integer in limbs (digits) of 32 bits, lowest first

Limbs are added without carrying, which is put off until the next stage reads them. A stage has
under 2**22 states with at most 36 successors each, so no word overflows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import Allowance
from ....kernels.decorators import abandoned, borrowing, kernel
from ....kernels.simd.arrays import prefetch
from ....kernels.simd.scalars import trailing_zeros
from ....kernels.simd.vectors import load, mask

Rows = NDArray[np.int64]
Index = NDArray[np.uint32]
State = tuple[int, int, int]

VERTICES = 24
EVERY_VERTEX = 2**VERTICES - 1
RING, ORIGIN, HUB = 22, 22, 23
OUTSIDE = (0, 1 << VERTICES, 3 << VERTICES)
"""Extra bits in `Stage.links` that stand for none, one or more neighbours beyond the window."""
FULL = 32
"""The first bit of the full vertices in word 0."""
MATE_BITS = 5
MATES_PER_WORD = 12
COUNT = 3
"""The first word of the count in a row."""
LIMB_BITS = 32
LANES = 8

ROW_BITS = 25
ROW_MASK = 2**ROW_BITS - 1
"""A place in the hash index holds a row's number plus 1 in these bits, or 0 if it is empty. The
bits above hold part of the row's hash, which spares most comparisons of states."""
MIXERS = (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F)
"""The hash's multipliers, which are odd and have no pattern to their bits."""
BUFFERED = 256
"""How many successors are gathered before they are looked up, so that their cache misses
overlap."""
SOURCE, HASH = 3, 4
"""The words after a successor's state in the buffer: the row that it came from, and its hash."""
MOST_SUCCESSORS = 36
"""The most ways in which a square can choose two edges among eight neighbours and the hub."""
UNFINISHED = -1


class Stage(NamedTuple):
    """The square that is scanned next, and the graph around it."""

    vertex: int
    neighbours: int
    """The square's neighbours that are still to be scanned."""
    links: NDArray[np.uint32]
    """For each vertex, its neighbours that are still unscanned after this stage."""
    remaining: int
    """All vertices that are unscanned after this stage, or -1 while some lie beyond the window."""


def initial_table() -> Rows:
    """Return the table before the first stage."""
    mates = HUB << MATE_BITS * (ORIGIN % MATES_PER_WORD)
    mates |= ORIGIN << MATE_BITS * (HUB % MATES_PER_WORD)
    return np.array([[1 << ORIGIN | 1 << HUB, 0, mates, 1]], np.int64)


@borrowing
def other_end(state: State, vertex: int) -> int:
    """Return the other end of a vertex's fragment. A bare vertex is a fragment by itself."""
    degrees, low, high = state
    word, place = (low, vertex) if vertex < MATES_PER_WORD else (high, vertex - MATES_PER_WORD)
    return word >> MATE_BITS * place & 2**MATE_BITS - 1 if degrees >> vertex & 1 else vertex


@borrowing
def _with_mate(state: State, vertex: int, mate: int) -> State:
    """Set the mate of a vertex. Masks pick the word, so that no jump is mispredicted."""
    degrees, low, high = state
    in_low = -(vertex < MATES_PER_WORD)
    shift = MATE_BITS * (vertex if in_low else vertex - MATES_PER_WORD)
    field, value = 2**MATE_BITS - 1 << shift, mate << shift
    return degrees, low ^ (low ^ value) & field & in_low, high ^ (high ^ value) & field & ~in_low


@borrowing
def with_edges(degrees: int, vertices: int) -> int:
    """Return the degrees once each of these vertices has one more edge."""
    return degrees | vertices | (degrees & vertices) << FULL


@borrowing
def joined(state: State, one: int, other: int) -> State:
    """Join the fragments that end in two vertices, and return the state with its new mates."""
    ends = other_end(state, one), other_end(state, other)
    state = _with_mate(_with_mate(state, one, 0), other, 0)
    return _with_mate(_with_mate(state, ends[0], ends[1]), ends[1], ends[0])


@borrowing
def _with_few_neighbours(stage: Stage, among: int) -> tuple[int, int, int]:
    """Return the vertices that have fewer than one, two and three neighbours in a set.

    Each vector handles eight vertices. `x & (x - 1)` removes one neighbour from each.
    """
    one = two = three = 0
    for first in range(0, VERTICES, LANES):
        links = load(stage.links, first, LANES) & among
        one |= mask(links == 0) << first
        links &= links - 1
        two |= mask(links == 0) << first
        three |= mask(links & (links - 1) == 0) << first
    return one, two, three


@borrowing
def is_doomed(stage: Stage, degrees: int) -> bool:
    """Tell whether a state is a dead end: a vertex cannot get two edges, or must take more."""
    full = degrees >> FULL
    loose, bare = degrees & ~full & EVERY_VERTEX, ~degrees & EVERY_VERTEX
    one, two, three = _with_few_neighbours(stage, ~full)
    if loose & one | bare & two:
        return True
    needing_every_edge = loose & two | bare & three
    one, two, three = _with_few_neighbours(stage, needing_every_edge)
    return bool(loose & ~two | bare & ~three)


@borrowing
def add_successor(buffer: Rows, size: int, state: State, source: int) -> int:
    """Add a successor to the buffer, and return the buffer's new size."""
    buffer[size, 0], buffer[size, 1], buffer[size, 2] = state
    buffer[size, SOURCE] = source
    mixed = state[0] * MIXERS[0] + state[1] * MIXERS[1] + state[2]
    buffer[size, HASH] = (mixed ^ mixed >> 32) * MIXERS[2] >> 32 & 0xFFFFFFFF
    return size + 1


@borrowing
def _expand(stage: Stage, rows: Rows, source: int, buffer: Rows, size: int) -> int:
    """Add the successors of one row to the buffer, and return the buffer's new size."""
    state = rows[source, 0], rows[source, 1], rows[source, 2]
    here = 1 << stage.vertex
    degrees = state[0] & ~(here | here << FULL)
    if state[0] & here << FULL:
        if is_doomed(stage, degrees):
            return size
        return add_successor(buffer, size, (degrees, state[1], state[2]), source)
    choices = stage.neighbours & ~(degrees >> FULL)
    while choices:
        one = trailing_zeros(choices)
        choices &= choices - 1
        # A loose square joins its own fragment to a neighbour's; a bare one joins two neighbours'.
        others = here if state[0] & here else choices
        while others:
            other = trailing_zeros(others)
            others &= others - 1
            after = with_edges(degrees, (1 << one | 1 << other) & ~here)
            if is_doomed(stage, after):
                continue
            if other_end(state, one) != other:
                _, low, high = joined(state, one, other)
                size = add_successor(buffer, size, (after, low, high), source)
            # The fragment closes into a cycle, which counts only if no vertex is left out.
            elif after >> FULL == stage.remaining:
                size = add_successor(buffer, size, (after, 0, 0), source)
    return size


@borrowing
def _row_for(successor: Rows, after: Rows, index: Index, filled: int) -> int:
    """Find a successor's state in the table. A new state is indexed as row `filled`."""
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
def merge(buffer: Rows, rows: Rows, after: Rows, index: Index, filled: int) -> int:
    """Add the buffered successors to the table. Return its number of rows, or UNFINISHED."""
    for at in range(len(buffer)):
        prefetch(index, buffer[at, HASH] & len(index) - 1)
    for at in range(len(buffer)):
        likely = (index[buffer[at, HASH] & len(index) - 1] & ROW_MASK) - 1
        prefetch(after, likely * after.shape[1])
    for at in range(len(buffer)):
        row = _row_for(buffer[at], after, index, filled)
        if row == len(after):
            return UNFINISHED
        if row == filled:
            filled += 1
            for word in range(after.shape[1]):
                after[row, word] = buffer[at, word] if word < COUNT else 0
        _add_count(rows[buffer[at, SOURCE]], after[row])
    return filled


@kernel
def advance(stage: Stage, rows: Rows, after: Rows, index: Index, allowance: Allowance) -> int:
    """Compute the next stage's table, `after`, from `rows`.

    Return its number of rows, or UNFINISHED if it overflows or the work is abandoned.
    """
    buffer = np.empty((BUFFERED + MOST_SUCCESSORS, HASH + 1), np.int64)
    source = filled = 0
    while source < len(rows) and filled != UNFINISHED:
        size = 0
        while source < len(rows) and size < BUFFERED:
            size = _expand(stage, rows, source, buffer, size)
            source += 1
        filled = (
            UNFINISHED if abandoned(allowance) else merge(buffer[:size], rows, after, index, filled)
        )
    return filled
