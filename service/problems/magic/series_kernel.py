"""Counting squares as sets of series, after Hidetoshi Mino.

Rows are chosen as an unordered set. A series that meets every row once is a transversal, and only
those can be columns or diagonals. A square with its rows and columns in no order is then a set of
transversals that share no number, and it is magic in some order if two more fit as diagonals.

A series is a word:        27       26        25      24 ... 0
                        doubled  diagonal  column   bit v − 1 for each number v

There are about 77 transversals, so a set of them is a vector with a bit for each, and a choice of
them is a tag with a byte for each, the latest lowest. Unused bytes hold NOBODY:

    tag     NOBODY  NOBODY  first column  second  third  fourth  one diagonal  the other

Choices are extended a level at a time, by loops without a branch that depends on the data.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import inline, kernel
from ..simd.scalars import popcount, trailing_zeros
from ..simd.vectors import Vector, lane, load, mask, splat, store
from .series_layout import Layouts, lay_out

NUMBERS = (1 << 25) - 1
COLUMN, DIAGONAL, DOUBLED = 25, 26, 27
"""The series may be a column; may be a diagonal; counts twice as the first column."""

WORDS = 4
"""The size of a set of transversals. No rows of order 5 have more than 229."""
NOBODY = 255
"""A transversal that holds no number and suits all others."""
MOST_CHOICES = 1 << 17
"""Room for the choices at one level. No rows of order 5 have more than 114,700."""
MOST_SERIES = 1394 + 64
"""Those of order 5, and room to pad them to a whole word."""


class Task(NamedTuple):
    order: int
    row_series: NDArray[np.uint32]
    cross_series: NDArray[np.uint32]
    """The series that may be columns or diagonals, with their flags."""
    pivot: int
    """The bit of the number that the first row and the first column share."""
    given: int
    given_on_diagonals: int


class Tables(NamedTuple):
    """What is known of the rows in hand and of their transversals."""

    rows: NDArray[np.int64]
    row_of: NDArray[np.int64]
    """For each number's bit, its row."""
    series: NDArray[np.uint32]
    holders: NDArray[np.int64]
    """For each bit of a series, the set of transversals that have it."""
    apart: NDArray[np.int64]
    """For each transversal, the set that shares no number with it."""
    once: NDArray[np.int64]
    """The set that shares just one."""
    later: NDArray[np.int64]
    """The set that comes after it."""


class Queue(NamedTuple):
    """Choices waiting to be extended: a tag, and one word of the set that may extend it."""

    words: NDArray[np.int64]
    tags: NDArray[np.int64]
    """Shifted up a byte, with the index of the word's first bit in the gap."""
    choices: NDArray[np.int64]
    """The tags of the level last finished."""


def workspace() -> tuple[Tables, Queue]:
    size = 64 * WORDS
    later = np.packbits(~np.tri(size, dtype=bool), axis=1, bitorder="little").view(np.int64)
    tables = Tables(
        rows=np.zeros(5, dtype=np.int64),
        row_of=np.zeros(32, dtype=np.int64),
        series=np.zeros(size, dtype=np.uint32),
        holders=np.zeros((32, WORDS), dtype=np.int64),
        apart=np.full((size, WORDS), -1),
        once=np.full((size, WORDS), -1),
        later=later,
    )
    return tables, Queue(*np.empty((3, MOST_CHOICES), dtype=np.int64))


@inline
def byte(tag: int, index: int) -> int:
    return tag >> 8 * index & 255


@inline
def set_at(table: NDArray[np.int64], index: int) -> Vector:
    return load(table, index * WORDS, WORDS)


@inline
def common(table: NDArray[np.int64], tag: int) -> Vector:
    """What the sets of a tag's four latest transversals have in common."""
    latest = set_at(table, byte(tag, 0)) & set_at(table, byte(tag, 1))
    return latest & set_at(table, byte(tag, 2)) & set_at(table, byte(tag, 3))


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
    """Make a choice of each bit in the queue, and count them. A word gives up its lowest bit and
    goes to the back, so the processor need not guess how many bits it has."""
    head = 0
    while head < length:
        word, tag = queue.words[np.uint64(head)], queue.tags[np.uint64(head)]
        queue.choices[np.uint64(head)] = tag | trailing_zeros(word)
        word &= word - 1
        queue.words[np.uint64(length)], queue.tags[np.uint64(length)] = word, tag
        length += word != 0
        head += 1
    return length


@inline
def meeting_once(series: NDArray[np.uint32], row: int, kept: NDArray[np.uint32]) -> int:
    count = 0
    for index in range(len(series)):
        kept[np.uint64(count)] = series[index]
        count += popcount(series[index] & row) == 1
    return count


@inline
def relate(tables: Tables, order: int, count: int) -> None:
    """Fill the tables from the rows and their first `count` transversals."""
    for row in tables.rows[:order]:
        rest = row
        for _ in range(order):
            tables.row_of[trailing_zeros(rest)] = row
            rest &= rest - 1

    words = (count + 63) >> 6
    for bit in range(DIAGONAL + 1):
        store(tables.holders, bit * WORDS, splat(0, WORDS))
    for word in range(words):
        chunk = load(tables.series, 64 * word, 64)
        for bit in range(DIAGONAL + 1):
            tables.holders[bit, word] = mask(chunk << 31 - bit)
    beyond = set_at(tables.later, count - 1)
    for flag in (COLUMN, DIAGONAL):
        store(tables.holders, flag * WORDS, set_at(tables.holders, flag) & ~beyond)

    for index in range(count):
        rest = np.int64(tables.series[index])
        met = twice = splat(0, WORDS)
        for _ in range(order):
            holders = set_at(tables.holders, trailing_zeros(rest))
            twice |= met & holders
            met |= holders
            rest &= rest - 1
        store(tables.apart, index * WORDS, ~met)
        store(tables.once, index * WORDS, met & ~twice)


@inline
def choose_lines(task: Task, tables: Tables, queue: Queue, wide: bool) -> tuple[int, int]:
    """Leave in `queue.choices` all columns with two transversals that cross as diagonals do.
    Returns the nodes and the number of choices. The last column is what the others leave."""
    columns, diagonals = set_at(tables.holders, COLUMN), set_at(tables.holders, DIAGONAL)
    queue.choices[0], count, nodes = -1, 1, 0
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
    for index in range(count):
        tag = queue.choices[index]
        partners = set_at(crossing, byte(tag, 0)) & set_at(tables.later, byte(tag, 0)) & diagonals
        length = enqueue(queue, length, tag, partners & common(tables.once, tag >> 8), wide)
    count = extend(queue, length)
    return nodes + count, count


@inline
def line(tables: Tables, tag: int, index: int) -> int:
    return int(np.int64(tables.series[byte(tag, index)])) & NUMBERS


@inline
def forms_cross(tables: Tables, tag: int) -> bool:
    """Whether some order of the rows and columns makes diagonals of the tag's latest two.

    It does if their numbers, the centre aside, are the corners of rectangles:      a . . . b
    a column that holds a and b' needs a column that holds b and a'.                . . . . .
    Up to order 5, if one rectangle closes then so does the other.                  b'. . . a'
    """
    one, other, column = line(tables, tag, 0), line(tables, tag, 1), line(tables, tag, 2)
    spare = line(tables, tag, 3)
    column = spare if column & one & other else column
    corners = tables.row_of[trailing_zeros(column & one)] & other
    corners |= tables.row_of[trailing_zeros(column & other)] & one
    split = 0
    for index in range(2, 6):
        split |= popcount(line(tables, tag, index) & corners)
    return not split & 1


@inline
def count_squares(task: Task, tables: Tables, tags: NDArray[np.int64], out: Layouts) -> None:
    """Add to `out.count` the squares that these choices of lines give."""
    finds = weight = 0
    for index in range(len(tags)):
        tag = tags[index]
        crossed = (line(tables, tag, 0) | line(tables, tag, 1)) & task.given
        found = forms_cross(tables, tag) & (crossed == task.given_on_diagonals)
        tags[np.uint64(finds)] = tag
        finds += found
        weight += found << (tables.series[byte(tag, task.order)] >> DOUBLED)
    if not task.given and not len(out.squares):
        out.count[0] += weight * len(out.shuffles)
        return
    for tag in tags[:finds]:
        out.columns[0] = (1 << task.order * task.order) - 1
        for index in range(1, task.order):
            out.columns[index] = line(tables, tag, index + 1)
            out.columns[0] ^= out.columns[index]
        lay_out(out, tables.rows, line(tables, tag, 0), line(tables, tag, 1))


@kernel
def search(task: Task, depth: int, tables: Tables, queue: Queue, out: Layouts) -> int:
    """Count into `out` the squares that have the first `depth` of `tables.rows`; return the nodes
    below. Each further row is the one that holds the least number not yet used."""
    order, rows, base = task.order, tables.rows, depth
    unused = np.full(order + 1, (1 << order * order) - 1)
    for level in range(depth):
        unused[level + 1] = unused[level] ^ rows[level]
    spare = np.empty_like(task.row_series)
    spares = 0
    for series in task.row_series:
        spare[spares] = series
        spares += series & unused[depth] == series

    # Level i lists the series that meet each of the first i rows once.
    lists = np.empty((order, MOST_SERIES), dtype=np.uint32)
    sizes = np.full(order, len(task.cross_series))
    for index, series in enumerate(task.cross_series):
        lists[0, index] = series
    tried = np.zeros(order, dtype=np.int64)
    listed = nodes = 0
    while depth >= base:
        if depth == order - 1:
            for level in range(listed, depth):
                kept = tables.series if level == depth - 1 else lists[level + 1]
                sizes[level + 1] = meeting_once(lists[level, : sizes[level]], rows[level], kept)
            listed, rows[depth] = depth, unused[depth]
            if sizes[depth]:
                relate(tables, order, sizes[depth])
                below, count = choose_lines(task, tables, queue, sizes[depth] > 32 * WORDS)
                count_squares(task, tables, queue.choices[:count], out)
                nodes += below
            depth -= 1
            continue
        least, index = unused[depth] & -unused[depth], tried[depth]
        while index < spares and spare[index] & (~unused[depth] | least) != least:
            index += 1
        if index == spares:
            depth -= 1
            continue
        rows[depth], tried[depth], tried[depth + 1] = spare[index], index + 1, 0
        unused[depth + 1] = unused[depth] ^ rows[depth]
        listed = min(listed, depth)
        depth += 1
        nodes += 1
    return nodes
