"""Counting squares as sets of series, after Hidetoshi Mino.

Rows are chosen as an unordered set. A series that meets every row once is a transversal, and only
those can be columns or diagonals. A square with its rows and columns in no order is then a set of
transversals that share no number, and it is magic in some order if two more fit as diagonals.

Choices are extended a level at a time, by loops with few branches that depend on the data.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.decorators import inline, kernel
from ..kernels.simd.scalars import popcount, trailing_zeros
from ..kernels.simd.vectors import Vector, lane, splat
from .series_layout import Layouts, keep, lay_out
from .transversals import (
    COLUMN,
    DIAGONAL,
    DOUBLED,
    EMPTY_TAG,
    PARTNER,
    WORDS,
    Tables,
    byte,
    common,
    forms_cross,
    line,
    meeting_once,
    relate,
    set_at,
)

MOST_CHOICES = 1 << 17
"""Room for the choices at one level. No rows of order 5 have more than 114,700."""
BATCH = 4
"""The bits taken from a word at a time. Few words have more."""


class Task(NamedTuple):
    order: int
    row_series: NDArray[np.uint32]
    cross_series: NDArray[np.uint32]
    """The series that may be columns or diagonals, with their flags."""
    pivot: int
    """The bit of the number that the first row and the first column share."""
    has_givens: bool
    diagonals_alike: bool
    """Whether no given tells the diagonals apart, so that a pair could be met in both orders."""


class Queue(NamedTuple):
    """Choices waiting to be extended: a tag, and one word of the set that may extend it."""

    words: NDArray[np.int64]
    tags: NDArray[np.int64]
    """Shifted up a byte, with the index of the word's first bit in the gap."""
    choices: NDArray[np.int64]
    """The tags of the level last finished."""


def new_queue() -> Queue:
    return Queue(*np.empty((3, MOST_CHOICES), dtype=np.int64))


@inline
def enqueue(queue: Queue, length: int, tag: int, members: Vector, wide: bool) -> int:
    """Returns the queue's new length. Unless `wide`, the upper half of a set is unused."""
    for index in range(WORDS):
        if wide or index < WORDS // 2:
            word = lane(members, index)
            queue.words[np.uint64(length)] = word
            queue.tags[np.uint64(length)] = tag << 8 | 64 * index
            length += word != 0
    return length


@inline
def extend(queue: Queue, length: int) -> int:
    """Make a choice of each bit in the queue, and count them. Bits are written out in batches,
    whether there are that many or not, so the processor seldom has to guess."""
    count = 0
    for index in range(length):
        word, tag, at = np.uint64(queue.words[index]), queue.tags[index], count
        count += popcount(word)
        while True:
            for step in range(BATCH):
                queue.choices[np.uint64(at + step)] = tag | trailing_zeros(word)
                word &= word - np.uint64(1)
            if not word:
                break
            at += BATCH
    return count


@inline
def choose_lines(task: Task, tables: Tables, queue: Queue, wide: bool) -> tuple[int, int]:
    """Leave in `queue.choices` all columns with two transversals that cross as diagonals do.
    Returns the nodes and the number of choices. The last column is what the others leave."""
    columns, diagonals = set_at(tables.holders, COLUMN), set_at(tables.holders, DIAGONAL)
    queue.choices[0], count, nodes = EMPTY_TAG, 1, 0
    # Each column goes through the next number of the first row, so each set is met once.
    through, rest = task.pivot, tables.rows[0]
    for _ in range(task.order - 1):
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

    crossing, length = tables.once if task.order % 2 else tables.apart, 0
    partners = set_at(tables.holders, PARTNER)
    earlier_too = splat(0 if task.diagonals_alike else -1, WORDS)
    for index in range(count):
        tag = queue.choices[index]
        members = partners & common(tables.once, tag >> 8) & set_at(crossing, byte(tag, 0))
        members &= set_at(tables.later, byte(tag, 0)) | earlier_too
        length = enqueue(queue, length, tag, members, wide)
    count = extend(queue, length)
    return nodes + count, count


@inline
def doubled(tables: Tables, tag: int, order: int) -> int:
    """1 if a finished choice stands for its transposition too, else 0."""
    return int(tables.series[byte(tag, order)] >> DOUBLED)


@inline
def count_squares(task: Task, tables: Tables, tags: NDArray[np.int64], out: Layouts) -> None:
    """Add to `out.total` the squares that these choices of lines give."""
    finds = weight = 0
    for index in range(len(tags)):
        tag = tags[index]
        found = forms_cross(tables, tag)
        tags[np.uint64(finds)] = tag
        finds += found
        weight += found << doubled(tables, tag, task.order)
    if not task.has_givens and not len(out.squares):  # Every shuffle fits, and none is wanted.
        out.total[0] += weight * len(out.shuffles)
        return
    for tag in tags[:finds]:
        out.columns[0] = (1 << task.order * task.order) - 1
        for index in range(1, task.order):
            out.columns[index] = line(tables, tag, index + 1)
            out.columns[0] ^= out.columns[index]
        fitting = lay_out(out, tables.rows, line(tables, tag, 0), line(tables, tag, 1))
        if len(out.squares):
            keep(out, fitting)
        out.total[0] += popcount(fitting) << doubled(tables, tag, task.order)


@inline
def within(series: NDArray[np.uint32], numbers: int) -> NDArray[np.uint32]:
    kept, count = np.empty_like(series), 0
    for candidate in series:
        kept[count] = candidate
        count += candidate & numbers == candidate
    return kept[:count]


@kernel
def search(task: Task, base: int, tables: Tables, queue: Queue, out: Layouts) -> int:
    """Count into `out` the squares that have the first `base` of `tables.rows`; return the nodes
    below. Each further row is the one that holds the least number not yet used."""
    order, rows = task.order, tables.rows
    unused = np.full(order, (1 << order * order) - 1)
    for level in range(base):
        unused[level + 1] = unused[level] ^ rows[level]
    spare = within(task.row_series, unused[base])
    tried = np.zeros(order, dtype=np.int64)

    # List i has the series that meet each of the first i rows once. Those up to `listed` are fresh.
    lists = np.empty((order, len(task.cross_series)), dtype=np.uint32)
    sizes = np.full(order, len(task.cross_series))
    depth, listed, nodes = base, 0, 0
    while depth >= base:
        if depth == order - 1:
            for level in range(listed, depth):
                source = lists[level, : sizes[level]] if level else task.cross_series
                kept = tables.series if level == depth - 1 else lists[level + 1]
                sizes[level + 1] = meeting_once(source, rows[level], kept)
            listed, rows[depth] = depth, unused[depth]
            if sizes[depth]:
                relate(tables, order, sizes[depth])
                below, count = choose_lines(task, tables, queue, sizes[depth] > 32 * WORDS)
                count_squares(task, tables, queue.choices[:count], out)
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
