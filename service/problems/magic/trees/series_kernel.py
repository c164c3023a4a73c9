"""The kernel of the series tree, which follows Hidetoshi Mino's method.

1. Choose n series that share no number as the rows, in no particular order.
2. List the *transversals*: the series that share exactly one number with every row. Only these can
   be columns or diagonals.
3. Choose n transversals that share no number as the columns, again in no order.
4. Choose two more as the diagonals, and test whether some order of the rows and columns puts them
   in place. If so, that is a find.

Steps 3 and 4 go breadth first: every partial choice is extended by one line before any gets the
next. Such loops have few conditional jumps for the processor to mispredict. A partial choice is
packed into one integer, its *tag*, which `transversals.py` draws.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import inline, kernel
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.vectors import Vector, lane, splat
from .series_layout import Layouts, lay_out, write_shuffles
from .transversals import (
    COLUMN,
    DIAGONAL,
    DOUBLED,
    EMPTY_TAG,
    PARTNER,
    WORDS,
    Tables,
    byte,
    can_be_diagonals,
    common,
    fill_tables,
    line,
    meeting_once,
    set_at,
)

MOST_CHOICES = 1 << 17
"""The capacity for the choices at one level. No set of rows of order 5 has more than 114,700."""
BITS_AT_ONCE = 4
"""How many set bits `extend` takes from a word at a time. Few words have more."""


class SeriesInput(NamedTuple):
    """What the kernel needs to know of the order and the givens."""

    order: int
    row_series: NDArray[np.uint32]
    """The series that may be rows."""
    cross_series: NDArray[np.uint32]
    """The series that may be columns or diagonals, with their flags."""
    pivot: int
    """The bit of the number that the first row and the first column share."""
    has_givens: bool
    diagonals_alike: bool
    """Whether no given tells the diagonals apart, so that a pair could be met in both orders."""


class Queue(NamedTuple):
    """Choices waiting to be extended, each with one word of the set of lines that may come next."""

    words: NDArray[np.int64]
    tags: NDArray[np.int64]
    """Each choice's tag, shifted up a byte. The low byte is the index of the word's first bit."""
    choices: NDArray[np.int64]
    """The tags of the level last finished."""


def new_queue() -> Queue:
    return Queue(*np.empty((3, MOST_CHOICES), dtype=np.int64))


@inline
def enqueue(queue: Queue, length: int, tag: int, members: Vector, wide: bool) -> int:
    """Queue a choice once for each non-empty word of `members`, and return the new length.

    Unless `wide`, the rows have so few transversals that the upper half of a set is empty.
    """
    for index in range(WORDS):
        if wide or index < WORDS // 2:
            word = lane(members, index)
            queue.words[np.uint64(length)] = word
            queue.tags[np.uint64(length)] = tag << 8 | 64 * index
            length += word != 0
    return length


@inline
def extend(queue: Queue, length: int) -> int:
    """Write a longer choice to `queue.choices` for each set bit in the queue. Return how many.

    BITS_AT_ONCE choices are written even if the word has fewer bits, and the extra ones are then
    overwritten. That makes the loop's length easy for the processor to predict.
    """
    count = 0
    for index in range(length):
        word, tag, at = np.uint64(queue.words[index]), queue.tags[index], count
        count += popcount(word)
        while True:
            for step in range(BITS_AT_ONCE):
                queue.choices[np.uint64(at + step)] = tag | trailing_zeros(word)
                word &= word - np.uint64(1)
            if not word:
                break
            at += BITS_AT_ONCE
    return count


@inline
def choose_lines(inputs: SeriesInput, tables: Tables, queue: Queue, wide: bool) -> tuple[int, int]:
    """Fill `queue.choices` with every choice of columns and two possible diagonals.

    A diagonal meets each column once. It meets the other diagonal once at an odd order, and never
    at an even one. The last column is not chosen, since it is what the others leave. Return the
    nodes and the number of choices.
    """
    columns, diagonals = set_at(tables.holders, COLUMN), set_at(tables.holders, DIAGONAL)
    queue.choices[0], count, nodes = EMPTY_TAG, 1, 0
    # Each column goes through the next number of the first row, so each set is met once.
    through, rest = inputs.pivot, tables.rows[0]
    for _ in range(inputs.order - 1):
        holders, length = columns & set_at(tables.holders, trailing_zeros(through)), 0
        for index in range(count):
            tag = queue.choices[index]
            length = enqueue(queue, length, tag, holders & common(tables.apart, tag), wide)
        count = extend(queue, length)
        nodes += count
        rest ^= through
        through = rest & -rest

    length = 0
    for index in range(count):
        tag = queue.choices[index]
        length = enqueue(queue, length, tag, diagonals & common(tables.once, tag), wide)
    count = extend(queue, length)
    nodes += count

    crossing, length = tables.once if inputs.order % 2 else tables.apart, 0
    partners = set_at(tables.holders, PARTNER)
    earlier_too = splat(0 if inputs.diagonals_alike else -1, WORDS)
    for index in range(count):
        tag = queue.choices[index]
        members = partners & common(tables.once, tag >> 8) & set_at(crossing, byte(tag, 0))
        members &= set_at(tables.later, byte(tag, 0)) | earlier_too
        length = enqueue(queue, length, tag, members, wide)
    count = extend(queue, length)
    return nodes + count, count


@inline
def doubled(tables: Tables, tag: int, order: int) -> int:
    """Return 1 if a finished choice stands for its transposition too, and else 0."""
    return int(tables.series[byte(tag, order)] >> DOUBLED)


@inline
def count_squares(
    inputs: SeriesInput, tables: Tables, tags: NDArray[np.int64], out: Layouts
) -> None:
    """Add to `out.total` the squares that these choices of lines give."""
    finds = weight = 0
    for index in range(len(tags)):
        tag = tags[index]
        found = can_be_diagonals(tables, tag)
        tags[np.uint64(finds)] = tag
        finds += found
        weight += found << doubled(tables, tag, inputs.order)
    # Without givens every shuffle counts, so a plain count need not lay out the squares.
    if not inputs.has_givens and not len(out.squares):
        out.total[0] += weight * len(out.shuffles)
        return
    for tag in tags[:finds]:
        out.columns[0] = (1 << inputs.order * inputs.order) - 1
        for index in range(1, inputs.order):
            out.columns[index] = line(tables, tag, index + 1)
            out.columns[0] ^= out.columns[index]
        fitting = lay_out(out, tables.rows, line(tables, tag, 0), line(tables, tag, 1))
        if len(out.squares):
            write_shuffles(out, fitting)
        out.total[0] += popcount(fitting) << doubled(tables, tag, inputs.order)


@inline
def within(series: NDArray[np.uint32], numbers: int) -> NDArray[np.uint32]:
    """Return the series that use only these numbers."""
    kept, count = np.empty_like(series), 0
    for candidate in series:
        kept[count] = candidate
        count += candidate & numbers == candidate
    return kept[:count]


@kernel
def search(inputs: SeriesInput, base: int, tables: Tables, queue: Queue, out: Layouts) -> int:
    """Count into `out` the squares that have the first `base` of `tables.rows`; return the nodes
    below. Each further row is the one that holds the least number not yet used."""
    order, rows = inputs.order, tables.rows
    unused = np.full(order, (1 << order * order) - 1)
    for level in range(base):
        unused[level + 1] = unused[level] ^ rows[level]
    spare = within(inputs.row_series, unused[base])
    tried = np.zeros(order, dtype=np.int64)

    # List i has the series that meet each of the first i rows once. Lists are rebuilt only when
    # all rows are chosen, and those up to `listed` are still valid then.
    lists = np.empty((order, len(inputs.cross_series)), dtype=np.uint32)
    sizes = np.full(order, len(inputs.cross_series))
    depth, listed, nodes = base, 0, 0
    while depth >= base:
        if depth == order - 1:
            for level in range(listed, depth):
                source = lists[level, : sizes[level]] if level else inputs.cross_series
                kept = tables.series if level == depth - 1 else lists[level + 1]
                sizes[level + 1] = meeting_once(source, rows[level], kept)
            listed, rows[depth] = depth, unused[depth]
            if sizes[depth]:
                fill_tables(tables, order, sizes[depth])
                below, count = choose_lines(inputs, tables, queue, sizes[depth] > 32 * WORDS)
                count_squares(inputs, tables, queue.choices[:count], out)
                nodes += below
            depth -= 1
            continue
        least, index = unused[depth] & -unused[depth], tried[depth]
        while index < len(spare) and spare[index] & (~unused[depth] | least) != least:
            index += 1
        if index == len(spare):
            depth -= 1
            continue
        rows[depth], tried[depth], tried[depth + 1] = spare[index], index + 1, 0
        unused[depth + 1] = unused[depth] ^ rows[depth]
        listed = min(listed, depth)
        depth += 1
        nodes += 1
    return nodes
