"""What the plain and the compiled memo have in common.

A memo holds, under a user's key, the counts of the solutions *strictly below* a state. Each process
has its own for each job. A search that lists solutions can skip only a subtree that has none, so it
stores and recalls only those.

A key that leaves something out gives a wrong count. So some hits are *rechecked*: they are searched
as if they were misses, trusting the hits further down, and the result must be what was remembered.
Each depth has a credit for that. A hit that is trusted raises it by one, and a recheck lowers it
by RECHECK_COST times its nodes.
"""

from enum import Enum, auto

MOST_MEGABYTES = 2048
RECHECK_COST = 41
"""So many hits pay for one node of a recheck. It is a prime, so that rechecks do not fall in step
with a node's moves."""
FIRST_CREDIT = 24 * RECHECK_COST


class MemoUse(Enum):
    """How one walk uses the memo. The two unusual ways are for tests of the key."""

    TRUST = auto()
    RECHECK = auto()
    """The walk rechecks every hit, which multiplies its time by about the moves of a node."""
    IGNORE = auto()
