"""Checking a user's options: the problem's own, and those that are Vuelta's."""

import os
import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, field_validator

from ...contract.input_file import InputFile, mentions_files
from ...contract.problem import Experiment, Options, Problem, Search
from ...contract.tree import Find
from ...errors import InputError
from ...option_names import prefixed
from ..spec import DEFAULT_KEEP, ESTIMATE
from .ranged_options import refuse_ranges

DEFAULT_PRECISION = 0.01
DEFAULT_SEED = 1
DEFAULT_SEEDS = "1-100"
MOST_SOLUTIONS = 10**18


class SearchOptions(Options):
    """What every search takes beside its own options."""

    find: Find | Literal["estimate"] | None = None
    strategy: str | None = None
    limit: int | None = Field(default=None, ge=1, le=MOST_SOLUTIONS)
    keep: int | None = Field(default=None, ge=0, le=MOST_SOLUTIONS)
    precision: float | None = Field(default=None, ge=1e-6, lt=1)
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    no_distinct: bool = False

    @field_validator("precision", mode="before")
    @classmethod
    def _as_share(cls, given: Any) -> Any:
        is_percent = isinstance(given, str) and re.fullmatch(r"[0-9]*\.?[0-9]+ ?%", given)
        return float(f"{given.rstrip(' %')}e-2") if is_percent else given

    @property
    def leaves_find_open(self) -> bool:
        implying = self.find, self.limit, self.keep, self.precision, self.seed
        return all(each is None for each in implying)

    def find_in(self, problem: Search) -> str:
        """Return what the job is to find. Where `find` is not given, the other options imply it."""
        if self.precision is not None or self.seed is not None:
            return ESTIMATE
        stores = self.limit is not None or self.keep is not None
        return self.find or ("all" if stores and "all" in problem.finds else problem.finds[0])


def common_defaults(*, is_seeded: bool) -> dict[str, Any]:
    """Return the defaults of the options that are Vuelta's, and not the problem's own."""
    if is_seeded:
        return {"seeds": DEFAULT_SEEDS}
    return {"keep": DEFAULT_KEEP, "precision": DEFAULT_PRECISION, "seed": DEFAULT_SEED}


def split(
    problem: Problem, options: Mapping[str, Any], *, with_default_files: bool = True
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split options into the problem's own and Vuelta's, leaving out those that are None."""
    own = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in options.items()
        if value is not None
    }
    fields, ours = problem.options.model_fields, {}
    of_kind = ["seeds"] if isinstance(problem, Experiment) else SearchOptions.model_fields
    for name in (*of_kind, "max_cpu"):
        for key in (prefixed(name), name):
            if key in own and key not in fields:
                ours[name] = own.pop(key)
    # A default file counts as given, or the workers would look for it on their own disks.
    for name, field in fields.items() if with_default_files else ():
        if name not in own and takes_files(problem, name) and not field.is_required():
            default = field.get_default(call_default_factory=True)
            if default:
                own[name] = default
    return own, ours


def takes_files(problem: Problem, option: str) -> bool:
    field = problem.options.model_fields.get(option)
    return bool(field and mentions_files(field.annotation))


def instance_settings(problem: Problem) -> list[str]:
    """List the settings that say what is solved, and not how: the positional ones, and files."""
    files = (name for name in problem.options.model_fields if takes_files(problem, name))
    return list(dict.fromkeys([*problem.arguments, *files]))


def read_files(given: Any) -> Any:
    """Read a path or a list of them as `InputFile`s, which many jobs or configurations can
    share."""
    if isinstance(given, list | tuple):
        return list(map(read_files, given))
    try:
        return TypeAdapter(InputFile).validate_python(given)
    except ValidationError as errors:
        raise InputError(str(errors.errors()[0]["ctx"]["error"])) from None


def validate(model: type[BaseModel], given: Mapping[str, Any]) -> Any:
    """Return the options as a model, or raise an `InputError` that names one thing wrong."""
    refuse_ranges(model, given)
    try:
        return model.model_validate(given)
    except ValidationError as errors:
        error = min(errors.errors(), key=lambda each: each["type"] != "extra_forbidden")
    option = error["loc"][0] if error["loc"] else "options"
    if cause := error.get("ctx", {}).get("error"):
        raise InputError(str(cause))
    if error["type"] == "missing":
        raise InputError(f"{option} is missing")
    if error["type"] == "extra_forbidden":
        raise InputError(f"there is no option {option}: there are {', '.join(model.model_fields)}")
    rule = error["msg"].removeprefix("Input ").partition(", unable")[0]
    raise InputError(f"{option} {rule}, not {error['input']!s:.60}")
