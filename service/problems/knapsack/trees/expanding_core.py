"""Finds the best filling by dynamic programming over an expanding core.

The best filling usually differs from the greedy one only by changes of low rank (see `greedy.py`).
The core is the changes considered so far, and it grows by one rank at a time.

A state is the greedy filling after some of the core's changes, and may be too heavy. States are
sorted by weight, and each new change merges the list with a changed copy of itself. A state is
dropped when one that is no heavier is worth as much, or when the remaining changes cannot lift it
above the best filling known. That filling is proved best once no state is left, which is usually
long before the ranks run out.

A state's history records its changes in one word. Ranks are grouped into pages of 22, and the word
has a bit for each rank of one page:

     62        39 38      22 21         0
    ┌────────────┬──────────┬────────────┐    When the core moves on to a new page, the word is
    │    link    │   page   │ a bit each │    appended to an array, the archive. The state keeps
    └────────────┴──────────┴────────────┘    only the link, which is the word's index there.
"""

from typing import NamedTuple

import numpy as np

from ....contract.tree import Allowance
from ....kernels.decorators import abandoned, inline, kernel
from ..items import Integers
from .greedy import VALUE, WEIGHT, Greedy, apply_change, fill_greedily, promising, rates

EXCESS, WORTH, HISTORY = range(3)
"""The columns of a state: its weight minus the capacity, its value and its history."""
PAGE, LINK_SHIFT = 22, 39
PAGE_BITS, PAGE_NUMBERS = 2**PAGE - 1, 2 ** (LINK_SHIFT - PAGE) - 1
BEYOND = 2**62
"""The excess of the sentinel row after the last state."""
NO_RANK = -1

ARCHIVE_PER_STATE = 8
"""The histories that the archive has space for, as a multiple of the most states allowed."""


class CoreTable(NamedTuple):
    """The states at the point where the method hit a limit. Branch and bound goes on from them."""

    states: Integers
    archive: Integers
    ranks: int
    """The size of the core: the states account for every change below this rank."""


class Best(NamedTuple):
    """The best filling known: a state, and perhaps one more change."""

    value: int
    history: int
    further: int
    """The rank of the one more change, which lies outside the core, or NO_RANK."""


@kernel
def expand_core(
    numbers: Integers, most_states: int, most_work: int, upper_bound: int, allowance: Allowance
) -> tuple[int, Integers, tuple[Integers, Integers, int] | None]:
    """Grow the core until the best filling is proved or a limit is hit.

    Return the best value and filling found, and unless they are proved best, the fields of a
    `CoreTable`. Those are a plain tuple, which Numba returns far faster than a named one. Work is
    counted in states merged.
    """
    greedy = fill_greedily(numbers)
    changes = greedy.changes
    states = np.empty((most_states + 2, 3), np.int64)
    merged = np.empty_like(states)
    archive = np.empty(ARCHIVE_PER_STATE * most_states, np.int64)
    states[0, EXCESS], states[0, WORTH], states[0, HISTORY] = greedy.excess, greedy.value, 0
    best = Best(greedy.value, 0, NO_RANK)
    count = archived = 1
    rank = page = work = 0
    pairing_due = 0
    while count and rank < len(changes) and best.value < upper_bound:
        if _worth_making(greedy, rank, best.value):
            full = 2 * count > most_states or archived + count > len(archive)
            if full or work > most_work or abandoned(allowance):
                table = states[:count], archive, rank
                return best.value, _filling(greedy, archive, best), table
            if rank // PAGE != page:
                page, archived = rank // PAGE, _turn_page(states[:count], archive, archived)
            count = _merge(greedy, rank, states[: count + 1], merged, best.value)
            states, merged = merged, states
            best = _improve(best, states[:count], changes, NO_RANK)
            work += count
            if work > pairing_due:
                best = _pair(greedy, rank + 1, states[:count], best)
                pairing_due = 2 * work + len(changes) // 64
        rank += 1
    return best.value, _filling(greedy, archive, best), None


@inline
def _worth_making(greedy: Greedy, rank: int, best: int) -> bool:
    """Tell whether the linear relaxation, forced to make this change, still beats `best`."""
    changes = greedy.changes
    excess, value = greedy.excess + changes[rank, WEIGHT], greedy.value + changes[rank, VALUE]
    return promising(greedy, excess, value - best, rates(changes, 0)[0])


@inline
def _merge(greedy: Greedy, rank: int, states: Integers, merged: Integers, best: int) -> int:
    """Merge the states with their changed copies, dropping useless ones. Return how many remain.

    The last row of `states` is spare, for the sentinel.
    """
    weight, value = greedy.changes[rank, WEIGHT], greedy.changes[rank, VALUE]
    mark = (rank // PAGE) << PAGE | 1 << (rank % PAGE)
    gain, cost = rates(greedy.changes, rank + 1)
    size = len(states) - 1
    states[size, EXCESS] = BEYOND
    kept = changed = count = 0
    highest = -1
    for _ in range(2 * size):
        if states[kept, EXCESS] <= states[changed, EXCESS] + weight:
            excess, worth = states[kept, EXCESS], states[kept, WORTH]
            history = states[kept, HISTORY]
            kept += 1
        else:
            excess, worth = states[changed, EXCESS] + weight, states[changed, WORTH] + value
            history = states[changed, HISTORY] | mark
            changed += 1
        if worth > highest:
            highest = worth
            if promising(greedy, excess, worth - best, cost if excess > 0 else gain):
                if count and merged[count - 1, EXCESS] == excess:
                    count -= 1
                merged[count, EXCESS], merged[count, WORTH] = excess, worth
                merged[count, HISTORY] = history
                count += 1
    return count


@inline
def _turn_page(states: Integers, archive: Integers, archived: int) -> int:
    """Move the histories of the finished page to the archive, and return its new length."""
    for state in range(len(states)):
        if states[state, HISTORY] & PAGE_BITS:
            archive[archived] = states[state, HISTORY]
            states[state, HISTORY] = archived << LINK_SHIFT
            archived += 1
    return archived


@inline
def _pair(greedy: Greedy, first: int, states: Integers, best: Best) -> Best:
    """Try each later change alone on the states, which often finds the optimum early."""
    for rank in range(first, len(greedy.changes)):
        if _worth_making(greedy, rank, best.value):
            best = _improve(best, states, greedy.changes, rank)
    return best


@inline
def _improve(best: Best, states: Integers, changes: Integers, further: int) -> Best:
    """Return the better of `best` and the best state that fits after any change `further`."""
    weight = value = 0
    if further != NO_RANK:
        weight, value = changes[further, WEIGHT], changes[further, VALUE]
    state = heaviest_within(states, -weight)
    if state >= 0 and states[state, WORTH] + value > best.value:
        return Best(states[state, WORTH] + value, states[state, HISTORY], further)
    return best


@inline
def heaviest_within(states: Integers, excess: int) -> int:
    """Find the last, and so most valuable, state with at most this excess; or return -1."""
    low, high = 0, len(states)
    while low < high:
        middle = (low + high) >> 1
        if states[middle, EXCESS] <= excess:
            low = middle + 1
        else:
            high = middle
    return low - 1


@inline
def _filling(greedy: Greedy, archive: Integers, best: Best) -> Integers:
    """Change the greedy copies in place into the best filling, and return it as a block."""
    replay(greedy.copies, greedy.changes, archive, best.history)
    if best.further != NO_RANK:
        apply_change(greedy.copies, greedy.changes, best.further)
    return greedy.copies.reshape(1, -1)


@inline
def replay(copies: Integers, changes: Integers, archive: Integers, history: int) -> None:
    """Apply all the changes of a history, following its links through the archive."""
    while history:
        first = (history >> PAGE & PAGE_NUMBERS) * PAGE
        for bit in range(PAGE):
            if history >> bit & 1:
                apply_change(copies, changes, first + bit)
        link = history >> LINK_SHIFT
        history = archive[link] if link else 0
