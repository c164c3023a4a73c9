"""The memo of a compiled search: a hash table with linear probing. `memo.py` has the rules.

    entry:  | the key's integers … | its record, if there are sums | limb 0 and work | limb 1, … |

The whole key is stored, so no two are ever mistaken. A count is in limbs, as in `compiled_sums.py`,
and beside the lowest is the logarithm of the nodes that it took, which is never 0. The table starts
small and with one limb. When it needs more, the kernel returns for `make_room`, and then goes on.
Once it cannot grow, a new entry takes the place of the cheapest of a few. Sums are kept apart, as
records in one array. Once that cannot grow, everything is forgotten.

Level d + 1 of `totals`, and of the sums, gathers what lies below the open node at depth d.
"""

from typing import Any, NamedTuple

import numpy as np

from ...contract.tree import UNLIMITED
from ...kernels.decorators import borrowing, borrowing_kernel
from ...kernels.simd.arrays import prefetch
from ...kernels.simd.scalars import leading_zeros
from ...processes.memory import table_bytes
from ..compiled.marked_results import write_key
from . import compiled_sums
from .compiled_sums import (
    GOLDEN_RATIO,
    LIMB_BITS,
    LIMB_MASK,
    Integers,
    add_record,
    close_sums,
    from_limbs,
    matches_record,
    open_sums,
    record_length,
    write_record,
)
from .memo import FIRST_CREDIT, MOST_MEGABYTES, RECHECK_COST

WORK_BITS = 6
WORK_MASK = (1 << WORK_BITS) - 1
LONGEST_PROBE = 48
"""An entry lies within so many slots of its key's first. A half-full table seldom needs it."""
RIVALS = 4
"""How many slots a new entry chooses among, where none is empty."""
FIRST_SLOTS = 1 << 14
MOST_SLOTS = 2**32 - 1
FIRST_RECORDS = 1 << 16
NO_SUMS, FIRST_RECORD = 0, 2
"""The record at 0 has no terms, and is shared by all dead ends."""
RECORDS_SHARE = 0.75
"""The share of the memory that records may take, if the job has sums."""
WORD_BYTES = 8
CACHED_BYTES = 2**22
"""The size up to which a table is taken to fit the processor's caches."""
QUICK_NODE_SECONDS = 100e-9
"""A search whose nodes take less than this looks ahead on a large table, which makes it about 1.5
times as quick. For a slower one, making each move twice may cost more than the cache's misses."""
SLOTS_PER_LARGE_COUNT = 256
"""A table gains a limb only once it has turned away a count for every so many slots. Those near the
root are the largest, and so few that searching them again is quicker than copying the table."""
STORES_LEFT, LARGE_LEFT, RECORDS_END, NEEDS, RECHECKS_ALL, RECHECKING = COUNTERS = range(6)
"""The entries of `counters`. RECHECKING is the level below the hit under recheck, or 0."""
SLOTS, LIMB, RECORDS = 1, 2, 4
"""The bits of NEEDS."""
ONE = np.uint64(1)


class Memo(NamedTuple):
    table: Integers
    records: Integers
    totals: Integers
    """The count of each level. It has one limb more than an entry, to take any carry."""
    keys: Integers
    """The key of the open node at each depth."""
    opened_at: Integers
    """The nodes that had been visited when that node was opened."""
    credit: Integers
    counters: Integers


class CompiledMemo:
    """The owner of a kernel's `Memo`, which reads its count and gives it room.

    While an array is copied to a larger one, the two together keep to the memory allowed.
    """

    def __init__(self, levels: int, key_length: int, *, has_sums: bool) -> None:
        self.is_full = False
        self._nodes_in_cache, self._seconds_in_cache = 0, 0.0
        self._key_length, self._count_at = key_length, key_length + (1 if has_sums else 0)
        self._most_bytes = table_bytes(MOST_MEGABYTES)
        self._records_share = RECORDS_SHARE if has_sums else 0.0
        records = min(FIRST_RECORDS, self._bytes_for(self._records_share, 0) // WORD_BYTES)
        self.arrays = Memo(
            np.zeros((0, self._count_at + 1), np.int64),
            np.zeros(FIRST_RECORD + records, np.int64),
            np.zeros((levels, 2), np.int64),
            np.zeros((levels, key_length), np.int64),
            np.zeros(levels, np.int64),
            np.full(levels, FIRST_CREDIT),
            np.zeros(len(COUNTERS), np.int64),
        )
        self.arrays.counters[RECORDS_END] = FIRST_RECORD
        self._replace_table(FIRST_SLOTS, limbs=1)

    def begin(self, *, rechecks_all: bool) -> None:
        self.arrays.totals[0] = 0
        self.arrays.counters[RECHECKS_ALL:] = rechecks_all, 0

    def note_speed(self, nodes: int, seconds: float) -> None:
        if self.arrays.table.nbytes <= CACHED_BYTES:
            self._nodes_in_cache += nodes
            self._seconds_in_cache += seconds

    @property
    def wants_look_ahead(self) -> bool:
        """Tell whether it pays to make each move twice, the first time only to fetch its entry."""
        is_quick = self._seconds_in_cache < QUICK_NODE_SECONDS * self._nodes_in_cache
        return is_quick and self.arrays.table.nbytes > CACHED_BYTES

    def total(self, depth: int) -> int:
        """Add up the counts of the levels that are open above a node of this depth."""
        return sum(map(from_limbs, self.arrays.totals[: depth + 1].tolist()))

    def make_room(self) -> None:
        table, totals, counters = self.arrays.table, self.arrays.totals, self.arrays.counters
        needs, counters[NEEDS] = counters[NEEDS], 0
        slots, limbs = len(table) - LONGEST_PROBE, totals.shape[1] - 1
        if needs & LIMB:
            more = 1 + limbs // 3
            self.arrays = self.arrays._replace(totals=np.pad(totals, [(0, 0), (0, more)]))
            limbs += more
        del table  # It may have to be freed before the next is made.
        if needs & (LIMB | SLOTS):
            self._replace_table(min(2 * slots, MOST_SLOTS) if needs & SLOTS else slots, limbs)
        if needs & RECORDS:
            self._replace_records()

    def _replace_table(self, wanted: int, limbs: int) -> None:
        """Move to a table of up to so many slots. If one as large cannot be had, start afresh."""
        old, columns = self.arrays.table, self._count_at + limbs
        had, allowed = (
            len(old) - LONGEST_PROBE,
            self._bytes_for(1 - self._records_share, old.nbytes),
        )

        def fitting(size: int) -> int:
            return max(1, min(wanted, size // (columns * WORD_BYTES) - LONGEST_PROBE))

        slots = fitting(allowed - old.nbytes)
        if slots <= had and columns == old.shape[1]:
            self.is_full, self.arrays.counters[STORES_LEFT] = True, UNLIMITED
            return
        if slots < had:
            slots, old = fitting(allowed), old[:0].copy()
            self.arrays = self.arrays._replace(table=old)
        table = np.zeros((slots + LONGEST_PROBE, columns), np.int64)
        entries = _copy_entries(old, table, self._key_length, self._count_at)
        self.arrays = self.arrays._replace(table=table)
        self.arrays.counters[STORES_LEFT] = slots // 2 - entries
        self.arrays.counters[LARGE_LEFT] = slots // SLOTS_PER_LARGE_COUNT

    def _replace_records(self) -> None:
        """Move to a longer array of records or, if none can be had, forget everything."""
        old, counters = self.arrays.records, self.arrays.counters
        allowed = self._bytes_for(self._records_share, old.nbytes)
        length = min(4 * len(old), (allowed - old.nbytes) // WORD_BYTES)
        if length > len(old):
            records = np.empty(length, np.int64)
            records[: len(old)] = old
            self.arrays = self.arrays._replace(records=records)
        else:
            self.is_full, counters[RECORDS_END] = True, FIRST_RECORD
            self.arrays.table.fill(0)
            self.arrays, length = self.arrays._replace(records=old[:0].copy()), len(old)
            del old  # With nothing to copy, the next array may take all the room.
            records = np.zeros(max(length, allowed // WORD_BYTES), np.int64)
            self.arrays = self.arrays._replace(records=records)

    def _bytes_for(self, share: float, held: int) -> int:
        """Return the memory for an array that has so much now. Other jobs may have taken some."""
        return min(int(share * self._most_bytes), held + table_bytes(MOST_MEGABYTES))


@borrowing
def recall(memo: Memo, sums: Any, depth: Any, key: Any, lists: bool) -> bool:
    """Add what is remembered below a node to the totals, and tell whether anything was."""
    table, totals, integers = memo.table, memo.totals, memo.keys[depth]
    length = write_key(integers, key)
    count_at = length if sums is None else length + 1
    slot, is_known = _find(table, integers, length, count_at)
    if not is_known or (lists and not _is_zero(table[slot], count_at)):
        return False
    if (memo.credit[depth] > 0 or memo.counters[RECHECKS_ALL]) and not memo.counters[RECHECKING]:
        memo.counters[RECHECKING] = depth + ONE
        return False
    memo.credit[depth] += 1
    limbs = totals.shape[1] - 1
    carry = totals[depth, 0] + (table[slot, count_at] >> WORK_BITS)
    totals[depth, 0] = carry & LIMB_MASK
    for limb in range(1, limbs):
        carry = (carry >> LIMB_BITS) + totals[depth, limb] + table[slot, count_at + limb]
        totals[depth, limb] = carry & LIMB_MASK
    totals[depth, np.uint64(limbs)] += carry >> LIMB_BITS
    if sums is not None:
        add_record(sums, depth, memo.records[table[slot, length] :])
    return True


@borrowing
def fetch_entry(memo: Memo, depth: Any, key: Any) -> None:
    """Start to fetch the entry of a node that will soon be visited."""
    integers = memo.keys[depth]
    slot = _first_slot(memo.table, integers, write_key(integers, key))
    prefetch(memo.table, slot * np.uint64(memo.table.shape[1]))


@borrowing
def count_solution(memo: Memo, depth: Any) -> None:
    memo.totals[depth, 0] += 1


@borrowing
def open_node(memo: Memo, sums: Any, depth: Any, nodes: int) -> None:
    for limb in range(memo.totals.shape[1]):
        memo.totals[depth + ONE, limb] = 0
    memo.opened_at[depth] = nodes
    if sums is not None:
        open_sums(sums, depth + ONE)


@borrowing
def remember(memo: Memo, sums: Any, depth: Any, nodes: int, length: int, lists: bool) -> bool:
    """Store what has been found below an open node. Return False if its key had other counts."""
    table, key, count = memo.table, memo.keys[depth], memo.totals[depth + ONE]
    count_at, limbs = length if sums is None else length + 1, len(count) - 1
    bits = 0
    for limb in range(limbs):
        count[limb + 1] += count[limb] >> LIMB_BITS
        count[limb] &= LIMB_MASK
        bits |= count[limb]
    work = nodes - memo.opened_at[depth] + 1
    if memo.counters[RECHECKING] == np.int64(depth) + 1:
        memo.counters[RECHECKING] = 0
        memo.credit[depth] -= 0 if memo.counters[RECHECKS_ALL] else RECHECK_COST * work
    slot, is_known = _find(table, key, length, count_at)
    entry = table[slot]
    if is_known:
        if sums is not None and not matches_record(
            sums, depth + ONE, memo.records[entry[length] :]
        ):
            return False
        return _has_count(entry, count_at, count)
    if count[limbs]:
        memo.counters[LARGE_LEFT] -= 1
        if memo.counters[LARGE_LEFT] < 0:
            memo.counters[NEEDS] |= LIMB
        return True
    if lists and bits:
        return True
    if sums is not None:
        record = _add_record(memo, sums, depth + ONE) if bits else NO_SUMS
        if record < 0:
            return True
        entry[length] = record
    for at in range(length):
        entry[at] = key[at]
    entry[count_at] = count[0] << WORK_BITS | 64 - leading_zeros(work)
    for limb in range(1, limbs):
        entry[count_at + limb] = count[limb]
    memo.counters[STORES_LEFT] -= 1
    if memo.counters[STORES_LEFT] < 0:
        memo.counters[NEEDS] |= SLOTS
    return True


@borrowing
def close_node(memo: Memo, sums: Any, depth: Any) -> None:
    """Add what has been found below an open node to the level above."""
    totals, limbs, carry = memo.totals, np.uint64(memo.totals.shape[1] - 1), 0
    for limb in range(limbs):
        carry += totals[depth, limb] + totals[depth + ONE, limb]
        totals[depth, limb] = carry & LIMB_MASK
        carry >>= LIMB_BITS
    totals[depth, limbs] += carry + totals[depth + ONE, limbs]
    if sums is not None:
        close_sums(sums, depth + ONE)


@borrowing
def needs_room(memo: Memo, sums: Any) -> bool:
    if sums is None:
        return bool(memo.counters[NEEDS])
    return bool(memo.counters[NEEDS] | sums.counters[compiled_sums.NEEDS_ROOM])


@borrowing
def _find(table: Integers, key: Integers, length: int, count_at: int) -> tuple[Any, bool]:
    """Return a key's slot and True, or else the slot in which to store it and False."""
    first = _first_slot(table, key, length)
    for slot in range(first, first + np.uint64(LONGEST_PROBE)):
        if table[slot, count_at] == 0:
            return slot, False
        differences = 0
        for at in range(length):
            differences |= table[slot, at] ^ key[at]
        if differences == 0:
            return slot, True
    cheapest = first
    for slot in range(first + ONE, first + np.uint64(RIVALS)):
        if table[slot, count_at] & WORK_MASK < table[cheapest, count_at] & WORK_MASK:
            cheapest = slot
    return cheapest, False


@borrowing
def _first_slot(table: Integers, key: Integers, length: int) -> Any:
    hashed = np.uint64(0)
    for at in range(length):
        hashed = (hashed ^ np.uint64(key[at])) * GOLDEN_RATIO
        hashed ^= hashed >> np.uint64(32)
    # Scaling the hash keeps entries in its order, so a table is copied in one sweep.
    high_half = hashed * GOLDEN_RATIO >> np.uint64(32)
    return high_half * np.uint64(len(table) - LONGEST_PROBE) >> np.uint64(32)


@borrowing
def _is_zero(entry: Integers, count_at: int) -> bool:
    bits = entry[count_at] >> WORK_BITS
    for column in range(count_at + 1, len(entry)):
        bits |= entry[column]
    return bool(bits == 0)


@borrowing
def _has_count(entry: Integers, count_at: int, count: Integers) -> bool:
    limbs = len(count) - 1
    differences = count[limbs] | entry[count_at] >> WORK_BITS ^ count[0]
    for limb in range(1, limbs):
        differences |= entry[count_at + limb] ^ count[limb]
    return bool(differences == 0)


@borrowing
def _add_record(memo: Memo, sums: Any, level: Any) -> int:
    """Store a level's sums, and return where they are, or -1 if there is no room."""
    start = memo.counters[RECORDS_END]
    end = start + record_length(sums, level)
    if end > len(memo.records):
        memo.counters[NEEDS] |= RECORDS
        return -1
    write_record(sums, level, memo.records[start:end])
    memo.counters[RECORDS_END] = end
    return int(start)


@borrowing_kernel
def _copy_entries(old: Integers, new: Integers, length: int, count_at: int) -> int:
    """Copy a table into another, which may have more slots and limbs, and count its entries."""
    entries = 0
    for at in range(len(old)):
        if old[at, count_at]:
            slot, _ = _find(new, old[at], length, count_at)
            for column in range(old.shape[1]):
                new[slot, column] = old[at, column]
            entries += 1
    return entries
