"""The bodies of the API, for its OpenAPI description. They only describe: nothing is checked."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ..jobs.spec import State


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class Result(_Open):
    """Its further keys depend on the kind of job."""

    count: int | None
    distinct: int | None
    exact: bool = Field(
        description="False for a lower bound, an estimate, the best so far or a result in doubt."
    )
    stored: int


class Cost(_Open):
    nodes: int
    cpu_seconds: float
    wall_seconds: float


class Job(_Open):
    """As `vuelta status --json` prints it."""

    id: int
    name: str | None
    owner: str | None
    problem: str
    params: dict[str, Any]
    priority: int
    max_cpu: float | None
    state: State
    waiting_for: str | None = Field(description="Why nobody works on it.")
    error: str | None
    doubt: str | None = Field(description="Why its result is not exact, though it may be whole.")
    progress: float = Field(ge=0, le=1)
    seconds_left: float | None
    result: Result
    stats: Cost
    created: str


class ResultRow(_Open):
    """A first move, an instance, a run or a round, as in `vuelta results --json`."""

    cpu_seconds: float | None


class CountRow(_Open):
    """As in `vuelta counts --json`."""

    by: int | list[int]
    count: int
    exact: bool


class Solution(_Open):
    """With its `instance` and `seed`, where the job has them."""

    solution: list[Any]
    partial: bool = Field(False, description="Present if the job holds only some solutions.")


class Group(_Open):
    """The matches that share a value, or a list of values."""

    by: Any
    count: int


class Statistics(_Open):
    """Of one configuration, as in `vuelta stats --json`."""

    config: dict[str, Any]
    runs: int
    solved: int | None
    failed: int
    provisional: bool


class Worker(_Open):
    """As in `vuelta workers --json`."""

    id: int
    host: str
    slots: int = Field(description="Its processes.")
    busy: int
    jobs: list[int]
    nodes_per_second: float | None
    plugins: list[str] | None


class Error(BaseModel):
    detail: str = Field(description="The cause.")
