"""Choosing columns and diagonals among the *transversals*: the series that meet each row once.

A series is a 32-bit word, with flags above its numbers:

    bit      28       27        26       25     24 ... 0
           doubled  partner  diagonal  column   bit v − 1 for each number v

A set of rows of order 5 has about 77 transversals. That is so few that the quickest way to find
those which fit is to test them all, a vector at a time, and keep them by `compress`. The search
goes breadth first, so its loops are long and have no jump for the processor to mispredict.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing
from ....kernels.simd.scalars import popcount
from ....kernels.simd.shuffles import compress, first_lanes, permute
from ....kernels.simd.vectors import VECTOR_BITS, Vector, load, mask, select, splat, store

Series = NDArray[np.uint32]

NUMBERS = (1 << 25) - 1
COLUMN, DIAGONAL, PARTNER, DOUBLED = range(25, 29)
"""The bits of the flags. The first three say that the givens let a series be a column, one diagonal
or the other. With DOUBLED, it counts twice as the first column."""
BOTH_DIAGONALS = 1 << DIAGONAL | 1 << PARTNER

LANES = VECTOR_BITS // 32
MOST_TRANSVERSALS = 256
"""No set of rows of order 5 has more than 229."""
MOST_CHOICES = 120_000
"""The capacity for the choices at one level. No set of rows of order 5 has more than 114,700."""
CHOSEN_COLUMNS = 4
"""The most columns that are chosen. The last is not, since it is what the others leave."""


class Workspace(NamedTuple):
    """The chosen rows, and the choices that they allow."""

    rows: NDArray[np.int64]
    transversals: Series
    candidates: Series
    """The transversals that may be the line which is being chosen."""
    used: Series
    """For each choice of some columns, their numbers. Choice 0 has none."""
    parents: Series
    """For each choice of columns, the index of the choice that lacks its latest column."""
    level_starts: NDArray[np.int64]
    """Where the choices of 0, 1, 2, 3 and 4 columns begin, and where the last end."""
    crossing: Series
    """For each first column, the possible diagonals that meet it once, and then zeros."""
    diagonals: Series
    """The series that meet every column once, for one choice of columns after another."""
    run_of: Series
    """For each of the `diagonals`, the number of its *run*: those that have the same columns."""
    columns: Series
    """Four of the columns of each run."""


def new_workspace() -> Workspace:
    def series(*shape: int) -> Series:
        return np.zeros(shape, np.uint32)

    lines, choices = MOST_TRANSVERSALS + LANES, CHOSEN_COLUMNS * MOST_CHOICES
    return Workspace(
        rows=np.zeros(CHOSEN_COLUMNS + 1, np.int64),
        transversals=series(lines),
        candidates=series(lines),
        used=series(choices),
        parents=series(choices),
        level_starts=np.zeros(CHOSEN_COLUMNS + 2, np.int64),
        crossing=series(lines, 2 * lines),
        diagonals=series(MOST_CHOICES),
        run_of=series(MOST_CHOICES),
        columns=series(CHOSEN_COLUMNS, MOST_CHOICES),
    )


@borrowing
def is_one_number(numbers: Vector) -> Vector:
    return (numbers != 0) & (numbers & numbers - 1 == 0)


@borrowing
def meeting_once(series: Series, count: int, row: int, kept: Series) -> int:
    """Copy those of the first `count` series that share just one number with a row. Count them."""
    end = 0
    for at in range(0, count, LANES):
        some = load(series, at, LANES)
        fits = mask(is_one_number(some & row)) & first_lanes(count - at, LANES)
        store(kept, end, compress(some, fits))
        end += popcount(fits)
    return end


@borrowing
def _list_candidates(work: Workspace, count: int, number: int, flags: int) -> int:
    """List the transversals that have one of these flags, and one of these numbers. Count them."""
    end = 0
    for at in range(0, count, LANES):
        some = load(work.transversals, at, LANES)
        fits = mask((some & number != 0) & (some & flags != 0)) & first_lanes(count - at, LANES)
        store(work.candidates, end, compress(some, fits))
        end += popcount(fits)
    return end


@borrowing
def choose_columns(work: Workspace, order: int, count: int, pivot: int) -> int:
    """Make every choice of columns from `count` transversals, and return the nodes.

    A smaller order fills its last levels with an empty column.
    """
    used, starts, end = work.used, work.level_starts, 1
    # Each column goes through the next number of the first row, so each set is met once.
    through, rest = pivot, work.rows[0]
    for level in range(1, CHOSEN_COLUMNS + 1):
        first, last = np.uint64(starts[level - 1]), np.uint64(end)
        starts[level], candidates, work.candidates[0] = end, 1, 0
        if level < order:
            candidates = _list_candidates(work, count, through, 1 << COLUMN)
        for at in range(0, candidates, LANES):
            columns = load(work.candidates, at, LANES) & (NUMBERS | 1 << DOUBLED)
            inside = first_lanes(candidates - at, LANES)
            for choice in range(first, last):
                fits = mask(columns & used[choice] == 0) & inside
                store(used, end, compress(columns | used[choice], fits))
                store(work.parents, end, splat(np.uint32(choice), LANES))
                end += popcount(fits)
        rest ^= through
        through = rest & -rest
    starts[CHOSEN_COLUMNS + 1] = end
    return int(starts[order]) - 1


@borrowing
def _list_crossing(work: Workspace, count: int) -> int:
    """Fill `work.crossing` for each first column, and return the length of its longest list."""
    candidates, longest = _list_candidates(work, count, NUMBERS, BOTH_DIAGONALS), 0
    for first in range(1, work.level_starts[2]):
        kept, column = work.crossing[first], np.int64(work.used[first]) & NUMBERS
        end = meeting_once(work.candidates, candidates, int(column), kept)
        for at in range(0, candidates, LANES):
            store(kept, end + at, splat(np.uint32(0), LANES))
        longest = max(longest, end)
    return longest


@borrowing
def list_diagonals(work: Workspace, count: int) -> tuple[int, int]:
    """List the possible diagonals of each choice of columns that has two or more.

    Return the nodes, which are those with the flag DIAGONAL, and the length of the list.
    """
    longest, used, parents = _list_crossing(work, count), work.used, work.parents
    nodes = end = runs = 0
    for fourth in range(np.uint64(work.level_starts[-2]), np.uint64(work.level_starts[-1])):
        third = parents[fourth]
        second = parents[third]
        first = parents[second]
        last, start = np.uint32(NUMBERS & ~used[fourth]), end
        a, b = used[first], np.uint32(used[second] ^ used[first])
        c = np.uint32(used[third] ^ used[second]) or last
        d = np.uint32(used[fourth] ^ used[third]) or last
        # A series has as many numbers as there are columns, so one that meets all meets each once.
        for at in range(0, longest, LANES):
            some = load(work.crossing[first], at, LANES)
            fits = mask((some & b != 0) & (some & c != 0) & (some & d != 0) & (some & last != 0))
            store(work.diagonals, end, compress(some, fits))
            end += popcount(fits)
            nodes += popcount(fits & mask(some << 31 - DIAGONAL))
        at = start
        while True:
            store(work.run_of, at, splat(np.uint32(runs), LANES))
            at += LANES
            if at >= end:
                break
        for index, column in enumerate((a, b, c, d)):
            work.columns[index, np.uint64(runs)] = column
        is_kept = end - start > 1
        end, runs = end if is_kept else start, runs + is_kept
    store(work.run_of, end, splat(np.uint32(runs), LANES))
    return nodes, end


@borrowing
def column_of(work: Workspace, index: int, at: int) -> Vector:
    """Return one of the columns of each of some listed diagonals."""
    first = work.run_of[at]
    return permute(load(work.columns[index], first, LANES), load(work.run_of, at, LANES) - first)


@borrowing
def _column_and_row(work: Workspace, index: int, at: int) -> tuple[Vector, Vector]:
    """Return one column of some listed diagonals, and the row in which each diagonal meets it."""
    column = column_of(work, index, at) & NUMBERS
    number = column & load(work.diagonals, at, LANES)
    found = splat(np.uint32(work.rows[0]), LANES)
    for later in range(1, CHOSEN_COLUMNS + 1):
        row = splat(np.uint32(work.rows[later]), LANES)
        found = select(row & number != 0, row, found)
    return column, found


@borrowing
def _corners(one: tuple[Vector, Vector], other: tuple[Vector, Vector]) -> Vector:
    return one[0] & other[1] | other[0] & one[1]


@borrowing
def opposite_corners(work: Workspace, at: int) -> tuple[Vector, ...]:
    """Return, for some listed diagonals, the pairs of numbers of which a partner must hold one.

    Some order of the rows and columns makes diagonals of two series if their         a . . . b
    numbers, the centre aside, are the corners of rectangles: a and a' then           . . . . .
    need b and b'. Up to order 5, if one rectangle closes then so does the other,     b'. . . a'
    and one of the two lies within any four columns.
    """
    a, b = _column_and_row(work, 0, at), _column_and_row(work, 1, at)
    c, d = _column_and_row(work, 2, at), _column_and_row(work, 3, at)
    return (
        _corners(a, b), _corners(a, c), _corners(a, d),
        _corners(b, c), _corners(b, d), _corners(c, d),
    )  # fmt: skip


@borrowing
def holds_a_pair(series: Vector, pairs: tuple[Vector, ...]) -> Vector:
    holds = splat(np.uint32(0), LANES)
    for pair in pairs:
        holds |= pair & ~series == 0
    return holds
