"""The parameters that several routes take, with their limits."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from fastapi import Depends, Path, Query
from pydantic import StringConstraints

from ..jobs.spec import State

DEFAULT_PAGE = 100
LARGEST_PAGE = 1_000
LARGEST_OFFSET = 10**15
MOST_CONDITIONS = 20

Words = Annotated[str, StringConstraints(max_length=500)]
JobId = Annotated[str, Path(description="A job's id, or `last`.")]
Limit = Annotated[int, Query(ge=0, le=LARGEST_PAGE, description="At most so many.")]
Offset = Annotated[int, Query(ge=0, le=LARGEST_OFFSET, description="Skip so many.")]
Where = Annotated[
    list[str] | None,
    Query(
        max_length=MOST_CONDITIONS, description="An expression, as for `--where`. All must hold."
    ),
]
GroupBy = Annotated[
    list[str] | None,
    Query(max_length=MOST_CONDITIONS, description="An expression, as for `--group-by`."),
]
Sample = Annotated[int | None, Query(description="So many of the matches, at random.")]
Seed = Annotated[int | None, Query(description="The seed of a sample, which pages must share.")]
Distinct = Annotated[bool, Query(description="One match of each symmetry class.")]
Partial = Annotated[
    bool, Query(description="Accept an answer from a job that holds only some of its solutions.")
]


@dataclass
class Window:
    """The part of a list that a page shows: from `offset` on, or what comes just `before` a place.

    With both, it is the rows between the two.
    """

    offset: Offset = 0
    before: Offset = 0

    def span(self, page_size: int) -> tuple[int, int]:
        """Return how many rows to skip, and how many to show at most."""
        if self.before <= self.offset:
            return self.offset, page_size
        start = max(self.offset, self.before - page_size)
        return start, self.before - start


Paged = Annotated[Window, Depends()]


@dataclass
class JobFilters:
    """The filters of a list of jobs. A blank one is unset, since a form sends it so."""

    state: State | Literal[""] = ""
    owner: Words = ""
    problem: Words = ""
    name: Words = ""

    def given(self) -> dict[str, str]:
        return {key: str(value).strip() for key, value in asdict(self).items() if value.strip()}


def expressions(given: list[str] | None) -> list[str]:
    """Drop the blank ones, which a form sends."""
    return [each.strip() for each in given or () if each.strip()]


def one_or_all(by: list[str]) -> str | list[str]:
    """Return what to group by as the command line reads it: `by` is a list only for several."""
    return by[0] if len(by) == 1 else by
