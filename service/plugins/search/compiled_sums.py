"""Sums of weights by a statistic, exact at any size, as a kernel keeps them.

A hash table has a *row* for each value of the statistic. The sums are *terms* on a stack,
so that each open level of a search has just the values that it has met:

    row:   | its topmost term | a small sum | the statistic's integers … |
    term:  | its row | the next term of that row, further down | limb 0, limb 1, … |

A sum is a row of limbs of LIMB_BITS, the lowest first, and the last has its sign. Without a memo
there is only level 0, and a sum stays in its row for as long as it is small, which is quicker.
Without a statistic, all solutions have the value 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...contract.counts import MOST_VALUES, CountsBy, Statistic
from ...errors import InputError
from ...kernels.decorators import borrowing
from ...kernels.simd.scalars import unlikely
from ..compiled.marked_results import MOST_INTEGERS, as_weight, is_tuple, write_statistic
from ..compiled.overflow import add
from .plain_sums import TOO_MANY_VALUES

Integers = NDArray[np.int64]

LIMB_BITS = 57
"""This leaves room for the carries, and for the six bits that `compiled_memo.py` adds."""
LIMB_MASK = (1 << LIMB_BITS) - 1
LARGEST_LAST_LIMB = 1 << 48
"""Past this, terms need another limb. Closing every open level on the way out cannot overflow."""
SMALL_SUM, INTEGERS = np.uint64(1), np.uint64(2)
ROW, PREVIOUS, LIMBS = range(3)
EMPTY, NO_TERM, FIRST_TERM = range(3)
"""A row's topmost term is EMPTY if the row is unused, and NO_TERM if its value is not on the
stack."""
ROW_BITS = 18
ROW_MASK = np.uint64((1 << ROW_BITS) - 1)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
TOP, VALUES, TUPLE_LENGTH, NEEDS_LIMB, NEEDS_ROOM = COUNTERS = range(5)
"""The entries of `counters`. TUPLE_LENGTH is 0 if the statistic is one integer."""


class Sums(NamedTuple):
    rows: Integers
    terms: Integers
    starts: Integers
    """The first term of each level."""
    statistic: Integers
    """The integers of the solution that is being added."""
    counters: Integers


class CompiledSums:
    """The owner of a kernel's `Sums`, which reads them and gives them room."""

    def __init__(self, levels: int) -> None:
        self.arrays = Sums(
            np.zeros((int(INTEGERS) + MOST_INTEGERS) << ROW_BITS, np.int64),
            np.empty((3 * MOST_VALUES, LIMBS + 2), np.int64),
            np.full(levels, FIRST_TERM),
            np.zeros(MOST_INTEGERS, np.int64),
            np.zeros(len(COUNTERS), np.int64),
        )
        self.arrays.counters[TOP] = FIRST_TERM
        self._values: dict[int, Statistic] = {}

    def clear(self) -> None:
        rows, terms, _, _, counters = self.arrays
        in_use = terms[FIRST_TERM : counters[TOP], ROW]
        rows[in_use], rows[in_use + int(SMALL_SUM)], counters[TOP] = NO_TERM, 0, FIRST_TERM

    def total(self) -> CountsBy:
        """Add up the terms of all open levels."""
        terms, total = self.arrays.terms[FIRST_TERM : self.arrays.counters[TOP]], CountsBy()
        small_sums = self.arrays.rows[terms[:, ROW] + int(SMALL_SUM)].tolist()
        for (row, _, *limbs), small_sum in zip(terms.tolist(), small_sums, strict=True):
            value = self._values[row] if row in self._values else self._read_value(row)
            total[value] = total.get(value, 0) + from_limbs(limbs) + small_sum
        return total

    def make_room(self) -> None:
        terms, counters = self.arrays.terms, self.arrays.counters
        top, width = counters[TOP], terms.shape[1]
        wider = width + width // 2 if counters[NEEDS_LIMB] else width
        grown = np.zeros((max(len(terms), 2 * top + 3 * MOST_VALUES), wider), np.int64)
        grown[:top, :width] = terms[:top]
        self.arrays = self.arrays._replace(terms=grown)
        counters[NEEDS_LIMB] = counters[NEEDS_ROOM] = 0

    def _read_value(self, row: int) -> Statistic:
        length = self.arrays.counters[TUPLE_LENGTH]
        integers = self.arrays.rows[row + int(INTEGERS) :][: max(length, 1)].tolist()
        self._values[row] = tuple(integers) if length else integers[0]
        return self._values[row]


def from_limbs(limbs: list[int]) -> int:
    number = 0
    for limb in reversed(limbs):
        number = (number << LIMB_BITS) + limb
    return number


@borrowing
def add_to_row(sums: Sums, statistic: Any, weight: Any) -> None:
    """Add a solution to the sums of a search that has no memo."""
    rows, number = sums.rows, as_weight(weight)
    length = write_statistic(sums.statistic, statistic)
    row = _row_in(_hash(sums, length) & ROW_MASK, length)
    if unlikely(not _holds_statistic(sums, row, length)) or unlikely(rows[row] < FIRST_TERM):
        row = _row_of(sums, statistic)
        _term_of(sums, row, 0)
    small_sum, overflows = add(rows[row + SMALL_SUM], number)
    if unlikely(overflows):
        _add_integer(sums, np.uint64(rows[row]), number)
    else:
        rows[row + SMALL_SUM] = small_sum


@borrowing
def add_to_level(sums: Sums, level: Any, statistic: Any, weight: Any) -> None:
    _add_integer(sums, _term_of(sums, _row_of(sums, statistic), level), as_weight(weight))


@borrowing
def open_sums(sums: Sums, level: Any) -> None:
    sums.starts[level] = top = sums.counters[TOP]
    if top + 2 * MOST_VALUES > len(sums.terms):  # This level and its parent may each gain so many.
        sums.counters[NEEDS_ROOM] = 1


@borrowing
def close_sums(sums: Sums, level: Any) -> None:
    """Move the terms of the topmost level to its parent."""
    terms, top, parents = sums.terms, sums.starts[level], sums.starts[level - np.uint64(1)]
    for term in range(top, sums.counters[TOP]):
        row, previous = terms[term, ROW], terms[term, PREVIOUS]
        if previous >= parents:
            _add_limbs(sums, previous, terms[term, LIMBS:])
            sums.rows[row] = previous
        else:
            for column in range(terms.shape[1]):
                terms[top, column] = terms[term, column]
            sums.rows[row] = top
            top += 1
    sums.counters[TOP] = top


# A *record* is a level's sums as the memo keeps them:  | terms | limbs | row, limbs … | row, … |


@borrowing
def record_length(sums: Sums, level: Any) -> int:
    return int(2 + (sums.counters[TOP] - sums.starts[level]) * (1 + sums.terms.shape[1] - LIMBS))


@borrowing
def write_record(sums: Sums, level: Any, record: Integers) -> None:
    terms, limbs, at = sums.terms, sums.terms.shape[1] - LIMBS, 2
    record[0], record[1] = sums.counters[TOP] - sums.starts[level], limbs
    for term in range(sums.starts[level], sums.counters[TOP]):
        record[at] = terms[term, ROW]
        for limb in range(limbs):
            record[at + 1 + limb] = terms[term, LIMBS + limb]
        at += 1 + limbs


@borrowing
def add_record(sums: Sums, level: Any, record: Integers) -> None:
    for number in range(record[0]):
        at = 2 + number * (1 + record[1])
        _add_limbs(sums, _term_of(sums, record[at], level), record[at + 1 : at + 1 + record[1]])


@borrowing
def matches_record(sums: Sums, level: Any, record: Integers) -> bool:
    """Compare the topmost level with a record by a checksum, as their terms may be in any order."""
    terms, balance = sums.terms, np.uint64(0)
    for term in range(sums.starts[level], sums.counters[TOP]):
        balance += _checksum(terms[term, ROW], terms[term, LIMBS], terms[term, LIMBS + 1])
    for number in range(record[0]):
        at = 2 + number * (1 + record[1])
        balance -= _checksum(record[at], record[at + 1], record[at + 2])
    return bool(balance == 0)


@borrowing
def _checksum(row: Any, lowest_limb: Any, next_limb: Any) -> Any:
    mixed = np.uint64(row) * GOLDEN_RATIO
    factor = mixed ^ mixed >> np.uint64(29) | np.uint64(1)
    return factor * (np.uint64(lowest_limb) + (np.uint64(next_limb) << np.uint64(LIMB_BITS)))


@borrowing
def _row_of(sums: Sums, statistic: Any) -> Any:
    """Return the index in `rows` at which a statistic's row begins. Add the row if it is new."""
    rows, integers = sums.rows, sums.statistic
    length = write_statistic(integers, statistic)
    hashed = _hash(sums, length)
    slot = hashed & ROW_MASK  # Most statistics are small, and so lie close together in the cache.
    while True:
        row = _row_in(slot, length)
        if rows[row] == EMPTY:
            break
        if _holds_statistic(sums, row, length):
            return row
        slot = slot + (hashed * GOLDEN_RATIO >> np.uint64(40) | np.uint64(1)) & ROW_MASK
    if sums.counters[VALUES] == MOST_VALUES:
        raise InputError(TOO_MANY_VALUES)
    sums.counters[VALUES] += 1
    sums.counters[TUPLE_LENGTH] = length if is_tuple(statistic) else 0
    rows[row] = NO_TERM
    for at in range(length):
        rows[row + INTEGERS + np.uint64(at)] = integers[at]
    return row


@borrowing
def _hash(sums: Sums, length: int) -> Any:
    hashed = np.uint64(0)
    for at in range(length):
        hashed = hashed * GOLDEN_RATIO + np.uint64(sums.statistic[at])
    return hashed


@borrowing
def _row_in(slot: Any, length: int) -> Any:
    return slot * (INTEGERS + np.uint64(length))


@borrowing
def _holds_statistic(sums: Sums, row: Any, length: int) -> bool:
    differences = 0
    for at in range(length):
        differences |= sums.rows[row + INTEGERS + np.uint64(at)] ^ sums.statistic[at]
    return bool(differences == 0)


@borrowing
def _term_of(sums: Sums, row: Any, level: Any) -> Any:
    """Return a row's term in the topmost level. Push a term of 0 if it has none there."""
    topmost = sums.rows[row]
    if topmost >= sums.starts[level]:
        return np.uint64(topmost)
    term = np.uint64(sums.counters[TOP])
    sums.rows[row] = term
    sums.counters[TOP] += 1
    sums.terms[term, ROW], sums.terms[term, PREVIOUS] = row, topmost
    for column in range(np.uint64(LIMBS), np.uint64(sums.terms.shape[1])):
        sums.terms[term, column] = 0
    return term


@borrowing
def _add_integer(sums: Sums, term: Any, number: int) -> None:
    lowest = sums.terms[term, LIMBS] + (number & LIMB_MASK)
    sums.terms[term, LIMBS] = lowest & LIMB_MASK
    sums.terms[term, LIMBS + 1] += (number >> LIMB_BITS) + (lowest >> LIMB_BITS)


@borrowing
def _add_limbs(sums: Sums, term: Any, more: Integers) -> None:
    """Add a number to a term. It may have fewer limbs, if it is from an older record."""
    limbs, carry = sums.terms[term, LIMBS:], 0
    for at in range(len(limbs)):
        carry += limbs[at] + (more[at] if at < len(more) else 0)
        limbs[at] = carry if at == len(limbs) - 1 else carry & LIMB_MASK
        carry >>= LIMB_BITS
    if abs(limbs[len(limbs) - 1]) >= LARGEST_LAST_LIMB:
        sums.counters[NEEDS_LIMB] = sums.counters[NEEDS_ROOM] = 1
