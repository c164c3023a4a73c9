"""The calls of `Client` that concern a problem and store nothing, so they need no database."""

import logging
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..jobs.records import Record
from ..option_names import prefixed
from .notebook import as_table

if TYPE_CHECKING:
    from ..catalogue.handles import Handle
    from ..catalogue.lookup import Given
    from ..catalogue.registry import Found
    from ..jobs.planning.plans import Plan

OptionsByName = Mapping[str, Any] | None
"""A problem's options as one argument."""
PROBING_SECONDS = 3
MOST_VALUES = 1_000_000
"""So many values are read from an option that is an iterator: more than any option may have."""

log = logging.getLogger("vuelta")


class Problems:
    def problems(self) -> list[Record]:
        """Every problem's name, kind, summary, finds and strategies."""
        from ..catalogue import lookup

        described = (each.details for each in lookup.everything().values())
        keys = "name", "kind", "summary", "finds", "strategies"
        return [{key: each[key] for key in keys} for each in described]

    def problem(self, name: "Given") -> Record:
        """Its row of `problems`, with its `help`, its `options` and the common `defaults`."""
        from ..catalogue import lookup

        lookup.expect(name)
        from ..jobs.planning.options import common_defaults

        details = look_up(name).details
        return details | {"defaults": common_defaults(is_seeded=details["kind"] == "seeded")}

    def swept_options(self, problem: "Given", options: Mapping[str, Any]) -> list[str]:
        """Those for which `sweep` would make several jobs: they are given a range or a list."""
        return look_up(problem).call(_swept, _given(options, {}))

    def estimate(
        self,
        problem: "Given",
        options: OptionsByName = None,
        /,
        *,
        seconds: float | None = None,
        **named: Any,
    ) -> Record:
        """Predict a search's nodes, solutions and CPU time, in 3 `seconds` by default."""
        handle = look_up(problem)
        given, ours = share_out(handle, options, named, seconds=seconds)
        return handle.call(_estimate, given, ours.get("seconds", PROBING_SECONDS))

    def trace(
        self, problem: "Given", options: OptionsByName = None, /, **named: Any
    ) -> Iterator[Record]:
        """The nodes of a search's textbook tree, one at a time, in the order of the search."""
        handle = look_up(problem)
        return handle.stream(_trace, share_out(handle, options, named)[0])

    def check_problem(
        self, problem: "Given", options: OptionsByName = None, /, **named: Any
    ) -> list[Record]:
        """Confirm, on a small size, that a problem gives the same answers sliced and unsliced."""
        handle = look_up(problem)
        return as_table(handle.call(_check, share_out(handle, options, named)[0]))


def look_up(problem: "Given") -> "Handle":
    from ..catalogue import lookup

    return lookup.look_up(problem)


def share_out(
    problem: "Handle", options: OptionsByName, named: Mapping[str, Any], **keywords: Any
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide a call's arguments into the problem's options, and those `keywords` that are for the
    call itself.

    As on the command line, a plug-in's own option takes its name, and ours is then `vuelta_NAME`.
    Beside a mapping that gives the plug-in's, the keyword is ours.
    """
    given, ours = _given(options, named), {}
    own = {each["name"] for each in problem.details["options"]}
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
    return _with_pipes_read(given, problem.outline["files"]), ours


def _given(options: OptionsByName, named: Mapping[str, Any]) -> dict[str, Any]:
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


# The functions below run where the problem is.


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

    return check_problem(_plan_to_run(found, options, find="all"))


def _plan_to_run(found: "Found", options: dict[str, Any], **search_defaults: str) -> "Plan":
    """Its kernels will run in this process, which must say so if they need compiling."""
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
