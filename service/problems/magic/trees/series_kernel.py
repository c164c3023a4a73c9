"""The kernel of the series tree, which follows Hidetoshi Mino's method.

1. Choose n series that share no number as the rows, in no particular order.
2. List the *transversals*: the series that share exactly one number with every row. Only these can
   be columns or diagonals.
3. Choose n transversals that share no number as the columns, again in no order.
4. Choose two more as the diagonals, and test whether some order of the rows and columns puts them
   in place. If so, that is a find.

`transversals.py` has steps 2 and 3, and the parts of step 4.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing, inline, kernel
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.shuffles import first_lanes
from ....kernels.simd.vectors import load, mask
from .series_layout import Layouts, lay_out, write_shuffles
from .transversals import (
    BOTH_DIAGONALS,
    DOUBLED,
    LANES,
    NUMBERS,
    Workspace,
    choose_columns,
    column_of,
    holds_a_pair,
    is_one_number,
    list_diagonals,
    meeting_once,
    opposite_corners,
)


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


@borrowing
def count_squares(inputs: SeriesInput, work: Workspace, listed: int, out: Layouts) -> int:
    """Add to `out.total` the squares that pairs of the listed diagonals give. Return the nodes.

    Each diagonal is paired with the next in the list, then with the one after that, and so on while
    they have the same columns. The two meet once at an odd order, and never at an even one.
    """
    # Without givens every shuffle counts, so a plain count need not lay out the squares.
    must_lay_out = inputs.has_givens or len(out.squares)
    nodes = finds = 0
    for at in range(0, listed, LANES):
        one, runs = load(work.diagonals, at, LANES), load(work.run_of, at, LANES)
        doubled = mask(column_of(work, 0, at) << 31 - DOUBLED)
        corners = opposite_corners(work, at)
        step, paired = 1, first_lanes(listed - at, LANES)
        while True:
            paired &= mask(runs == load(work.run_of, at + step, LANES))
            if not paired:
                break
            other = load(work.diagonals, at + step, LANES)
            shared = one & other & NUMBERS
            crossing = mask(is_one_number(shared)) if inputs.order % 2 else mask(shared == 0)
            fits = paired & crossing & mask((one | other) & BOTH_DIAGONALS == BOTH_DIAGONALS)
            found = fits & mask(holds_a_pair(other, corners))
            nodes += popcount(fits)
            finds += popcount(found) + popcount(found & doubled)
            while must_lay_out and found:
                _add_squares(inputs.order, work, at + trailing_zeros(found), step, out)
                found &= found - 1
            step += 1
    if not must_lay_out:
        out.total[0] += finds * len(out.shuffles)
    return nodes


@borrowing
def _add_squares(order: int, work: Workspace, at: int, step: int, out: Layouts) -> None:
    """Lay out the find that two listed diagonals make, and add its shuffles that fit the givens."""
    out.columns[0] = (1 << order * order) - 1
    for index in range(1, order):
        out.columns[index] = work.columns[index - 1, work.run_of[at]] & NUMBERS
        out.columns[0] ^= out.columns[index]
    main, anti = int(np.int64(work.diagonals[at + step])), int(np.int64(work.diagonals[at]))
    fitting = lay_out(out, work.rows, main & NUMBERS, anti & NUMBERS)
    if len(out.squares):
        write_shuffles(out, fitting)
    out.total[0] += popcount(fitting) << (work.columns[0, work.run_of[at]] >> DOUBLED)


@inline
def within(series: NDArray[np.uint32], numbers: int) -> NDArray[np.uint32]:
    """Return the series that use only these numbers."""
    kept, count = np.empty_like(series), 0
    for candidate in series:
        kept[count] = candidate
        count += candidate & numbers == candidate
    return kept[:count]


@kernel
def search(inputs: SeriesInput, base: int, work: Workspace, out: Layouts) -> int:
    """Count into `out` the squares that have the first `base` of `work.rows`; return the nodes
    below. Each further row is the one that holds the least number not yet used."""
    order, rows = inputs.order, work.rows
    unused = np.full(order, (1 << order * order) - 1)
    for level in range(base):
        unused[level + 1] = unused[level] ^ rows[level]
    spare = within(inputs.row_series, unused[base])
    tried = np.zeros(order, dtype=np.int64)

    # List i has the series that meet each of the first i rows once. Lists are rebuilt only when
    # all rows are chosen, and those up to `listed` are still valid then.
    lists = np.empty((order, len(inputs.cross_series) + LANES), dtype=np.uint32)
    lists[0, : len(inputs.cross_series)] = inputs.cross_series
    sizes = np.full(order, len(inputs.cross_series))
    depth, listed, nodes = base, 0, 0
    while depth >= base:
        if depth == order - 1:
            for level in range(listed, depth):
                kept = work.transversals if level == depth - 1 else lists[level + 1]
                sizes[level + 1] = meeting_once(lists[level], sizes[level], rows[level], kept)
            listed, rows[depth] = depth, unused[depth]
            nodes += choose_columns(work, order, sizes[depth], inputs.pivot)
            of_diagonals, diagonals = list_diagonals(work, sizes[depth])
            nodes += of_diagonals + count_squares(inputs, work, diagonals, out)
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
