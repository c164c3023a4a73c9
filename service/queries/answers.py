"""Working through chunks of solutions: to their matches, a sample, or counts by group."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from ..errors import InputError
from .chunks import Chunk, Values
from .terms import Term

MOST_GROUPS = 1_000_000


def matching(chunks: Iterable[Chunk], condition: Term) -> Iterator[Chunk]:
    assert condition.holds
    for chunk in chunks:
        holds = condition.holds(chunk, np.ones(len(chunk), np.bool_))
        if len(matches := np.flatnonzero(holds)):
            yield chunk[matches]


def in_parts(chunks: Iterable[Chunk], most: int) -> Iterator[Chunk]:
    """Cut chunks into ones of at most so many solutions."""
    return (chunk[at : at + most] for chunk in chunks for at in range(0, len(chunk), most))


def window(chunks: Iterable[Chunk], offset: int, limit: int | None) -> Iterator[Chunk]:
    """Skip so many solutions, and stop after so many more, with no look at the next chunk."""
    end = None if limit is None else offset + limit
    for chunk in chunks if limit != 0 else ():
        if offset < len(chunk):
            yield chunk[offset:end]
        offset = max(0, offset - len(chunk))
        if end is not None and (end := end - len(chunk)) <= 0:
            return


def sample(chunks: Iterable[Chunk], size: int, seed: int) -> Iterator[Chunk]:
    """Yield a uniform sample in its stored order, in one pass.

    Each solution draws a ticket, and the lowest win. So the sample depends only on the seed and the
    solutions, and not on how they were divided into chunks.
    """
    generator, highest = np.random.PCG64(seed), np.iinfo(np.uint64).max
    kept: list[Chunk] = []
    tickets = np.zeros(0, np.uint64)

    def winners() -> tuple[Chunk, Any]:
        lowest = np.sort(np.argsort(tickets, kind="stable")[:size])
        return Chunk.joined(kept)[lowest], tickets[lowest]

    for chunk in chunks:
        drawn = generator.random_raw(len(chunk))
        if len(rivals := np.flatnonzero(drawn <= highest)):
            rivals = np.sort(rivals[np.argsort(drawn[rivals], kind="stable")[:size]])
            kept.append(chunk[rivals])
            tickets = np.concatenate([tickets, drawn[rivals]])
        if len(tickets) >= 2 * size:
            joined, tickets = winners()
            kept, highest = [joined], tickets.max()
    if kept:
        yield winners()[0]


def groups(chunks: Iterable[Chunk], by: Sequence[Term]) -> list[tuple[tuple[Any, ...], int]]:
    """Count the solutions that share the values of these terms. Missing values come last."""
    counts = Counter[tuple[Any, ...]]()
    for chunk in chunks:
        everyone = np.ones(len(chunk), np.bool_)
        columns = [each.values(chunk, everyone) for each in by]
        try:
            counts.update(_counted(columns, len(chunk)))
        except TypeError as error:
            raise InputError(
                f"a function to group by must give a hashable value: {error}"
            ) from None
        if len(counts) > MOST_GROUPS:
            raise InputError(f"there are more groups than the limit of {MOST_GROUPS:,}")
    try:
        return sorted(counts.items(), key=lambda group: [(each is None, each) for each in group[0]])
    except TypeError:  # A user's function may give values that have no order.
        return list(counts.items())


def _counted(columns: Sequence[Values], size: int) -> dict[tuple[Any, ...], int]:
    """Count equal rows. Rows of small integers are packed into one each, to be sorted quickly."""
    if all(each.missing is None and each.numbers.dtype != object for each in columns):
        arrays = [np.broadcast_to(each.numbers, size).astype(np.int64) for each in columns]
        lowest = [int(each.min()) for each in arrays]
        spans = [int(each.max()) - low + 1 for each, low in zip(arrays, lowest, strict=True)]
        if len(spans) < 32 and prod(spans) < 2**62:
            digits = tuple(each - low for each, low in zip(arrays, lowest, strict=True))
            packed, counts = np.unique(np.ravel_multi_index(digits, spans), return_counts=True)
            parts = zip(np.unravel_index(packed, spans), lowest, columns, strict=True)
            values = ((part + low).astype(each.numbers.dtype).tolist() for part, low, each in parts)
            return dict(zip(zip(*values, strict=True), counts.tolist(), strict=True))
    return Counter(zip(*(each.as_list(size) for each in columns), strict=True))
