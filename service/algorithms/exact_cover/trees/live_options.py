"""The live options of each level, as a bit set of which only the words that are not 0 are listed.

Each level has its own small copy of the state, so nothing is ever undone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing
from ....kernels.simd.scalars import trailing_zeros
from .walker import ITEM, NEXT, NO_OPTION, OWN_COLUMNS

Words = NDArray[np.int64]
Unsigned = NDArray[np.uint32]

SIZE = OWN_COLUMNS  # How many words are listed.
AT = OWN_COLUMNS + 1  # The place in that list of the child under way.
PENDING = OWN_COLUMNS + 2  # The later children in that word.
KEY_LOW, KEY_HIGH = OWN_COLUMNS + 3, OWN_COLUMNS + 4
BEGAN = OWN_COLUMNS + 5  # The step at which the node was reached, if it is to be remembered.
SPARE_SIZE = OWN_COLUMNS + 6  # As SIZE, for its spare level; or -1 until that is filled.
COLUMNS = OWN_COLUMNS + 7


class BitSets(NamedTuple):
    words: Unsigned
    bits: Words
    """By level, each listed word's index (`words`) and value (`bits`). After the levels come a
    spare one for each, and one as scratch."""
    conflicts: Words
    """Whole bit sets of options. Row i has those of primary item i, and the last row is scratch."""
    row_starts: Unsigned
    rows: Unsigned
    """For each option, the rows that together hold the options that conflict with it."""


def padded(size: int, lanes: int) -> int:
    """Round a size up to whole vectors."""
    return -(-size // lanes) * lanes


@borrowing
def rewind(frame: Words) -> None:
    frame[NEXT], frame[AT], frame[PENDING], frame[SPARE_SIZE] = 0, -1, 0, -1


@borrowing
def advance(sets: BitSets, frame: Words, level: np.uint64) -> int:
    """Step to the next live option of the node's item, and return it or NO_OPTION."""
    item, at, pending = np.uint64(frame[ITEM]), frame[AT], frame[PENDING]
    frame[NEXT] += 1
    while not pending:
        at += 1
        if at == frame[SIZE]:
            return NO_OPTION
        word = sets.words[level, np.uint64(at)]
        pending = sets.bits[level, np.uint64(at)] & sets.conflicts[item, word]
    frame[AT], frame[PENDING] = at, pending & pending - 1
    return int(64 * sets.words[level, np.uint64(at)] + trailing_zeros(pending))
