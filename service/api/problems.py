"""The calls of `Client` that concern a problem and store nothing, so they need no database."""

import logging
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..jobs.records import Record

if TYPE_CHECKING:
    from ..jobs.plans import Plan

OptionsByName = Mapping[str, Any] | None
"""A problem's options as one argument. Only this way can one share a name with the call's own."""

log = logging.getLogger("vuelta")


class Problems:
    def problems(self) -> list[Record]:
        """Every problem's name, kind, summary, finds and strategies."""
        from ..problems import descriptions, registry

        return [descriptions.summary(registry.get(name)) for name in registry.names()]

    def problem(self, name: str) -> Record:
        """Its row of `problems`, with its `help`, its `options` and the common `defaults`."""
        from ..jobs.plans import common_defaults
        from ..problems import descriptions, registry

        problem = registry.get(name)
        return descriptions.details(problem) | {"defaults": common_defaults(problem)}

    def estimate(
        self, problem: str, options: OptionsByName = None, /, *, seconds: float = 3, **named: Any
    ) -> Record:
        """Predict a search's nodes, solutions and CPU time."""
        from ..stats.estimates import estimate

        return estimate(_plan_for_this_process(problem, options, named), seconds)

    def trace(
        self, problem: str, options: OptionsByName = None, /, **named: Any
    ) -> Iterator[Record]:
        """The nodes of a search's textbook tree, one at a time, in the order of the search."""
        from ..jobs.trace import trace

        return trace(_plan_for_this_process(problem, options, named, strategy="textbook"))

    def check_problem(
        self, problem: str, options: OptionsByName = None, /, **named: Any
    ) -> list[Record]:
        """Confirm, on a small size, that a problem gives the same answers sliced and unsliced."""
        from ..verify.check_problem import check_problem

        return check_problem(_plan_for_this_process(problem, options, named, find="all"))


def make_plan(problem: str, options: OptionsByName, named: Mapping[str, Any]) -> "Plan":
    from ..jobs.plans import plan

    return plan(problem, _given(options, named))


def _given(options: OptionsByName, named: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"give a problem's options by name, as in n=8, and not as {options!r:.40}")
    merged = {**(options or {}), **named}
    return {name: value for name, value in merged.items() if value is not None}


def _plan_for_this_process(
    problem: str, options: OptionsByName, named: Mapping[str, Any], **search_defaults: str
) -> "Plan":
    """Its kernels will run here, so this process must say so if they need compiling."""
    from ..problems import registry
    from ..problems.contract import clock
    from ..problems.contract.problem import Search

    def warn_once() -> None:
        clock.on_compile = lambda: None
        log.warning(clock.COMPILING)

    clock.on_compile = warn_once
    defaults = search_defaults if isinstance(registry.get(problem), Search) else {}
    return make_plan(problem, defaults, _given(options, named))
