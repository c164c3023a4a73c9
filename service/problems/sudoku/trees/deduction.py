"""Removes the candidates that can be ruled out without guessing, in many grids at once.

A cell's candidates are a 16-bit set, with digit d at bit d − 1. A vector holds the same cell of
LANES unrelated grids, one in each lane. Every lane goes through the same instructions, so the rules
need no conditional jumps and never move data between lanes:

    board:  │ cell 0: grid 0, grid 1, … │ cell 1: grid 0, grid 1, … │ …

A line is a row or a column, and a band is a row or a column of boxes. The rules work on one band at
a time, and on its segments: the cells that a line shares with a box. A band of a 9×9 grid has nine
segments, numbered like this:

              box 0   box 1   box 2
    line 0  │ 0 0 0 │ 1 1 1 │ 2 2 2 │
    line 1  │ 3 3 3 │ 4 4 4 │ 5 5 5 │
    line 2  │ 6 6 6 │ 7 7 7 │ 8 8 8 │

A segment offers a digit that is a candidate in any of its cells, and owns a digit that must go in
it. No other segment of its line or its box can have a digit that it owns. This one idea covers the
techniques known as naked singles, hidden singles and locked candidates.

Removing a candidate never stops a rule from applying, unless it causes a contradiction, and every
such contradiction is reported. So a grid ends up with the same candidates whatever the order of
guesses and passes, and node counts do not depend on how a search is split.
"""

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import inline
from ....kernels.simd.vectors import VECTOR_BITS, Vector, load, mask, select, splat, store

Words = NDArray[np.uint16]

LANES = VECTOR_BITS // 16
# `notes` is a table of digit sets about the current band. Three rows have a vector for each
# segment: the digits that it offers, those that two or more of its cells offer, and those it owns.
OFFERED, REPEATED, OWNED = 0, 1, 2
# Two rows have a vector for each line or box. `_find_owners` first puts there the digits that
# several of its segments offer, and then replaces them with the digits that any of them owns.
BY_LINE, BY_BOX = 3, 4
NOTES_PER_ROW = 16
NOTES_SIZE = 5 * NOTES_PER_ROW * LANES


@inline
def apply_rules(board: Words, notes: Words, box: int, by_rows: bool) -> tuple[int, int]:
    """Apply the rules once to each horizontal band, or once to each vertical band.

    Return two bit masks of lanes: those whose grid changed, and those with a contradiction.
    """
    side = box * box
    across, along = (side, 1) if by_rows else (1, side)
    changed = wrong = _zeros()
    for band in range(box):
        corner = band * box * across
        for line in range(box):
            for part in range(box):
                first = corner + line * across + part * box * along
                wrong |= _scan_segment(board, notes, box, line * box + part, (first, along))
        wrong |= _find_owners(notes, box)
        for line in range(box):
            for part in range(box):
                first = corner + line * across + part * box * along
                lost, failed = _narrow(board, notes, box, (line, part), (first, along))
                changed |= lost
                wrong |= failed
    return mask(changed != 0), mask(wrong != 0)


@inline
def _scan_segment(
    board: Words, notes: Words, box: int, segment: int, cells: tuple[int, int]
) -> Vector:
    """Fill in a segment's notes from its cells, which are given as (first cell, step).

    The result is nonzero in lanes where the segment offers fewer digits than it has cells.
    """
    first, step = cells
    offered = repeated = owned = _zeros()
    for place in range(box):
        cell = load(board, (first + place * step) * LANES, LANES)
        repeated |= offered & cell
        offered |= cell
        owned |= cell & (without_lowest(cell) == 0)
    # A segment that offers only as many digits as it has cells owns them all.
    surplus = without_lowest_few(offered, box - 1)
    owned |= offered & (without_lowest(surplus) == 0)
    _write_note(notes, OFFERED, segment, offered)
    _write_note(notes, REPEATED, segment, repeated)
    _write_note(notes, OWNED, segment, owned)
    return surplus == 0


@inline
def _find_owners(notes: Words, box: int) -> Vector:
    """Make a segment own each digit that no other segment of its line, or of its box, offers.

    The result is nonzero in lanes where a line or box has no place for a digit, or two owners.
    """
    every_digit = (1 << box * box) - 1
    wrong = _zeros()
    for unit in range(box):
        in_line, twice_in_line = _once_and_twice(notes, OFFERED, box, unit * box, 1)
        in_box, twice_in_box = _once_and_twice(notes, OFFERED, box, unit, box)
        wrong |= (in_line & in_box) ^ every_digit
        _write_note(notes, BY_LINE, unit, twice_in_line)
        _write_note(notes, BY_BOX, unit, twice_in_box)
    for line in range(box):
        for part in range(box):
            segment = line * box + part
            elsewhere = _read_note(notes, BY_LINE, line) & _read_note(notes, BY_BOX, part)
            only_here = _read_note(notes, OFFERED, segment) & ~elsewhere
            _write_note(notes, OWNED, segment, _read_note(notes, OWNED, segment) | only_here)
    for unit in range(box):
        in_line, twice_in_line = _once_and_twice(notes, OWNED, box, unit * box, 1)
        in_box, twice_in_box = _once_and_twice(notes, OWNED, box, unit, box)
        wrong |= twice_in_line | twice_in_box
        _write_note(notes, BY_LINE, unit, in_line)
        _write_note(notes, BY_BOX, unit, in_box)
    return wrong


@inline
def _narrow(
    board: Words, notes: Words, box: int, at: tuple[int, int], cells: tuple[int, int]
) -> tuple[Vector, Vector]:
    """Remove from a segment's cells the candidates that the notes rule out.

    Return the candidates removed, and a vector that is nonzero in lanes with a contradiction.
    """
    line, part = at
    first, step = cells
    owned = _read_note(notes, OWNED, line * box + part)
    taken = _read_note(notes, BY_LINE, line) | _read_note(notes, BY_BOX, part)
    # A segment that owns as many digits as it has cells can hold no others.
    surplus = without_lowest_few(owned, box - 1)
    allowed = owned | (~taken & (surplus == 0))
    wrong = without_lowest(surplus)
    hidden_singles = owned & ~_read_note(notes, REPEATED, line * box + part)
    lost = _zeros()
    for place in range(box):
        address = (first + place * step) * LANES
        cell = load(board, address, LANES)
        forced = cell & hidden_singles
        narrowed = select(forced == 0, cell & allowed, forced)
        store(board, address, narrowed)
        lost |= cell ^ narrowed
        wrong |= without_lowest(forced) | (narrowed == 0)
    return lost, wrong


@inline
def _once_and_twice(
    notes: Words, row: int, box: int, first: int, step: int
) -> tuple[Vector, Vector]:
    """Return the digits noted for at least one, and at least two, segments of a line or box."""
    once = twice = _zeros()
    for place in range(box):
        digits = _read_note(notes, row, first + place * step)
        twice |= once & digits
        once |= digits
    return once, twice


@inline
def without_lowest(digits: Vector) -> Vector:
    """Clear the lowest set bit of each lane. The result is 0 where there was at most one."""
    return digits & (digits - 1)


@inline
def without_lowest_few(digits: Vector, how_many: int) -> Vector:
    for _ in range(how_many):
        digits = without_lowest(digits)
    return digits


@inline
def _zeros() -> Vector:
    return splat(np.uint16(0), LANES)


@inline
def _read_note(notes: Words, row: int, index: int) -> Vector:
    return load(notes, (row * NOTES_PER_ROW + index) * LANES, LANES)


@inline
def _write_note(notes: Words, row: int, index: int, digits: Vector) -> None:
    store(notes, (row * NOTES_PER_ROW + index) * LANES, digits)
