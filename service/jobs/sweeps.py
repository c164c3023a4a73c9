"""Sweeps of a search: a job for each value of a range or a list, as in `run queens 4-16`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import ValidationError

from ..errors import InputError
from ..problems import registry
from ..problems.contract.input_file import InputFile
from ..problems.contract.problem import BOARD_SIZE, Problem, Search
from ..problems.files import MEGABYTE
from .options import SearchOptions, read_files, split, takes_files
from .plans import Plan, plan_for

MOST_JOBS = 1_000
MOST_MEGABYTES = 500
"""Of input files, which each job stores for itself."""
TO = r"\s*(?:-|–|\.\.)\s*"
NUMBER = r"-?[0-9]{1,30}"
NUMBERS = re.compile(rf"({NUMBER})(?:{TO}({NUMBER}))?")
BOARDS = re.compile(rf"([0-9]{{1,9}})[x×]({NUMBER})(?:{TO}(?:\1[x×])?({NUMBER}))?", re.IGNORECASE)
IS_SWEEP = re.compile(rf".*,|.*[0-9]{TO}{NUMBER}")


def swept(problem: Problem, options: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """The options that are given a range or a list, each with its values."""
    if not isinstance(problem, Search):  # An experiment sweeps its settings within one job.
        return {}
    found = {name: _values(problem, name, given) for name, given in options.items()}
    return {name: values for name, values in found.items() if values is not None}


def plan_sweep(problem: str | type, options: Mapping[str, Any]) -> list[Plan]:
    """Every job is planned before any is stored, so one bad value stores nothing."""
    found = registry.look_up(problem)
    sweeps = swept(found.problem, options)
    if not (size := math.prod(map(len, sweeps.values()))):
        raise InputError("an option has an empty list of values")
    if size > MOST_JOBS:
        raise InputError(f"a sweep is over the limit of {MOST_JOBS:,} jobs")
    shared = dict(options)
    for name, given in split(found.problem, options)[0].items():
        if sweeps and takes_files(found.problem, name) and name not in sweeps:
            shared[name] = read_files(given)
    plans, stored_bytes = [], 0
    for values in product(*sweeps.values()):
        chosen = dict(zip(sweeps, values, strict=True))
        try:
            plans.append(plan_for(found, shared | chosen))
        except InputError as error:
            place = ", ".join(f"{name}={value}" for name, value in chosen.items())
            raise InputError(f"at {place}: {error}" if place else str(error)) from None
        stored_bytes += sum(len(each.data) for each in plans[-1].files)
        if stored_bytes > MOST_MEGABYTES * MEGABYTE:
            raise InputError(f"these jobs' files are over the limit of {MOST_MEGABYTES} MB in all")
    return plans


def _values(problem: Search, name: str, given: Any) -> Sequence[Any] | None:
    field = problem.options.model_fields.get(name)
    if field is None and name in SearchOptions.model_fields:
        return None
    kinds = _kinds(field.annotation) if field else set()
    if isinstance(given, str):
        is_board = bool(field and BOARD_SIZE in field.metadata)
        if (kinds == {int} or is_board) and IS_SWEEP.match(given):
            is_one_value = not is_board and _accepts(problem, name, given)
            return None if is_one_value else _parse(name, given, is_board)
        return None
    takes_one = kinds <= {int, float, str, bool, InputFile}
    if takes_one and isinstance(given, Iterable) and not isinstance(given, Mapping | bytes):
        return list(islice(given, MOST_JOBS + 1))
    return None


def _kinds(annotation: Any) -> set[Any]:
    """The types that an option may have, apart from None."""
    if get_origin(annotation) in (Union, UnionType):
        return {kind for each in get_args(annotation) for kind in _kinds(each)} - {NoneType}
    if get_origin(annotation) is Annotated:
        return _kinds(get_args(annotation)[0])
    return (
        set(map(type, get_args(annotation))) if get_origin(annotation) is Literal else {annotation}
    )


def _accepts(problem: Search, name: str, text: str) -> bool:
    """A plug-in's own validator may have a meaning for such a text."""
    try:
        problem.options.model_validate({name: text})
    except ValidationError as errors:
        return all(each["type"] == "missing" for each in errors.errors())
    except Exception:  # A validator that needs the other options too.
        return False
    return True


def _parse(name: str, text: str, is_board: bool) -> list[Any]:
    values: list[Any] = []
    for part in map(str.strip, text.split(",")):
        rows = None
        if is_board and (match := BOARDS.fullmatch(part)):
            rows, first, last = match.groups()
        elif match := NUMBERS.fullmatch(part):
            first, last = match.groups()
        else:
            forms = "6, 5-8, 3x10,3x12 or 3x4-12" if is_board else "8, 4-16 or 4,6,8"
            raise InputError(f"{name} cannot be {text!r:.60}: write it as {forms}")
        if re.fullmatch("0[0-9]{2}", first):
            raise InputError(
                f"{name} cannot be {text!r:.60}: a comma lists values, so write 1000 for 1,000"
            )
        if int(first) > int(last or first):
            raise InputError(f"the range {part} is reversed")
        numbers = range(int(first), int(last or first) + 1)[: MOST_JOBS + 1]
        values += [f"{rows}x{number}" if rows else number for number in numbers]
    return list(dict.fromkeys(values))
