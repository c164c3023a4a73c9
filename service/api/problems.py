"""Calls that take a problem and its options: describing it, probing it and planning its jobs.

None needs a database, so the commands use them without a `Client`. A plug-in's process imports this
module too, to run the functions at its end.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..jobs.records import Record
from ..option_names import prefixed
from ..render import text

if TYPE_CHECKING:
    from ..catalogue.handles import Handle
    from ..catalogue.lookup import Given
    from ..catalogue.registry import Found
    from ..jobs.planning.plans import Plan

PROBING_SECONDS = 3
MOST_NAMES = 20
MOST_VALUES = 1_000_000
"""So many values are read from an option that is an iterator: more than any option may have."""

OptionsByName = Mapping[str, Any] | None

log = logging.getLogger("vuelta")

_announced: set[str] = set()
"""The hashes of the stored code whose files this program has listed already."""


class Call(NamedTuple):
    """The arguments of a call such as `run`, sorted into the problem's and the call's own."""

    problem: "Handle"
    options: dict[str, Any]
    keywords: dict[str, Any]


def list_problems() -> list[Record]:
    from ..catalogue import lookup

    described = lookup.everything().values()
    keys = "name", "kind", "summary", "finds", "strategies"
    return [{key: each[key] for key in keys} for each in described]


def describe_problem(problem: "Given") -> Record:
    from ..catalogue import lookup

    lookup.expect(problem)  # A plug-in's process loads its libraries during the next import.
    from ..jobs.planning.options import common_defaults

    details = lookup.look_up(problem).details
    return details | {"defaults": common_defaults(is_seeded=details["kind"] == "seeded")}


def swept_options(problem: "Given", options: Mapping[str, Any]) -> list[str]:
    from ..catalogue import lookup

    return lookup.look_up(problem).call(_swept, _merged(options, {}))


def estimate_search(
    problem: "Given", options: OptionsByName, /, *, seconds: float | None = None, **named: Any
) -> Record:
    call = split_call(problem, options, named, seconds=seconds)
    return call.problem.call(_estimate, call.options, call.keywords.get("seconds", PROBING_SECONDS))


def trace_search(problem: "Given", options: OptionsByName, /, **named: Any) -> Iterator[Record]:
    call = split_call(problem, options, named)
    return call.problem.stream(_trace, call.options)


def check_problem(problem: "Given", options: OptionsByName, /, **named: Any) -> list[Record]:
    call = split_call(problem, options, named)
    return call.problem.call(_check, call.options)


def plan_jobs(call: Call, *, is_sweep: bool) -> "list[Plan]":
    """Plan the jobs that a call asks for, and tell the user what code will be stored with them."""
    from ..catalogue.handles import Plugin
    from ..submission.planning import plan_new

    problem = call.problem
    plans = problem.call(plan_new, call.options, is_sweep=is_sweep)
    if not (isinstance(problem, Plugin) and (code := plans[0].code)):
        return plans
    if code.hash not in _announced:
        _announced.add(code.hash)
        _announce_code(code.files, problem.globals, is_class=bool(code.python))
    return [each.with_source(by_name=problem.is_named) for each in plans]


def _announce_code(files: Mapping[str, bytes], globals: Sequence[str], *, is_class: bool) -> None:
    """List what is stored with a job, unless that is only one file or only a class."""
    from ..plugins.code.bundled import OURS
    from ..plugins.code.classes import OWN_FILES
    from ..plugins.code.programs import PROGRAM_FILE

    paths = sorted(
        files.keys() - (OWN_FILES if is_class else {it for it in files if it.startswith(OURS)})
    )
    parts = ["the class"] if is_class else []
    if not globals and len(parts) + len(paths) <= (0 if PROGRAM_FILE in files else 1):
        return
    if globals:
        parts.append(f"its globals {text.first_few(globals, MOST_NAMES)}")
    if paths:
        parts.append(text.first_few(paths, MOST_NAMES))
    size = text.size(sum(map(len, files.values())))
    log.warning("Stored with the job (%s): %s.", size, "; ".join(parts))


def split_call(
    problem: "Given", options: OptionsByName, named: Mapping[str, Any], **keywords: Any
) -> Call:
    from ..catalogue import lookup

    return split_options(lookup.look_up(problem), options, named, **keywords)


def split_options(
    handle: "Handle", options: OptionsByName, named: Mapping[str, Any], **keywords: Any
) -> Call:
    """Decide which of the `keywords` are really the problem's options.

    As on the command line, a plug-in's own option takes its name, and ours is then `vuelta_NAME`.
    If the `options` mapping has that name too, its value is the plug-in's and the keyword is ours.
    """
    given, ours = _merged(options, named), {}
    own = {each["name"] for each in handle.details["options"]}
    for key, value in keywords.items():
        if value is None:
            pass
        elif key in given or key not in own:
            ours[key] = value
        elif options is None:
            given[key] = value
        else:
            raise InputError(
                f"{key}= could be the problem's own option or Vuelta's: put the problem's in the"
                f" mapping, or write {prefixed(key)}="
            )
        if prefixed(key) in given:
            ours[key] = given.pop(prefixed(key))
    return Call(handle, _with_pipes_read(given, handle.outline["files"]), ours)


def _merged(options: OptionsByName, named: Mapping[str, Any]) -> dict[str, Any]:
    """Join a mapping of options and those given as keywords, leaving out any that is None."""
    if not isinstance(options, Mapping | None):
        raise InputError(f"give a problem's options by name, as in n=8, and not as {options!r:.40}")
    return {
        name: list(islice(value, MOST_VALUES)) if isinstance(value, Iterator) else value
        for name, value in {**(options or {}), **named}.items()
        if value is not None
    }


def _with_pipes_read(given: dict[str, Any], taking_files: list[str]) -> dict[str, Any]:
    """Read such input files as `<(command)` gives, which a plug-in's process could not open."""
    from ..jobs.planning.options import read_files

    def is_pipe(name: str) -> bool:
        return name in taking_files and str(given[name]).startswith(("/dev/fd/", "/proc/self/"))

    return given | {name: read_files(given[name]) for name in given if is_pipe(name)}


# The functions below run where the problem is: for a plug-in, in its own process.


def _swept(found: "Found", options: Mapping[str, Any]) -> list[str]:
    from ..jobs.planning.sweeps import swept

    return list(swept(found.problem, options))


def _estimate(found: "Found", options: dict[str, Any], seconds: float) -> Record:
    from ..estimates.forecasts import estimate

    return estimate(_plan_to_run(found, options), seconds)


def _trace(found: "Found", options: dict[str, Any]) -> Iterator[Record]:
    from ..jobs.searching.trace import trace

    return trace(_plan_to_run(found, options, strategy="textbook"))


def _check(found: "Found", options: dict[str, Any]) -> list[Record]:
    from ..verify.check_problem import check_problem

    find = "all" if "all" in getattr(found.problem, "finds", ()) else "count"
    return check_problem(_plan_to_run(found, options, find=find))


def _plan_to_run(found: "Found", options: dict[str, Any], **search_defaults: str) -> "Plan":
    """Plan a job whose kernels will run in this process, which warns once if they need
    compiling."""
    from ..contract import clock
    from ..contract.problem import Search
    from ..jobs.planning.plans import plan_for

    def warn_once() -> None:
        clock.on_compile = lambda: None
        log.warning(clock.COMPILING)

    clock.on_compile = warn_once
    if isinstance(found.problem, Search):
        options = {prefixed(name): value for name, value in search_defaults.items()} | options
    return plan_for(found, options)
