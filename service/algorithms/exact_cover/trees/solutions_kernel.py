"""How a kernel hands over its solutions."""

from ....kernels.decorators import borrowing
from .walker import ENTRIES_PER_CALL, Walk


@borrowing
def keep_solution(walk: Walk, kept: int, length: int) -> None:
    start = walk.ends[kept]
    for at in range(length):
        walk.solutions[start + at] = walk.chosen[at]
    walk.ends[kept + 1] = start + length


@borrowing
def is_full(walk: Walk, kept: int, room: int) -> bool:
    return room > 0 and (kept == room or walk.ends[kept] > ENTRIES_PER_CALL)
