"""The parameters that several routes take, with their limits."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from fastapi import Path, Query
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
    list[Words] | None,
    Query(max_length=MOST_CONDITIONS, description="A condition, as for `--where`. All must hold."),
]
Distinct = Annotated[bool, Query(description="One match of each symmetry class.")]
Partial = Annotated[
    bool, Query(description="Accept an answer from a job that holds only some of its solutions.")
]


@dataclass
class JobFilters:
    """The filters of a list of jobs. A blank one is unset, since a form sends it so."""

    state: State | Literal[""] = ""
    owner: Words = ""
    problem: Words = ""
    name: Words = ""

    def given(self) -> dict[str, str]:
        return {key: str(value).strip() for key, value in asdict(self).items() if value.strip()}


def conditions(where: list[str] | None) -> list[str]:
    return [each.strip() for each in where or () if each.strip()]
