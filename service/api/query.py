"""The arguments that the calls for stored solutions share."""

import os
from collections.abc import Callable, Iterable
from operator import index
from typing import Any, NamedTuple

from ..errors import InputError

MOST_SAMPLED = 1_000_000

FilePath = str | os.PathLike[str]
Expression = str | Callable[[Any], Any]
"""A text as for `--where` or `--group-by`, or a function of a solution."""
Where = Expression | Iterable[Expression]


class Query(NamedTuple):
    where: Where = ()
    distinct: bool = False
    limit: int | None = None
    offset: int = 0
    partial: bool = False
    sample: int | None = None
    seed: int | None = None

    def check(self) -> None:
        refuse_negative(self.limit, self.offset)
        if self.sample is not None and not 1 <= index(self.sample) <= MOST_SAMPLED:
            raise InputError(f"a sample has from 1 to {MOST_SAMPLED:,} solutions")
        if self.seed is not None and self.sample is None:
            raise InputError(
                "--seed picks a sample, so it goes with --sample. For the solution of one run,"
                f" write --where seed={self.seed}"
            )
        if self.seed is not None and index(self.seed) < 0:
            raise InputError("a seed cannot be negative")


def as_list(given: Where) -> list[Expression]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def refuse_negative(limit: int | None, offset: int) -> None:
    if offset < 0 or (limit or 0) < 0:
        raise InputError("neither a limit nor an offset can be negative")
    if offset >= 2**63:
        raise InputError("the offset does not fit in 64 bits")
