"""Counts by a statistic: for each value that solutions have, the sum of their weights."""

Statistic = int | tuple[int, ...]
CountsBy = dict[Statistic, int]

MOST_VALUES = 100_000
"""A job fails once one of its processes has met more different values of its statistic."""


def add_counts(total: CountsBy, more: CountsBy) -> None:
    for value, count in more.items():
        total[value] = total.get(value, 0) + count


def ascending(counts: CountsBy) -> list[tuple[Statistic, int]]:
    """List the values with their counts. Integers come before tuples."""
    return sorted(counts.items(), key=lambda pair: (isinstance(pair[0], tuple), pair[0]))


def differing(one: CountsBy, other: CountsBy) -> list[Statistic]:
    """List the values whose counts differ. A value that is missing has the count 0."""
    return [
        value for value, _ in ascending(one | other) if one.get(value, 0) != other.get(value, 0)
    ]


def to_json(value: Statistic) -> int | list[int]:
    return list(value) if isinstance(value, tuple) else value


def from_json(value: int | list[int]) -> Statistic:
    return tuple(value) if isinstance(value, list) else value
